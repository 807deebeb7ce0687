//! Builds generated Rust in a crate of its own, and compares its runs with the command line's.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::{Project, finish};
use crate::real_model::protocols::{PROTOCOLS, TASK, assert_refunded_once, shop};
use crate::serving::server::{Gateway, path_of};
use crate::support::user_crate::{UserCrate, target_folder};

pub(super) static USER_CRATE: Mutex<()> = Mutex::new(());

const PROGRAMS: [&str; 5] = ["awkward", "constructs", "hello", "refund", "typed"];

fn user_crate(project: &Project) -> UserCrate {
    let dependencies = ["alc-agent", "alc-host"].map(|name| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name);
        format!("{name} = {{ path = {path:?} }}\n")
    });
    let user = UserCrate::new("generated", &dependencies.concat());
    user.write("src/main.rs", include_str!("driver/main.rs"));
    user.write("src/bin/served.rs", include_str!("driver/served.rs"));
    let mut library =
        String::from("//! Some lints see only public items.\n#![deny(warnings, missing_docs)]\n");
    user.write("src/bin/readme.rs", include_str!("driver/readme.rs"));
    for protocol in &PROTOCOLS {
        fs::write(project.path(&format!("{}.al", protocol.name)), protocol.source()).unwrap();
    }
    for name in PROGRAMS.into_iter().chain(PROTOCOLS.map(|protocol| protocol.name)) {
        user.write(&format!("src/{name}.rs"), &project.alc(&format!("-i {name}.al"), 0).stdout);
        library += &format!("/// Generated.\npub mod {name};\n");
    }
    user.write("src/lib.rs", &library);
    let hello = project.alc("-i hello.al", 0).stdout;
    let from_the_future = hello.replace("API_VERSION >= ", "API_VERSION >= 1000 + ");
    user.write("src/bin/newer.rs", &format!("{from_the_future}fn main() {{}}"));
    user
}

