//! Questions, their answers, and who may give them.

use serde_json::json;

use crate::serving::browser::{Browser, ENTER};
use crate::serving::puppet::Puppet;
use crate::serving::server::{Gateway, path_of};
use crate::serving::{complaint, scripted_shop, serve, shop};
use crate::support::Project;

/// It asks for a larger budget, then a question, and then about `pay`, which dies the first time.
fn inquisitive() -> (Project, Puppet, Gateway, String) {
    let project = Project::new(
        r#"(define-tool pay :input ((n int)) :command ("sh" "pay.sh"))
           (define-agent poor (:model :provider "openai" :name "gpt-4o" :max-tokens 20)
             (:harness :budget (:usd 0.0001)))
           (define-workflow main ()
             (:harness (:constrain :allow (pay)))
             (poor "Hi") (ask-human "Is it <b>raining</b>?" :output bool) (pay 7))"#,
    );
    project.write("pay.sh", "[ -e tried ] || { touch tried; kill -9 $$; }; echo Paid.");
    let model = Puppet::new();
    let gateway = serve(&project, &model, &[]);
    let run = path_of(&gateway.run("main", json!({})));
    (project, model, gateway, run)
}

#[test]
fn the_timeline_has_each_question_with_its_answer() {
    let (_project, model, gateway, run) = inquisitive();
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    browser.fill("budget.usd", "0.002");
    browser.click("Raise the budget");
    model.call().answer("Hello.");
    browser.click("No");
    browser.click("Send answer");
    browser.click("It did not: run it again");
    browser.sees(".result", "Paid.");
    browser.sees_all(
        ".asked",
        &[
            "The next model call does not fit the budget Raised by the console Cost $0.0020",
            "Is it <b>raining</b>? Answered by the console No",
            "Did the call of pay happen? Answered by the console It did not: run it again",
        ],
    );
}

#[test]
fn a_budget_card_has_its_figures_and_refuses_zero_and_an_outcome_card_has_the_key() {
    let (_project, model, gateway, run) = inquisitive();
    let pending = || gateway.once(&run, "human_required")["pending"][0].take();
    let needed = alc_ir::Usd(pending()["needed"]["usd"].as_u64().unwrap()).to_string();
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    browser.sees_all(".question td", &["Cost", "$0.0001", "$0.00", &needed]);
    let offered = browser.value_of("document.querySelector('.question input').value");
    browser.fill("budget.usd", "0");
    browser.click("Raise the budget");
    browser.sees("[name='budget.usd'] + .problem", "above the present $0.0001");

    // What the card first offered lets the call through.
    browser.fill("budget.usd", offered.as_str().unwrap());
    browser.click("Raise the budget");
    model.call().answer("Hello.");
    browser.click("Yes");
    browser.click("Send answer");
    browser.sees(".question", "Did the call of pay happen?");
    browser.sees(".question", pending()["key"].as_str().unwrap());
}

#[test]
fn an_edit_that_changes_nothing_is_shown_and_told_as_an_approval() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    let mut call = model.call();
    for (amount, is_changed) in [("70.0", false), ("35", true)] {
        call.use_tool("pay", json!({"order": "A-1", "amount": 70}));
        browser.click("Edit");
        browser.fill("args.amount", amount);
        browser.click("Approve");
        call = model.call();
        assert_eq!(call.request.contains("A person changed"), is_changed);
        browser.waits_for("document.querySelector('.question')", ());
    }
    browser.sees_all(
        ".asked",
        &[
            "Allow the call of pay? Approved by the console",
            "Allow the call of pay? Edited and approved by the console From amount 70 To amount 35",
        ],
    );
}

#[test]
fn a_mistyped_token_leaves_the_working_one_and_signing_out_forgets_it() {
    let (project, flags) = scripted_shop();
    let mut command = Gateway::command(&project, &flags);
    let gateway = Gateway::of(command.env("ALC_RUN_TOKEN", "r").env("ALC_APPROVE_TOKEN", "a"));
    let body = json!({"inputs": complaint()});
    let run = gateway.ask("POST /v1/agents/clerk/run", &[("authorization", "Bearer r")], &body);
    let page = format!("{}/#{}", gateway.url, &path_of(&run.is(200))[3..]);
    let browser = Browser::open(&page, 1280, 800);
    let kept = "sessionStorage.getItem('alc-token')";
    browser.sees("dialog", "This server needs a token.");
    browser.press(&format!("r{ENTER}"));
    browser.click("Sign in to answer");
    browser.press(&format!("typo{ENTER}"));
    browser.sees("dialog", "does not know that token");
    browser.press(&format!("r{ENTER}"));
    browser.sees("dialog", "not an operator’s token");
    browser.click("Not now");
    browser.go(&format!("{}/#token=typo", gateway.url));
    browser.sees("main", "Start run");
    assert_eq!(browser.value_of(kept), "r");

    browser.click("Sign out");
    browser.sees("dialog", "This server needs a token.");
    assert_eq!(browser.value_of(kept), json!(null));
    assert!(!browser.text("body").contains("It came broken"));
}
