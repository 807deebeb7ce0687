//! Reads a session from its end, as far back as is needed.

use std::collections::VecDeque;

use alc_ports::{Code, Failure, Memory, RunQuery, Span, Status, Store};

use super::{ANY_TIME, Head, LATEST_RUNS, Log, SEEN, Views};
use crate::thread::VERSION;
use crate::{Exchange, Seen, Thread};

/// How many of a session's paused runs a model is told of.
const MOST_WAITING: usize = 20;

/// The latest exchanges, with no gap.
pub(super) struct Tail {
    /// The number of the first.
    pub(super) first: usize,
    pub(super) exchanges: VecDeque<Exchange>,
    is_whole: bool,
}

impl Tail {
    pub(super) fn end(&self) -> usize {
        self.first + self.exchanges.len()
    }

    /// Reads about as many again as it has, but none before `floor`. False if there were none.
    pub(super) async fn grow(
        &mut self,
        log: Log<'_>,
        memory: &dyn Memory,
        floor: usize,
    ) -> Result<bool, Failure> {
        let from = self.first.saturating_sub(self.exchanges.len().max(8)).max(floor);
        if self.is_whole || from >= self.first {
            return Ok(false);
        }
        let mut older = log.exchanges(memory, from, self.first - from).await?;
        older.retain(|(number, _)| *number < self.first);
        self.is_whole = older.len() < self.first - from;
        self.first -= older.len();
        let has_grown = !older.is_empty();
        older.into_iter().rev().for_each(|(_, exchange)| self.exchanges.push_front(exchange));
        Ok(has_grown)
    }

    /// How many of the latest fit requests of so many tokens, if not all of them do.
    fn reach(&self, request_cap: u64) -> Option<usize> {
        // No request shows more than two bytes of it for a token, or a quarter of that of one
        // exchange. Twice as much leaves something to summarise.
        let (room, mut used) = (request_cap.saturating_mul(4), 0u64);
        self.exchanges.iter().rev().position(|exchange| {
            let bytes = exchange.texts().map(str::len).sum::<usize>() as u64;
            used += bytes.min(room / 8).max(1);
            used > room
        })
    }
}

impl Log<'_> {
    pub(super) async fn tail(self, memory: &dyn Memory, head: &Head) -> Result<Tail, Failure> {
        let latest = self.exchanges(memory, head.next.saturating_sub(1), usize::MAX).await?;
        let first = latest.first().map_or(0, |(number, _)| *number);
        let exchanges = latest.into_iter().map(|(_, exchange)| exchange).collect();
        Ok(Tail { first, exchanges, is_whole: false })
    }

    /// For a run's journal: the latest exchanges, as far back as requests of so many tokens reach.
    pub async fn thread(self, store: &dyn Store, request_cap: u64) -> Result<Thread, Failure> {
        // A run adds its exchange before it pauses, so each of these has one in what is read next.
        let waiting = self.waiting(store, MOST_WAITING).await?;
        let head = self.head(store).await?;
        let mut tail = self.tail(store, &head).await?;
        while tail.reach(request_cap).is_none() && tail.grow(self, store, 0).await? {}
        if let Some(count) = tail.reach(request_cap) {
            // The start moves in leaps, so that the journals of many runs in a row share their copy.
            let leap = 1 << (count / 2).max(1).ilog2();
            let first = (tail.end() - count) / leap * leap;
            while tail.grow(self, store, first).await? {}
            tail.first += tail.exchanges.drain(..first.saturating_sub(tail.first)).len();
        }
        let (Views { summary, views }, seen) = match tail.end() {
            0 => Default::default(),
            _ => (self.views(store).await?, self.seen(store).await?),
        };
        Ok(Thread {
            version: VERSION,
            id: self.id.to_owned(),
            born: head.born,
            is_supplied: false,
            dropped: tail.first,
            summary,
            exchanges: tail.exchanges.into(),
            waiting,
            views,
            prefix: head.prefix,
            seen,
        })
    }

    async fn seen(self, memory: &dyn Memory) -> Result<Seen, Failure> {
        let mut all = Seen::default();
        for entry in memory.entries(&self.space(), Span::starting(SEEN), ANY_TIME).await? {
            let added: Seen = self.parse(&entry.value)?;
            all.strangers_text |= added.strangers_text;
            all.private_data |= added.private_data;
            all.private_values.extend(added.private_values);
        }
        Ok(all)
    }

    /// The latest of its runs that wait for a person, the oldest first.
    pub(super) async fn waiting(
        self,
        store: &dyn Store,
        most: usize,
    ) -> Result<Vec<String>, Failure> {
        let query = RunQuery {
            status: Some(Status::HumanRequired),
            user: self.user.map(str::to_owned),
            session: Some(self.id.to_owned()),
            // A query with no user finds the users' sessions of that name too.
            limit: if self.user.is_some() { most } else { usize::MAX },
            ..RunQuery::default()
        };
        let runs = store.list(&query).await?.into_iter().map(|run| run.summary);
        let own = runs.filter(|run| run.user.as_deref() == self.user).take(most);
        let mut ids = Vec::from_iter(own.map(|run| run.id));
        ids.reverse();
        Ok(ids)
    }

    /// The run that a server last let in, unless it has finished or waits for a person.
    pub async fn running(self, store: &dyn Store) -> Result<Option<String>, Failure> {
        let note = store.recall(LATEST_RUNS, &self.key(), ANY_TIME).await?;
        let Some(run) = note.as_ref().and_then(|note| note.get("run")?.as_str()) else {
            return Ok(None);
        };
        match store.summary(run).await {
            Ok(summary) => Ok((summary.status == Status::Pending).then(|| run.to_owned())),
            Err(error) if error.code == Code::UnknownRun => Ok(None),
            Err(error) => Err(error),
        }
    }
}
