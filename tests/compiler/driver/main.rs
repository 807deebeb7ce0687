//! A user's program. It runs generated code in each way, and prints the traces as a JSON object.

#![deny(warnings)]

#[cfg(not(clippy))]
compile_error!("this build should lint as it goes");

mod awkward;
mod constructs;

mod refund {
    include!("refund.rs");
}

include!("hello.rs");

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use alc_agent::serde_json::{Value, json};
use alc_agent::{Answer, Call, Error, Options, Outcome, Run, ToolError, block_on};

/// Each tool gives its arguments back, as `cat` does for the command line.
struct Echo;

impl awkward::Tools for Echo {
    async fn a_b(&self, input: awkward::ABInput, _: Call) -> Result<awkward::ABOutput, ToolError> {
        Ok(awkward::ABOutput { score: input.score })
    }

    async fn a_b_2(
        &self,
        input: awkward::AB2Input,
        _: Call,
    ) -> Result<awkward::AB2Output, ToolError> {
        Ok(awkward::AB2Output { dash: input.dash })
    }

    async fn clone(&self, input: awkward::CloneInput, _: Call) -> Result<Value, ToolError> {
        Ok(json!(input))
    }

    async fn new(&self, input: awkward::NewInput, _: Call) -> Result<Value, ToolError> {
        Ok(json!({"self": input.self_}))
    }

    async fn into_cha_zhao(
        &self,
        input: awkward::IntoChaZhaoInput,
        _: Call,
    ) -> Result<Value, ToolError> {
        assert_eq!(input.ji_bie, awkward::IntoChaZhaoInputJiBie::LevelMid);
        Ok(json!(input))
    }
}

#[derive(Clone, Default)]
struct Till {
    payments: Arc<AtomicU32>,
}

impl refund::Tools for Till {
    async fn pay(&self, input: refund::PayInput, call: Call) -> Result<refund::Receipt, ToolError> {
        assert_eq!(call.deps::<refund::MainDeps>()?.shop, "corner");
        self.payments.fetch_add(1, Ordering::SeqCst);
        Ok(refund::Receipt { order: input.order, amount: input.amount })
    }
}

fn mock() -> Options {
    Options::new().model("mock").store("rust-store")
}

async fn awkward() -> Result<Value, Error> {
    let run = awkward::r#type(mock().script("awkward.json"), Echo, "go").await?;
    let trace = json!([run.trace]);
    let answer = run.into_answer()?;
    assert_eq!(
        (answer.r#type.as_str(), answer.self_, answer.a_b, answer.a_b_2),
        ("t", 1, false, true)
    );
    assert_eq!(answer.ming_zi, awkward::Option2::Di2);
    assert_eq!(awkward::engine_2(mock(), Echo).await?.into_answer()?, 1);
    Ok(trace)
}

async fn constructs() -> Result<Value, Error> {
    let words = ["a", "b", "c"].map(String::from).into();
    let run = constructs::main(mock(), constructs::MainInput { words, scale: 2.0 }).await?;
    let trace = json!([run.trace]);
    assert_eq!(run.into_answer()?.product, ("a".into(), "second".into()));
    Ok(trace)
}

async fn refund() -> Result<Value, Error> {
    let till = Till::default();
    let deps = refund::MainDeps { shop: "corner".into() };
    let input = refund::MainInput { order: "A-1".into() };
    let paused = refund::client(mock().script("refund.json"), till.clone()).main(deps, input).await?;
    assert!(matches!(paused.outcome, Outcome::Paused(_)));
    assert_eq!(till.payments.load(Ordering::SeqCst), 0);

    let engine = refund::engine(Options::new().store("rust-store"), till.clone());
    let approved: Run<String> = engine.answer(&paused.id, None, Answer::Approve).await?;
    let asked = Some(approved.trace.pending[0].id.as_str());
    let done: Run<String> = engine.answer(&paused.id, asked, Answer::Reply("Sorry.".into())).await?;
    assert_eq!(till.payments.load(Ordering::SeqCst), 1);
    Ok(json!([paused.trace, approved.trace, done.trace]))
}

/// One client, with one script, serves every run, and only those of a session remember.
async fn remembered() -> Result<Value, Error> {
    let client = hello::client(mock());
    let ada = client.session("ada");
    let mut sizes = Vec::new();
    for client in [&ada, &client, &ada.clone()] {
        sizes.push(json!(client.hello("Good morning.").await?.trace)["usage"]["input_tokens"].clone());
    }
    Ok(json!(sizes))
}

/// A server spawns its runs.
fn sendable<T: Send + 'static>(future: T) -> T {
    future
}

fn main() -> Result<(), Error> {
    let traces = json!({
        "awkward": block_on(sendable(awkward()))?,
        "constructs": block_on(sendable(constructs()))?,
        "refund": block_on(sendable(refund()))?,
        "remembered": block_on(sendable(remembered()))?,
        "embedded": awkward::BUNDLE,
    });
    println!("{traces}");
    Ok(())
}
