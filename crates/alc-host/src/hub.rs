//! Tells the followers of a run what this process does to it. Telling never waits for them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_agent::Error;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// A follower that is further behind than this misses drafts.
const MAX_DRAFT_BYTES: usize = 256 << 10;

pub(crate) const ALL_RECORDS: u64 = u64::MAX;

#[derive(Clone)]
pub(crate) enum Signal {
    /// The journal has the records up to this one.
    Look(u64),
    Draft {
        agent: String,
        text: String,
    },
    Stalled(Error),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Signals {
    queue: VecDeque<Signal>,
    draft_bytes: usize,
}

impl Signals {
    fn push(&mut self, signal: &Signal) {
        if let Signal::Draft { text, .. } = signal {
            if self.draft_bytes > MAX_DRAFT_BYTES {
                return;
            }
            self.draft_bytes += text.len();
        }
        match (self.queue.back_mut(), signal) {
            (Some(Signal::Look(last)), Signal::Look(next)) => *last = *next,
            (Some(Signal::Draft { agent, text }), Signal::Draft { agent: same, text: more })
                if agent == same =>
            {
                text.push_str(more);
            }
            _ => self.queue.push_back(signal.clone()),
        }
    }

    fn pop(&mut self) -> Option<Signal> {
        let signal = self.queue.pop_front()?;
        if let Signal::Draft { text, .. } = &signal {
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
    drafts: Signals,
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
            live.iter().flat_map(|live| &live.drafts.queue).for_each(|draft| signals.push(draft));
            entry.mailboxes.push(mailbox.clone());
        });
        mailbox
    }

    pub(crate) fn unsubscribe(&self, id: &str, mailbox: &Arc<Mailbox>) {
        self.with(id, |entry| entry.mailboxes.retain(|other| !Arc::ptr_eq(other, mailbox)));
    }

    pub(crate) fn begin(&self, id: &str, job: u64, last_record: u64, interrupt: CancellationToken) {
        let live = Live { job, interrupt, last_record, drafts: Signals::default() };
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

    pub(crate) fn draft(&self, id: &str, agent: &str, text: &str) {
        let draft = Signal::Draft { agent: agent.to_owned(), text: text.to_owned() };
        self.with(id, |entry| {
            entry.live.iter_mut().for_each(|live| live.drafts.push(&draft));
            entry.tell(&draft);
        });
    }

    pub(crate) fn end_draft(&self, id: &str, agent: &str) {
        self.with(id, |entry| {
            let Some(live) = &mut entry.live else { return };
            for draft in std::mem::take(&mut live.drafts).queue {
                if !matches!(&draft, Signal::Draft { agent: own, .. } if own == agent) {
                    live.drafts.push(&draft);
                }
            }
        });
    }
}
