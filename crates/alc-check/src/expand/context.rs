//! What every pass of the front shares.

use std::sync::Arc;

use alc_ir::Builtin;
use alc_syntax::{Datum, Diagnostic, FileId, Mark, Sources, Span};

use super::code::{Code, items};
use super::definitions::Definitions;
use super::macros::Budget;
use super::prefixes::Prefixes;
use super::settings::{self, Entry};
use crate::diagnostics::{duplicate_name, syntax, unbound, unknown_key, unknown_name};
use crate::hash::HashMap;
use crate::suggest::nearest;

/// Among more names than this, looking for the nearest would be slow.
const MAX_CANDIDATES: usize = 1000;

pub(super) struct Context<'a> {
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub definitions: Definitions,
    pub budget: Budget,
    pub prefixes: Prefixes,
    /// The user's file whose form is being expanded.
    pub file: FileId,
    /// The top-level tools, agents, workflows, functions and constants, by their full names.
    pub globals: HashMap<Arc<str>, Datum>,
    /// Definitions that were made inside another form, and wait for their turn at the top level.
    pub lifted: Vec<Datum>,
    pub has_older_forms: bool,
    marks: u32,
}

/// The name that a form defines, as in `(head name …)` or `(head (name …) …)`.
pub(super) fn defined_name(form: &Datum) -> Option<&str> {
    let name = items(form).get(1)?;
    items(name).first().unwrap_or(name).as_name()
}

/// Adds the nearest of the candidates as a hint, or else lists them.
pub(super) fn suggest(
    diagnostic: Diagnostic,
    sigil: &str,
    name: &str,
    candidates: &[&str],
) -> Diagnostic {
    match nearest(name, candidates.iter().copied().take(MAX_CANDIDATES)) {
        Some(best) => {
            let span = diagnostic.primary.span;
            diagnostic
                .hint(format!("did you mean `{sigil}{best}`?"))
                .fix(span, format!("{sigil}{best}"))
        }
        None if (1..=24).contains(&candidates.len()) => {
            let all: Vec<_> = candidates.iter().map(|one| format!("`{sigil}{one}`")).collect();
            diagnostic.hint(format!("choose from {}", all.join(", ")))
        }
        None => diagnostic,
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(sources: &'a mut Sources, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Context {
            sources,
            diagnostics,
            definitions: Definitions::new(),
            budget: Budget::new(),
            prefixes: Prefixes::default(),
            file: FileId(0),
            globals: HashMap::default(),
            lifted: Vec::new(),
            has_older_forms: false,
            marks: 0,
        }
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Whether no error has come since there were `reported` diagnostics.
    pub(super) fn is_sound_since(&self, reported: usize) -> bool {
        !self.diagnostics[reported..].iter().any(Diagnostic::is_error)
    }

    /// Reports a form that is not written as `shape`, unless the reader has reported it.
    pub(super) fn misshapen(&mut self, datum: &Datum, shape: &str) {
        if !super::code::has_error(datum) {
            self.report(syntax::expected(datum.span, shape));
        }
    }

    /// Reports everything but one pair for each of the known keys.
    pub(super) fn check_keys(&mut self, owner: &str, settings: &[Datum], known: &[&str]) {
        let mut seen = Vec::new();
        for entry in settings::entries(settings) {
            let span = entry.first().span;
            match entry {
                Entry::Pair { name, .. } if seen.contains(&name) => {
                    self.report(duplicate_name::setting_twice(name, span));
                }
                Entry::Pair { name, .. } if known.contains(&name) => seen.push(name),
                Entry::Pair { name, .. } => {
                    self.report(suggest(unknown_key::setting(owner, name, span), ":", name, known));
                }
                _ => self.misshapen(entry.first(), "a key and its value"),
            }
        }
    }

    pub(super) fn duplicate(&mut self, what: &str, again: &Datum, first: Span) {
        self.report(duplicate_name::defined_twice(what, again, first));
    }

    pub(super) fn unknown(&mut self, what: &str, name: &Datum, known: &[&str]) {
        let text = name.as_name().map_or_else(|| name.preview(), str::to_owned);
        self.report(suggest(unknown_name::nothing_named(what, &text, name.span), "", &text, known));
    }

    pub(super) fn fresh_mark(&mut self) -> Mark {
        self.marks += 1;
        Mark(self.marks)
    }

    /// Writes code for `datum` that none of the user's variables can capture.
    pub(super) fn code(&mut self, datum: &Datum) -> Code {
        Code { span: datum.span, mark: self.fresh_mark() }
    }

    /// `base` itself if no global has that name.
    pub(super) fn unused_name(&mut self, base: &str) -> String {
        let mut name = base.to_owned();
        while self.global(&name).is_some() {
            name = format!("{base}-{}", self.fresh_mark().0);
        }
        name
    }

    /// The user's file that a datum is in, or whose use of a macro wrote it.
    pub(super) fn file_of(&self, datum: &Datum) -> FileId {
        self.sources.user_span(datum.span).file
    }

    /// The name that `definition` gives, with the prefix of its file.
    pub(super) fn in_full(&self, definition: &Datum, name: &str) -> Arc<str> {
        match self.prefixes.of(self.file_of(definition)) {
            "" => name.into(),
            prefix => format!("{prefix}{name}").into(),
        }
    }

    /// The definition that `name` means in the file that is being expanded.
    pub(super) fn global(&self, name: &str) -> Option<&Datum> {
        self.global_in(self.file, name)
    }

    pub(super) fn global_in(&self, file: FileId, name: &str) -> Option<&Datum> {
        let find = |full: &str| self.globals.get(full).map(|form| (form, self.file_of(form)));
        self.prefixes.resolve(file, name, find)
    }

    pub(super) fn declare(&mut self, form: &Datum) {
        if let Some(name) = defined_name(form) {
            self.globals.entry(self.in_full(form, name)).or_insert_with(|| form.clone());
        }
    }

    pub(super) fn lift(&mut self, form: Datum) {
        if form.as_form().is_some_and(|(head, _)| defines_global(head)) {
            self.declare(&form);
        }
        self.lifted.push(form);
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.global(name).is_some() || Builtin::named(name).is_some()
    }

    /// Declares `name` as an external tool with these settings, unless the program defines it.
    pub(super) fn external(&mut self, name: &Datum, settings: Vec<Datum>) {
        let Some(text) = name.as_name().filter(|text| !self.is_defined(text)) else { return };

        let is_few = self.globals.len() < MAX_CANDIDATES;
        let is_users = |form: &Datum| settings::value(items(form), "unused-ok").is_none();
        let known = self.globals.iter().take_while(|_| is_few).filter(|(_, form)| is_users(form));
        let known = known.map(|(name, _)| &**name);
        self.report(unbound::implied(text, name.span, nearest(text, known)));
        let code = Code::at(name);
        let start = [code.symbol(text), code.key("unused-ok"), code.bool(true)];
        self.lift(code.form("define-tool", start.into_iter().chain(settings)));
    }
}

pub(super) fn defines_global(head: &str) -> bool {
    matches!(head, "define" | "define-tool" | "define-agent" | "defagent" | "define-workflow")
}
