//! `alc describe` and `alc graph`, which show a program to someone who has not read it.

use serde_json::json;

use crate::support::Project;

const SHOP: &str = r#"
(define-tool refund :input ((amount number))
  :http (:url "https://shop.example/refunds" :headers (("Authorization" "{secret.SHOP_TOKEN}"))
         :body (record (amount amount))))
(define-tool notify :input ((text string)))
(define-agent clerk :input ((message string)) :deps ((shop string)) :internal #t
  (:model :name "openai/gpt-4o" :fallback ("openai/gpt-4o-mini"))
  (:tools refund notify)
  (:harness :max-turns 4
    (:constrain :require-human-approval ((refund :when (> amount 50))))
    (:verify :reviewer-agent critic))
  (:multiagent :topology judge-driven
    :workers ((scoped-worker finder (:tools grep) (:harness :max-turns 2)) (scoped-worker critic))))
(define-workflow main ((message string)) -> string
  :description "Answers a customer."
  (route (llm :name sort :prompt "Sort." :output (enum refund other) message)
    (refund (guard (clerk message) :check (lambda (reply) (not (empty? reply))) :retries 1))
    (other "Thank you")))"#;

#[test]
fn describe_gives_types_secrets_models_and_the_gate_of_each_tool() {
    let project = Project::new(SHOP);
    let described = project.alc(&["describe", "agent.al", "--json"]).exits(0).json();
    assert_eq!(described.as_array().unwrap().len(), 1);
    let main = &described[0];
    assert_eq!(main["input"]["required"], json!(["message"]));
    assert_eq!(main["deps"]["required"], json!(["shop"]));
    assert_eq!(main["secrets"], json!(["SHOP_TOKEN"]));
    let text = project.alc(&["describe", "agent.al"]).exits(0).stdout;
    for line in [
        "workflow main: (record (message string)) -> string",
        "  Answers a customer.",
        "  sort: one call of the model of --model",
        "  clerk: up to 4 turns of openai/gpt-4o, then openai/gpt-4o-mini",
        "    tool refund (http, non-revertible): approval when its test holds",
        "    tool finder (in the program, read): whatever it calls passes its own gate",
        "    check: reviewer critic",
        "  critic: up to 5 turns of openai/gpt-4o, then openai/gpt-4o-mini",
        "  finder: up to 2 turns of openai/gpt-4o, then openai/gpt-4o-mini",
    ] {
        assert!(text.lines().any(|found| found == line), "no `{line}` in\n{text}");
    }
}

#[test]
fn describe_lists_a_part_once_however_often_it_is_used() {
    let project = super::workflow(r#"(llm :prompt "a" (llm :prompt "b" "c"))"#);
    let text = project.alc(&["describe", "agent.al"]).exits(0).stdout;
    assert_eq!(text.matches("llm: one call").count(), 1, "{text}");
}

#[test]
fn graph_draws_who_calls_whom_under_which_constructs() {
    let wanted = r#"flowchart TD
  n0[["main"]]
  n1(["sort"])
  n2(["clerk"])
  n3["refund"]
  n4["notify"]
  n5(["finder"])
  n6["grep"]
  n7(["critic"])
  n0 --> n1
  n0 -->|"refund, guard ×2"| n2
  n2 -->|"approval"| n3
  n2 -->|"approval"| n4
  n2 -->|"worker"| n5
  n2 -->|"reviewer"| n7
  n5 --> n6
"#;
    assert_eq!(
        Project::new(SHOP).alc(&["graph", "agent.al"]).exits(0).stdout.trim_end(),
        wanted.trim_end()
    );
}

#[test]
fn no_name_can_break_out_of_its_label() {
    let project = Project::new(r#"(define-agent "a\"]) --> 日本\\")"#);
    let mermaid = project.alc(&["graph", "agent.al"]).exits(0).stdout;
    assert!(mermaid.contains(r#"n0(["a#34;#93;#41; --#62; 日本#92;"])"#), "{mermaid}");
    let dot = project.alc(&["graph", "agent.al", "--format", "dot"]).exits(0).stdout;
    assert!(dot.contains(r#"n0 [label="a\"]) --> 日本\\", shape=ellipse];"#), "{dot}");
}

#[test]
fn a_bundle_is_costed_described_and_drawn_as_its_source_is() {
    let project = Project::new(SHOP);
    project.alc(&["-i", "agent.al", "-o", "agent.alb"]).exits(0);
    for command in ["cost", "describe", "graph"] {
        let of = |file| project.alc(&[command, file]).exits(0).stdout;
        assert_eq!(of("agent.alb"), of("agent.al"));
    }
}
