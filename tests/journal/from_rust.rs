//! The journal's operations through `alc_agent::Engine`, as generated code has them.

use std::sync::{Arc, Mutex};

use alc_agent::{
    Answer, Code, Engine, Externals, ForkPoint, Options, Outcome, Question, Run, ToolError, Value,
};
use serde_json::json;

use super::till::alc;
use crate::support::{Project, compile};

const SOURCE: &str = r#"
(define-tool unpay :input ((to string)))
(define-tool pay :input ((to string)) :output string :compensate unpay)
(define-workflow main ((to string))
  (:harness (:constrain :require-human-approval (pay)))
  (pay to))
"#;

struct Bank {
    project: Project,
    calls: Arc<Mutex<Vec<String>>>,
}

impl Bank {
    fn new() -> Bank {
        Bank { project: Project::new(SOURCE), calls: Arc::default() }
    }

    fn options(&self) -> Options {
        Options::new().store(self.project.path(".alc").to_str().unwrap()).approver("Ada")
    }

    fn engine(&self) -> Engine {
        let tool = |externals: Externals, name: &'static str| {
            let calls = self.calls.clone();
            externals.tool(name, move |args: Value, _| {
                let to = args.get("to").unwrap().to_text();
                calls.lock().unwrap().push(format!("{name} {to}"));
                let is_lost = name == "pay" && to == "void";
                async move { if is_lost { Err(ToolError::unknown_outcome("no reply")) } else { Ok(to) } }
            })
        };
        Engine::new(self.options())
            .with_externals(["pay", "unpay"].into_iter().fold(Externals::new(), tool))
    }

    async fn paused(&self, to: &str) -> String {
        let bundle = compile(SOURCE).to_bundle();
        let run: Run<String> =
            self.engine().run(&bundle, "main", &json!({"to": to})).await.unwrap();
        let Outcome::Paused(pending) = run.outcome else { panic!("{run:?}") };
        assert!(matches!(&pending[0].question, Question::Approval { tool, .. } if tool == "pay"));
        run.id
    }

    async fn answer(&self, id: &str, answer: Answer) -> Result<String, Code> {
        let pending = self.engine().trace(id).await.unwrap().pending;
        let question = pending.first().map(|pending| &*pending.id);
        let run = self.engine().answer::<String>(id, question, answer).await;
        run.and_then(Run::into_answer).map_err(|error| error.code)
    }

    fn calls(&self) -> Vec<String> {
        self.calls.lock().unwrap().clone()
    }
}

#[tokio::test]
async fn a_run_is_edited_forked_replayed_and_rolled_back() {
    let bank = Bank::new();
    let (id, engine) = (bank.paused("ann").await, bank.engine());
    let edit = Answer::Edit(Value::record([("to", "bob".into())]));
    assert_eq!(bank.answer(&id, edit).await.unwrap(), "bob");
    assert_eq!(bank.answer(&id, Answer::Approve).await, Err(Code::NotPending));
    assert!(alc(&bank.project, &format!("trace {id}")).stdout.contains("Ada"));

    let fork = engine.fork(&id, &ForkPoint::Answer(None)).await.unwrap();
    assert_eq!(fork.later_effects[0].tool, "pay");
    assert_eq!(bank.answer(&fork.id, Answer::Reject("no".into())).await, Err(Code::Rejected));

    assert_eq!(engine.replay(&id, None).await.unwrap().result, Some(Ok("bob".into())));
    let edited = compile(&SOURCE.replace("(pay to))", r#"(pay "eve"))"#)).to_bundle();
    let difference = engine.replay(&id, Some(&edited)).await.unwrap().difference.unwrap();
    assert!(difference.recorded.contains("ann") && difference.replayed.contains("eve"));

    assert_eq!(engine.rollback(&id).await.unwrap().trace.rollback.unwrap().undone.len(), 1);
    assert_eq!(bank.calls(), ["pay bob", "unpay bob"]);
}

#[tokio::test]
async fn a_tool_in_rust_can_say_that_its_outcome_is_unknown() {
    let bank = Bank::new();
    let id = bank.paused("void").await;
    assert_eq!(bank.answer(&id, Answer::Approve).await, Err(Code::Paused));
    assert_eq!(bank.answer(&id, Answer::Approve).await, Err(Code::Usage));
    assert_eq!(bank.answer(&id, Answer::Happened(Some("R1".into()))).await.unwrap(), "R1");
    assert_eq!(bank.calls(), ["pay void"]);
}

#[tokio::test]
async fn an_engine_without_the_tools_takes_no_answer_and_an_interrupted_one_runs_nothing() {
    let bank = Bank::new();
    let id = bank.paused("ann").await;
    let bare = Engine::new(bank.options()).answer::<String>(&id, None, Answer::Approve).await;
    assert_eq!(bare.unwrap_err().code, Code::UnboundTool);

    let engine = bank.engine();
    engine.interrupt();
    let run = engine.answer::<String>(&id, None, Answer::Approve).await.unwrap();
    assert!(matches!(run.outcome, Outcome::Interrupted) && bank.calls().is_empty());
    assert_eq!(bank.engine().resume::<String>(&id).await.unwrap().into_answer().unwrap(), "ann");
}

#[tokio::test]
async fn a_run_is_exported_deleted_and_imported() {
    let bank = Bank::new();
    let (id, engine) = (bank.paused("ann").await, bank.engine());
    let exported = engine.export(&id).await.unwrap();
    engine.delete(&id).await.unwrap();
    assert!(engine.runs().await.unwrap().is_empty());
    assert_eq!(engine.import(&exported).await.unwrap(), id);
    assert_eq!(bank.answer(&id, Answer::Approve).await.unwrap(), "ann");
}
