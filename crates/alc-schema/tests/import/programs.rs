//! Pydantic, Zod and the reference validator.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use alc_ir::Value;

fn installed(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable);
    path.unwrap_or_else(|| panic!("{variable} is not set: run `cargo xtask test`")).into()
}

fn python(script: &str) -> Command {
    let mut command = Command::new(installed("ALC_TEST_SCHEMA_PYTHON"));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/python").join(script));
    command
}

fn output(command: &mut Command, input: &str) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn pydantic(args: &[&str]) -> String {
    output(python("invoice.py").args(args), "")
}

pub(crate) fn zod(io: &str) -> String {
    let script = installed("ALC_TEST_ZOD_SCRIPTS").join("invoice.mjs");
    output(Command::new("node").arg(script).arg(io), "")
}

/// For each schema, which of its values are valid. It fails if a schema is not valid itself.
pub(crate) fn reference(cases: &[(String, Vec<Value>)]) -> Vec<Vec<bool>> {
    let case = |(schema, values): &(String, Vec<Value>)| format!("[{schema},{values:?}]");
    let input = format!("[{}]", Vec::from_iter(cases.iter().map(case)).join(","));
    serde_json::from_str(&output(&mut python("judge.py"), &input)).unwrap()
}
