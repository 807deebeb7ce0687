//! A program as an editor holds it: checked at once, and linked only when something needs that.

use std::cell::{OnceCell, RefCell};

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
    /// Until it is linked.
    checked: RefCell<Checked>,
    mentions: OnceCell<Vec<Mention>>,
    /// `None` after an error in the checks.
    linked: OnceCell<Option<Result<Program, Diagnostic>>>,
}

impl Document {
    /// `bytes` is the content of the file `main`.
    pub fn check(main: &str, bytes: &[u8], files: &dyn Files) -> Document {
        let Checking { sources, mut diagnostics, expanded, checked } =
            Checking::of(main, bytes.into(), files, true);
        crate::put_in_order(&mut diagnostics, &sources);
        let (end, prefixes, checked) = (expanded.end(), expanded.prefixes, checked.into());
        Document { sources, diagnostics, prefixes, end, checked, ..Document::default() }
    }

    /// Only the text, as a check would read it.
    pub fn unchecked(main: &str, text: &str) -> Document {
        let mut document = Document::default();
        document.sources.add(main, text);
        document
    }

    fn linked(&self) -> &Option<Result<Program, Diagnostic>> {
        self.linked.get_or_init(|| {
            // Linking uses up what they are read from.
            self.mentions();
            crate::link(self.checked.take(), &self.sources, &self.diagnostics, self.end)
        })
    }

    /// Links it, which can find one more error. True if it has.
    pub fn finish(&self) -> bool {
        matches!(self.linked(), Some(Err(_)))
    }

    /// Those found so far, in source order.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_linking = self.linked.get().and_then(|it| it.as_ref()?.as_ref().err());
        self.diagnostics.iter().chain(of_linking)
    }

    pub fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| mentions(&self.checked.borrow(), &self.sources))
    }

    /// `None` after any error.
    pub fn program(&self) -> Option<&Program> {
        self.linked().as_ref()?.as_ref().ok()
    }

    /// What comes before the names that `file` defines: `shop/` after `(import … :as shop)`.
    pub fn prefix_of(&self, file: FileId) -> &str {
        self.prefixes.of(file)
    }
}
