//! Bundles that are damaged, or come from a later release.

use alc_build::{Emit, Target};
use alc_ir::Program;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::Project;

fn bundle(project: &Project, source: &str) -> String {
    project.alc(&format!("-i {source} --emit bundle"), 0).stdout
}

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

/// The JSON pointer of every part of `value`.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, item)| pointers(item, format!("{at}/{i}"), all));
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| pointers(field, format!("{at}/{key}"), all));
        }
        _ => {}
    }
    all.push(at);
}

/// The bundle with one part replaced: by an odd value, or by another of its own parts.
fn mutants(bundle: &str) -> impl Strategy<Value = String> + use<> {
    let original: Value = serde_json::from_str(bundle).unwrap();
    let mut places = Vec::new();
    pointers(&original, String::new(), &mut places);
    let odd = [
        json!(0),
        json!(1),
        json!(7),
        json!(u32::MAX),
        json!(-1),
        json!(""),
        json!([]),
        Value::Null,
    ];
    (any::<Index>(), any::<Index>(), any::<bool>()).prop_map(move |(to, from, is_odd)| {
        let mut mutant = original.clone();
        let part = if is_odd {
            from.get(&odd)
        } else {
            original.pointer(from.get::<String>(&places)).unwrap()
        };
        *mutant.pointer_mut(to.get::<String>(&places)).unwrap() = part.clone();
        mutant.to_string()
    })
}

#[test]
fn a_newer_bundle_says_so() {
    let project = Project::new();
    let current = bundle(&project, "hello.al");
    let of_another_shape = r#"{"format":"alc-bundle","version":2,"program":"unheard of"}"#;
    for newer in
        [&current.replace(r#""features":["#, r#""features":["telepathy","#), of_another_shape]
    {
        project.write("newer.alb", newer);
        assert!(project.refuses("check newer.alb", 1, "ERR_NEWER_FORMAT").contains("upgrade alc"));
        assert!(
            project.alc("run newer.alb hi --model mock", 1).stderr.contains("ERR_NEWER_FORMAT")
        );
    }
}

#[test]
fn a_truncated_or_foreign_bundle_is_coded() {
    let project = Project::new();
    let whole = bundle(&project, "refund.al").into_bytes();
    let cuts = (0..whole.len() - 1).step_by(whole.len() / 10).map(|end| &whole[..end]);
    let deep = "[".repeat(100_000);
    for bytes in cuts.chain([b"\xff\xfe\0", deep.as_bytes(), br#"{"format":"other","version":1}"#])
    {
        project.write("bad.alb", bytes);
        project.refuses("-i bad.alb", 2, "ERR_INVALID_BUNDLE");
    }
}

#[test]
fn a_mutated_bundle_is_refused_or_generates_rust() {
    let project = Project::new();
    let rust = Target::new(Some(Emit::Rust), None, None).unwrap();
    for source in ["constructs.al", "awkward.al"] {
        let outcome = runner(400).run(&mutants(&bundle(&project, source)), |mutant| {
            if let Ok(program) = Program::from_bundle(mutant.as_bytes()) {
                prop_assert!(rust.generate(&program).contains("pub const BUNDLE"));
            }
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn a_mutated_bundle_that_loads_runs_to_an_answer_a_pause_or_a_code() {
    let project = Project::new();
    let loads = |mutant: &String| Program::from_bundle(mutant.as_bytes()).is_ok();
    let mutants = mutants(&bundle(&project, "refund.al")).prop_filter("it must load", loads);
    let outcome = runner(60).run(&mutants, |mutant| {
        project.write("mutant.alb", mutant);
        let args = r#"run mutant.alb --store memory --model mock --script refund.json --bind pay=cat
                      --deps {"shop":"s"} --input-json {"order":"A-1"}"#;
        let output = project.command(args).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let is_coded = matches!(output.status.code(), Some(1..=3)) && stderr.contains("error[ERR_");
        prop_assert!(is_coded || matches!(output.status.code(), Some(0 | 4)), "{stderr}");
        Ok(())
    });
    outcome.unwrap();
}
