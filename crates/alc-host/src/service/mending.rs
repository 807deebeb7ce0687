//! What an operator can do about a run that went wrong: see what it sent, try it again, or move it
//! to the program that is now served.

use alc_engine::{Code, Engine, Error, Mended, Move, Options, Selection, Sent, Status};
use alc_journal::sessions::Log;

use super::Service;
use crate::runner::Ticket;
use crate::{Agent, Following};

#[derive(Clone)]
enum Mend {
    Retry { model: Option<String> },
    Migrate { by: String },
}

impl Service {
    /// Goes on with a failed run from the step that failed, and follows it from there.
    pub async fn retry(&self, id: &str) -> Result<Following, Error> {
        self.retry_with(id, None).await
    }

    /// The same. `model`, such as `openai/gpt-6.2-sol`, makes every call from there on.
    pub async fn retry_with(&self, id: &str, model: Option<&str>) -> Result<Following, Error> {
        self.mend(id, Mend::Retry { model: model.map(str::to_owned) }).await
    }

    /// Moves a paused or failed run to the program that is served, and follows it from there.
    pub async fn migrate(&self, id: &str, by: &str) -> Result<Following, Error> {
        self.mend(id, Mend::Migrate { by: self.signature(by) }).await
    }

    /// What [`Service::migrate`] would do, or why it would refuse.
    pub async fn migration(&self, id: &str) -> Result<Move, Error> {
        self.only_for_operators()?;
        let agent = self.agent(&self.history(id).await?.start().entry)?;
        self.engine_of(agent).migration(id, &agent.written).await
    }

    /// What the model was sent in the turn with this index in the trace, less secrets.
    pub async fn request(&self, id: &str, turn: usize) -> Result<Sent, Error> {
        self.only_for_operators()?;
        let agent = self.agent(&self.history(id).await?.start().entry)?;
        self.engine_of(agent).request(id, turn).await
    }

    /// Retries each failed run that could end otherwise, and gives them once they all rest.
    pub async fn retry_failed(
        &self,
        selection: Selection,
        model: Option<&str>,
    ) -> Result<Vec<Mended>, Error> {
        self.mend_all(selection, Mend::Retry { model: model.map(str::to_owned) }).await
    }

    /// Moves each paused or failed run that has another program, and gives them once they all rest.
    pub async fn migrate_all(&self, selection: Selection, by: &str) -> Result<Vec<Mended>, Error> {
        self.mend_all(selection, Mend::Migrate { by: self.signature(by) }).await
    }

    fn only_for_operators(&self) -> Result<(), Error> {
        let refusal = || Error::new(Code::Forbidden, "only the operator may do that");
        if self.is_for_clients() { Err(refusal()) } else { Ok(()) }
    }

    fn engine_of(&self, agent: &Agent) -> Engine {
        let engine = agent.engine.for_one_run(|options| options, self.0.draining.clone());
        engine.with_journals(self.0.journals.clone())
    }

    async fn mend_all(&self, mut selection: Selection, mend: Mend) -> Result<Vec<Mended>, Error> {
        self.only_for_operators()?;
        selection.user = self.user().map(str::to_owned).or(selection.user);
        selection.agent.iter().try_for_each(|name| self.agent(name).map(drop))?;
        self.carry_through(|service| async move {
            let mut done = Vec::new();
            for agent in service.agents() {
                let (engine, mut own) = (service.engine_of(agent), selection.clone());
                if *own.agent.get_or_insert_with(|| agent.name().to_owned()) != agent.name() {
                    continue;
                }
                let due = match mend {
                    Mend::Retry { .. } => engine.due_for_retry(&own).await?,
                    Mend::Migrate { .. } => engine.due_for_move(&agent.written, &own).await?,
                };
                let (service, mend) = (&service, &mend);
                let one = |id: String| async move {
                    let settled = service.mend(&id, mend.clone()).await?.settled();
                    // A drain waits for this task, and tells the followers only after that.
                    service.0.draining.run_until_cancelled(settled).await.transpose().map(drop)
                };
                done.extend(engine.mend_each(due, &own, one, |_| {}).await);
            }
            Ok(done)
        })
        .await
    }

    async fn mend(&self, id: &str, mend: Mend) -> Result<Following, Error> {
        self.only_for_operators()?;
        let id = id.to_owned();
        self.carry_through(|service| async move {
            let (start, status, heard) = service.journal(&id).await?.with_feed(|feed, history| {
                (history.start().clone(), history.status(), feed.last_id())
            });
            let agent = service.agent(&start.entry)?;
            // A run that is not finished is still in its session.
            let claim = match Log::of(&start).filter(|_| status == Status::Failed) {
                Some(session) => Some(service.claim_session(session, None).await?),
                None => None,
            };
            let place = service.0.places.clone().try_acquire_owned().ok();
            let ticket = Ticket::new(&service, &agent.engine, &id, place, |options| match &mend {
                Mend::Retry { model } => model.iter().fold(options, Options::model),
                Mend::Migrate { by } => options.approver(by),
            });
            if let Some(claim) = &claim {
                claim.give_to(&id).await?;
            }
            let held = match mend {
                Mend::Retry { .. } => ticket.engine.hold_to_retry(&id).await?,
                Mend::Migrate { .. } => ticket.engine.hold_to_migrate(&id, &agent.written).await?,
            };
            drop(claim);
            let job = ticket.job(held, false);
            let following = Following::new(&service, &id, heard);
            service.0.runner.wake(job).await?;
            Ok(following)
        })
        .await
    }
}
