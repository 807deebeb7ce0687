//! A union as the field `answer` of an object, for vendors that want an object at a schema's root.

use std::sync::{Mutex, PoisonError};

use serde_json::value::RawValue;

use crate::OnText;
use crate::json::{Json, Object};

const KEY: &str = "answer";
const OPENING: &str = r#"{"answer":{"#;

/// `None` unless the schema is a choice of objects.
pub(crate) fn schema(root: &Json) -> Option<Json> {
    let is_object = |it: &Json| it.get("properties").is_some() || it.get("$ref").is_some();
    root.get("anyOf")?.items().iter().all(is_object).then_some(())?;
    let mut union = root.as_object()?.clone();
    let definitions = union.shift_remove_entry("$defs");
    let wrapper = [
        ("type".into(), Json::of("object")),
        ("properties".into(), Json::Object(Object::from([(KEY.into(), Json::Object(union))]))),
        ("required".into(), Json::List(vec![Json::of(KEY)])),
    ];
    Some(Json::Object(wrapper.into_iter().chain(definitions).collect()))
}

/// `None` if the server did not hold the model to the wrapper.
pub(crate) fn answer(text: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wrapper<'a> {
        #[serde(borrow)]
        answer: &'a RawValue,
    }
    let answer = serde_json::from_str::<Wrapper<'_>>(text).ok()?.answer.get();
    (answer.starts_with('{') && text.trim_start().starts_with('{')).then(|| answer.to_owned())
}

/// Passes on a reply's pieces without the wrapper.
pub(crate) struct Drafts<'a> {
    on_text: OnText<'a>,
    state: Mutex<State>,
}

enum State {
    /// With the text so far, which may be the start of the wrapper.
    Opening(String),
    /// With the last brace and the spaces around it, which may be the end of the wrapper.
    Inside(String),
    Bare,
}

impl<'a> Drafts<'a> {
    pub(crate) fn new(is_wrapped: bool, on_text: OnText<'a>) -> Drafts<'a> {
        let state = if is_wrapped { State::Opening(String::new()) } else { State::Bare };
        Drafts { on_text, state: state.into() }
    }

    pub(crate) fn pass(&self, piece: &str) {
        let ready = self.state.lock().unwrap_or_else(PoisonError::into_inner).take(piece);
        if !ready.is_empty() {
            (self.on_text)(&ready);
        }
    }
}

impl State {
    fn take(&mut self, piece: &str) -> String {
        match self {
            State::Bare => piece.to_owned(),
            State::Inside(held) => {
                held.push_str(piece);
                let trimmed = held.trim_end();
                let end = trimmed.strip_suffix('}').unwrap_or(trimmed).trim_end().len();
                held.drain(..end).collect()
            }
            State::Opening(held) => {
                held.push_str(if held.is_empty() { piece.trim_start() } else { piece });
                let start: String =
                    held.chars().filter(|c| !c.is_whitespace()).take(OPENING.len()).collect();
                let (next, from) = match held.match_indices('{').nth(1) {
                    Some((inner, _)) if start == OPENING => (State::Inside(String::new()), inner),
                    _ if OPENING.starts_with(&start) => return String::new(),
                    _ => (State::Bare, 0),
                };
                let rest = held.split_off(from);
                *self = next;
                self.take(&rest)
            }
        }
    }
}
