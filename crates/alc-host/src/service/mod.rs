//! Runs as a service, with no transport. The store is the truth: of the runs that are not being
//! advanced or followed, only a few long ones stay in memory.

mod access;
mod answering;
mod erasing;
mod filters;
mod given;
mod health;
mod memory;
mod mending;
mod search;
mod sessions;
mod sharing;
mod spending;
mod starting;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alc_engine::{Code, Error, RunSummary, Status, Trace};
use alc_journal::Journals;
use alc_ports::{RunQuery, Store};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::hub::{ALL_RECORDS, Hub};
use crate::metrics::Metrics;
use crate::runner::Ticket;

use crate::{Agent, Following, Host, Job, Rest, Runner};
pub(crate) use access::{Audience, needs_the_operator};
pub use filters::Sums;
pub use search::{Listed, Page, Search};
pub use sessions::SessionSearch;
pub(crate) use spending::{Allowance, seconds_until_tomorrow};
pub use starting::Request;
pub(crate) use starting::label_of;

/// Its clones share everything. A call that changes a run is carried through even if its future is
/// dropped.
#[derive(Clone)]
pub struct Service(pub(crate) Arc<Shared>, access::Caller);

pub(crate) struct Shared {
    agents: Vec<Agent>,
    runner: Box<dyn Runner>,
    /// Whether a run that is parked will be woken.
    pub(crate) is_tended: AtomicBool,
    pub(crate) places: Arc<Semaphore>,
    /// The sessions in which a run is being started, or which are being deleted.
    claimed_sessions: Mutex<HashSet<String>>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) journals: Journals,
    last_probe: health::LastProbe,
    pub(crate) hub: Arc<Hub>,
    pub(crate) metrics: Metrics,
    pub(crate) drafts: bool,
    user_budget: Option<alc_engine::Usd>,
    pub(crate) jobs: TaskTracker,
    /// The three steps of a drain: take no more work, stop the jobs, and end the streams.
    draining: CancellationToken,
    pub(crate) interrupt: CancellationToken,
    pub(crate) closed: CancellationToken,
}

pub(crate) fn draining() -> Error {
    Error::new(Code::Draining, "the server is stopping")
}

impl Service {
    pub(crate) async fn open(host: Host) -> Result<Service, Error> {
        let nothing = || Error::new(Code::Usage, "there is no agent or workflow to serve");
        host.check_users()?;
        let store = host.agents.first().ok_or_else(nothing)?.engine.open_store().await?;
        Service::on(store, host)
    }

    /// With no agents: it follows, lists and cancels the runs of a [`Ticket::own`].
    #[doc(hidden)]
    pub async fn beside(engine: &alc_engine::Engine) -> Result<Service, Error> {
        Service::on(engine.open_store().await?, Host::new())
    }

    fn on(store: Arc<dyn Store>, host: Host) -> Result<Service, Error> {
        let Host { agents, max_runs, drafts, runner, user_budget_usd } = host;
        let hub = Arc::<Hub>::default();
        let told = hub.clone();
        let journals = Journals::new(store.clone()).telling(move |id, seq, status| {
            told.appended(id, seq, status.is_some_and(|status| status != Status::Pending));
        });
        Ok(Service(
            Arc::new(Shared {
                agents,
                runner,
                is_tended: AtomicBool::new(false),
                places: Arc::new(Semaphore::new(max_runs.min(Semaphore::MAX_PERMITS))),
                claimed_sessions: Mutex::default(),
                store,
                journals,
                last_probe: Default::default(),
                hub,
                metrics: Metrics::new(),
                drafts,
                user_budget: user_budget_usd.and_then(alc_engine::Usd::from_dollars),
                jobs: TaskTracker::new(),
                draining: CancellationToken::new(),
                interrupt: CancellationToken::new(),
                closed: CancellationToken::new(),
            }),
            access::Caller::default(),
        ))
    }

