//! A run as a stream. More records only add to its end, so a position in it stays valid, whichever
//! process reads or writes the journal.

use std::collections::{HashMap, HashSet};

use super::Turn;
use super::build::Drafts;
use crate::Pending;
use crate::journal::{Event, History, is_under, parent};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    Started,
    /// A turn has ended. Its index counts the turns in the order in which they did.
    Turn(Box<Turn>),
    Paused(Vec<Pending>),
    Finished,
}

#[derive(Default)]
struct Turns<'a> {
    drafts: Drafts<'a>,
    open: Vec<&'a str>,
    ended: HashSet<&'a str>,
    /// How many results each turn still waits for.
    awaited: HashMap<&'a str, usize>,
}

impl<'a> Turns<'a> {
    fn begin(&mut self, path: &'a str) {
        if !self.ended.contains(path) && !self.open.contains(&path) {
            self.open.push(path);
        }
    }

    fn end(&mut self, has_ended: impl Fn(&str) -> bool) -> Vec<Update> {
        let paths: Vec<&str> = self.open.extract_if(.., |path| has_ended(path)).collect();
        let mut updates = Vec::new();
        for path in paths {
            let turn = self.drafts.as_it_stands(path, self.ended.len());
            updates.extend(turn.map(|turn| Update::Turn(Box::new(turn))));
            self.ended.insert(path);
        }
        updates
    }

    fn ended_by(&mut self, path: &'a str, event: &Event) -> Vec<Update> {
        match event {
            Event::Reserved { .. } => {
                let turn = parent(path);
                self.begin(turn);
                self.end(|other| {
                    other != turn && (parent(other) == parent(turn) || is_under(other, turn))
                })
            }
            Event::Replied { reply, .. } => {
                self.awaited.insert(parent(path), reply.calls.len());
                Vec::new()
            }
            Event::Tool(_) => match self.awaited.get_mut(parent(path)) {
                Some(left) if *left > 1 => {
                    *left -= 1;
                    Vec::new()
                }
                Some(_) => self.end(|turn| turn == parent(path)),
                None => {
                    self.begin(path);
                    self.end(|turn| turn == path)
                }
            },
            Event::Judged(_) => {
                self.begin(path);
                self.end(|turn| turn == path)
            }
            Event::Finished(_) => self.end(|_| true),
            _ => Vec::new(),
        }
    }
}

impl History {
    /// Each with the number of the record that brought it about. A rollback adds nothing.
    pub fn updates(&self) -> Vec<(u64, Update)> {
        let (mut turns, mut updates) = (Turns::default(), vec![(0, Update::Started)]);
        let mut answered = HashSet::new();
        for (record, seq) in self.records.iter().zip(0..) {
            if matches!(record.event, Event::Finished(_)) && self.voided.contains(&(seq as usize)) {
                continue;
            }
            turns.drafts.add(record);
            let ended = turns.ended_by(&record.path, &record.event);
            updates.extend(ended.into_iter().map(|update| (seq, update)));
            match &record.event {
                Event::Answered { .. } => drop(answered.insert(&record.path)),
                Event::Paused(paths) => {
                    let open = paths.iter().filter(|path| !answered.contains(path));
                    let pending = open.filter_map(|path| self.question(path)).collect();
                    updates.push((seq, Update::Paused(pending)));
                }
                Event::Finished(_) => {
                    updates.push((seq, Update::Finished));
                    break;
                }
                _ => {}
            }
        }
        updates
    }
}
