//! Reads a map's fields by type, and reports those that are unknown, wrong or idle.

use std::cell::RefCell;

use alc_syntax::{Code, Diagnostic, Span};

use crate::yaml::{Node, Value};

#[derive(Default)]
pub(crate) struct Log(pub RefCell<Vec<Diagnostic>>);

static ABSENT: std::sync::LazyLock<Node> =
    std::sync::LazyLock::new(|| Node { span: Span::default(), value: Value::Null });

/// A map whose keys have been checked. One that is absent has no fields.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub node: &'a Node,
    pub log: &'a Log,
}

impl Log {
    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        self.0.borrow_mut().push(diagnostic);
    }

    pub(crate) fn invalid<T>(&self, at: Span, message: impl Into<String>) -> Option<T> {
        self.report(Diagnostic::new(Code::InvalidValue, at, message));
        None
    }

    /// `keys` are separated by spaces. A key that starts with `x-` is a place to keep anchors.
    pub(crate) fn section<'a>(&'a self, node: &'a Node, what: &str, keys: &str) -> Section<'a> {
        if !node.is_map() && !node.is_null() {
            self.invalid::<()>(node.span, format!("{what} must be a map, with keys among: {keys}"));
        }
        for (key, _) in node.entries() {
            let name = key.text().unwrap_or_default();
            if !name.starts_with("x-") && !keys.split(' ').any(|known| known == name) {
                let message = format!("{what} has no key `{name}`");
                let unknown = Diagnostic::new(Code::UnknownKey, key.span, message);
                self.report(match nearest(name, keys) {
                    Some(near) => {
                        unknown.hint(format!("did you mean `{near}`?")).fix(key.span, near)
                    }
                    None => unknown.hint(format!("its keys are {}", keys.replace(' ', ", "))),
                });
            }
        }
        Section { node, log: self }
    }
}

fn nearest<'k>(typed: &str, keys: &'k str) -> Option<&'k str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let typed = Some(plain(typed)).filter(|typed| typed.len() <= 64)?;
    let distances = keys.split(' ').map(|key| (strsim::osa_distance(&typed, &plain(key)), key));
    distances.min().filter(|best| best.0 <= (typed.len() / 3).max(1)).map(|best| best.1)
}

impl<'a> Section<'a> {
    pub(crate) fn section(self, key: &str, keys: &str) -> Section<'a> {
        self.log.section(self.node.get(key).unwrap_or(&ABSENT), &format!("`{key}`"), keys)
    }

    /// Where a field's value is, or else the section.
    pub(crate) fn span(self, key: &str) -> Span {
        self.node.get(key).unwrap_or(self.node).span
    }

    fn read<T>(self, key: &str, wanted: &str, read: impl Fn(&'a Node) -> Option<T>) -> Option<T> {
        let node = self.node.get(key)?;
        read(node).or_else(|| self.log.invalid(node.span, format!("`{key}` must be {wanted}")))
    }

    pub(crate) fn text(self, key: &str) -> Option<&'a str> {
        self.read(key, "text", Node::text).filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn flag(self, key: &str) -> Option<bool> {
        self.read(key, "`true` or `false`", Node::flag)
    }

    pub(crate) fn number(self, key: &str) -> Option<f64> {
        let in_range = |number: &f64| (0.0..1e12).contains(number);
        self.read(key, "a number, 0 or more", |node| node.number().filter(in_range))
    }

    pub(crate) fn count(self, key: &str) -> Option<u32> {
        self.read(key, "a whole number, 0 or more", |node| node.text()?.trim().parse().ok())
    }

    pub(crate) fn choice(self, key: &str, choices: &'static str) -> Option<&'static str> {
        self.read(key, &format!("one of {}", choices.replace(' ', ", ")), |node| {
            let written = node.text()?.trim();
            choices.split(' ').find(|choice| choice.eq_ignore_ascii_case(written))
        })
    }

    pub(crate) fn list(self, key: &str) -> &'a [Node] {
        let items = |node: &'a Node| matches!(node.value, Value::List(_)).then(|| node.items());
        self.read(key, "a list", items).unwrap_or_default()
    }

    pub(crate) fn names(self, key: &str) -> Vec<(&'a str, Span)> {
        self.node.get(key).map_or_else(Vec::new, |node| self.names_in(node))
    }

    /// A list of names, or one alone.
    pub(crate) fn names_in(self, node: &'a Node) -> Vec<(&'a str, Span)> {
        let is_list = matches!(node.value, Value::List(_) | Value::Null);
        let items = if is_list { node.items() } else { std::slice::from_ref(node) };
        items.iter().filter_map(|item| self.name(item)).collect()
    }

    fn name(self, node: &'a Node) -> Option<(&'a str, Span)> {
        let name = node.text().map(str::trim).filter(|name| !name.is_empty());
        Some((name.or_else(|| self.log.invalid(node.span, "a name is wanted here"))?, node.span))
    }

    /// A map whose keys the author chooses.
    pub(crate) fn named(self, key: &str) -> Vec<(&'a str, Span, &'a Node)> {
        let entries = self.read(key, "a map", |node| node.is_map().then(|| node.entries()));
        let entries = entries.unwrap_or_default().iter();
        entries.filter_map(|(key, value)| Some((self.name(key)?.0, key.span, value))).collect()
    }

    /// Warns of a key that is present and changes nothing.
    pub(crate) fn idle(self, key: &str, why: &str) {
        if let Some((name, _)) = self.node.entry(key).filter(|entry| !entry.1.is_null()) {
            let message = format!("`{key}` has no effect: {why}");
            self.log.report(Diagnostic::new(Code::NoEffect, name.span, message));
        }
    }
}
