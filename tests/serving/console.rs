//! The console, in real Chromium.

mod commands;
mod conversation;
mod forms;
mod lists;
mod questions;
mod watching;

use serde_json::json;

use super::browser::{Browser, ENTER, TAB};
use super::puppet::Puppet;
use super::server::{Gateway, eventually, path_of};
use super::{basket, complaint, payments, scripted_shop, serve, shop};
use crate::support::repository;

/// Two clicks that are further apart are two acts.
const A_MOMENT: std::time::Duration = std::time::Duration::from_millis(700);
/// By how much the page is wider than a phone.
const OVERFLOW: &str = "Math.max(...[document.body, view].map(box => box.scrollWidth)) - 375";
const HOSTILE: &str = "<script>document.title = 'taken'</script>\
    <img src=x onerror=\"document.title = 'taken'\"><b id=bold>bold</b>";

#[track_caller]
fn confirm(browser: &Browser, label: &str, question: &str) {
    browser.click(label);
    std::thread::sleep(A_MOMENT);
    browser.click(question);
}

#[test]
fn a_person_starts_a_run_sees_it_stream_approves_a_call_and_reads_the_result() {
    let (project, model) = (shop(), Puppet::new());
    project.write("A-1.txt", HOSTILE);
    let gateway = serve(&project, &model, &[]);
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    browser.fill("inputs.order", "A-1");
    browser.fill("inputs.complaint", "It came broken.");
    browser.click("Start run");

    let mut call = model.call();
    call.say("Let me");
    browser.sees(".draft", "Let me");
    call.say(" look.");
    browser.sees(".draft", "Let me look.");
    browser.sees("main .pill", "Running");
    call.use_tool("find-order", json!({"order": "A-1"}));
    browser.sees(".output", HOSTILE);

    let mut call = model.call();
    call.say(HOSTILE);
    browser.sees(".draft", HOSTILE);
    call.use_tool("pay", json!({"order": "A-1\u{202e}", "amount": 9_007_199_254_740_993_i64}));
    browser.sees(".question", "Allow the call of pay?");
    browser.sees(".question", "9007199254740993");
    browser.sees(".question", r"A-1\u202e");
    assert!(payments(&project).is_empty());
    browser.click("Approve");
    model.call().answer(&format!("Refunded. {HOSTILE}"));

    browser.sees(".result", &format!("Refunded. {HOSTILE}"));
    assert_eq!(payments(&project)[0]["amount"], 9_007_199_254_740_993_i64);
    browser.sees(".timeline", "Approved by the console");
    browser.sees(".meters", "3 of 5");
    browser.sees(".meters", "68% of input");
    browser.sees(".graph", "approval");
    browser.sees(".run-rows", "Done");
    assert_eq!(browser.value_of("document.title"), "Done · clerk · alc");
    assert_eq!(browser.find("//main//script | //main//img | //*[@id = 'bold']"), None);
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn a_person_edits_rejects_grants_and_cancels_once_signed_in() {
    let (project, flags) = scripted_shop();
    let mut command = Gateway::command(&project, &flags);
    let gateway = Gateway::of(command.env("ALC_RUN_TOKEN", "r").env("ALC_APPROVE_TOKEN", "a"));
    let page_of = |agent: &str, inputs| {
        let (line, body) = (format!("POST /v1/agents/{agent}/run"), json!({"inputs": inputs}));
        let run = gateway.ask(&line, &[("authorization", "Bearer r")], &body).is(200);
        format!("{}/#{}", gateway.url, &path_of(&run)[3..])
    };
    let browser = Browser::open(&page_of("clerk", complaint()), 1280, 800);
    browser.sees("dialog", "This server needs a token.");
    browser.press(&format!("wrong{ENTER}"));
    browser.sees("dialog", "does not know that token");
    browser.press(&format!("r{ENTER}"));

    browser.click("Sign in to answer");
    browser.sees("dialog", "the operator’s token");
    browser.press(&format!("a{ENTER}"));
    browser.click("Edit");
    browser.fill("args.amount", "lots");
    browser.click("Approve");
    browser.sees(".question .problem", "expected int");
    browser.fill("args.amount", "35");
    browser.click("Approve");
    browser.sees(".result", "Settled.");
    assert_eq!(payments(&project), [json!({"order": "A-1", "amount": 35})]);

    browser.go(&page_of("clerk", complaint()));
    browser.click("Reject…");
    browser.fill("reason", "Too much.");
    browser.click("Reject");
    browser.sees(".timeline", "ERR_REJECTED");
    browser.sees(".timeline", "Too much.");
    assert_eq!(payments(&project).len(), 1);

    browser.go(&page_of("thrifty", json!("Where is A-1?")));
    browser.click("Raise the budget");
    browser.sees(".meters", "2 of 2");

    browser.go(&page_of("quote", basket()));
    browser.sees(".question", "What is the price?");
    confirm(&browser, "Cancel run", "Cancel it for good?");
    browser.sees("main .pill", "Cancelled");
}

#[test]
fn each_answer_is_a_deliberate_act_on_what_is_shown() {
    let project = crate::support::Project::new(
        r#"(define-tool pay ((n int)) :command ("sh" "-c" "echo $0 >> paid" "{n}") :effect non-revertible)
           (define-workflow main ((first int)) :deps ((desk string))
             (:harness (:constrain :require-human-approval (pay)))
             (pay first) (pay 2) (pay 3) (pay 4) (pay 5))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    let run = gateway.begin("main", json!({"inputs": {"first": 1}, "deps": {"desk": "north"}}));
    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 800);
    let waits_at = |n: u64| {
        std::thread::sleep(A_MOMENT);
        assert_eq!(gateway.once(&run, "human_required")["pending"][0]["args"]["n"], n);
    };
    for (pause_ms, next) in [(60, 2), (150, 3), (300, 4)] {
        browser.double_click("Approve", pause_ms);
        waits_at(next);
    }
    for pause_ms in [60, 300] {
        browser.double_click("Cancel run", pause_ms);
        browser.value_of("document.activeElement.blur()");
        waits_at(4);
    }

    browser.click("Edit");
    browser.fill("args.n", "400");
    browser.click("Discard edits");
    browser.click("Edit");
    assert_eq!(browser.value_of("document.querySelector('[name=\"args.n\"]').value"), "4");
    browser.click("Discard edits");
    std::thread::sleep(A_MOMENT);
    browser.value_of("document.querySelector('.question .danger').focus()");
    browser.press_with_control(ENTER);
    browser.sees(".question", "The model sees it.");
    waits_at(4);
    assert_eq!(project.read("paid"), "1\n2\n3\n");

    browser.click("Run again");
    browser.sees("form", "Deps");
    assert_eq!(browser.value_of("document.forms[0].elements['deps.desk'].value"), "north");
}

#[test]
fn the_form_follows_the_input_type_and_fits_a_phone() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let browser = Browser::as_operator(&gateway, "/", 375, 740);
    browser.click("quote");
    browser.click("Add an item");
    browser.fill("inputs.lines[0].sku", &"pot".repeat(40));
    browser.fill("inputs.lines[0].count", "two");
    browser.click("fast");
    browser.click("Yes");
    browser.click("Start run");
    browser.sees("[name='inputs.lines[0].count'] + .problem", "expected int");
    assert_eq!(browser.value_of(OVERFLOW), 0);
    browser.fill("inputs.lines[0].count", "2");
    browser.click("Start run");
    browser.fill("answer", "12");
    browser.click("Send answer");
    browser.sees(".result", "price");
    assert_eq!(browser.value_of(OVERFLOW), 0);

    let run = path_of(&gateway.get("/v1/runs").is(200)["runs"][0]);
    let lines = json!([{"sku": "pot".repeat(40), "count": 2}]);
    let answer = json!({"lines": lines, "speed": "fast", "gift": true, "note": null, "price": 12});
    assert_eq!(gateway.get(&run).is(200)["final_answer"], answer);
    assert_eq!(browser.text("aside"), "");
    browser.click("Run again");
    browser.sees("form", "Item 1");
    assert_eq!(browser.value_of("document.forms[0].elements['inputs.speed'].value"), "fast");
    browser.click("Runs");
    browser.sees("aside", "quote");
}

