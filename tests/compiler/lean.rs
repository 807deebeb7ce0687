//! Generated Rust with only the features that its header names.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::generated::USER_CRATE;
use super::{Project, finish};
use crate::support::user_crate::{UserCrate, target_folder};

const MOST_CRATES: usize = 125;
const SHOP: &str = r#"
(define-tool price :description "Look up a price." :effect read :input ((item string)) :output string
  :http (:url "http://127.0.0.1:{secret.SHOP_PORT}/prices/{item}"))
(define-tool pay :description "Pay." :input ((amount int)) :output string)
(define-agent clerk (:tools price pay) (:harness (:constrain :allow (pay))))"#;

/// Each feature, and the body of an agent that needs it.
const NEEDS: [(&str, &str); 14] = [
    ("decimals", ":output decimal"),
    ("patterns", r#":output (string :pattern "^a")"#),
    ("schemas", ":output odd"),
    ("files", r#"(:tools read-file) (:harness (:constrain :workspace-root "."))"#),
    ("commands", r#"(:tools bash) (:harness (:constrain :require-human-approval (bash)))"#),
    ("commands", r#"(:harness (:verify :test-runner "true"))"#),
    ("executors", "(:tools calculator)"),
    ("postgres", r#"(:tools (define-tool t :database "{secret.DB}" :sql "SELECT 1"))"#),
    ("sandbox", "(:harness (:constrain :sandbox strict))"),
    ("docker", "(:harness (:constrain :sandbox (:backend docker)))"),
    ("e2b", "(:harness (:constrain :sandbox (:backend e2b)))"),
    (
        "mcp",
        r#"(:tools (import-mcp "stdio://cat")) (:harness (:constrain :require-human-approval (any)))"#,
    ),
    ("skills", r#"(:context :skills ("tidy"))"#),
    ("claude-code", r#"(:model :provider "claude-code" :name "sonnet")"#),
];

/// The line for `Cargo.toml` in the header of a generated file.
fn dependency(generated: &str) -> &str {
    let mut comments = generated.lines().filter_map(|line| line.strip_prefix("// "));
    comments.find(|line| line.starts_with("alc-agent = ")).unwrap()
}

fn lean_crate(project: &Project) -> UserCrate {
    fs::write(project.path("shop.al"), SHOP).unwrap();
    let generated = project.alc("-i shop.al", 0).stdout;
    let path = format!("{:?}", Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("alc-agent"));
    let line = dependency(&generated).replace(r#""../alc/crates/alc-agent""#, &path);
    let user = UserCrate::new("lean", &line);
    user.write("src/shop.rs", &generated);
    user.write("src/main.rs", include_str!("driver/lean.rs"));
    user
}

#[test]
fn an_agent_with_http_and_rust_tools_needs_few_crates() {
    let _turn = USER_CRATE.lock();
    let mut tree = lean_crate(&Project::new()).cargo("tree --edges normal,build --prefix none");
    let tree = finish(&mut tree, 0).stdout;
    let crates: BTreeSet<_> =
        tree.lines().skip(1).filter_map(|line| line.split(" (").next()).collect();
    assert!(crates.iter().any(|name| name.starts_with("rusqlite ")), "{crates:?}");
    assert!(crates.len() <= MOST_CRATES, "{} crates: {crates:?}", crates.len());
}

#[test]
fn the_lean_build_runs_its_agent_and_refuses_what_it_lacks() {
    let _turn = USER_CRATE.lock();
    let project = Project::new();
    finish(&mut lean_crate(&project).cargo("build"), 0);
    let shop = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = shop.local_addr().unwrap().port().to_string();
    let lean = |args: &str| {
        let mut lean = Command::new(target_folder().join("debug/lean"));
        lean.env("ALC_MODEL", "mock");
        lean.args(args.split(' ')).current_dir(project.path("")).env("SHOP_PORT", &port);
        finish(&mut lean, 0).stdout
    };
    let refuses = |args: &str, feature: &str| {
        let said = lean(args);
        assert!(
            said.starts_with("ERR_FEATURE_NOT_INSTALLED") && said.contains(feature),
            "{feature}: {said}"
        );
    };

    fs::write(project.path("odd.json"), r#"{"type": "integer", "not": {"multipleOf": 2}}"#)
        .unwrap();
    for (feature, body) in NEEDS {
        let source = format!(r#"(import-schema "odd.json" :as odd) (define-agent a {body})"#);
        fs::write(project.path("a.al"), source).unwrap();
        let generated = project.alc("-i a.al", 0).stdout;
        assert!(
            dependency(&generated).contains(&format!("features = [{feature:?}]")),
            "{generated}"
        );
        project.alc("-i a.al -o a.alb", 0);
        refuses("a.alb", &format!("`{feature}`"));
    }
    fs::write(project.path("policy.json"), r#"{"sandbox": "strict"}"#).unwrap();
    refuses("- policy policy.json", "`sandbox`");
    refuses("- bind true", "`commands`");
    refuses(&format!("- store redis://127.0.0.1:{port}"), "redis");
    refuses(&format!("- store postgres://127.0.0.1:{port}"), "`postgres-store`");
    assert!(!project.path(".alc").exists(), "a refused run is on record");

    let server = std::thread::spawn(move || {
        let stream = shop.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        (&stream).write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\n12 cents").unwrap();
        head
    });
    let script = json!([
        {"tool": "price", "args": {"item": "green tea"}},
        {"tool": "pay", "args": {"amount": 12}},
        "Done.",
    ]);
    fs::write(project.path("script.json"), script.to_string()).unwrap();
    let trace = lean("- script script.json");
    assert!(["12 cents", "paid 12", "Done."].iter().all(|part| trace.contains(part)), "{trace}");
    assert_eq!(server.join().unwrap()[0], "GET /prices/green%20tea HTTP/1.1");
    assert!(project.path(".alc").is_dir());
}
