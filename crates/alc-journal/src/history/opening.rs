//! The records that a run begins with, and the bound that it is held to.

use std::sync::Arc;

use alc_ir::{Bound, Code, Endpoint, Entry, Failure, Loaded, ToolId, Value};
use alc_ports::tighter;

use crate::{Address, Event, History, JOURNAL_VERSION, Record, Retry, Start};

fn invalid(entry: &Entry, what: &str, problem: impl std::fmt::Display) -> Failure {
    Failure::new(Code::InvalidInput, format!("the {what} of `{}`: {problem}", entry.name))
}

impl Start {
    /// As the run will have them, with their defaults.
    pub fn fitted_deps(&self, entry: &Entry) -> Result<Value, Failure> {
        entry.deps.conform(&self.deps).map_err(|mismatch| invalid(entry, "deps", mismatch))
    }
}

impl History {
    /// The journal of a new run. It fills in the version, the seed and the hashes of `start`.
    pub fn open(loaded: &Loaded, mut start: Start, now: u64) -> Result<History, Failure> {
        let entry = loaded.entry(&start.entry)?;
        if !(start.input.within_limits() && start.deps.within_limits()) {
            return Err(invalid(entry, "input", "it passes 64 MiB, or 100 levels of nesting"));
        }
        let input = entry.input.conform(&start.input).map_err(|m| invalid(entry, "input", m))?;
        start.deps = start.fitted_deps(entry)?;
        let files;
        (start.input, files) = History::default().without_content(&input);
        start.version = JOURNAL_VERSION;
        start.seed = crate::fresh_seed();
        start.exposure = loaded.exposure(entry);
        start.program_hash = loaded.hash().to_owned();
        start.policy_hash =
            alc_ir::sha256_hex(serde_json::to_string(&start.policy).unwrap_or_default());
        let mut history = History::begin(start, now);
        for file in files {
            history.push(Arc::new(Record::new(&Address::files(), now, file)));
        }
        let (bound, with_retries) = history.due_bounds(loaded)?;
        let event = Event::Bounded { bound, with_retries };
        history.push(Arc::new(Record::new(Address::root(), now, event)));
        Ok(history)
    }

    fn own_bounds(&self, loaded: &Loaded) -> Result<(Bound, Bound), Failure> {
        Ok(loaded.bounds(loaded.entry(&self.start.entry)?, self.questions.grants.is_empty()))
    }

    /// The bound that the run is due, and the same with every network retry spent.
    pub fn due_bounds(&self, loaded: &Loaded) -> Result<(Bound, Bound), Failure> {
        let add = |sum: (Bound, Bound), more: (Bound, Bound)| (sum.0 + more.0, sum.1 + more.1);
        let more = self.retries().iter().map(|retry| retry.more).chain(self.moves.used);
        let (bound, with_retries) = more.fold(self.own_bounds(loaded)?, add);
        // Each extension lets some part of the program run once more, and no part exceeds the whole.
        let times = self.questions.extensions + 1;
        let budget = self.granted(Address::root(), self.budget());
        Ok(((bound * times).within(budget), (with_retries * times).within(budget)))
    }

    /// The run's own, within its policy's.
    pub fn budget(&self) -> alc_ir::Budget {
        tighter(self.start.budget, self.start.policy.budget)
    }

    /// The new bound, if a person's answer, a retry or a move has changed it.
    pub fn renewed_bound(&self, loaded: &Loaded) -> Option<Event> {
        let may_differ = self.has_asked() || self.revisions() > 0;
        let (bound, with_retries) = may_differ.then(|| self.due_bounds(loaded).ok())??;
        (self.bounds() != Some((bound, with_retries)))
            .then_some(Event::Bounded { bound, with_retries })
    }

    /// What lets a failed run go on. `loaded` has `model` in the place of all others, if it is given.
    pub fn retrying(&self, loaded: &Loaded, model: Option<Endpoint>) -> Result<Event, Failure> {
        // An earlier retry's model stays in place.
        let earlier = self.retries().last().filter(|_| model.is_none());
        let more = earlier.map_or(self.own_bounds(loaded)?, |retry| retry.more);
        Ok(Event::Retried(Box::new(Retry { voided: self.in_the_way()?, model, more })))
    }

    /// A journal refers to its program's tools by index.
    pub fn check_against(&self, loaded: &Loaded) -> Result<(), Failure> {
        let tools = &loaded.program().tools;
        let is_of = |tool: ToolId, name| tools.get(tool.index()).is_some_and(|it| it.name == name);
        let fits = self.standing().all(|(seq, record)| match &record.event {
            Event::Intent(call) => is_of(self.tool_of(seq, call), &*call.name),
            _ => true,
        });
        let fits = fits && self.open.values().all(|call| is_of(call.tool, &call.name));
        if fits && self.start.program_hash == loaded.hash() {
            return Ok(());
        }
        Err(super::encoding::damaged("it does not match its program"))
    }
}
