//! A run's turns while they are under way, for a reader who shows which tool is at work.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use alc_ir::{Builtin, Value};
use alc_ports::Finish;

use super::Turn;
use super::build::Drafts;
use crate::{Address, Event, History, Record, Step};

#[derive(Default)]
pub struct Activity {
    drafts: Drafts,
    folded: usize,
    /// Each turn's reply, until all of its calls have been told.
    replies: HashMap<Address, Arc<Record>>,
}

impl Activity {
    /// The turns that new records, up to the one numbered `last`, have changed.
    pub fn catch_up(&mut self, history: &History, last: u64) -> Vec<Turn> {
        let end = usize::try_from(last).unwrap_or(usize::MAX).saturating_add(1);
        let (mut changed, mut seen) = (Vec::new(), HashSet::new());
        for record in history.records().iter().take(end).skip(self.folded) {
            self.folded += 1;
            self.drafts.add(record);
            if matches!(&record.event, Event::Replied { reply, .. } if reply.finish == Finish::Complete)
            {
                self.replies.insert(record.path.parent(), record.clone());
            }
            // The question about a call lies two steps within its turn.
            let around = Vec::from_iter(record.path.outwards().take(3));
            changed.extend(around.into_iter().rev().filter(|path| seen.insert(path.clone())));
        }
        changed.iter().filter_map(|path| self.turn(path)).collect()
    }

    /// A call that only reads has no record until it ends, so it is taken from the reply.
    fn turn(&mut self, path: &Address) -> Option<Turn> {
        let turn = self.drafts.as_it_stands(path, 0)?;
        let Some(record) = self.replies.get(path).cloned() else { return Some(turn) };
        let (Event::Replied { reply, .. }, Some((_, number))) = (&record.event, record.path.last())
        else {
            return Some(turn);
        };
        let calls = (number + 1..).zip(&reply.calls);
        let next = calls.map(|(number, call)| (path.child(Step::Named(&call.name), number), call));
        let is_over = |place: &Address| {
            turn.calls.iter().any(|call| call.path == **place && call.observation.is_some())
        };
        match next.into_iter().find(|(place, _)| !is_over(place)) {
            Some((place, _)) if turn.calls.iter().any(|call| call.path == *place) => {}
            Some((place, call)) if Builtin::named(&call.name) != Some(Builtin::Terminate) => {
                let args = Value::from_json(&call.arguments).ok().filter(Value::within_limits);
                self.drafts.call(&place, record.at, &call.name, &args.unwrap_or_default());
                return self.drafts.as_it_stands(path, 0);
            }
            _ => drop(self.replies.remove(path)),
        }
        Some(turn)
    }
}
