//! `alc runs` and its routes: filters, costs and sums.

use serde_json::{Value, json};

use crate::serving::server::Gateway;
use crate::support::loopback::{Server, openai};
use crate::support::redis_server::RedisServer;
use crate::support::{Project, repository};

/// A call is 100 tokens in and 10 out: one cent of `small`, and ten of `large`.
const SOURCE: &str = r#"
(define-agent clerk :input string :deps ((shop int))
  (:model :provider "openai" :name "small" :base-url "URL" :price (:input 100 :output 0)))
(define-agent expert :input string
  (:model :provider "openai" :name "large" :base-url "URL" :price (:input 1000 :output 0)))
(define-workflow both ((text string)) :deps ((shop int)) (expert (clerk text)))"#;

/// The runs `a` to `d`, in that order.
fn shop() -> (Project, Server) {
    let model = Server::answering(|_| openai::text("Fine."));
    let project = Project::new(&SOURCE.replace("URL", &model.url()));
    for line in [
        r#"a --entry clerk --user ann --session s --deps {"shop":1}"#,
        r#"b --entry both --user ann --deps {"shop":2}"#,
        r#"c --entry expert --user bob --session s"#,
        r#"d --entry clerk --deps {"shop":2}"#,
    ] {
        alc(&project, &format!("run agent.al Hello --run-id {line}"));
    }
    (project, model)
}

fn alc(project: &Project, line: &str) -> String {
    project.alc(&Vec::from_iter(line.split_whitespace())).exits(0).stdout
}

fn runs(project: &Project, flags: &str) -> Value {
    serde_json::from_str(&alc(project, &format!("runs --json {flags}"))).unwrap()
}

fn ids(runs: &Value) -> String {
    runs.as_array().unwrap().iter().map(|run| run["run_id"].as_str().unwrap()).collect()
}

fn sums(groups: &Value) -> String {
    let group = |it: &Value| format!("{} {} {}", it["key"], it["runs"], it["cost"]["usd"]);
    Vec::from_iter(groups.as_array().unwrap().iter().map(group)).join(", ").replace('"', "")
}

#[test]
fn the_command_and_the_route_find_and_sum_the_same_runs() {
    let (project, _model) = shop();
    let gateway = Gateway::start(&project, &[]);
    for (flags, query, expected) in [
        ("--user ann", "user=ann", "ba"),
        ("--session s", "session=s", "ca"),
        ("--session s --user bob", "session=s&user=bob", "c"),
        ("--agent clerk", "agent=clerk", "da"),
        ("--dep shop=2", "deps=%7B%22shop%22:2%7D", "db"),
        ("--since 7d --sort cost --limit 3", "since=7d&sort=cost&limit=3", "bcd"),
        ("--since 2020-02-29", "since=2020-02-29T12:00:00%2B08:00", "dcba"),
        ("--since 2999-01-01", "since=2999-01-01", ""),
    ] {
        assert_eq!(ids(&runs(&project, flags)), expected, "{flags}");
        assert_eq!(
            ids(&gateway.get(&format!("/v1/runs?{query}")).is(200)["runs"]),
            expected,
            "{query}"
        );
    }
    let cursor = gateway.get("/v1/runs?sort=cost&limit=3").is(200)["next_cursor"].take();
    let rest =
        gateway.get(&format!("/v1/runs?sort=cost&cursor={}", cursor.as_str().unwrap())).is(200);
    assert_eq!(ids(&rest["runs"]), "a");
    for field in ["user", "session_id", "cost"] {
        assert_eq!(rest["runs"][0][field], runs(&project, "--dep shop=1")[0][field]);
    }

    for (by, expected) in [
        ("agent", "both 1 0.11, expert 1 0.1, clerk 2 0.02"),
        ("user", "ann 2 0.12, bob 1 0.1, null 1 0.01"),
        ("model", "openai/large 2 0.2, openai/small 3 0.03"),
    ] {
        assert_eq!(sums(&runs(&project, &format!("--group-by {by}"))), expected);
        assert_eq!(
            sums(&gateway.get(&format!("/v1/sums?group_by={by}")).is(200)["groups"]),
            expected
        );
    }
    let day = &runs(&project, "--user bob")[0]["started_at"].as_str().unwrap()[..10].to_owned();
    assert_eq!(sums(&runs(&project, "--group-by day --user bob")), format!("{day} 1 0.1"));
    let table = "user  runs  calls  tokens in  tokens out   cost\nann      2      3        300          30  $0.12\n";
    assert_eq!(alc(&project, "runs --group-by user --limit 1"), table);
    assert!(alc(&project, "runs --user bob").ends_with("Z  expert  $0.10  user bob  session s\n"));
}

#[test]
fn a_fork_counts_only_its_own_calls_and_is_its_users_too() {
    let (project, _model) = shop();
    alc(&project, "fork b --turn 1 --run-id e");
    let ann = "--user ann --group-by model";
    let expected = "openai/large 2 0.2, openai/small 2 0.02";
    assert_eq!(sums(&runs(&project, ann)), expected);
    alc(&project, "runs export e -o e.json");
    alc(&project, "runs prune e");
    alc(&project, "runs import e.json");
    assert_eq!(sums(&runs(&project, ann)), expected);
}

#[test]
fn a_filter_that_makes_no_sense_is_refused() {
    let (project, _model) = shop();
    let gateway = Gateway::start(&project, &[]);
    for flags in [
        "--since soon",
        "--dep shop",
        "--limit 0",
        "--sort cost --group-by day",
        "--user ann prune --all",
    ] {
        project.alc(&Vec::from_iter(["runs"].into_iter().chain(flags.split(' ')))).exits(2);
    }
    for path in [
        "runs?since=soon",
        "runs?deps=shop",
        "runs?deps=%7B%22a%22:%5B%5D%7D",
        "runs?sort=name",
        "runs?group_by=day",
        "sums",
        "sums?group_by=week",
        "sums?group_by=day&q=word",
    ] {
        gateway.get(&format!("/v1/{path}")).refuses(422, "ERR_INVALID_INPUT");
    }
    let as_client = |path| gateway.ask(path, &[("authorization", "none")], &Value::Null).status;
    assert_eq!(
        ["GET /v1/runs?deps=%7B%7D", "GET /v1/sums?group_by=day"].map(as_client),
        [403, 401]
    );
    assert_eq!(ids(&runs(&project, "")), "dcba");
}

#[test]
fn the_runs_of_version_1_are_found_before_and_after_their_store_is_migrated() {
    let fixture =
        |name| std::fs::read(repository().join("tests/fixtures/v1/midway").join(name)).unwrap();
    let (project, redis) = (Project::new(""), RedisServer::restore(Some(&fixture("dump.rdb"))));
    project.write(".alc/journal.db", fixture("journal.db"));
    let found = |store: &str| {
        let trace: Value =
            serde_json::from_str(&alc(&project, &format!("trace talker --json --store {store}")))
                .unwrap();
        let listed = runs(&project, &format!("--session long --sort cost --store {store}"));
        assert_eq!(ids(&listed), "talker");
        assert_eq!(listed[0]["cost"]["input_tokens"], trace["usage"]["input_tokens"]);
        assert_ne!(listed[0]["cost"]["input_tokens"], json!(0));
    };
    for store in [".alc", &redis.url()] {
        found(store);
        alc(&project, &format!("runs prune keep --store {store}"));
        found(store);
        alc(&project, &format!("runs prune talker --store {store}"));
        assert!(
            alc(&project, &format!("erase --session long --store {store}")).contains(" 1 session ")
        );
    }
}
