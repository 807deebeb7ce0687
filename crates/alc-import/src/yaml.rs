//! YAML, and so JSON, as a tree with spans.

use std::fmt;

use alc_syntax::{Code, Diagnostic, FileId, Sources, Span};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Error, Location, Spanned};

/// Aliases count each time that they are used.
const MAX_NODES: usize = 100_000;

#[derive(Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub value: Value,
}

/// A scalar is kept as text, because only its key says whether `no` or `7` is a word.
#[derive(Debug)]
pub(crate) enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.text()?.trim().parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// As YAML 1.1 spells them, which is what Python reads.
    pub(crate) fn flag(&self) -> Option<bool> {
        match &*self.text()?.to_lowercase() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub(crate) fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// The key and its value, even a null one.
    pub(crate) fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries().iter().find(|entry| entry.0.text() == Some(key))
    }

    /// What is at a path such as `model.name`, unless it is null.
    pub(crate) fn get(&self, path: &str) -> Option<&Node> {
        let found = path.split('.').try_fold(self, |node, key| Some(&node.entry(key)?.1));
        found.filter(|node| !node.is_null())
    }

    fn place_in(&mut self, file: FileId, text: &str) {
        let start = text.floor_char_boundary(self.span.start as usize);
        let end = text.floor_char_boundary(self.span.end as usize).max(start);
        // A long prompt is pointed at by its first line.
        let line = text[start..end].lines().next().unwrap_or_default().trim_end();
        let (start, end) = (start as u32, (start + line.len()) as u32);
        self.span = Span { file, start, end, ..Span::default() };
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.place_in(file, text)),
            Value::Map(entries) => {
                for (key, value) in entries.iter_mut() {
                    key.place_in(file, text);
                    value.place_in(file, text);
                    if value.is_map() || value.span.start == value.span.end {
                        value.span = key.span;
                    }
                }
                self.span = entries.first().map_or(self.span, |entry| entry.0.span);
            }
            _ => {}
        }
    }
}

pub(crate) fn parse(sources: &Sources, file: FileId) -> Result<Node, Box<Diagnostic>> {
    let text = sources.text(file);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MAX_NODES,
            max_total_scalar_bytes: alc_syntax::MAX_FILE_BYTES,
        },
        strict_booleans: true,
        with_snippet: false,
    };
    let mut root: Node = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| Box::new(refusal(&error, file, text)))?;
    root.place_in(file, text);
    Ok(root)
}

fn refusal(error: &Error, file: FileId, text: &str) -> Diagnostic {
    let offset = error.location().map_or(0, |location| location.span().offset() as usize);
    let (start, c) = text.char_indices().take(offset + 1).last().unwrap_or_default();
    let end = text.len().min(start + c.len_utf8());
    let span = Span { file, start: start as u32, end: end as u32, ..Span::default() };
    let cause = error.original_error();
    if cause.budget_breach().is_some() || matches!(cause, Error::AliasReplayLimitExceeded { .. }) {
        let message = "this YAML is too large or too deep, once its aliases are expanded";
        let limits = format!("the limits are {MAX_NODES} values, 16 MiB of text and 64 levels");
        return Diagnostic::new(Code::LimitExceeded, span, message).hint(limits);
    }
    let message = cause.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let refusal = Diagnostic::new(Code::Syntax, span, format!("this is not valid YAML: {message}"));
    match text.find(":\u{a0}").map(|colon| colon as u32 + 1) {
        Some(start) => refusal.related(
            Span { start, end: start + 2, ..span },
            "a no-break space, where YAML needs a plain one",
        ),
        None => refusal,
    }
}

fn span_of(location: Location) -> Span {
    let start = location.span().byte_offset().unwrap_or_default() as u32;
    let end = start + location.span().byte_len().unwrap_or_default() as u32;
    Span { start, end, ..Span::default() }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Node, D::Error> {
        let spanned = Spanned::<Value>::deserialize(deserializer)?;
        Ok(Node { span: span_of(spanned.defined), value: spanned.value })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! as_text {
    ($($visit:ident($ty:ty)),*) => {
        $(fn $visit<E>(self, scalar: $ty) -> Result<Value, E> {
            Ok(Value::Text(scalar.to_string()))
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    as_text!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Value::Map)
    }
}
