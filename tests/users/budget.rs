//! `--user-budget-usd`.

use super::*;

/// A call costs $0.01, which is also the most that it can.
const PROGRAM: &str = r#"
(define-tool look :effect read :output string :command ("true"))
(define-agent support
  :input string
  (:model :provider "openai" :name "puppet" :max-tokens 10 :price (:input 0 :output 1000))
  (:tools look))"#;

const FLAGS: [&str; 2] = ["--user-budget-usd", "0.035"];

#[test]
fn a_user_over_the_budget_gets_429_from_every_server_and_others_do_not() {
    let desk = Desk::of(Project::new(PROGRAM), &FLAGS);
    let (ann, message) = (desk.user("ann"), json!({"inputs": "Hi"}));
    for _ in 0..3 {
        assert_eq!(ann.says("Hi")["status"], "success");
    }
    let reply = ann.start("support", message.clone());
    reply.refuses(429, "ERR_USER_BUDGET");
    let wait: u64 = reply.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=86_400).contains(&wait));
    let gateway = &Desk::serve(&desk.project, &desk.model, &FLAGS);
    let elsewhere = Caller { gateway, token: ann.token.clone() };
    elsewhere.start("support", message).refuses(429, "ERR_USER_BUDGET");
    assert_eq!(desk.user("bob").says("Hi")["status"], "success");
    assert_eq!(desk.model.requests().len(), 4);
}

#[test]
fn runs_at_once_do_not_pass_the_budget_together() {
    let desk = Desk::of(Project::new(PROGRAM), &FLAGS);
    let ann = desk.user("ann");
    std::thread::scope(|scope| {
        (0..12).for_each(|_| drop(scope.spawn(|| ann.start("support", json!({"inputs": "Hi"})))));
    });
    assert_eq!(desk.model.requests().len(), 3);
}

#[test]
fn a_run_that_reaches_the_budget_pauses_until_an_operator_raises_it() {
    let desk = Desk::of(Project::new(PROGRAM), &["--user-budget-usd", "0.015"]);
    let (ann, more) = (desk.user("ann"), json!({"budget": {"usd": 0.02}}));
    let paused = ann.says("look {}");
    assert_eq!(paused["pending"][0]["kind"], "budget");
    assert_eq!(paused["pending"][0]["needed"]["usd"], 0);
    ann.answer("approve", &paused, more.clone()).refuses(403, "ERR_FORBIDDEN");
    assert_eq!(desk.operator().answer("approve", &paused, more).is(200)["status"], "success");
    ann.start("support", json!({"inputs": "Hi"})).refuses(429, "ERR_USER_BUDGET");
}

#[test]
fn a_users_budget_needs_the_price_of_each_model() {
    let project = Project::new(&PROGRAM.replace(":price (:input 0 :output 1000)", ""));
    let mut command = Gateway::command(&project, &FLAGS);
    crate::support::Output::of(command.env("OPENAI_API_KEY", "unused")).says("ERR_UNKNOWN_PRICE");
}
