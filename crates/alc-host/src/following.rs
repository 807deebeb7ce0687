//! Follows a run. Its events come from its journal, so a follower holds up nothing, and it does not
//! matter which process advances the run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use alc_engine::{Error, Status, Trace};
use alc_journal::Journal;
use alc_journal::trace::{Screen, Update};

use crate::hub::{ALL_RECORDS, Mailbox, Signal};
use crate::partials::Replies;
use crate::service::draining;
use crate::{Draft, Event, EventKind, Service};

/// How often the store is asked about a run that this process does not hold.
const POLL: Duration = Duration::from_millis(250);
const POLL_PAUSED: Duration = Duration::from_secs(1);

/// Dropping it does nothing to the run.
pub struct Following {
    service: Service,
    id: String,
    mailbox: Arc<Mailbox>,
    journal: Option<Arc<Journal>>,
    status: Status,
    /// The ids of the last event that it has told, and of the last that it knows of.
    told: u64,
    known: u64,
    /// The events of later records wait for the drafts that came before them.
    horizon: u64,
    ends_with_known: bool,
    stalled: Option<Error>,
    /// For a client, once the run has been read.
    screen: Option<Screen>,
    replies: Replies,
    /// What comes before anything else is looked for.
    waiting: VecDeque<Event>,
}

pub(crate) enum Heard {
    Event(Event),
    /// The journal has its records up to this one.
    Records(u64),
}

impl Following {
    pub(crate) fn new(service: &Service, id: &str, after: u64) -> Following {
        service.0.metrics.followers.inc();
        Following {
            service: service.clone(),
            id: id.to_owned(),
            mailbox: service.0.hub.subscribe(id),
            journal: None,
            status: Status::Pending,
            told: after,
            known: after,
            horizon: 0,
            ends_with_known: false,
            stalled: None,
            screen: None,
            replies: Replies::default(),
            waiting: VecDeque::new(),
        }
    }

    pub fn run_id(&self) -> &str {
        &self.id
    }