pub(super) fn without_ids_and_times(mut value: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(fields) => {
                let varying = ["run_id", "started_at", "finished_at", "duration_ms"];
                fields.retain(|key, _| !varying.contains(&key.as_str()));
                fields.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    strip(&mut value);
    value
}

/// The traces that the command line gives for what the driver does from Rust.
fn command_line_traces(project: &Project, extension: &str) -> Value {
    let trace = |args: &str, exit| project.alc(&format!("{args} --json"), exit).json();
    let run = |name: &str, args: &str, exit| {
        trace(&format!("run {name}.{extension} --model mock {args}"), exit)
    };
    let bindings =
        ["a-b", "a_b", "clone", "new", "into-查找"].map(|tool| format!("--bind {tool}=cat"));
    let awkward =
        run("awkward", &format!("go --entry type --script awkward.json {}", bindings.join(" ")), 0);
    let constructs = run("constructs", r#"--input-json {"words":["a","b","c"],"scale":2}"#, 0);
    let paused = run(
        "refund",
        r#"--script refund.json --bind pay=cat --deps {"shop":"corner"} --input-json {"order":"A-1"}"#,
        4,
    );
    let id = paused["run_id"].as_str().unwrap();
    let approved = trace(&format!("approve {id}"), 4);
    let asked = approved["pending"][0]["id"].as_str().unwrap();
    let done = trace(&format!("approve {id} --id {asked} --answer Sorry."), 0);
    let input = project.read("typed-input.json");
    let flags = r#"--script typed.json --bind book=cat --deps {"limit":100.25} --input-json"#;
    let typed = run("typed", &format!("{flags} {}", input.trim()), 0);
    json!({"typed": [typed], "awkward": [awkward], "constructs": [constructs], "refund": [paused, approved, done]})
}

#[test]
fn generated_rust_with_its_own_tools_can_be_served() {
    let _turn = USER_CRATE.lock();
    let project = Project::new();
    finish(&mut user_crate(&project).cargo("build --bin served"), 0);
    let mut served = Command::new(target_folder().join("debug/served"));
    let gateway = Gateway::of(served.current_dir(project.path("")));
    let body = json!({"inputs": {"order": "A-1"}, "deps": {"shop": "corner"}});
    let paused = gateway.post("/v1/agents/clerk/run", body).is(200);
    let done = gateway.post(&format!("{}/approve", path_of(&paused)), json!({})).is(200);
    assert_eq!(done["turns"][0]["observation"], r#"{"amount":9000,"order":"A-1 of corner"}"#);
    assert_eq!(done["final_answer"], "Refunded.");
}

#[test]
fn generated_rust_passes_clippy_and_runs_as_the_source_and_the_bundle_do() {
    let _turn = USER_CRATE.lock();
    let project = Project::new();
    let user = user_crate(&project);
    finish(&mut user.cargo("build --lib --bin generated"), 0);
    let mut driver = Command::new(target_folder().join("debug/generated"));
    let from_rust = without_ids_and_times(finish(driver.current_dir(project.path("")), 0).json());

    for name in PROGRAMS {
        project.alc(&format!("-i {name}.al -o {name}.alb"), 0);
    }
    for extension in ["al", "alb"] {
        let traces = without_ids_and_times(command_line_traces(&project, extension));
        for (name, traces) in traces.as_object().unwrap() {
            assert_eq!(&from_rust[name], traces, "{name}.{extension}");
        }
    }
    assert_eq!(from_rust["refund"][2]["final_answer"], "Refunded. Sorry.");
    assert_eq!(from_rust["awkward"][0]["usage"]["tool_calls"], 3);
    assert_eq!(
        from_rust["constructs"][0]["final_answer"],
        json!({
            "product": ["a", "second"], "threaded": "a!", "composed": ["a!", "b!", "c!"],
            "applied": 8, "routed": "many", "chosen": "some", "looped": 8, "kept": ["b"],
            "folded": "abc", "raced": "quick", "guarded": "gave up", "caught": "caught",
            "timed": "timed out", "recalled": "a", "clock": true, "switched": "cheap",
            "hooked": "hooked", "maybe": "a x 2", "never": null, "parsed": 7,
        })
    );
    let booked = from_rust["typed"][0]["turns"][0]["observation"].as_str().unwrap();
    for exact in [
        ":19.90",
        ":0.12345678901234567890123",
        ":1.0000000000000000000001",
        ".50+05:30",
        ":2.5000000000000000001",
    ] {
        assert!(booked.contains(exact), "{exact}: {booked}");
    }
    let sent = |run: usize| from_rust["remembered"][run].as_u64().unwrap();
    assert!(sent(0) == sent(1) && sent(2) > sent(0), "{}", from_rust["remembered"]);
    let embedded = from_rust["embedded"].as_str().unwrap();
    assert!(project.read("awkward.alb").trim_end().ends_with(&embedded[1..]), "the text changed");

    let doctests = finish(&mut user.cargo("test --doc"), 0).stdout;
    assert!(doctests.contains("running 0 tests"), "a description became a doctest: {doctests}");
    let too_old = finish(&mut user.cargo("build --bin newer"), 101).stderr;
    assert!(too_old.contains("error[E0080]") && too_old.contains("upgrade alc-agent"), "{too_old}");
}

#[test]
fn the_readmes_agent_runs_from_generated_rust_through_each_protocol() {
    let _turn = USER_CRATE.lock();
    let project = Project::new();
    finish(&mut user_crate(&project).cargo("build --bin readme"), 0);
    let _model = crate::real_model::server::turn();
    for protocol in &PROTOCOLS {
        let (mut driver, shop) = (Command::new(target_folder().join("debug/readme")), shop());
        driver.args([protocol.name, &protocol.url(), TASK]).current_dir(project.path(""));
        assert_refunded_once(&shop, &finish(driver.env("SHOP_URL", shop.url()), 0).json());
    }
}

#[test]
fn generated_rust_reads_well() {
    let rust = Project::new().alc("-i refund.al", 0).stdout;
    // The fingerprint and the program change with the compiler, and nobody reads them.
    let is_read = |line: &&str| !line.contains("_SHA256") && !line.trim_start().starts_with("r#\"");
    insta::assert_snapshot!(rust.lines().filter(is_read).collect::<Vec<_>>().join("\n"));
}