    /// From now until the drain, the runner takes up unfinished runs and keeps their deadlines.
    /// So a run that only has long to wait is let go meanwhile.
    pub fn tend(&self) {
        self.0.is_tended.store(true, Ordering::Relaxed);
        let service = self.clone();
        tokio::spawn(async move {
            service.0.draining.run_until_cancelled(service.0.runner.tend(&service)).await;
        });
    }

    pub fn agents(&self) -> &[Agent] {
        &self.0.agents
    }

    pub fn agent(&self, name: &str) -> Result<&Agent, Error> {
        self.agents().iter().find(|agent| agent.name() == name).ok_or_else(|| {
            let names: Vec<&str> = self.agents().iter().map(Agent::name).collect();
            let message = format!("this server has no `{name}`; it has: {}", names.join(", "));
            Error::new(Code::UnknownAgent, message)
        })
    }

    pub async fn trace(&self, id: &str) -> Result<Trace, Error> {
        Ok(self.trace_of(&*self.history(id).await?))
    }

    /// The run's events after the one with the id `after`; 0 gives them all. `None` if the run
    /// has finished, and no event is left.
    pub async fn follow(&self, id: &str, after: u64) -> Result<Option<Following>, Error> {
        let journal = self.journal(id).await?;
        let is_over = journal.with_feed(|feed, _| feed.is_finished() && after >= feed.last_id());
        Ok((!is_over).then(|| Following::new(self, id, after)))
    }

    /// For a runner: the runs of this service's agents that are running, stopped or paused.
    pub async fn unfinished(&self) -> Result<Vec<RunSummary>, Error> {
        let mut runs = Vec::new();
        for status in [Status::Pending, Status::HumanRequired] {
            let query = RunQuery { status: Some(status), ..RunQuery::default() };
            runs.extend(self.list(&query).await?.into_iter().map(|run| run.summary));
        }
        runs.retain(|run| self.agent(&run.agent_name).is_ok());
        Ok(runs)
    }

    /// For a runner: where a run stands. [`Rest::Interrupted`] means that it has something to do.
    /// `None` for a run that no server began, which is left to whoever did.
    pub async fn rest(&self, id: &str) -> Result<Option<Rest>, Error> {
        let history = self.history(id).await?;
        Ok(history.start().request().map(|_| Rest::of(&history)))
    }

    /// For a runner: takes hold of a run, once this process has room for it.
    pub async fn take(&self, id: &str) -> Result<Job, Error> {
        let place = self.0.places.clone().acquire_owned().await.map_err(|_| draining())?;
        let agent = self.agent(&self.0.store.summary(id).await?.agent_name)?;
        let ticket = Ticket::new(self, &agent.engine, id, Some(place), |options| options);
        let held = ticket.engine.hold(id, None).await?;
        Ok(ticket.holding(held, ALL_RECORDS))
    }

    pub fn is_draining(&self) -> bool {
        self.0.draining.is_cancelled()
    }

    /// Takes no more work, and gives the runs in this process `grace` to finish or pause. The rest
    /// stop at a safe point, which waits for a side effect in flight. Then every follower is told.
    pub async fn drain(&self, grace: Duration) {
        self.0.draining.cancel();
        self.0.places.close();
        self.0.jobs.close();
        let _ = tokio::time::timeout(grace, self.0.jobs.wait()).await;
        self.0.interrupt.cancel();
        self.0.jobs.wait().await;
        for agent in self.agents() {
            agent.engine.close_servers().await;
        }
        self.0.closed.cancel();
    }

    async fn carry_through<T, E, F>(&self, work: impl FnOnce(Service) -> F) -> Result<T, E>
    where
        F: Future<Output = Result<T, E>> + Send + 'static,
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        if self.is_draining() {
            return Err(draining().into());
        }
        match self.0.jobs.spawn(work(self.clone())).await {
            Ok(result) => result,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            Err(_) => Err(draining().into()),
        }
    }
}