    /// `None` once it has told that the run has finished, has stalled, or now waits for a person.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            if let Heard::Event(event) = self.listen().await? {
                return Some(event);
            }
        }
    }

    /// As [`Following::next`], and it also tells of records that bring no event.
    pub(crate) async fn listen(&mut self) -> Option<Heard> {
        loop {
            if let Some(event) = self.waiting.pop_front() {
                return Some(Heard::Event(event));
            }
            if let Some(journal) = self.journal.as_ref().filter(|_| self.told < self.known) {
                let told = self.told;
                self.told = journal.with_feed(|feed, _| feed.past_withdrawn(told)).min(self.known);
            }
            if let Some(kind) = self.due() {
                self.told += 1;
                let last =
                    if let EventKind::Turn(turn) = &kind { self.replies.end(turn) } else { None };
                self.waiting
                    .extend(last.map(|it| Event { id: None, kind: EventKind::Partial(it) }));
                self.waiting.push_back(Event { id: Some(self.told), kind });
                continue;
            }
            if self.ends_with_known && (self.told == self.known || self.horizon == ALL_RECORDS) {
                return self
                    .stalled
                    .take()
                    .map(|it| Heard::Event(Event { id: None, kind: EventKind::Stalled(it) }));
            }
            let looked = match self.signal().await {
                Signal::Draft(draft) => self.hear(draft).await,
                Signal::Look(record) => match self.look(record).await {
                    Ok(()) => return Some(Heard::Records(record)),
                    failed => failed,
                },
                Signal::Stalled(error) => match self.look(ALL_RECORDS).await {
                    Ok(()) if self.ends_with_known => Ok(()),
                    _ => Err(error),
                },
            };
            if let Err(error) = looked {
                (self.stalled, self.horizon, self.ends_with_known) =
                    (Some(self.service.veiled(error)), ALL_RECORDS, true);
            }
        }
    }

    fn due(&self) -> Option<EventKind> {
        let journal = self.journal.as_ref().filter(|_| self.told < self.known)?;
        Some(
            match journal.with_feed(|feed, history| feed.after(self.told, self.horizon, history))? {
                Update::Started => {
                    let start = journal.history().start().clone();
                    EventKind::Start {
                        agent_name: start.entry.clone(),
                        inputs: start.input.clone(),
                        deps: self.screen.is_none().then(|| start.deps.clone()),
                        session_id: start.session().map(str::to_owned),
                        user: start.user().map(str::to_owned),
                    }
                }
                Update::Turn(mut turn) => {
                    self.screen.iter().for_each(|screen| screen.turn(&mut turn));
                    EventKind::Turn(turn)
                }
                Update::Paused(mut pending) => {
                    if let Some(screen) = &self.screen {
                        pending.iter_mut().for_each(|pending| screen.pending(pending));
                    }
                    EventKind::HumanRequired(pending)
                }
                Update::Finished => {
                    EventKind::Finished(Box::new(self.service.trace_of(&journal.snapshot())))
                }
            },
        )
    }

    async fn hear(&mut self, draft: Draft) -> Result<(), Error> {
        if self.screen.is_none() && self.service.is_for_clients() {
            self.screen = self.service.screen(&*self.service.history(&self.id).await?);
        }
        let shows =
            |what: fn(&Screen, &str) -> bool| self.screen.iter().all(|it| what(it, &draft.agent));
        let partial = shows(Screen::shows_partials_of).then(|| self.replies.hear(&draft)).flatten();
        let delta = shows(Screen::shows_drafts_of).then_some(EventKind::Delta(draft));
        let kinds = delta.into_iter().chain(partial.map(EventKind::Partial));
        self.waiting.extend(kinds.map(|kind| Event { id: None, kind }));
        Ok(())
    }

    /// The run's trace, once it has finished or waits for a person.
    pub async fn settled(mut self) -> Result<Trace, Error> {
        loop {
            if self.journal.is_none() {
                // So long as someone has it, it need not be read from the store again.
                self.journal = self.service.journal(&self.id).await.ok();
            }
            let stalled = match self.signal().await {
                Signal::Stalled(error) => Some(error),
                Signal::Look(_) if !self.service.0.hub.is_live(&self.id) => None,
                Signal::Look(_) | Signal::Draft(_) => continue,
            };
            // Where this process has finished the run, the store need not be asked.
            let own = self.journal.as_ref().map(|journal| journal.snapshot());
            let history = match own.filter(|own| own.status().is_finished()) {
                Some(own) => own,
                None => self.service.history(&self.id).await?,
            };
            if history.status() != Status::Pending {
                return Ok(self.service.trace_of(&history));
            }
            stalled.map_or(Ok(()), |error| Err(self.service.veiled(error)))?;
        }
    }

    async fn signal(&self) -> Signal {
        let patience = if self.status == Status::HumanRequired { POLL_PAUSED } else { POLL };
        loop {
            tokio::select! {
                biased;
                signal = self.mailbox.take() => return signal,
                () = self.service.0.closed.cancelled() => return Signal::Stalled(draining()),
                () = tokio::time::sleep(patience) => {
                    if !self.service.0.hub.is_live(&self.id) {
                        return Signal::Look(ALL_RECORDS);
                    }
                }
            }
        }
    }

    async fn look(&mut self, record: u64) -> Result<(), Error> {
        self.horizon = record;
        if self.ends_with_known {
            return Ok(());
        }
        let journal = self.service.journal(&self.id).await?;
        journal.with_feed(|feed, history| {
            (self.status, self.screen) = (history.status(), self.service.screen(history));
            let has_paused = self.status == Status::HumanRequired && feed.last_id() > self.known;
            self.ends_with_known = feed.is_finished() || has_paused;
            self.known = self.known.max(feed.last_id());
        });
        self.journal = Some(journal);
        Ok(())
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.service.0.hub.unsubscribe(&self.id, &self.mailbox);
        self.service.0.metrics.followers.dec();
    }
}
