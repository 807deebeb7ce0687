//! The compiler: sources in; a checked program and diagnostics out. It does no IO of its own.
//!
//! Each pass takes one type and gives the next: `expand`, `tree::parse`, `elaborate`, and then
//! `rules`, `editor` and `link`, which read the `Checked` that it leaves. The state of a pass is
//! private to its module.

mod checked;
mod children;
mod constants;
mod diagnostics;
mod dump;
pub mod editor;
mod elaborate;
mod expand;
mod hash;
mod link;
mod paths;
mod rules;
mod suggest;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod types;

use std::borrow::Cow;

use alc_ir::Program;
use alc_syntax::{Diagnostic, Sources, Span};
use bumpalo::Bump;

use crate::checked::Checked;
use crate::diagnostics::limit_exceeded;
use crate::expand::Expanded;
use crate::hash::HashSet;

pub use diagnostics::{codes, explain};
pub use expand::{Files, patterns_report};

/// All that one run of the compiler found.
pub struct Compilation {
    pub sources: Sources,
    /// In source order, with no repeats.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` after any error.
    pub program: Option<Program>,
    expanded: Expanded,
}

impl Compilation {
    /// The checked program as a tree, for people to read. It is empty after any error.
    pub fn dump_ast(&self) -> String {
        self.program.as_ref().map(dump::tree).unwrap_or_default()
    }

    /// Source with no macros or imports left, which compiles to the same behaviour.
    pub fn dump_expanded(&self) -> String {
        expand::dump_expanded(&self.expanded.forms, &self.sources)
    }
}

/// Compiles `bytes`, the content of the file `main`.
pub fn compile<'b>(main: &str, bytes: impl Into<Cow<'b, [u8]>>, files: &dyn Files) -> Compilation {
    let Checking { sources, mut diagnostics, expanded, checked } =
        Checking::of(main, bytes.into(), files, false);
    let linked = link(checked, &sources, &diagnostics, expanded.end());
    let program = linked.and_then(|linked| linked.map_err(|error| diagnostics.push(error)).ok());
    put_in_order(&mut diagnostics, &sources);
    Compilation { sources, diagnostics, program, expanded }
}

/// What the passes before linking leave.
struct Checking {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    expanded: Expanded,
    checked: Checked,
}

impl Checking {
    fn of(main: &str, bytes: Cow<[u8]>, files: &dyn Files, keeps_uses: bool) -> Checking {
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let expanded = expand::expand(main, bytes, files, &mut sources, &mut diagnostics);
        let checked = {
            let arena = Bump::new();
            let tree = tree::parse(&expanded, &arena);
            elaborate::elaborate(&tree, &sources, files, keeps_uses, &mut diagnostics)
        };
        diagnostics.extend(rules::check(&checked));
        Checking { sources, diagnostics, expanded, checked }
    }
}

/// `None` if there is an error among the `diagnostics`. An error of its own is shown at `end`.
fn link(
    checked: Checked,
    sources: &Sources,
    diagnostics: &[Diagnostic],
    end: Span,
) -> Option<Result<Program, Diagnostic>> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        return None;
    }
    let program = link::link(checked, sources);
    Some(match program.validate() {
        Ok(()) => Ok(program),
        Err(why) => Err(limit_exceeded::invalid_program(end, &why)),
    })
}

/// Drops repeats too.
fn put_in_order(diagnostics: &mut Vec<Diagnostic>, sources: &Sources) {
    let mut seen = HashSet::default();
    diagnostics.retain(|d| seen.insert((d.code, d.primary.span, d.message.clone())));
    diagnostics.sort_by_key(|diagnostic| {
        let span = sources.user_span(diagnostic.primary.span);
        (span.file, span.start)
    });
}

/// Runs a step of a recursion whose depth the source decides.
fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, step)
}
