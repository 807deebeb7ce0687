//! A run as a stream. More records only add to its end, so a position in it stays valid, whichever
//! process reads or writes the journal.

use std::collections::{HashMap, HashSet};

use super::Turn;
use super::build::Drafts;
use crate::history::Waiting;
use crate::{Address, Event, History, Pending};

#[derive(Clone, Debug)]

pub enum Update {
    Started,
    /// A turn has ended. Its index counts the turns in the order in which they did.
    Turn(Box<Turn>),
    Paused(Vec<Pending>),
    Finished,
}

enum Entry {
    Ready(Update),
    /// Its questions are written out only for a follower who hears it.
    Paused(Waiting),
    /// It told of an end that a retry or a move has taken back. Its id is not used again.
    Withdrawn,
}

#[derive(Default)]
struct Turns {
    drafts: Drafts,
    open: Vec<Address>,
    ended: HashSet<Address>,
    /// How many results each turn still waits for.
    awaited: HashMap<Address, usize>,
}

impl Turns {
    fn begin(&mut self, path: &Address) {
        if !self.ended.contains(path) && !self.open.contains(path) {
            self.open.push(path.clone());
        }
    }

    fn end(&mut self, has_ended: impl Fn(&Address) -> bool) -> Vec<Turn> {
        let mut turns = Vec::new();
        for path in self.open.extract_if(.., |path| has_ended(path)) {
            turns.extend(self.drafts.as_it_stands(&path, self.ended.len()));
            self.ended.insert(path);
        }
        turns
    }

    fn ended_by(&mut self, path: &Address, event: &Event) -> Vec<Turn> {
        let turn = path.parent();
        match event {
            Event::Reserved { .. } => {
                self.begin(&turn);
                let agent = turn.parent();
                self.end(|other| {
                    *other != turn && (other.parent() == agent || other.is_under(&turn))
                })
            }
            Event::Replied { reply, .. } => {
                self.awaited.insert(turn, reply.calls.len());
                Vec::new()
            }
            Event::Tool(_) if let Some(left) = self.awaited.get_mut(&turn) => match *left {
                2.. => {
                    *left -= 1;
                    Vec::new()
                }
                _ => self.end(|other| *other == turn),
            },
            Event::Tool(_) | Event::Judged(_) => {
                self.begin(path);
                self.end(|other| other == path)
            }
            Event::Finished(_) => self.end(|_| true),
            _ => Vec::new(),
        }
    }
}

/// A run's updates, folded from its records as they come. A rollback adds nothing.
#[derive(Default)]
pub struct Feed {
    /// Each with the number of the record that brought it about.
    entries: Vec<(u64, Entry)>,
    folded: usize,
    /// How many records had been taken back when it began.
    voided: usize,
    turns: Turns,
    waiting: Waiting,
    pauses: usize,
}

impl Feed {
    pub(crate) fn catch_up(&mut self, history: &History) {
        // A retry takes back the run's end.
        if self.entries.is_empty() || self.voided != history.voided.len() {
            let entries = vec![(0, Entry::Ready(Update::Started))];
            *self = Feed { entries, voided: history.voided.len(), ..Feed::default() };
        }
        while let Some(record) = history.records.get(self.folded).filter(|_| !self.is_finished()) {
            let (seq, is_end) = (self.folded, matches!(record.event, Event::Finished(_)));
            self.folded += 1;
            self.waiting.add(record);
            if is_end && history.voided.contains(&seq) {
                let told = 0..=self.turns.open.len();
                self.entries.extend(told.map(|_| (seq as u64, Entry::Withdrawn)));
                continue;
            }
            self.turns.drafts.add(record);
            let ended = self.turns.ended_by(&record.path, &record.event).into_iter();
            let turns = ended.map(|turn| Entry::Ready(Update::Turn(Box::new(turn))));
            let pause = record.event.is_pause().then(|| Entry::Paused(self.waiting.clone()));
            self.pauses += usize::from(pause.is_some());
            let end = is_end.then_some(Entry::Ready(Update::Finished));
            self.entries.extend(turns.chain(pause).chain(end).map(|entry| (seq as u64, entry)));
        }
    }

    /// The id of the last update. They count from 1.
    pub fn last_id(&self) -> u64 {
        self.entries.len() as u64
    }

    pub fn pauses(&self) -> usize {
        self.pauses
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.entries.last(), Some((_, Entry::Ready(Update::Finished))))
    }

    /// `id`, or the last of the withdrawn updates that follow it.
    pub fn past_withdrawn(&self, id: u64) -> u64 {
        let later = self.entries.iter().skip(usize::try_from(id).unwrap_or(usize::MAX));
        id + later.take_while(|entry| matches!(entry.1, Entry::Withdrawn)).count() as u64
    }

    /// The update that follows the one with this id, if a record up to `horizon` brought it about.
    pub fn after(&self, id: u64, horizon: u64, history: &History) -> Option<Update> {
        match self.entries.get(usize::try_from(id).ok()?)? {
            (_, Entry::Withdrawn) => None,
            (record, _) if *record > horizon => None,
            (_, Entry::Ready(update)) => Some(update.clone()),
            (_, Entry::Paused(waiting)) => Some(Update::Paused(waiting.questions(history))),
        }
    }
}
