//! Follows a run. Its events come from the store, so a follower holds up nothing, and it does not
//! matter which process advances the run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use alc_engine::session_of;
use alc_engine::trace::Update;
use alc_engine::{Error, Status, Trace};
use alc_runtime::History;
use alc_runtime::trace::Screen;

use crate::hub::{ALL_RECORDS, Mailbox, Signal};
use crate::service::draining;
use crate::{Event, EventKind, Service};

/// How often the store is asked about a run that this process does not hold.
const POLL: Duration = Duration::from_millis(250);
const POLL_PAUSED: Duration = Duration::from_secs(1);

/// Dropping it does nothing to the run.
pub struct Following {
    service: Service,
    id: String,
    mailbox: Arc<Mailbox>,
    /// The id of the last event that was read from the store, and how many records were.
    last_event: u64,
    records: u64,
    status: Status,
    /// Each with its record. Those past the horizon wait for the drafts that came before them.
    unheard: VecDeque<(u64, Event)>,
    horizon: u64,
    ends_with_unheard: bool,
    /// For a client, once the run has been read.
    screen: Option<Screen>,
}

impl Following {
    pub(crate) fn new(service: &Service, id: &str, after: u64) -> Following {
        service.0.metrics.followers.inc();
        Following {
            service: service.clone(),
            id: id.to_owned(),
            mailbox: service.0.hub.subscribe(id),
            last_event: after,
            records: 0,
            status: Status::Pending,
            unheard: VecDeque::new(),
            horizon: 0,
            ends_with_unheard: false,
            screen: None,
        }
    }

    pub fn run_id(&self) -> &str {
        &self.id
    }

    /// `None` once it has told that the run has finished, has stalled, or now waits for a person.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            if let Some((_, event)) = self.unheard.pop_front_if(|next| next.0 <= self.horizon) {
                return Some(event);
            }
            if self.unheard.is_empty() && self.ends_with_unheard {
                return None;
            }
            let looked = match self.signal().await {
                Signal::Draft(draft) => match self.may_hear(&draft.agent).await {
                    Ok(true) => return Some(Event { id: None, kind: EventKind::Delta(draft) }),
                    other => other.map(drop),
                },
                Signal::Look(record) => self.look(record).await,
                Signal::Stalled(error) => match self.look(ALL_RECORDS).await {
                    Ok(()) if self.ends_with_unheard => Ok(()),
                    _ => Err(error),
                },
            };
            if let Err(error) = looked {
                self.unheard.push_back((0, Event { id: None, kind: EventKind::Stalled(error) }));
                (self.horizon, self.ends_with_unheard) = (ALL_RECORDS, true);
            }
        }
    }

    async fn may_hear(&mut self, agent: &str) -> Result<bool, Error> {
        if self.screen.is_none() && self.service.is_for_clients() {
            self.screen = self.service.screen(&self.service.history(&self.id).await?);
        }
        Ok(self.screen.as_ref().is_none_or(|screen| screen.shows_drafts_of(agent)))
    }

    /// The run's trace, once it has finished or waits for a person.
    pub async fn settled(self) -> Result<Trace, Error> {
        loop {
            let stalled = match self.signal().await {
                Signal::Stalled(error) => Some(error),
                Signal::Look(_) if !self.service.0.hub.is_live(&self.id) => None,
                Signal::Look(_) | Signal::Draft(_) => continue,
            };
            let history = self.service.history(&self.id).await?;
            if history.status() != Status::Pending {
                return Ok(self.service.trace_of(&history));
            }
            stalled.map_or(Ok(()), Err)?;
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
        if record < self.records || self.ends_with_unheard {
            return Ok(());
        }
        let stored = self.service.0.store.read(&self.id).await?;
        if stored.records.len() as u64 == self.records {
            return Ok(());
        }
        self.records = stored.records.len() as u64;
        let history = History::decode(&stored.records)?;
        let updates = history.updates();
        (self.status, self.screen) = (history.status(), self.service.screen(&history));
        self.ends_with_unheard = match updates.last() {
            Some((_, Update::Finished)) => true,
            _ => self.status == Status::HumanRequired && updates.len() as u64 > self.last_event,
        };
        for ((record, update), id) in updates.into_iter().zip(1..) {
            let kind = match update {
                _ if id <= self.last_event => continue,
                Update::Started => EventKind::Start {
                    agent_name: history.start().entry.clone(),
                    inputs: history.start().input.clone(),
                    deps: self.screen.is_none().then(|| history.start().deps.clone()),
                    session_id: session_of(&history),
                },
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
                Update::Finished => EventKind::Finished(Box::new(self.service.trace_of(&history))),
                _ => continue,
            };
            self.unheard.push_back((record, Event { id: Some(id), kind }));
            self.last_event = id;
        }
        Ok(())
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.service.0.hub.unsubscribe(&self.id, &self.mailbox);
        self.service.0.metrics.followers.dec();
    }
}
