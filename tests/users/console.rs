//! The console, for those who sign in with a signed token.

use super::*;
use crate::serving::browser::{Browser, ENTER};

fn signed_in(desk: &Desk, run: &Value, token: &str) -> Browser {
    let browser =
        Browser::open(&format!("{}/#{}", desk.gateway.url, &path_of(run)[3..]), 1280, 800);
    browser.sees("dialog", "This server needs a token.");
    browser.press(&format!("{token}{ENTER}"));
    browser
}

#[test]
fn a_user_answers_only_their_own_question_and_an_operator_signs_the_next_with_their_name() {
    let desk = Desk::open(&[]);
    let ann = desk.user("ann");
    let browser = signed_in(&desk, &ann.says(&refund(70)), &ann.token);
    browser.sees(".question", "zebra");
    assert_eq!([browser.text(".meters"), browser.text("#pages .for-operators")], ["", ""]);
    browser.click("Approve");
    browser.click("Sign in to answer");
    browser.press(&format!("{}{ENTER}", desk.user("bob").token));
    browser.sees("dialog", "not an operator’s token");
    browser.press(&format!("{}{ENTER}", desk.operator().token));
    browser.click("Approve");
    browser.sees(".result", "Done.");
    browser.sees_all(".asked strong", &["Approved by the user ann", "Approved by olga"]);
    browser.click("user ann");
    browser.sees_all("td:nth-child(5)", &["ann"]);
}

#[test]
fn a_secret_dep_is_asked_for_again_and_is_not_copied_into_a_new_run() {
    let project = Project::new(
        r#"(define-tool count :effect read :output string :env (("KEY" "{deps.key}"))
             :command ("sh" "-c" "printf %s $KEY | tr a-z A-Z"))
           (define-workflow main () :deps ((key string :secret #t)) (ask-human "Go on?") (count))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    let run = gateway.post("/v1/agents/main/run", json!({"deps": {"key": "first-key"}})).is(200);
    let browser = Browser::as_operator(&gateway, &path_of(&run)[3..], 1280, 800);
    browser.click("Send answer");
    browser.sees(".question", "needs its secrets again");
    browser.fill("deps.key", "second-key");
    browser.click("Let it go on");
    browser.sees(".result", "SECOND-KEY");
    browser.click("Run again");
    browser.waits_for("document.forms[0]?.elements['deps.key'].value", "");
}
