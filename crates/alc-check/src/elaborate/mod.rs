//! From the syntax tree to [`Checked`]: it resolves names, infers types, inlines functions and emits
//! the IR, each definition when it is first needed. Nothing outside this module can name its state.

mod checker;
mod decl;
mod emit;
mod env;
mod expr;
mod names;
mod reporter;
mod settings;
mod types;

use alc_syntax::{Diagnostic, Sources};

use crate::Files;
use crate::checked::Checked;
use crate::elaborate::checker::Checker;
use crate::tree::Tree;

pub(crate) use expr::is_built_in;

pub(crate) fn elaborate<'a>(
    tree: &'a Tree<'a>,
    sources: &'a Sources,
    files: &'a dyn Files,
    keeps_uses: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Checked {
    let mut checker = Checker::new(tree, sources, files, keeps_uses);
    checker.program();
    let Checker { out, reporter, .. } = checker;
    let soundness = reporter.soundness();
    diagnostics.extend(reporter.finish());
    Checked { soundness, ..out }
}
