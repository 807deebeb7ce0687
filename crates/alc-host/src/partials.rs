//! Makes partial values of the drafts that one follower hears. A run with no follower pays nothing.

use std::collections::HashMap;

use alc_engine::trace::Turn;
use alc_reader::Partials;

use crate::{Draft, Partial};

#[derive(Default)]
struct Reply {
    /// In characters.
    heard: usize,
    partials: Partials,
}

/// The typed replies under way, by the address of their turn.
#[derive(Default)]
pub(crate) struct Replies(HashMap<String, Reply>);

impl Replies {
    /// Once a piece is missed, only the answer follows.
    pub(crate) fn hear(&mut self, draft: &Draft) -> Option<Partial> {
        let ty = draft.answer.as_ref()?;
        let reply = self.0.entry(draft.path.clone()).or_default();
        if draft.offset == 0 {
            *reply = Reply::default();
        }
        if draft.offset != reply.heard {
            return None;
        }
        reply.heard += draft.text.chars().count();
        let value = reply.partials.push(&draft.text, ty)?;
        Some(Partial { agent: draft.agent.clone(), path: draft.path.clone(), value })
    }

    pub(crate) fn end(&mut self, turn: &Turn) -> Option<Partial> {
        let mut reply = self.0.remove(&turn.path).filter(|_| !turn.answer.is_null())?;
        let value = reply.partials.finish(turn.answer.clone())?;
        Some(Partial { agent: turn.agent.clone()?, path: turn.path.clone(), value })
    }
}
