//! What the command line does to stored runs, done from the console.

use serde_json::{Value, json};

use super::{HOSTILE, OVERFLOW, confirm};
use crate::serving::browser::Browser;
use crate::serving::server::{Gateway, path_of};
use crate::support::Project;
use crate::support::loopback::{Response, Server, openai};

fn run_as(gateway: &Gateway, user: &str, agent: &str, body: Value) -> Value {
    gateway.ask(&format!("POST /v1/agents/{agent}/run"), &[("alc-user", user)], &body).is(200)
}

#[test]
fn runs_are_filtered_sorted_by_cost_and_summed() {
    let project = Project::new(
        r#"(define-agent writer (:model :provider "openai" :name "own" :price (:input 100 :output 100)))
           (define-workflow main ((label string) (steps (list string))) :deps ((shop string))
             (map (lambda (step) (writer step)) steps :max 3))"#,
    );
    let vendor = Server::answering(|_| openai::text("Done."));
    let gateway = Gateway::start(&project, &["--base-url", &vendor.url()]);
    let runs = [("ann", "north", 2), ("<i>bob", "south", 3), ("ann", "south", 1)];
    let costs = runs.map(|(user, shop, steps)| {
        let inputs = json!({"label": format!("{steps} steps"), "steps": vec!["a"; steps]});
        let run = run_as(&gateway, user, "main", json!({"inputs": inputs, "deps": {"shop": shop}}));
        alc_ir::Usd::from_dollars(run["usage"]["usd"].as_f64().unwrap()).unwrap()
    });
    let [two, three, one] = costs.map(|cost| cost.to_string());
    let browser = Browser::as_operator(&gateway, "/", 375, 740);
    let shows = |choice: &str, costs: &[&str]| {
        browser.click(choice);
        browser.click_on("//button[. = 'Show']");
        browser.sees_all("td:nth-child(2)", costs);
    };
    browser.click("Costs");
    browser.sees_all("td:nth-child(2)", &[&one, &three, &two]);
    assert_eq!(browser.value_of(OVERFLOW), 0);
    shows("Dearest runs", &[&three, &two, &one]);
    browser.fill("dep", "shop=south");
    browser.fill("since", "1h");
    shows("Newest runs", &[&one, &three]);
    shows("Sums by user", &[&three, &one, &(costs[1] + costs[2]).to_string()]);
    browser.sees_all("td:first-child", &["<i>bob", "ann", "In all"]);
    browser.click("ann");
    browser.sees_all("td:nth-child(2)", &[&one]);
    browser.fill("since", "lately");
    browser.click_on("//button[. = 'Show']");
    browser.sees(".found .problem", "`since`");
}

#[test]
fn failed_runs_are_retried_alone_or_together_and_a_turn_shows_its_request() {
    let refused = || Response::error(401, "invalid_api_key", "wrong key");
    let replies = [refused(), refused(), refused()].into_iter();
    let vendor = Server::start(replies.chain([(); 3].map(|()| openai::text("Thanks."))));
    let project = Project::new(r#"(define-agent writer (:model :provider "openai" :name "own"))"#);
    let gateway = Gateway::start(&project, &["--base-url", &vendor.url()]);
    let [first, ..] = [HOSTILE, "b", "c"].map(|text| path_of(&gateway.run("writer", json!(text))));
    let browser = Browser::as_operator(&gateway, &first[3..], 1280, 800);
    browser.fill("model", "openai/spare");
    browser.click("Retry");
    browser.sees(".result", "Thanks.");
    assert_eq!(vendor.requests()[3].json()["model"], "spare");
    browser.click("Request");
    browser.waits_for(
        "document.querySelector('dialog .output')?.textContent",
        &vendor.requests()[3].body,
    );
    browser.click("Close");

    browser.click("Upkeep");
    browser.fill("since", "2h");
    browser.click("Find them");
    browser.sees_all("main .pill", &["Failed"; 2]);
    assert_eq!(vendor.requests().len(), 4);
    confirm(&browser, "Retry 2 runs", "Let them go on?");
    browser.sees("main", "Retried 2 runs.");
    browser.sees_all(".run-rows .pill", &["Done"; 3]);
}

#[test]
fn runs_move_to_the_servers_program_alone_or_together_and_an_unsafe_move_says_why() {
    let source = |payee: &str, answer: &str| {
        format!(
            r#"(define-tool pay :input ((to string)) :command ("true"))
               (define-workflow main ((to string)) (:harness (:constrain :allow (pay)))
                 (pay {payee}) (ask-human "Go on?" :output bool) "{answer}")"#
        )
    };
    let project = Project::new(&source("to", "As it was"));
    let gateway = Gateway::start(&project, &[]);
    let [ann, bob, eve] =
        ["ann", "bob", "eve"].map(|to| path_of(&gateway.run("main", json!({"to": to}))));
    drop(gateway);
    project.write("agent.al", source(r#"(if (= to "eve") "mal" to)"#, "Mended"));
    let gateway = Gateway::start(&project, &[]);
    let browser = Browser::as_operator(&gateway, &ann[3..], 1280, 800);
    browser.click("Move it to that program");
    browser.sees(".timeline", "migrated");
    browser.click("Yes");
    browser.click("Send answer");
    browser.sees(".result", "Mended");

    browser.go(&format!("{}/#{}", gateway.url, &eve[3..]));
    browser.sees(".migration", r#"{"to":"mal"}"#);
    browser.click("Upkeep");
    browser.click_on("(//button[. = 'Find them'])[2]");
    confirm(&browser, "Move 1 run", "Let them go on?");
    browser.sees("main", "Moved 1 run.");
    browser.sees("td .problem", "`pay` has already run");
    assert_eq!(gateway.get(&format!("{bob}/migration")).is(200)["is_needed"], false);
}

#[test]
fn a_users_memory_is_shown_and_deleted_and_the_user_is_erased_once_no_run_is_unfinished() {
    let project = Project::new(
        r#"(define-workflow keep ((key string) (text string))
             (with-memory "notes" :per-user #t (remember key text)))
           (define-workflow wait () (ask-human "Well?"))"#,
    );
    let gateway = Gateway::start(&project, &[]);
    for (user, key) in [("ann", "a&b"), ("ann", "second"), ("bob", "own")] {
        run_as(&gateway, user, "keep", json!({"inputs": {"key": key, "text": HOSTILE}}));
    }
    let waiting = path_of(&run_as(&gateway, "ann", "wait", json!({})));
    let browser = Browser::as_operator(&gateway, "/memory", 375, 740);
    browser.sees("main", "Nothing is remembered here.");
    browser.fill("user", "ann");
    browser.click("Show");
    browser.sees_all(".entries strong", &["a&b", "second"]);
    browser.sees(".entries", HOSTILE);
    assert_eq!(browser.value_of(OVERFLOW), 0);
    confirm(&browser, "Delete", "Delete it for good?");
    browser.sees_all(".entries strong", &["second"]);

    browser.click("Upkeep");
    browser.sees("main", "Erase a user");
    browser.fill("user", "ann");
    confirm(&browser, "Erase", "Erase for good?");
    browser.sees(".erase .problem", waiting.rsplit('/').next().unwrap());
    gateway.post(&format!("{waiting}/cancel"), json!({})).is(200);
    confirm(&browser, "Erase", "Erase for good?");
    browser.sees(".erase", "Erased 3 runs, 0 sessions, 1 remembered value.");
    browser.sees(".erase", "backups");
    browser.waits_for("document.querySelectorAll('.run-rows a').length", 1);
    assert_eq!(gateway.get("/v1/memory?user=bob").is(200)["entries"][0]["key"], "own");
}
