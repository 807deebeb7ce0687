//! Works out what of a journal another program can go on from. It calls and writes nothing.
//!
//! The program walks the journal. What it contradicts is set aside, and it walks again, until it
//! contradicts nothing. Then what it never came to is set aside too. If any of that is a side
//! effect, it could happen twice, and so there is no move.

mod route;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use alc_ir::{Loaded, Quantity, ToolId};
use alc_journal::{Address, Event, History, Migration, Record, Step, Tally, ToolOutcome, order_of};
use alc_ports::Code;
use alc_runtime::{Met, Probe, walk};

use crate::Error;
use route::Route;

const NOTHING: &str = "(no such step)";
const MOST_SHOWN_CHARS: usize = 2000;

pub(crate) fn refusal(why: impl Into<String>) -> Error {
    Error::new(Code::NotMigratable, why)
}

/// The reading of the clock from which a `with-timeout` counts.
fn starts_a_timeout(record: &Record) -> bool {
    matches!(record.event, Event::Read(_)) && record.path.parent().is(Step::Timeout)
}

/// A failure that the program itself decided, and that it costs nothing to decide again.
fn is_own_verdict(event: &Event) -> bool {
    match event {
        Event::Tool(ToolOutcome { ran: false, result: Err(why), .. }) => why.code != Code::Rejected,
        other => matches!(other, Event::Deadlocked),
    }
}

struct Planner<'a> {
    old: &'a Loaded,
    new: &'a Loaded,
    history: &'a Arc<History>,
}

/// Fills in what `migration` sets aside and carries over, for a run whose program is `old`.
pub(crate) async fn plan(
    (old, new): (&Loaded, &Loaded),
    history: &Arc<History>,
    mut migration: Migration,
) -> Result<Migration, Error> {
    if let Some((_, call)) = history.open_intents(Address::root()).next() {
        let name = &call.name;
        return Err(refusal(format!("the call of `{name}` has no result yet: answer that first")));
    }
    let (planner, has_failed) = (Planner { old, new, history }, history.result().is_some());
    let before = Route::new(old, walk(old, history, Probe::default()).await);
    let changed_tools = planner.changed_tools();
    let is_of_the_end = |(seq, record): &(usize, &Arc<Record>)| {
        matches!(record.event, Event::Finished(_))
            || (has_failed && is_own_verdict(&record.event) && history.is_last(*seq))
    };
    migration.voided = history.standing().filter(is_of_the_end).map(|it| it.0).collect();
    // A walk would stop at the start of a timeout, and miss all that happened within it.
    let mut dead_ends = BTreeSet::from_iter(history.in_the_way().unwrap_or_default());
    dead_ends.retain(|seq| !starts_a_timeout(&history.records()[*seq]));
    loop {
        let moved = Arc::new(history.migrated(migration.clone(), 0));
        let probe = Probe { is_edited: true, ..Probe::default() };
        let after = Route::new(new, walk(new, &moved, probe).await);
        let those = |is_it: &dyn Fn(usize, &Record) -> bool| {
            Vec::from_iter(moved.standing().filter(|it| is_it(it.0, it.1)).map(|it| it.0))
        };
        let mut gone = those(&|_, record| {
            after.contradicts(record, &moved)
                || after.asks_again(record, &moved, &changed_tools, has_failed)
        });
        if gone.is_empty() && after.fails() {
            gone = those(&|seq, _| dead_ends.contains(&seq));
        }
        if gone.is_empty() {
            // Neither program goes into a branch that lost a race, or a body that timed out.
            let is_cut_off = |record: &Record| {
                !before.reaches(record) && record.path.outwards().any(|it| after.obeys(&it, &moved))
            };
            gone = those(&|_, record| !after.reaches(record) && !is_cut_off(record));
        }
        let mut records = gone.iter().map(|seq| &*history.records()[*seq]);
        if let Some((what, record)) =
            records.find_map(|it| Some((planner.lasting(it, &after)?, it)))
        {
            return Err(planner.difference(&what, &record.path, &before, &after).await);
        }
        if gone.is_empty() {
            migration.tools = planner.tools(&moved, &after)?;
            migration.counted = uncounted(&moved, &after);
            let is_afresh = |record: &Record| {
                has_failed
                    && starts_a_timeout(record)
                    && !after.obeys(&record.path.parent(), &moved)
            };
            migration.voided.extend(those(&|_, record| is_afresh(record)));
            return Ok(migration);
        }
        migration.voided.extend(gone);
    }
}

