//! A Lean proof of the caller's statement.

use std::path::PathBuf;

use alc_ir::{SandboxBackend, Status, Value, sha256_hex};
use alc_ports::Failure;
use serde::Deserialize;

use super::child::{Program, Setup};
use super::{Fault, Job, Outcome, fault};
use crate::request::{self, failed};

pub(super) const LEAN: Program = Program { name: "lean", source: "Lean 4" };

const STANDARD_AXIOMS: &[&str] = &["propext", "Classical.choice", "Quot.sound"];
/// They leave a hole, or run code that could get around the kernel.
const REFUSED: &[&str] = &[
    "sorry",
    "sorryAx",
    "admit",
    "axiom",
    "native_decide",
    "run_tac",
    "by_elab",
    "unsafe",
    "unsafeCast",
    "include_str",
    "skipKernelTC",
];

#[derive(Deserialize)]
struct Message {
    severity: String,
    data: String,
    pos: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
}

/// The file that Lean checks, and the lines at which its parts begin.
struct Source {
    text: String,
    theorem: String,
    proof_line: usize,
    audit_line: usize,
}

impl Source {
    /// The statement and the proof each stand between two words that neither can hold, since the
    /// words have their hash. So neither can end the theorem and go on with commands of its own.
    fn new(imports: &[String], prelude: &str, statement: &str, proof: &str) -> Source {
        let mark = &sha256_hex(format!("{statement}\n{proof}"))[..24];
        let (begin, end) = (format!("begin_{mark}"), format!("end_{mark}"));
        let theorem = format!("statement_{mark}");
        let mut text: String = imports.iter().map(|name| format!("import {name}\n")).collect();
        text += &format!("set_option autoImplicit false\n{prelude}\n");
        text += &format!("notation \"{begin}\" term \"{end}\" => term\n");
        text += &format!("theorem {theorem} : {begin}\n{statement}\n{end} :=\n{begin}\n");
        let proof_line = text.lines().count() + 1;
        for line in proof.lines() {
            text += &format!("  {line}\n");
        }
        text += &format!("{end}\n#print axioms {theorem}\n");
        let audit_line = text.lines().count();
        Source { text, theorem, proof_line, audit_line }
    }

    fn readable(&self, words: &str) -> String {
        let mark = self.theorem.trim_start_matches("statement");
        words.replace(&format!("'end{mark}'"), "the end of the proof").replace(mark, "")
    }
}

/// A library is found through `LEAN_PATH`, and elan keeps its toolchains apart from its programs.
fn setup(job: &Job<'_>) -> Setup {
    let args = ["--stdin", "--json", "--threads=1"].map(str::to_owned).to_vec();
    let mut setup = Setup { args, ..Setup::default() };
    if job.sandbox.as_ref().is_some_and(|sandbox| sandbox.backend != SandboxBackend::Local) {
        return setup;
    }
    let variable = &job.config.env;
    let home = variable("HOME").map(|home| PathBuf::from(home).join(".elan"));
    let elan = variable("ELAN_HOME").map(PathBuf::from).or(home).filter(|elan| elan.is_dir());
    let libraries = variable("LEAN_PATH").unwrap_or_default();
    let libraries = std::env::split_paths(&libraries).filter_map(|path| path.canonicalize().ok());
    setup.inputs.extend(libraries);
    let joined = std::env::join_paths(&setup.inputs).unwrap_or_default();
    setup.env.push(("LEAN_PATH".to_owned(), joined.to_string_lossy().into_owned()));
    setup.env.extend(elan.iter().map(|elan| ("ELAN_HOME".to_owned(), elan.display().to_string())));
    setup.inputs.extend(elan);
    setup
}

pub(super) async fn run(
    job: &Job<'_>,
    imports: &[String],
    prelude: &str,
) -> Result<Outcome, Failure> {
    let statement = request::text(job.request.args, "statement")?;
    let proof = job.artifact.trim();
    let proof = proof.strip_prefix(":=").map_or(proof, str::trim_start);
    let words = [statement, proof]
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    if let Some(word) = words.into_iter().find(|word| REFUSED.contains(word)) {
        let refusal = fault(Status::PolicyViolation, format!("`{word}` may not be used"));
        return Ok(Outcome::new("", Err(refusal)));
    }
    let source = Source::new(imports, prelude, statement, proof);
    let ran = LEAN.run(job, setup(job), &source.text).await?;
    let messages: Vec<Message> =
        ran.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let errors = || messages.iter().filter(|message| message.severity == "error");
    // An unfinished proof is reported at the word before it.
    if let Some(error) = errors().find(|error| error.pos.line + 1 < source.proof_line) {
        let words = source.readable(&error.data);
        return Err(failed(format!(
            "Lean refuses the statement, its imports or its prelude: {words}"
        )));
    }
    let verdict = ran.ended.and_then(|code| match errors().next() {
        Some(error) => Err(explain(error, &source)),
        None if code != 0 => Err(fault(Status::RuntimeError, &*ran.stderr)),
        None => audit(&messages, &source),
    });
    let trace: Vec<String> =
        messages.iter().map(|message| source.readable(&message.data)).collect();
    let value = verdict.map(|()| Value::from(proof));
    Ok(Outcome { trace: trace.join("\n"), ..Outcome::new(ran.version, value) })
}

fn explain(error: &Message, source: &Source) -> Fault {
    let starts = |ways: &[&str]| ways.iter().any(|way| error.data.starts_with(way));
    let status = if starts(&["unexpected ", "expected ", "unterminated ", "unknown tactic"]) {
        Status::ParseError
    } else if error.data.contains("(deterministic) timeout") {
        Status::Timeout
    } else if error.data.contains("maximum recursion depth") {
        Status::RuntimeError
    } else {
        Status::TypeError
    };
    let line = error.pos.line.saturating_sub(source.proof_line) + 1;
    fault(status, format!("line {line}: {}", source.readable(&error.data)))
}

fn audit(messages: &[Message], source: &Source) -> Result<(), Fault> {
    let report = messages.last().filter(|message| message.pos.line == source.audit_line);
    let said = report.and_then(|report| report.data.split_once(&format!("{}' ", source.theorem)));
    let axioms = match said.map(|said| said.1.trim()) {
        Some("does not depend on any axioms") => Some(""),
        said => said.and_then(|said| said.strip_prefix("depends on axioms:")),
    };
    let axioms = axioms.ok_or_else(|| fault(Status::RuntimeError, "Lean listed no axioms"))?;
    let mut axioms = axioms.split([',', '[', ']']).map(str::trim).filter(|name| !name.is_empty());
    axioms.find(|axiom| !STANDARD_AXIOMS.contains(axiom)).map_or(Ok(()), |axiom| {
        let why = format!("the proof rests on the axiom `{}`", source.readable(axiom));
        Err(fault(Status::PolicyViolation, why))
    })
}
