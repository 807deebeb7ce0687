//! Tests of the compiler, through `compile`.

mod agents;
mod diagnostics;
mod expressions;
mod libraries;
mod mutation;
mod reference;
mod scale;
mod soundness;
mod teams;
mod types;

use std::io;

use alc_ir::{Program, Slot, Value};
use alc_syntax::render_text;

use crate::constants::{Constants, Flags, Stop};
use crate::{Compilation, Files};

struct Folder<'a>(&'a [(&'a str, &'a str)]);

impl Files for Folder<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (_, text) =
            self.0.iter().find(|(name, _)| *name == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(text.as_bytes().to_vec())
    }
}

fn compile(source: &str) -> Compilation {
    crate::compile("main.al", source.as_bytes(), &Folder(&[]))
}

fn report(compilation: &Compilation) -> String {
    render_text(&compilation.sources, &compilation.diagnostics, false)
}

fn codes(source: &str) -> Vec<&'static str> {
    compile(source).diagnostics.iter().map(|diagnostic| diagnostic.code.name()).collect()
}

/// The program of a source that draws no diagnostic.
#[track_caller]
fn clean(source: &str) -> Program {
    let compilation = compile(source);
    assert_eq!(report(&compilation), "");
    compilation.program.unwrap()
}

/// Runs the pure body of the workflow `main`.
fn run(program: &Program, input: Value) -> Result<Value, Stop> {
    let flags = vec![Flags::default(); program.nodes.len()];
    let scope = program[program.entry("main").unwrap().function].body;
    let constants = Constants { program, flags: &flags, definitions: &[] };
    constants.value(program[scope].expr.children()[0], &[(Slot(0), input)], &mut 1_000_000)
}

/// The sources in `cases/`, by name.
fn cases() -> Vec<(String, String)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/cases");
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        cases.push((name, std::fs::read_to_string(path).unwrap()));
    }
    cases.sort();
    cases
}

/// The programs on a page of Markdown.
fn programs(page: &str) -> Vec<&str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.split_once('\n').filter(|block| block.0.starts_with("lisp")))
        .map(|block| block.1)
        .collect()
}
