//! A program as an editor holds it: checked at once, and linked only when something needs that.

use std::cell::{Cell, OnceCell};

use alc_ir::Program;
use alc_syntax::{Diagnostic, FileId, Sources, Span};

use super::Mention;
use super::mentions::mentions;
use crate::checked::Checked;
use crate::expand::Prefixes;
use crate::{Checking, Files};

#[derive(Default)]
pub struct Document {
    pub sources: Sources,
    diagnostics: Vec<Diagnostic>,
    prefixes: Prefixes,
    end: Span,
    /// Until it is finished.
    checked: Cell<Checked>,
    finished: OnceCell<Finished>,
}

struct Finished {
    mentions: Vec<Mention>,
    /// `None` after an error in the checks.
    linked: Option<Result<Program, Diagnostic>>,
}

impl Document {
    /// `bytes` is the content of the file `main`.
    pub fn check(main: &str, bytes: &[u8], files: &dyn Files) -> Document {
        let Checking { sources, mut diagnostics, expanded, checked } =
            Checking::of(main, bytes.into(), files, true);
        crate::put_in_order(&mut diagnostics, &sources);
        let (end, checked, finished) = (expanded.end(), Cell::new(checked), OnceCell::new());
        Document { sources, diagnostics, prefixes: expanded.prefixes, end, checked, finished }
    }

    /// Only the text, as a check would read it.
    pub fn unchecked(main: &str, text: &str) -> Document {
        let mut document = Document::default();
        document.sources.add(main, text);
        document
    }

    fn finished(&self) -> &Finished {
        self.finished.get_or_init(|| {
            let (checked, sources) = (self.checked.take(), &self.sources);
            let mentions = mentions(&checked, sources);
            Finished {
                mentions,
                linked: crate::link(checked, sources, &self.diagnostics, self.end),
            }
        })
    }

    /// Links it, which can find one more error. True if it has.
    pub fn finish(&self) -> bool {
        matches!(self.finished().linked, Some(Err(_)))
    }

    /// Those found so far, in source order.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_linking = self.finished.get().and_then(|it| it.linked.as_ref()?.as_ref().err());
        self.diagnostics.iter().chain(of_linking)
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.finished().mentions
    }

    /// `None` after any error.
    pub fn program(&self) -> Option<&Program> {
        self.finished().linked.as_ref()?.as_ref().ok()
    }

    /// What comes before the names that `file` defines: `shop/` after `(import … :as shop)`.
    pub fn prefix_of(&self, file: FileId) -> &str {
        self.prefixes.of(file)
    }
}
