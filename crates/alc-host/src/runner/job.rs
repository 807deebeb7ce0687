//! One stretch of a run, from where it stands until it finishes, pauses or is stopped.

use std::sync::atomic::{AtomicU64, Ordering};

use alc_engine::Held;
use alc_engine::{Engine, Error, Progress, Status};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::Service;
use crate::hub::ALL_RECORDS;

/// Where a job left its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rest {
    Finished,
    /// It waits for a person, or only for a time. Even with no answer it has something to do at
    /// `deadline`, in milliseconds since 1970.
    Paused {
        deadline: Option<u64>,
    },
    Interrupted,
}

impl Rest {
    pub(crate) fn of(history: &alc_journal::History) -> Rest {
        match history.status() {
            Status::Pending if history.wakes_at().is_none() => Rest::Interrupted,
            Status::Pending => Rest::Paused { deadline: history.wakes_at() },
            Status::HumanRequired => Rest::Paused { deadline: history.deadline() },
            _ => Rest::Finished,
        }
    }
}

/// All that a job needs, before it has its run.
pub struct Ticket {
    pub engine: Engine,
    service: Service,
    id: String,
    interrupt: CancellationToken,
    place: Option<OwnedSemaphorePermit>,
    _awaited_by_drain: TaskTrackerToken,
}

impl Ticket {
    /// For a run that its caller advances with an engine of its own, and the service's followers hear.
    pub fn own(service: &Service, engine: &Engine, id: &str) -> Ticket {
        Ticket::new(service, engine, id, None, |options| options)
    }

    /// The job for a run that was just created, or else taken up.
    pub fn job(self, held: Held, is_new: bool) -> Job {
        self.holding(held, if is_new { 0 } else { ALL_RECORDS })
    }

    pub(crate) fn new(
        service: &Service,
        engine: &Engine,
        id: &str,
        place: Option<OwnedSemaphorePermit>,
        adjust: impl FnOnce(alc_engine::Options) -> alc_engine::Options,
    ) -> Ticket {
        let shared = &service.0;
        let (hub, drafts, run) = (shared.hub.clone(), shared.drafts, id.to_owned());
        let own = engine.observer();
        let observer = move |progress: Progress<'_>| {
            match progress {
                _ if !drafts => {}
                Progress::Calling { path, .. } => hub.begin_reply(&run, path),
                Progress::Text { agent, path, text, answer, .. } => {
                    hub.draft(&run, agent, path, text, answer)
                }
                Progress::Replied { .. } | Progress::ModelFailed { .. } => hub.end_reply(&run),
                _ => {}
            }
            own.iter().for_each(|own| own.notice(progress));
        };
        let interrupt = shared.interrupt.child_token();
        let engine = engine
            .for_one_run(|options| adjust(options).observer(observer), interrupt.clone())
            .with_journals(shared.journals.clone());
        Ticket {
            engine: service.deps_at_hand().into_iter().fold(engine, Engine::with_deps),
            service: service.clone(),
            id: id.to_owned(),
            interrupt,
            place,
            _awaited_by_drain: shared.jobs.token(),
        }
    }

    /// `last_record` is the last that followers need not wait for.
    pub(crate) fn holding(mut self, held: Held, last_record: u64) -> Job {
        let allowance = self.service.allowance(held.user());
        if let Some(allowance) = &allowance {
            self.engine = self.engine.with_throttle(allowance.clone());
        }
        static JOBS: AtomicU64 = AtomicU64::new(0);
        let number = JOBS.fetch_add(1, Ordering::Relaxed);
        self.service.0.hub.begin(&self.id, number, last_record, self.interrupt.clone());
        self.service.0.metrics.active.inc();
        let is_tended = self.service.0.is_tended.load(Ordering::Relaxed);
        let held = if is_tended { held.parking() } else { held };
        Job {
            held: Box::new(held),
            live: Box::new(Live { ticket: self, number, stalled: None, allowance }),
        }
    }
}

struct Live {
    ticket: Ticket,
    number: u64,
    stalled: Option<Error>,
    allowance: Option<std::sync::Arc<crate::service::Allowance>>,
}

impl Drop for Live {
    fn drop(&mut self) {
        let Ticket { service, id, place, .. } = &mut self.ticket;
        drop(place.take());
        service.0.metrics.active.dec();
        service.0.hub.end(id, self.number, self.stalled.take());
    }
}

/// A run that this process holds, and that has something to do.
#[must_use]
pub struct Job {
    held: Box<Held>,
    live: Box<Live>,
}

impl Job {
    pub fn run_id(&self) -> &str {
        &self.live.ticket.id
    }

    /// Cancelling it stops the job at a safe point, with [`Rest::Interrupted`].
    pub fn interrupter(&self) -> CancellationToken {
        self.live.ticket.interrupt.clone()
    }

    /// An error leaves the run as it was, to be taken again. Do not drop the future: interrupt it,
    /// so that a side effect in flight ends on record.
    pub async fn advance(self) -> Result<Rest, Error> {
        let Job { held, mut live } = self;
        let advanced = Box::pin(live.ticket.engine.advance_held(*held)).await;
        if let Some(allowance) = &live.allowance {
            allowance.settled().await;
        }
        let (advanced, history) =
            advanced.inspect_err(|error| live.stalled = Some(error.clone()))?;
        if advanced == alc_engine::Advanced::Interrupted {
            let parked = |time| Rest::Paused { deadline: Some(time) };
            return Ok(history.wakes_at().map_or(Rest::Interrupted, parked));
        }
        live.ticket.service.0.metrics.stopped(&history);
        Ok(Rest::of(&history))
    }

    /// Lets the run go, for another process to advance.
    pub async fn release(self) {
        self.held.release().await;
    }
}
