//! The list of runs, and its search.

use serde_json::json;

use crate::serving::browser::Browser;
use crate::serving::server::{Gateway, path_of};
use crate::support::Project;

const ROWS: &str = "document.querySelectorAll('.run-rows a').length";

/// A store with a run of `main` for each text, the first of them the oldest.
fn with_runs(texts: impl Iterator<Item = String>) -> (Project, Gateway) {
    let project = Project::new(
        r#"(define-workflow main ((remark string))
             (if (= remark "ask") (ask-human "Well?" :output string) "ok"))
           (define-agent chat (:model :provider "openai" :name "gpt-4o"))"#,
    );
    let rows = texts.map(|text| format!("{}\n", json!({"remark": text})));
    project.write("in.jsonl", String::from_iter(rows));
    let batch = "batch agent.al --model mock --inputs in.jsonl --out out.jsonl";
    project.alc(&Vec::from_iter(batch.split(' '))).exits(0);
    let gateway = Gateway::start(&project, &["--model", "mock"]);
    (project, gateway)
}

fn numbered(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("Row {n}"))
}

#[test]
fn a_search_of_2000_runs_finds_words_as_they_were_written_and_not_names_of_fields() {
    let oldest = ["An old zebra", r"Look in D:\data", r#"She said "never" twice"#];
    let (_project, gateway) =
        with_runs(oldest.map(str::to_owned).into_iter().chain(numbered(1997)));
    gateway
        .post("/v1/agents/chat/run", json!({"inputs": "Hello", "session_id": "ticket-x"}))
        .is(200);
    let browser = Browser::as_operator(&gateway, "/", 1280, 800);
    let searches = [
        ("zebra", oldest[0]),
        (r"D:\data", oldest[1]),
        (r#""never""#, oldest[2]),
        ("ticket-x", "Hello"),
        (r#""old zebra""#, oldest[0]),
    ];
    for (words, found) in searches {
        browser.fill("q", words);
        browser.sees_all(".run-rows .preview", &[found]);
    }
    browser.fill("q", "remark");
    browser.sees("aside", "No run matches.");
}

#[test]
fn a_list_that_was_searched_or_paged_follows_the_runs() {
    let (_project, gateway) = with_runs(numbered(70));
    let waiting = path_of(&gateway.run("main", json!({"remark": "ask"})));
    let browser = Browser::as_operator(&gateway, &waiting[3..], 1280, 800);
    browser.fill("q", "ask");
    browser.sees_all(".run-rows .pill", &["Waiting"]);
    browser.fill("answer", "Fine");
    browser.click("Send answer");
    browser.sees_all(".run-rows .pill", &["Done"]);

    browser.fill("q", "row");
    browser.waits_for(ROWS, 30);
    browser.click("Show older runs");
    browser.waits_for(ROWS, 60);
    browser.click("New run");
    browser.fill("inputs.remark", "The newest row");
    browser.click("Start run");
    browser.sees(".run-rows a", "The newest row");
    browser.waits_for(ROWS, 61);
}

#[test]
fn on_a_phone_the_open_run_can_be_chosen_again_and_j_goes_past_the_first_page() {
    let (_project, gateway) = with_runs(numbered(35));
    let runs = gateway.get("/v1/runs").is(200)["runs"].take();
    let page_of = |row: usize| path_of(&runs[row])[3..].to_owned();
    let browser = Browser::as_operator(&gateway, &page_of(29), 375, 740);
    browser.sees(".result", "ok");
    browser.press("/");
    browser.waits_for("view.checkVisibility()", false);
    browser.click_on("//aside//a[@aria-current]");
    browser.sees(".result", "ok");

    browser.press("jj");
    browser.waits_for("location.hash.slice(1)", page_of(31));
    browser.sees("main", runs[31]["preview"].as_str().unwrap());
}
