//! Adds to a session what a run has done since it last came to rest.

use std::collections::{BTreeMap, HashSet};

use alc_ir::Value;
use alc_ports::{Code, Failure, Memory, MemoryLimits};

use super::{HEADS, Head, Log, SEEN, VIEWS, exchange_key, value_of};
use crate::thread::VERSION;
use crate::{Address, Carried, Ending, Event, Exchange, History, KeptCall, Seen, Thread, order_of};

/// How much of its message a run's later exchanges repeat.
const REPEATED_CHARS: usize = 200;

fn start_of(text: &str) -> String {
    Value::from(text).start_of_text(REPEATED_CHARS)
}

/// The calls that have finished since `previous`, and those that have not finished.
fn calls(history: &History, carried: &Carried, previous: Option<&Exchange>) -> Vec<KeptCall> {
    let (mut touched, mut acted) = (HashSet::new(), HashSet::new());
    let since = previous.map_or(0, |previous| previous.records);
    for record in history.records().get(since..).unwrap_or_default() {
        touched.extend(record.path.outwards());
        if matches!(record.event, Event::Intent(_)) {
            acted.extend(record.path.outwards());
        }
    }
    let unfinished = previous.iter().flat_map(|it| &it.calls).filter(|it| it.result.is_none());
    acted.extend(unfinished.clone().filter(|it| it.may_have_acted).map(|it| it.path.clone()));
    touched.extend(unfinished.clone().map(|call| call.path.clone()));
    let new = carried.calls.values().filter(|it| it.result.is_none() || touched.contains(&it.path));
    let mut in_order = BTreeMap::new();
    for call in unfinished.chain(new) {
        in_order.insert((order_of(&call.path), &call.path), call);
    }
    let (screen, mut turn) = (history.screen(), Address::default());
    let keep = |call: &KeptCall| {
        let is_first = std::mem::replace(&mut turn, call.path.parent()) != turn;
        let said = carried.said.get(&turn).unwrap_or(&call.said);
        KeptCall {
            said: if is_first { said.clone() } else { String::new() },
            may_have_acted: call.result.is_none() && acted.contains(&call.path),
            open_to: screen.reader_of(&call.agent, &call.tool),
            ..call.clone()
        }
    };
    in_order.into_values().map(keep).collect()
}

fn exchange(
    history: &History,
    carried: &Carried,
    (ending, answer): (Ending, String),
    previous: Option<&Exchange>,
    now: u64,
) -> Exchange {
    let (start, calls) = (history.start(), calls(history, carried, previous));
    let shown_before = previous.filter(|previous| !previous.is_withheld);
    // A message that the vendor refused would have every later run refused too.
    let was_refused = calls.is_empty() && ending == Ending::Failed(Code::ModelRejected);
    let is_shown = ending == Ending::Answered || (carried.was_heard && !was_refused);
    Exchange {
        run: start.seed.clone(),
        run_id: start.run_id.clone(),
        records: history.records().len(),
        at: now,
        message: match shown_before {
            Some(previous) => start_of(&previous.message),
            None => carried.message.clone().unwrap_or_else(|| start.input.to_text()),
        },
        is_sequel: shown_before.is_some(),
        is_withheld: shown_before.is_none() && !is_shown,
        calls,
        answer,
        ending,
    }
}

/// What `known` lacks of it.
fn news(mut seen: Seen, known: &Seen) -> Seen {
    seen.strangers_text &= !known.strangers_text;
    seen.private_data &= !known.private_data;
    let values: HashSet<&String> = known.private_values.iter().collect();
    seen.private_values.retain(|value| !values.contains(value));
    seen
}

impl Log<'_> {
    /// Done before the run's rest is on record. After a crash it is done again, and adds nothing
    /// twice. `seen` gives what the run has seen, and the private values in an exchange.
    pub async fn add(
        self,
        memory: &dyn Memory,
        history: &History,
        carried: &Carried,
        ending: (Ending, String),
        seen: impl FnOnce(&Exchange) -> Seen,
        now: u64,
    ) -> Result<(), Failure> {
        let (start, head) = (history.start(), self.head(memory).await?);
        // Of a session that was deleted meanwhile, no summary may come back.
        let began = start.thread.as_ref().filter(|it| !it.born.is_empty() && it.born == head.born);
        let floor = began.map_or(0, |began| began.dropped + began.exchanges.len());
        let mut tail = self.tail(memory, &head).await?;
        let is_own = |exchange: &&Exchange| exchange.run == start.seed;
        while !tail.exchanges.iter().any(|it| is_own(&it)) && tail.grow(self, memory, floor).await?
        {
        }
        let previous = tail.exchanges.iter().rfind(is_own);
        let exchange = exchange(history, carried, ending, previous, now);
        let is_nothing_new = match previous {
            // Version 1 noted no calls, and no count of records.
            Some(it) if it.ending == Ending::Answered => exchange.ending == Ending::Answered,
            Some(it) => {
                let unfinished = it.calls.iter().filter(|call| call.result.is_none());
                let paths = exchange.calls.iter().map(|call| (&call.path, call.result.is_none()));
                it.ending == exchange.ending && paths.eq(unfinished.map(|call| (&call.path, true)))
            }
            None => exchange.ending == Ending::RolledBack,
        };
        if is_nothing_new {
            return Ok(());
        }

        // The exchange goes last, so that whoever finds it finds the rest too.
        let mut number = tail.end();
        let head = Head {
            version: VERSION,
            id: self.id.to_owned(),
            user: self.user.map(str::to_owned),
            born: if head.born.is_empty() { crate::fresh_seed() } else { head.born },
            next: number,
            prefix: carried.prefix.clone().unwrap_or(head.prefix),
            agent: Some(start.entry.clone()),
            preview: start_of(&exchange.message),
            at: Some(now),
        };
        memory.remember(HEADS, &self.key(), &value_of(&head), MemoryLimits::default()).await?;
        let seen = news(seen(&exchange), began.map_or(&Seen::default(), |began| &began.seen));
        if !seen.is_nothing() {
            let key = format!("{SEEN}{number:012} {}", start.seed);
            let limits = MemoryLimits::default();
            memory.remember(&self.space(), &key, &value_of(&seen), limits).await?;
        }
        if let Some(began) = began {
            self.move_views(memory, began, carried).await?;
        }
        let exchange = value_of(&exchange);
        while !self.put_new(memory, &exchange_key(number), &exchange).await? {
            number += 1;
        }
        Ok(())
    }

    async fn move_views(
        self,
        memory: &dyn Memory,
        began: &Thread,
        carried: &Carried,
    ) -> Result<(), Failure> {
        if carried.views.iter().all(|(key, view)| began.view(key) == *view) {
            return Ok(());
        }
        let mut stored = self.views(memory).await?;
        for (key, view) in &carried.views {
            // Later runs may have moved on while this one waited.
            if stored.views.get(key).is_none_or(|newest| newest.skipped < view.skipped) {
                stored.views.insert(key.clone(), view.clone());
            }
        }
        memory.remember(&self.space(), VIEWS, &value_of(&stored), MemoryLimits::default()).await
    }
}
