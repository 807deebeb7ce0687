//! The compiler: sources in; a checked program and diagnostics out. It does no IO of its own.
//!
//! `front` turns sources into core forms. `decl` and `expr` check those and emit the IR in one
//! pass, each definition when it is first needed. `rules` then look at the whole program, and
//! `compact` keeps what an entry point or a test can reach.

mod checker;
mod compact;
mod decl;
mod dump;
pub mod editor;
mod env;
mod evaluate;
mod expr;
mod front;
mod keys;
mod paths;
mod rules;
mod settings;
mod shape;
mod suggest;
mod tables;
mod template;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashSet;

use alc_ir::Program;
use alc_syntax::{Datum, Diagnostic, Kind, Sources};

use checker::Checker;
use front::Form;
pub use front::{Files, patterns_report};
pub use rules::{codes, explain};

/// All that one run of the compiler found.
pub struct Compilation {
    pub sources: Sources,
    /// In source order, with no repeats.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` after any error.
    pub program: Option<Program>,
    /// Only from [`compile_for_editor`].
    pub mentions: Vec<editor::Mention>,
    forms: Vec<Form>,
}

impl Compilation {
    /// The checked program as a tree, for people to read. It is empty after any error.
    pub fn dump_ast(&self) -> String {
        self.program.as_ref().map(dump::tree).unwrap_or_default()
    }

    /// Source with no macros or imports left, which compiles to the same behaviour.
    pub fn dump_expanded(&self) -> String {
        front::dump_expanded(&self.forms, &self.sources)
    }
}

/// Compiles `bytes`, the content of the file `main`.
pub fn compile(main: &str, bytes: &[u8], files: &dyn Files) -> Compilation {
    compile_noting(main, bytes, files, None)
}

/// The same, and notes what each name refers to.
pub fn compile_for_editor(main: &str, bytes: &[u8], files: &dyn Files) -> Compilation {
    compile_noting(main, bytes, files, Some(Vec::new()))
}

fn compile_noting(
    main: &str,
    bytes: &[u8],
    files: &dyn Files,
    mut mentions: Option<Vec<editor::Mention>>,
) -> Compilation {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let forms = front::load(main, bytes, files, &mut sources, &mut diagnostics);
    let program = check(&forms, &sources, files, &mut diagnostics, &mut mentions);

    let mut seen = HashSet::new();
    diagnostics.retain(|d| seen.insert((d.code, d.primary.span, d.message.clone())));
    diagnostics.sort_by_key(|diagnostic| {
        let span = sources.user_span(diagnostic.primary.span);
        (span.file, span.start)
    });
    Compilation { sources, diagnostics, program, mentions: mentions.unwrap_or_default(), forms }
}

fn check(
    forms: &[Form],
    sources: &Sources,
    files: &dyn Files,
    diagnostics: &mut Vec<Diagnostic>,
    mentions: &mut Option<Vec<editor::Mention>>,
) -> Option<Program> {
    // Room for a small program to inline and compute freely, and for any to be checked in full.
    let fuel = 500_000 + 10 * forms.iter().map(|form| size(&form.datum)).sum::<usize>();
    let mut checker = Checker::new(sources, files, fuel);
    checker.mentions = mentions.take().map(Into::into);
    checker.program(forms);
    diagnostics.extend(checker.take_diagnostics());
    if checker.mentions.is_some() {
        checker.mention_definitions();
        *mentions = checker.mentions.take().map(std::cell::RefCell::into_inner);
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        return None;
    }
    let program = compact::compact(checker);
    match program.validate() {
        Ok(()) => Some(program),
        Err(why) => {
            let span = forms.last().map(|form| form.datum.span).unwrap_or_default();
            diagnostics.push(rules::limit_exceeded::invalid_program(span, &why));
            None
        }
    }
}

fn size(datum: &Datum) -> usize {
    1 + match &datum.kind {
        Kind::List(items) => deeper(|| items.iter().map(size).sum()),
        Kind::Hash(entries) => deeper(|| entries.iter().map(|entry| size(&entry.1)).sum()),
        Kind::Str(text) => text.len() / 64,
        _ => 0,
    }
}

/// Runs a step of a recursion whose depth the source decides.
fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, step)
}
