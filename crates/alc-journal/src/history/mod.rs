//! A run's records in memory. What is asked often is folded in as each record arrives, so that no
//! question costs more as the run grows.

mod course;
mod encoding;
mod migration;
mod opening;
mod questions;
mod retry;
mod side_effects;
mod spending;
mod transfer;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use alc_ir::Value;
use course::Course;
pub use migration::Migration;
use questions::Questions;
pub(crate) use questions::Waiting;
pub use side_effects::{Committed, Rollback, SideEffect};
use spending::Spending;
pub use transfer::{Fork, ForkPoint};

use crate::files::Blob;
use crate::{Address, Event, Intent, Record, Scope, Start, Step};

#[derive(Clone, Default)]
pub struct History {
    start: Arc<Start>,
    pub(crate) records: Vec<Arc<Record>>,
    by_path: HashMap<Address, Vec<Arc<Record>>>,
    /// The numbers of the records that a retry or a move took back. They are at no address.
    pub(crate) voided: HashSet<usize>,
    /// For each model call that a retry's model made, which of those models it was.
    substituted: HashMap<Address, usize>,
    moves: migration::Moves,
    course: Course,
    questions: Questions,
    pub(crate) spending: Spending,
    /// The latest intent at each address that has no result yet.
    open: BTreeMap<Address, Intent>,
    /// The run's own memory.
    memory: HashMap<String, Value>,
    channels: HashMap<String, VecDeque<Value>>,
    pub(crate) blobs: HashMap<String, Blob>,
}

impl History {
    pub fn begin(start: Start, at: u64) -> History {
        let mut history = History { start: Arc::new(start), ..History::default() };
        let event = Event::Started(history.start.clone());
        history.push(Arc::new(Record::new(Address::root(), at, event)));
        history
    }

    pub(crate) fn push(&mut self, record: Arc<Record>) {
        match &record.event {
            Event::Intent(intent) => {
                drop(self.open.insert(record.path.clone(), (**intent).clone()))
            }
            Event::Tool(_) => drop(self.open.remove(&record.path)),
            Event::Retried(retry) => self.void(&retry.voided),
            Event::Migrated(migration) => self.migrate(migration),
            Event::Reserved { .. } if !self.voided.is_empty() => {
                let latest = self.substitutes().count().checked_sub(1);
                self.substituted.extend(latest.map(|index| (record.path.clone(), index)));
            }
            Event::Sent { channel, value } => {
                self.channels.entry(channel.clone()).or_default().push_back(value.clone())
            }
            Event::Received { channel, .. } => {
                drop(self.channels.get_mut(channel).and_then(VecDeque::pop_front))
            }
            Event::Blob(blob) => {
                self.blobs.entry(blob.hash.clone()).or_insert_with(|| (**blob).clone());
            }
            Event::Wrote { space: None, key, value } => {
                drop(self.memory.insert(key.clone(), value.clone()))
            }
            _ => {}
        }
        self.by_path.entry(record.path.clone()).or_default().push(record.clone());
        self.course.add(&record);
        let taken_over = self.start.forked_from.as_ref().map_or(0, |(_, records)| *records);
        self.spending.add(&record, self.records.len() >= taken_over);
        self.add_to_questions(&record);
        self.records.push(record);
    }

    pub fn start(&self) -> &Arc<Start> {
        &self.start
    }

    pub fn records(&self) -> &[Arc<Record>] {
        &self.records
    }

    pub fn at(&self, path: &Address) -> &[Arc<Record>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    /// What `pick` first finds among the records at an address.
    pub fn find<T>(&self, path: &Address, pick: impl Fn(&Event) -> Option<T>) -> Option<T> {
        self.at(path).iter().find_map(|record| pick(&record.event))
    }

    /// Whether a model call at this address has been reserved.
    pub fn was_sent(&self, path: &Address) -> bool {
        self.at(path).iter().any(|record| matches!(record.event, Event::Reserved { .. }))
    }

    /// Whether a model was called at `at`, or the run paused there for its budget.
    pub fn has_attempt(&self, at: &Scope) -> bool {
        self.was_sent(at.path()) || self.is_asked(at.child(Step::Budget, 0).path())
    }

    /// The same, or its request was counted. A count that fails moves the call to the next address.
    pub fn has_begun_attempt(&self, at: &Scope) -> bool {
        self.has_attempt(at) || !self.at(at.child(Step::Count, 0).path()).is_empty()
    }

    /// Whether the call around `resolving` has gone past it: `path#0` comes before the first
    /// question or hook of a call, and `path#1` before the call runs as a person edited it.
    pub fn has_gone_past(&self, resolving: &Scope) -> bool {
        let call = resolving.path().parent();
        let mut later = self.records.iter().rev().take_while(|it| it.path != call.parent());
        let has_run = self.at(&call).iter().any(|it| !matches!(it.event, Event::Emitted { .. }));
        has_run
            || resolving.path().last().is_some_and(|(_, number)| number == 0)
                && later.any(|it| it.path != call && it.path.is_under(&call))
    }

    /// Which of [`History::substitutes`] makes the model call at `at`, or made it.
    pub fn substitute_at(&self, at: &Scope) -> Option<usize> {
        match self.was_sent(at.path()) {
            _ if self.voided.is_empty() => None,
            true => self.substituted.get(at.path()).copied(),
            false => self.substitutes().count().checked_sub(1),
        }
    }

    pub fn open_intents<'a>(
        &'a self,
        scope: &'a Address,
    ) -> impl Iterator<Item = (&'a Address, &'a Intent)> {
        let from = self.open.range(scope..).take_while(|(path, _)| path.starts_with(&**scope));
        from.filter(|(path, _)| path.is_under(scope))
    }

    /// How many intents there have been at an address.
    pub fn intents_at(&self, path: &Address) -> usize {
        self.at(path).iter().filter(|it| matches!(it.event, Event::Intent(_))).count()
    }

    /// The record that settled whether the call at `path` runs. A side effect that a retry has
    /// taken back has none.
    pub fn decision(&self, path: &Address) -> Option<&Arc<Record>> {
        let is_of_call = |it: &&Arc<Record>| matches!(it.event, Event::Intent(_) | Event::Tool(_));
        let is_settled = self.outcome(path).is_some() || self.open.contains_key(path);
        let own = self.at(path).iter().find(is_of_call).filter(|_| is_settled);
        self.at(&path.child(Step::Rules, 0)).first().or(own)
    }

    /// The records that came before this one.
    pub fn before(&self, record: &Arc<Record>) -> &[Arc<Record>] {
        let position = self.records.iter().position(|it| Arc::ptr_eq(it, record));
        &self.records[..position.unwrap_or(self.records.len())]
    }

    /// The address of the question about the latest intent at `path`.
    pub fn outcome_path(&self, path: &Address) -> Address {
        path.child(Step::Outcome, self.intents_at(path) as u64)
    }

    pub fn recall(&self, key: &str) -> Option<Value> {
        self.memory.get(key).cloned()
    }

    /// How many values a channel holds, and the first of them.
    pub fn queue(&self, channel: &str) -> (usize, Option<Value>) {
        self.channels.get(channel).map_or((0, None), |queue| (queue.len(), queue.front().cloned()))
    }

    /// The id of each reply and error that a model has given.
    pub fn served(&self) -> Vec<&str> {
        self.spending.served.iter().map(String::as_str).collect()
    }
}
