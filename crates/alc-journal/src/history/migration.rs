//! A run's moves to other programs. The store keeps the program that a run began with, and the
//! record of a move holds the next one whole, so one append makes the move.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use alc_ir::{Bound, Exposure, Failure, Loaded, ToolId, Value, sha256_hex};
use serde::{Deserialize, Serialize};

use crate::{Address, Event, History, Intent, Record, Start, Tally};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Migration {
    pub bundle: Arc<str>,
    pub by: String,
    /// The records that evaluation no longer finds, by number. What they cost stays spent.
    pub voided: Vec<usize>,
    /// The tool of each earlier intent, in this program's table.
    pub tools: BTreeMap<Address, ToolId>,
    /// What this program's rules count of the earlier calls, beyond what those were counted as.
    pub counted: Tally,
    /// The parts of the run's start that change.
    exposure: Option<Exposure>,
    input: Option<Value>,
    deps: Option<Value>,
    settings: Option<Value>,
    pub memories: Option<BTreeMap<String, String>>,
    skills: Option<BTreeMap<String, String>>,
}

impl Migration {
    /// One that gives a run with the start `from` this program, and the start `to`.
    pub fn new(loaded: &Loaded, from: &Start, to: &Start, by: String) -> Migration {
        fn changed<T: PartialEq + Clone>(from: &T, to: &T) -> Option<T> {
            (from != to).then(|| to.clone())
        }
        // Values that are equal may still be spelled otherwise, as 1 and 1.0 are.
        let respelled =
            |from: &Value, to: &Value| (from.to_json() != to.to_json()).then(|| to.clone());
        Migration {
            bundle: loaded.bundle().clone(),
            by,
            exposure: changed(&from.exposure, &to.exposure),
            input: respelled(&from.input, &to.input),
            deps: respelled(&from.deps, &to.deps),
            settings: changed(&from.settings, &to.settings),
            memories: changed(&from.memories, &to.memories),
            skills: changed(&from.skills, &to.skills),
            ..Migration::default()
        }
    }

    fn apply(&self, start: &mut Start) {
        fn set<T: Clone>(part: &mut T, new: Option<&T>) {
            new.into_iter().for_each(|new| part.clone_from(new));
        }
        start.program_hash = sha256_hex(&*self.bundle);
        set(&mut start.exposure, self.exposure.as_ref());
        set(&mut start.input, self.input.as_ref());
        set(&mut start.deps, self.deps.as_ref());
        set(&mut start.settings, self.settings.as_ref());
        set(&mut start.memories, self.memories.as_ref());
        set(&mut start.skills, self.skills.as_ref());
    }
}

#[derive(Clone, Default)]
pub(super) struct Moves {
    /// With the number of its record.
    latest: Option<(usize, Arc<Migration>)>,
    /// The model calls that an earlier program made.
    pub(super) inherited: HashSet<Address>,
    /// The hash of the first call at each address whose intent a move took back.
    withdrawn: HashMap<Address, String>,
    /// What the run had used by the latest move, and the same with its network retries.
    pub(super) used: Option<(Bound, Bound)>,
}

impl History {
    pub(super) fn migrate(&mut self, migration: &Arc<Migration>) {
        self.void(&migration.voided);
        for record in migration.voided.iter().filter_map(|seq| self.records.get(*seq)) {
            if let Event::Intent(_) = record.event {
                self.moves.withdrawn.entry(record.path.clone()).or_insert(record.request.clone());
            }
        }
        migration.apply(Arc::make_mut(&mut self.start));
        self.substituted.clear();
        // The new bound allows for a whole run from here, whatever people had allowed before.
        self.questions.extensions = 0;
        let is_attempt = |it: &Arc<Record>| {
            matches!(it.event, Event::Replied { .. } | Event::ModelFailed { .. })
        };
        let attempts = self.by_path.iter().filter(|(_, records)| records.iter().any(is_attempt));
        self.moves.inherited = attempts.map(|(path, _)| path.clone()).collect();
        let (usage, spent) = (self.usage(), self.spent());
        let used = |calls| {
            let mut used = Bound::NOTHING;
            (used.model_calls, used.tool_calls, used.usd) = (calls, usage.tool_calls, spent.cost());
            (used.input_tokens, used.output_tokens) = (spent.input_tokens, spent.output_tokens);
            used
        };
        self.moves.used = Some((used(usage.model_calls), used(usage.model_calls + usage.retries)));
        self.moves.latest = Some((self.records.len(), migration.clone()));
    }

    /// As it would be after this move.
    #[must_use]
    pub fn migrated(&self, migration: Migration, now: u64) -> History {
        let mut history = self.clone();
        history.push(Arc::new(Record::new(
            Address::root(),
            now,
            Event::Migrated(migration.into()),
        )));
        history
    }

    /// As it was when the record with this number had just been added.
    #[must_use]
    pub fn up_to(&self, seq: usize) -> History {
        let mut history = History::begin(Start::clone(self.first_start()), self.started_at());
        self.records.iter().take(seq + 1).skip(1).for_each(|record| history.push(record.clone()));
        history
    }

    /// As it is on record. [`History::start`] has what moves have changed.
    pub(super) fn first_start(&self) -> &Arc<Start> {
        match self.records.first().map(|record| &record.event) {
            Some(Event::Started(start)) => start,
            _ => &self.start,
        }
    }

    /// The run's program, if it is no longer the one that it began with.
    pub fn moved_to(&self) -> Option<&str> {
        self.moves.latest.as_ref().map(|(_, migration)| &*migration.bundle)
    }

    /// The run's program. `first` is the one that it began with.
    pub fn program(&self, first: &str) -> Result<Arc<Loaded>, Failure> {
        let loaded = Loaded::from_bundle(self.moved_to().unwrap_or(first))?;
        self.check_against(&loaded).map(|()| Arc::new(loaded))
    }

    /// Whether the model call at `path` was made with an earlier program's prompt.
    pub fn is_inherited(&self, path: &Address) -> bool {
        self.moves.inherited.contains(path)
    }

    /// The hash of a call that was sent from `path`, did nothing, and was taken back by a move.
    pub fn withdrawn_call(&self, path: &Address) -> Option<&str> {
        self.moves.withdrawn.get(path).map(String::as_str)
    }

    /// The tool, in the run's program, of the intent in the record with this number.
    pub(super) fn tool_of(&self, seq: usize, call: &Intent) -> ToolId {
        let later = self.moves.latest.as_ref().filter(|(moved_at, _)| *moved_at > seq);
        later.and_then(|it| it.1.tools.get(&self.records[seq].path).copied()).unwrap_or(call.tool)
    }

    /// Whether a retry or a move is on record, and the run has not come to rest since.
    pub fn is_being_mended(&self) -> bool {
        let latest = self.records.iter().rev().find_map(|record| match &record.event {
            Event::Retried(_) | Event::Migrated(_) => Some(true),
            Event::Finished(_) | Event::RollbackBegan => Some(false),
            event => event.is_pause().then_some(false),
        });
        latest == Some(true)
    }
}