#[test]
fn the_keyboard_alone_searches_past_runs_and_starts_a_new_one() {
    let project = shop();
    let gateway = Gateway::start(&project, &["--model", "mock", "--entry", "chat"]);
    let first = gateway.run("chat", json!("Über teapots"));
    gateway.run("chat", json!("About kettles"));
    let browser = Browser::open(&format!("{}/#{}", gateway.url, &path_of(&first)[3..]), 1280, 800);
    browser.sees(".run-rows", "kettles");
    browser.press("k");
    browser.sees(".result", "About kettles");
    browser.press("/über");
    eventually("the search left one run", || {
        let rows = browser.text(".run-rows");
        (rows.contains("teapots") && !rows.contains("kettles")).then_some(())
    });
    browser.press(&format!("{ENTER}{ENTER}"));
    browser.sees(".result", "Über teapots");
    browser.press("n");
    browser.sees("form", "Session");
    browser.press(&format!("Cups{TAB}{TAB}{ENTER}"));
    browser.sees(".result", "Cups");
    assert_eq!(browser.complaints(), [""; 0]);
}

/// `ALC_UPDATE_DOCS=1` saves what it shows as the README's picture.
#[test]
fn a_waiting_run_shows_its_question_cost_and_timeline_together() {
    let (project, model) = (shop(), Puppet::new());
    project.write("A-1042.txt", "Cast-iron teapot, 0.8 l: $64.00. Delivered on 12 March.");
    let gateway = serve(&project, &model, &[]);
    for question in ["Do you ship to Norway?", "Can the teapot go on an induction hob?"] {
        let run = gateway.begin("chat", json!({"inputs": question}));
        model.call().answer("Yes.");
        gateway.once(&run, "success");
    }
    gateway.post(&format!("{}/cancel", path_of(&gateway.run("quote", basket()))), json!({}));
    let inputs = json!({"order": "A-1042", "complaint": "The teapot arrived with a cracked lid."});
    let run = gateway.begin("clerk", json!({"inputs": inputs}));
    model.call().use_tool("find-order", json!({"order": "A-1042"}));
    let mut call = model.call();
    call.say("It was damaged on the way, so the whole price is due.");
    call.use_tool("pay", json!({"order": "A-1042", "amount": 6400}));
    gateway.once(&run, "human_required");

    let browser = Browser::as_operator(&gateway, &run[3..], 1280, 860);
    browser.sees(".question", "6400");
    browser.sees(".meters", "$0.0");
    browser.sees(".timeline", "1,024 cached");
    browser.sees(".graph", "×1");
    browser.sees("main", "cracked lid");
    browser.sees("#waiting", "1 waiting");
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        std::fs::write(repository().join("docs/console.png"), browser.screenshot()).unwrap();
    }
}

#[test]
fn a_person_sees_what_can_run_unasked_and_which_rule_a_call_breaks() {
    let project = crate::support::Project::new(
        r#"(define-tool pay :input ((amount int)) :command ("true"))
           (define-workflow main ((amount int))
             (:harness (:constrain :rules ((pay :max-total (amount 200))))) (pay amount))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    browser.sees("main", "at most 1 call; amount at most 200 in one run");
    browser.fill("inputs.amount", "230");
    browser.click("Start run");
    browser.sees(".question", "30 over the limit of 200");
    assert_eq!(browser.complaints(), [""; 0]);
}
