//! Sessions, as conversations.

use serde_json::json;

use super::{HOSTILE, OVERFLOW, confirm};
use crate::serving::browser::Browser;
use crate::serving::puppet::Puppet;
use crate::serving::serve;
use crate::serving::server::Gateway;
use crate::support::Project;

const DESK: &str = r#"
    (define-tool pay :input ((amount int)) :command ("echo" "Paid."))
    (define-agent desk :input string :deps ((shop string))
      (:model :provider "openai" :name "gpt-4o")
      (:tools pay)
      (:harness (:constrain :require-human-approval (pay))))"#;

#[test]
fn a_conversation_streams_takes_an_approval_and_goes_on_while_a_run_waits() {
    let (project, model) = (Project::new(DESK), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let browser = Browser::as_operator(&gateway, "/sessions", 1280, 800);
    browser.click("New conversation");
    browser.fill("inputs", HOSTILE);
    browser.fill("deps.shop", "north");
    browser.click("Send");
    let mut call = model.call();
    browser.sees(".live .theirs", HOSTILE);
    call.say("I will");
    browser.sees(".live .draft", "I will");
    call.use_tool("pay", json!({"amount": 5}));
    browser.sees(".question", "Allow the call of pay?");

    // The deps are those of the message before.
    browser.fill("inputs", "Any news?");
    browser.click("Send");
    model.call().answer("It waits.");
    browser.sees(".round:last-child:not(.live)", "It waits.");
    browser.click("Approve");
    model.call().answer("Refunded.");
    browser.sees(".round:first-child", "Refunded.");
    browser.click_on("(//summary)[last()]");
    browser.sees("details[open]", "Paid.");
    assert_eq!(browser.find("//main//script | //main//img | //*[@id = 'bold']"), None);

    browser.click("Open the run");
    browser.sees(".deps", "north");
    browser.click_on("//a[starts-with(., 'session ')]");
    browser.sees(".rounds", "Any news?");
}

#[test]
fn sessions_are_listed_by_user_read_and_deleted() {
    let project = Project::new(DESK);
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    let (odd, name) = ("a/b?c#d %e", "<i>zoë & co");
    for (user, message) in [("ann", "From Ann"), (name, "From Zoë")] {
        let flags = ["--model", "mock", "--deps", r#"{"shop": "a"}"#];
        let run = ["run", "agent.al", message, "--session", odd, "--user", user];
        project.alc(&[&run[..], &flags].concat()).exits(0);
    }
    let browser = Browser::as_operator(&gateway, "/sessions", 375, 740);
    browser.sees_all("td:nth-child(2)", &[name, "ann"]);
    assert_eq!(browser.value_of(OVERFLOW), 0);
    browser.fill("user", name);
    browser.click("Show");
    browser.sees_all("td:nth-child(2)", &[name]);
    browser.click(odd);
    browser.sees_all(".theirs", &["From Zoë"]);
    assert_eq!(browser.find("//main//form"), None, "the operator does not write as a user");
    confirm(&browser, "Delete session", "Delete it for good?");
    browser.sees("main", "No sessions.");
    assert_eq!(gateway.get("/v1/sessions").is(200)["sessions"][0]["user"], "ann");
}
