//! Who answers what.

use super::*;

fn answerers(desk: &Desk, trace: &Value) -> Vec<Value> {
    let events = desk.operator().get(&path_of(trace)).is(200)["events"].take();
    let answers = events.as_array().unwrap().iter().filter(|event| event["kind"] == "answered");
    answers.map(|event| event["value"]["by"].clone()).collect()
}

#[test]
fn a_user_confirms_a_call_and_that_is_not_the_operators_approval() {
    let desk = Desk::open(&[]);
    let (ann, olga) = (desk.user("ann"), desk.operator());
    let small = ann.says(&refund(10));
    let question = &small["pending"][0];
    assert_eq!(json!([question["by"], question["args"]["amount"]]), json!(["user", 10]));
    ann.answer("approve", &small, json!({"args": {"amount": 49}})).refuses(403, "ERR_FORBIDDEN");
    assert_eq!(ann.answer("approve", &small, json!({"by": "olga"})).is(200)["status"], "success");
    assert_eq!(answerers(&desk, &small), ["the user ann"]);

    let large = ann.answer("approve", &ann.says(&refund(70)), json!({})).is(200);
    assert_eq!(
        json!([large["status"], large["pending"][0]["by"]]),
        json!(["human_required", null])
    );
    for verb in ["approve", "reject"] {
        ann.answer(verb, &large, json!({})).refuses(403, "ERR_FORBIDDEN");
        desk.bearer("back-end").answer(verb, &large, json!({})).refuses(403, "ERR_FORBIDDEN");
    }
    assert!(!desk.project.read("paid").contains("70"));
    olga.answer("approve", &large, json!({"by": "someone else"})).is(200);
    assert_eq!(answerers(&desk, &large), ["the user ann", "olga"]);
    let late = ann.answer("approve", &large, json!({})).refuses(409, "ERR_NOT_PENDING");
    assert!(!late.to_string().contains("olga"), "{late}");

    ann.answer("reject", &ann.says(&refund(20)), json!({})).is(200);
    assert_eq!(desk.project.read("paid").matches("amount").count(), 2);
    desk.project.alc(&["replay", large["run_id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_user_cannot_let_a_call_pass_a_rule() {
    let program = include_str!("desk.al").replace("(amount 1000)", "(amount 5)");
    let desk = Desk::of(Project::new(&program), &["--claim", "customer=sub"]);
    let ann = desk.user("ann");
    let confirmed = ann.answer("approve", &ann.says(&refund(10)), json!({})).is(200);
    ann.answer("approve", &confirmed, json!({})).refuses(403, "ERR_FORBIDDEN");
    let whole = desk.operator().get(&path_of(&confirmed)).is(200);
    assert_eq!(whole["pending"][0]["broken"].as_array().unwrap().len(), 1);
    assert_eq!(desk.project.read("paid"), "");
}

#[test]
fn a_user_reads_and_answers_only_the_questions_that_are_theirs() {
    let desk = Desk::open(&[]);
    let ann = desk.user("ann");
    let first = ann.start("survey", json!({"inputs": {"topic": "tea"}})).is(200);
    assert_eq!(first["pending"][0]["question"], "How was the tea?");
    let second = ann.answer("approve", &first, json!({"answer": "Fine."})).is(200);
    assert!(!second.to_string().contains("fraud"), "{second}");
    ann.answer("approve", &second, json!({"answer": false})).refuses(403, "ERR_FORBIDDEN");
    let done = desk.operator().answer("approve", &second, json!({"answer": false})).is(200);
    assert_eq!(done["final_answer"], json!(["Fine.", false]));
}

#[test]
fn with_no_token_nobody_answers_for_a_user_since_a_tool_could() {
    let project = Project::new(include_str!("desk.al"));
    let mut gateway = Gateway::start(&project, &["--model", "mock"]);
    gateway.token = None;
    let (ann, body) = ([("alc-user", "ann")], json!({"inputs": {"topic": "tea"}}));
    let run = path_of(&gateway.ask("POST /v1/agents/survey/run", &ann, &body).is(200));
    let reply = gateway.ask(&format!("POST {run}/approve"), &ann, &json!({"answer": "Fine."}));
    reply.refuses(401, "ERR_UNAUTHORIZED");
}

#[test]
fn a_description_says_when_no_operator_is_asked() {
    let gate = |program: &str| Project::new(program).alc(&["describe", "agent.al"]).exits(0).stdout;
    let both = include_str!("desk.al");
    assert!(gate(both).contains("by the user, and by the operator when its test holds"));
    let alone = both.replace("(refund :when (> amount 50))", "");
    assert!(gate(&alone).contains("by the user, and by no operator"));
}
