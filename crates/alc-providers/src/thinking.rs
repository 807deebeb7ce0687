//! Reasoning that a server has left in a reply's text. It is never an answer, a route or a call.

use std::sync::{Mutex, PoisonError};

use alc_ports::{Finish, Reply};

use crate::OnText;
use crate::quoting::{find_unquoted, starts_a_line};

const TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

fn trim(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// What follows the block that `text` starts with. A block that is never closed takes it all.
fn after_block(text: &str) -> Option<&str> {
    let (opening, closing) = TAGS.into_iter().find(|tags| trim(text).starts_with(tags.0))?;
    Some(trim(trim(text)[opening.len()..].split_once(closing).map_or("", |parts| parts.1)))
}

/// Some chat templates write the opening tag into the prompt, so the reply has only the other.
fn after_lone_tag(text: &str) -> Option<&str> {
    let (opening, closing) = TAGS[0];
    let at = find_unquoted(text, &[closing], |at| starts_a_line(text, at))?;
    find_unquoted(&text[..at], &[opening], |_| true)
        .is_none()
        .then(|| trim(&text[at + closing.len()..]))
}

pub(crate) fn split(mut reply: Reply) -> Reply {
    let first = after_block(&reply.text).or_else(|| after_lone_tag(&reply.text));
    let Some(rest) = std::iter::successors(first, |rest| after_block(rest)).last() else {
        return reply;
    };
    let text = reply.text.split_off(reply.text.len() - rest.len());
    if text.is_empty() && reply.finish == Finish::CutOff {
        reply.finish = Finish::CutOffReasoning;
    }
    Reply { reasoning: std::mem::replace(&mut reply.text, text), ..reply }
}

/// Keeps a leading block out of the drafts. One with no opening tag is known only once it is over.
pub(crate) struct Filter<'a> {
    on_text: OnText<'a>,
    state: Mutex<State>,
}

enum State {
    /// What has come so far could still be an opening tag.
    Unsure(String),
    /// The tag that ends the block, and as much of the latest text as could be its start.
    Inside(&'static str, String),
    Past,
}

impl<'a> Filter<'a> {
    pub(crate) fn new(on_text: OnText<'a>) -> Filter<'a> {
        Filter { on_text, state: Mutex::new(State::Unsure(String::new())) }
    }

    pub(crate) fn pass(&self, piece: &str) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *state {
            State::Past => return (self.on_text)(piece),
            State::Unsure(held) | State::Inside(_, held) => *held += piece,
        }
        if let State::Unsure(held) = &mut *state {
            let start = trim(held);
            if let Some((_, closing)) = TAGS.into_iter().find(|tags| start.starts_with(tags.0)) {
                *state = State::Inside(closing, std::mem::take(held));
            } else if !TAGS.iter().any(|tags| tags.0.starts_with(start)) {
                (self.on_text)(held);
                *state = State::Past;
            } else if start.is_empty() {
                held.clear();
            }
        }
        if let State::Inside(closing, held) = &mut *state {
            if let Some((_, rest)) = held.split_once(*closing) {
                Some(trim(rest)).filter(|rest| !rest.is_empty()).into_iter().for_each(self.on_text);
                *state = State::Past;
            } else {
                held.drain(..held.floor_char_boundary(held.len().saturating_sub(closing.len())));
            }
        }
    }

    pub(crate) fn end(self) {
        if let Ok(State::Unsure(held)) = self.state.into_inner()
            && !held.is_empty()
        {
            (self.on_text)(&held);
        }
    }
}
