//! Tells the followers of a run what this process does to it. Telling never waits for them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_engine::Error;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::Draft;

/// A follower that is further behind than this misses drafts.
const MAX_DRAFT_BYTES: usize = 256 << 10;

pub(crate) const ALL_RECORDS: u64 = u64::MAX;

#[derive(Clone)]
pub(crate) enum Signal {
    /// The journal has the records up to this one.
    Look(u64),
    Draft(Draft),
    Stalled(Error),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Signals {
    queue: VecDeque<Signal>,
    draft_bytes: usize,
    has_gap: bool,
}

impl Signals {
    fn push(&mut self, signal: &Signal) {
        let mut after_gap = false;
        if let Signal::Draft(Draft { text, .. }) = signal {
            if self.draft_bytes > MAX_DRAFT_BYTES {
                self.has_gap = true;
                return;
            }
            self.draft_bytes += text.len();
            after_gap = std::mem::take(&mut self.has_gap);
        }
        match (self.queue.back_mut(), signal) {
            (Some(Signal::Look(last)), Signal::Look(next)) => *last = *next,
            (Some(Signal::Draft(last)), Signal::Draft(next))
                if last.path == next.path && next.offset > 0 && !after_gap =>
            {
                last.text.push_str(&next.text);
            }
            _ => self.queue.push_back(signal.clone()),
        }
    }

    fn pop(&mut self) -> Option<Signal> {
        let signal = self.queue.pop_front()?;
        if let Signal::Draft(Draft { text, .. }) = &signal {
            self.draft_bytes -= text.len();
        }
        Some(signal)
    }
}

#[derive(Default)]
pub(crate) struct Mailbox {
    signals: Mutex<Signals>,
    arrived: Notify,
}

impl Mailbox {
    pub(crate) async fn take(&self) -> Signal {
        loop {
            if let Some(signal) = lock(&self.signals).pop() {
                return signal;
            }
            self.arrived.notified().await;
        }
    }
}

/// A run that a job of this process holds.
struct Live {
    job: u64,
    interrupt: CancellationToken,
    /// What a follower who joins now has missed: the last record, and the replies under way.
    last_record: u64,
    /// Each with its length in characters.
    drafts: Vec<(Draft, usize)>,
    calls_in_flight: usize,
}

#[derive(Default)]
struct Entry {
    live: Option<Live>,
    mailboxes: Vec<Arc<Mailbox>>,
}

impl Entry {
    fn tell(&self, signal: &Signal) {
        for mailbox in &self.mailboxes {
            lock(&mailbox.signals).push(signal);
            mailbox.arrived.notify_one();
        }
    }
}

/// A run that nobody holds or follows has no entry.
#[derive(Default)]
pub(crate) struct Hub(Mutex<HashMap<String, Entry>>);

impl Hub {
    fn with<T>(&self, id: &str, change: impl FnOnce(&mut Entry) -> T) -> T {
        let mut entries = lock(&self.0);
        if !entries.contains_key(id) {
            entries.insert(id.to_owned(), Entry::default());
        }
        let entry = entries.get_mut(id).expect("it was just inserted");
        let result = change(entry);
        if entry.live.is_none() && entry.mailboxes.is_empty() {
            entries.remove(id);
        }
        result
    }

    pub(crate) fn subscribe(&self, id: &str) -> Arc<Mailbox> {
        let mailbox = Arc::<Mailbox>::default();
        self.with(id, |entry| {
            let (live, mut signals) = (entry.live.as_ref(), lock(&mailbox.signals));
            signals.push(&Signal::Look(live.map_or(ALL_RECORDS, |live| live.last_record)));
            for (draft, _) in live.iter().flat_map(|live| &live.drafts) {
                signals.push(&Signal::Draft(draft.clone()));
            }
            entry.mailboxes.push(mailbox.clone());
        });
        mailbox
    }

    pub(crate) fn unsubscribe(&self, id: &str, mailbox: &Arc<Mailbox>) {
        self.with(id, |entry| entry.mailboxes.retain(|other| !Arc::ptr_eq(other, mailbox)));
    }

    pub(crate) fn begin(&self, id: &str, job: u64, last_record: u64, interrupt: CancellationToken) {
        let live = Live { job, interrupt, last_record, drafts: Vec::new(), calls_in_flight: 0 };
        self.with(id, |entry| entry.live = Some(live));
    }

    /// A later job may hold the run by now.
    pub(crate) fn end(&self, id: &str, job: u64, stalled: Option<Error>) {
        self.with(id, |entry| {
            entry.live.take_if(|live| live.job == job);
            entry.tell(&stalled.map_or(Signal::Look(ALL_RECORDS), Signal::Stalled));
        });
    }

    pub(crate) fn is_live(&self, id: &str) -> bool {
        self.with(id, |entry| entry.live.is_some())
    }

    pub(crate) fn interrupt(&self, id: &str) {
        self.with(id, |entry| entry.live.iter().for_each(|live| live.interrupt.cancel()));
    }

    /// That a job's run has come to rest is told when the job ends, so that whoever hears of it
    /// finds the run and its place free.
    pub(crate) fn appended(&self, id: &str, seq: u64, comes_to_rest: bool) {
        self.with(id, |entry| {
            match &mut entry.live {
                Some(_) if comes_to_rest => return,
                Some(live) => live.last_record = seq,
                None => {}
            }
            entry.tell(&Signal::Look(seq));
        });
    }

    pub(crate) fn begin_reply(&self, id: &str, path: &str) {
        self.with(id, |entry| {
            let Some(live) = &mut entry.live else { return };
            live.calls_in_flight += 1;
            live.drafts.retain(|(draft, _)| draft.path != path);
        });
    }

    pub(crate) fn draft(
        &self,
        id: &str,
        agent: &str,
        path: &str,
        text: &str,
        answer: Option<&alc_ir::Type>,
    ) {
        let (agent, path, text) = (agent.to_owned(), path.to_owned(), text.to_owned());
        let (length, mut piece) =
            (text.chars().count(), Draft { agent, path, offset: 0, text, answer: answer.cloned() });
        self.with(id, |entry| {
            let Some(live) = &mut entry.live else { return };
            match live.drafts.iter_mut().find(|(draft, _)| draft.path == piece.path) {
                Some((draft, so_far)) => {
                    piece.offset = std::mem::replace(so_far, *so_far + length);
                    if draft.text.len() < MAX_DRAFT_BYTES {
                        draft.text.push_str(&piece.text);
                    }
                }
                None => live.drafts.push((piece.clone(), length)),
            }
            entry.tell(&Signal::Draft(piece));
        });
    }

    pub(crate) fn end_reply(&self, id: &str) {
        self.with(id, |entry| {
            let Some(live) = &mut entry.live else { return };
            live.calls_in_flight = live.calls_in_flight.saturating_sub(1);
            if live.calls_in_flight == 0 {
                live.drafts.clear();
            }
        });
    }
}
