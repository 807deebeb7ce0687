//! Seeded programs with the types for real data, as generated Rust and on the command line.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use alc_ir::ToolBody;
use serde_json::{Value, json};

use super::generated::{USER_CRATE, without_ids_and_times};
use super::{Project, finish};
use crate::support::loopback::{Server, openai};
use crate::support::user_crate::{UserCrate, target_folder};
use crate::workflows::generator::{self, Dialect};
use crate::workflows::trial::instance;

const MODEL: &str = "openai/gpt-4.1";
/// What makes two runs of one program differ.
const VARYING: [&str; 8] =
    ["(now)", "(today)", "(race", "(with-timeout", "(ask-human", "(channel", "(try", ":budget"];

/// The same request always gets the same answer.
fn model() -> Server {
    Server::answering(|request| {
        let body = request.json();
        let mut rng = fastrand::Rng::with_seed(body.to_string().len() as u64);
        match &body["response_format"]["json_schema"]["schema"] {
            Value::Null => openai::text("some text"),
            schema => openai::text(&instance(schema, Some(true), &mut rng).to_string()),
        }
    })
}

#[test]
fn seeded_programs_give_the_same_trace_from_generated_rust() {
    let _turn = USER_CRATE.lock();
    let (project, model) = (Project::new(), model());
    let agent = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("alc-agent");
    let host = agent.with_file_name("alc-host");
    // With the dependencies of the other tests' crate, so that none is built again.
    let needs = format!("alc-agent = {{ path = {agent:?} }}\nalc-host = {{ path = {host:?} }}\n");
    let user = UserCrate::new("seeded", &needs);
    let (mut modules, mut runs, mut expected) = (String::new(), String::new(), Vec::new());
    let mut outputs = Vec::new();
    for seed in 0..2000 {
        let source = generator::program(seed, Dialect::Typed);
        if VARYING.iter().any(|form| source.contains(form)) {
            continue;
        }
        let program = crate::support::compile(&source);
        let output = &program.entry("main").unwrap().output;
        let is_alone = program.tools.iter().all(|tool| tool.body != ToolBody::External);
        if output.is_plain() || outputs.contains(output) || program.agents.is_empty() || !is_alone {
            continue;
        }
        project.write("seeded.al", &source);
        let line = format!(
            "run seeded.al kettles --json --store memory --model {MODEL} --base-url {}",
            model.url()
        );
        let trace: Value =
            serde_json::from_slice(&project.command(&line).output().unwrap().stdout).unwrap();
        if trace["status"] != "success" {
            continue;
        }
        user.write(&format!("src/p{seed}.rs"), &project.alc("-i seeded.al", 0).stdout);
        writeln!(modules, "mod p{seed};").unwrap();
        write!(
            runs,
            "trace(p{seed}::main(options(), p{seed}::MainInput {{ topic: \"kettles\".into() }})),"
        )
        .unwrap();
        outputs.push(output.clone());
        expected.push(trace);
    }
    assert!(expected.len() >= 10, "only {} types came out of a run", expected.len());
    let main = format!(
        "#![deny(warnings)]
        {modules}
        use alc_agent::{{Error, Options, Run, block_on, serde_json}};
        fn options() -> Options {{
            Options::new().store(\"memory\").model({MODEL:?}).base_url(std::env::args().nth(1).unwrap())
        }}
        fn trace<T>(run: impl Future<Output = Result<Run<T>, Error>>) -> String {{
            let run = block_on(run).unwrap();
            let trace = serde_json::to_string(&run.trace).unwrap();
            run.into_answer().unwrap();
            trace
        }}
        fn main() {{
            println!(\"[{{}}]\", [{runs}].join(\",\"));
        }}"
    );
    user.write("src/main.rs", &main);
    finish(&mut user.cargo("build"), 0);
    let mut driver = Command::new(target_folder().join("debug/seeded"));
    let from_rust = finish(driver.arg(model.url()).current_dir(project.path("")), 0).json();
    assert_eq!(without_ids_and_times(from_rust), without_ids_and_times(json!(expected)));
}
