//! `alc erase`: afterwards the user's text is nowhere in the store, and everybody else's is whole.

use std::path::Path;

use serde_json::{Value, json};

use crate::serving::server::Gateway;
use crate::support::Project;
use crate::support::redis_server::RedisServer;

const SOURCE: &str = r#"
(define-agent talk :input string :deps ((account string))
  (:context :memory-policy (:markdown-fs "notes.md" :auto-append #t)))
(define-agent by-account :input string :deps ((account string))
  (:context :memory-policy (:markdown-fs "accounts" :auto-append #t :scope account)))
(define-workflow keep ((text string))
  (list (with-memory "profile" :per-user #t (remember text text))
        (with-memory "profile" :per-session #t (remember "last" text))))
(define-workflow read ((text string)) (with-memory "profile" :per-user #t (recall text)))
(define-workflow ask ((text string)) (ask-human text))"#;

/// In all that the user says or is given, in their name, and in their sessions' names.
const MARK: &str = "zanzibar";

fn serve(project: &Project, store: &str) -> Gateway {
    Gateway::start(project, &["--model", "mock", "--store", store])
}

fn run(gateway: &Gateway, user: &str, agent: &str, body: Value) -> Value {
    gateway.ask(&format!("POST /v1/agents/{agent}/run"), &[("alc-user", user)], &body).is(200)
}

/// Users at work together, with texts of many sizes, so that SQLite moves rows between its pages.
fn converse(gateway: &Gateway, users: &[&str]) {
    let talk = |user: &str| {
        for turn in 0..8 {
            let text = format!("{turn} {}", format!("{user} wrote. ").repeat(1 + turn * turn * 9));
            let (deps, session) = (json!({"account": user}), format!("{user}-{}", turn % 2));
            for (agent, body) in [
                ("talk", json!({"inputs": text, "deps": deps, "session_id": session})),
                ("by-account", json!({"inputs": text, "deps": deps})),
                ("keep", json!({"inputs": {"text": format!("{user} {turn}")}})),
            ] {
                assert_eq!(run(gateway, user, agent, body)["status"], "success");
            }
        }
    };
    std::thread::scope(|scope| users.iter().for_each(|user| drop(scope.spawn(|| talk(user)))));
}

fn holds(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

/// By their content or their names.
fn files_with(text: &str, folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_with(text, &path));
        }
        let name = path.display().to_string();
        if name.contains(text) || std::fs::read(&path).is_ok_and(|bytes| holds(&bytes, text)) {
            found.push(name);
        }
    }
    found
}

/// `stored` says whether a server's rows or keys hold a text.
fn a_user_is_erased(store: &str, stored: impl Fn(&str) -> bool) {
    let project = Project::new(SOURCE);
    let gateway = serve(&project, store);
    converse(&gateway, &[MARK, "ann", "bob", "cy"]);
    let is_anywhere = |text| stored(text) || !files_with(text, &project.path(".")).is_empty();
    let of_ann = || {
        ["runs?user=ann", "sessions?user=ann"].map(|it| gateway.get(&format!("/v1/{it}")).is(200))
    };
    let before = of_ann();
    assert!(stored(MARK) || files_with(MARK, &project.path(".alc")).len() > 1);

    // The server has the store open meanwhile.
    let erased =
        project.alc(&["erase", "--user", MARK, "--store", store, "--json"]).exits(0).json();
    assert_eq!([&erased["runs"], &erased["sessions"], &erased["memory_entries"]], [24, 2, 12]);
    assert!(!is_anywhere(MARK), "{:?}", files_with(MARK, &project.path(".")));

    assert_eq!(gateway.post("/v1/erase", json!({"user": "bob"})).is(200)["runs"], 24);
    assert!(!is_anywhere("bob wrote"), "{:?}", files_with("bob wrote", &project.path(".")));
    assert_eq!(of_ann(), before);
    for (user, kept) in [("ann", json!("ann 3")), ("bob", Value::Null)] {
        let body = json!({"inputs": {"text": format!("{user} 3")}});
        assert_eq!(run(&gateway, user, "read", body)["final_answer"], kept);
    }
    for folder in ["accounts", "notes.scopes"] {
        assert!(!files_with("ann wrote", &project.path(folder)).is_empty());
    }
}

#[test]
fn an_erased_users_text_is_in_no_file_of_a_sqlite_store() {
    a_user_is_erased(".alc", |_| false);
}

#[test]
fn an_erased_users_text_is_in_no_key_of_redis() {
    let redis = RedisServer::start();
    redis.command(&["CONFIG", "SET", "rdbcompression", "no"]);
    a_user_is_erased(&redis.url(), |text| holds(&redis.dump(), text));
}

#[cfg(unix)]
#[test]
fn an_erased_users_text_is_in_no_row_of_postgres() {
    let schema = crate::support::postgres_server::Schema::fresh();
    a_user_is_erased(&schema.url(), |text| schema.dump().contains(text));
}

fn say(project: &Project, agent: &str, text: &str, account: &str, flags: &[&str]) {
    let deps = json!({"account": account}).to_string();
    let run = ["run", "agent.al", "--entry", agent, "--model", "mock", "--deps", &deps, text];
    project.alc(&[&run, flags].concat()).exits(0);
}

#[test]
fn a_session_is_erased_apart_from_all_that_has_the_same_name() {
    let project = Project::new(SOURCE);
    say(&project, "talk", "nobody's", "a", &["--session", "42"]);
    say(&project, "talk", "in ann's 42", "a", &["--session", "42", "--user", "ann"]);
    say(&project, "talk", "in ann's 420", "a", &["--session", "420", "--user", "ann"]);
    say(&project, "by-account", "of the account", "42", &["--session", "other"]);
    let left = || {
        ["nobody's", "in ann's 42\n", "in ann's 420", "of the account"]
            .map(|text| !files_with(text, &project.path(".")).is_empty())
    };
    let said = project.alc(&["erase", "--session", "42"]).exits(0).stdout;
    assert!(said.starts_with("erased 1 run, 1 session and 1 item of memory\n"), "{said}");
    assert!(said.contains("1 run in users' own sessions") && said.contains("backups"), "{said}");
    assert_eq!(left(), [false, true, true, true]);
    assert!(!files_with("of the account", &project.path("accounts")).is_empty());
    project.alc(&["erase", "--session", "42", "--user", "ann"]).exits(0);
    assert_eq!(left(), [false, false, true, true]);
    assert_eq!(project.alc(&["runs", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn sessions_and_markdown_are_erased_though_their_runs_were_pruned() {
    let project = Project::new(SOURCE);
    say(&project, "talk", MARK, "a", &["--session", "s", "--user", "ann"]);
    project.alc(&["runs", "prune", "--all"]).exits(0);
    project.alc(&["erase", "--user", "ann"]).exits(0);
    assert_eq!(files_with(MARK, &project.path(".")), [""; 0]);
    assert!(project.alc(&["erase", "--user", "ann"]).exits(0).stdout.starts_with("found nothing"));
}

#[test]
fn nothing_is_erased_while_a_run_is_unfinished_or_by_anyone_but_the_operator() {
    let project = Project::new(SOURCE);
    let gateway = serve(&project, ".alc");
    run(&gateway, "ann", "keep", json!({"inputs": {"text": "kept"}}));
    let paused = run(&gateway, "ann", "ask", json!({"inputs": {"text": "May I?"}}));
    let (id, ann) = (paused["run_id"].as_str().unwrap(), json!({"user": "ann"}));
    project.alc(&["erase", "--user", "ann"]).exits(1).says(&format!("alc cancel {id}"));
    gateway.post("/v1/erase", ann.clone()).refuses(409, "ERR_RUN_BUSY");
    assert_eq!(
        run(&gateway, "ann", "read", json!({"inputs": {"text": "kept"}}))["final_answer"],
        "kept"
    );

    gateway.post(&format!("/v1/runs/{id}/cancel"), json!({})).is(200);
    gateway.ask("POST /v1/erase", &[("authorization", "Bearer no")], &ann).is(401);
    gateway.ask("POST /v1/erase", &[("alc-user", "bob")], &ann).is(403);
    for nobody in [json!({}), json!({"user": ""})] {
        gateway.post("/v1/erase", nobody).refuses(400, "ERR_USAGE");
    }
    project.alc(&["erase"]).exits(2);
    assert_eq!(gateway.post("/v1/erase", ann).is(200)["runs"], 3);
}

#[test]
fn a_paused_run_is_cancelled_by_the_command_and_can_then_be_erased() {
    use super::till::{CLERK, alc, pays, till};
    let project = till(CLERK);
    project.write("script.json", json!([pays("bob")]).to_string());
    alc(&project, "run agent.al Pay --script script.json --run-id r --user ann").exits(4);
    assert!(alc(&project, "erase --user ann").stderr.contains("`alc cancel r`"));
    alc(&project, "cancel r").exits(0);
    assert_eq!(alc(&project, "trace r --json").json()["error"]["code"], "ERR_CANCELLED");
    alc(&project, "erase --user ann").exits(0);
    assert!(!project.path("ledger").exists());
}