/// What the new program's rules count of the finished calls, and the old one's did not.
fn uncounted(moved: &History, after: &Route<'_>) -> Tally {
    let mut sums = BTreeMap::<String, Quantity>::new();
    for (path, met) in &after.walk.met {
        let amounts = met.iter().rev().find_map(|met| match met {
            Met::Amounts(amounts) => Some(amounts),
            _ => None,
        });
        let counted = match moved.decision(path).map(|record| &record.event) {
            Some(Event::Intent(call))
                if moved.outcome(path).is_some_and(|it| it.may_have_acted()) =>
            {
                &call.tally.amounts[..]
            }
            Some(Event::Admitted(tally)) => &tally.amounts,
            Some(Event::Tool(ToolOutcome { ran: true, .. })) => &[],
            _ => continue,
        };
        for (key, amount) in amounts.into_iter().flatten() {
            let earlier = counted.iter().find(|it| it.0 == *key).map(|it| it.1).unwrap_or_default();
            if *amount > earlier {
                let sum = sums.entry(key.clone()).or_default();
                *sum = *sum + (*amount - earlier);
            }
        }
    }
    Tally { amounts: sums.into_iter().collect(), stored: None }
}

fn indented(text: &str) -> String {
    let more = if text.chars().nth(MOST_SHOWN_CHARS).is_some() { "…" } else { "" };
    let start: String = text.chars().take(MOST_SHOWN_CHARS).collect();
    format!("  {}{more}", start.trim_end().replace('\n', "\n  "))
}

impl Planner<'_> {
    fn changed_tools(&self) -> BTreeSet<String> {
        if !self.history.has_asked() {
            return BTreeSet::new();
        }
        let (old, new) =
            (self.old.program().tool_identities(), self.new.program().tool_identities());
        let changed = old.iter().filter(|(name, identities)| new.get(*name) != Some(identities));
        changed.map(|(name, _)| (*name).to_owned()).collect()
    }

    /// What this record stands for, if it is something that cannot be set aside.
    fn lasting(&self, record: &Record, after: &Route<'_>) -> Option<String> {
        // Version 1 took a 5xx for a call that did nothing.
        let acted =
            |it: &ToolOutcome| it.may_have_acted() || (it.ran && self.history.start().version == 1);
        match &record.event {
            Event::Intent(call) if self.history.outcome(&record.path).is_some_and(acted) => {
                Some(format!("`{}` has already run", call.name))
            }
            Event::Tool(ToolOutcome { name, ran: false, result: Err(why), .. })
                if why.code == Code::Rejected && after.runs_a_body(&record.path) =>
            {
                Some(format!("a person has rejected `{name}`"))
            }
            Event::Wrote { .. } => Some("memory has been written".to_owned()),
            Event::Read(_) if record.path.is(Step::Memory) => {
                Some("memory has been written".to_owned())
            }
            Event::Sent { .. } | Event::Received { .. } => {
                Some("a channel has been used".to_owned())
            }
            _ => None,
        }
    }

    /// The first difference on the way to what happened at `path`.
    async fn difference(
        &self,
        what: &str,
        path: &Address,
        before: &Route<'_>,
        after: &Route<'_>,
    ) -> Error {
        let is_on_the_way = |at: &Address| {
            !at.is_concurrent_with(path) && (at.is_under(path) || order_of(at) <= order_of(path))
        };
        let stops = after.walk.stops.iter().filter(|stop| is_on_the_way(&stop.0));
        let (at, mut now) = match (stops.min_by_key(|stop| order_of(&stop.0)), &after.walk.result) {
            (Some((at, asked)), _) => (at, asked.clone()),
            (None, Some(Err(failure))) => (path, format!("{}: {}", failure.code, failure.message)),
            (None, _) if after.runs_a_body(path) => (path, "the tool's `:body`".to_owned()),
            (None, _) => (path, NOTHING.to_owned()),
        };
        // Where the run did nothing at that step, what it did in its place.
        let skipped =
            before.walk.requests.keys().filter(|it| !after.walk.requests.contains_key(*it));
        let instead = skipped.filter(|it| is_on_the_way(it)).min_by_key(|it| (order_of(it), *it));
        let wanted = Some(at).filter(|at| before.walk.requests.contains_key(*at)).or(instead);
        let probe = Probe { wanted: wanted.cloned(), ..Probe::default() };
        let recorded = walk(self.old, self.history, probe).await.wanted;
        if recorded.as_ref() == Some(&now) {
            now += "\n(once more, since its tool or its type has changed)";
        }
        refusal(format!(
            "{what}, at {path}, and this program would not do the same\nthe first difference is at {at}\nrecorded:\n{}\nnow:\n{}",
            indented(recorded.as_deref().unwrap_or(NOTHING)),
            indented(&now),
        ))
    }

    /// A rollback needs the tool of each side effect.
    fn tools(
        &self,
        moved: &History,
        after: &Route<'_>,
    ) -> Result<BTreeMap<Address, ToolId>, Error> {
        let tools = &self.new.program().tools;
        let intents = moved.standing().filter_map(|(_, record)| match &record.event {
            Event::Intent(call) => Some((&record.path, &call.name)),
            _ => None,
        });
        let tool_of = |(path, name): (&Address, &String)| {
            let by_name =
                || (0..).map(ToolId).zip(tools).find(|it| it.1.name == *name).map(|it| it.0);
            let missing =
                || refusal(format!("`{name}` has run, at {path}, and this program lacks it"));
            Ok((path.clone(), after.tool_at(path).or_else(by_name).ok_or_else(missing)?))
        };
        intents.map(tool_of).collect()
    }
}
