//! What a person can do to a run: answer it, or cancel it.

use std::time::Duration;

use alc_engine::{Answer, Code, Error, Pending, Question, Trace};
use alc_ports::{Clock, SystemClock};
use tokio::time::Instant;

use super::Service;
use crate::Following;
use crate::runner::Ticket;

/// How long a call waits for a run to be let go.
const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub(super) async fn patiently<T, E, F: Future<Output = Result<T, E>>>(
    may_pass: impl Fn(&E) -> bool,
    attempt: impl Fn() -> F,
) -> Result<T, E> {
    let (began, mut pause) = (Instant::now(), Duration::from_millis(2));
    loop {
        match attempt().await {
            Err(error) if may_pass(&error) && began.elapsed() < PATIENCE => {}
            result => return result,
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn is_busy(error: &Error) -> bool {
    error.code == Code::RunBusy
}

impl Service {
    /// Answers the question with the id `question`, in the name of `by`. `None` serves only while
    /// the run has had no other question. The answer is on record when this returns, and the run
    /// is followed from there. A client or a user answers only a question that is `:by user`.
    pub async fn answer(
        &self,
        id: &str,
        question: Option<&str>,
        answer: Answer,
        by: &str,
    ) -> Result<Following, Error> {
        // Named now, so that an answer which has to wait cannot land on the run's next question.
        let Pending { id: question, question: asked, .. } = self.awaited(id, question).await?;
        self.may_give(&answer)?;
        // A question that names no account of the run's own is about its user's.
        if let (Question::Budget { accounts, .. }, Answer::Grant(grant)) = (&asked, &answer)
            && let Some(usd) = grant.usd.filter(|_| accounts.is_empty())
        {
            let start = self.history(id).await?.start().clone();
            self.raise_user_budget(start.user(), usd).await?;
        }
        let (id, by) = (id.to_owned(), self.signature(by));
        self.carry_through(|service| async move {
            patiently(is_busy, || service.try_answer(&id, &question, answer.clone(), &by)).await
        })
        .await
        .map_err(|error| self.veiled(error))
    }

    async fn try_answer(
        &self,
        id: &str,
        question: &str,
        answer: Answer,
        by: &str,
    ) -> Result<Following, Error> {
        let journal = self.journal(id).await?;
        let (agent, heard) = journal.with_feed(|feed, history| {
            history.awaited(Some(question))?;
            Ok::<_, Error>((self.agent(&history.start().entry)?, feed.last_id()))
        })?;
        // A run that was let in goes on, even when the server is full.
        let place = self.0.places.clone().try_acquire_owned().ok();
        let ticket = Ticket::new(self, &agent.engine, id, place, |options| options.approver(by));
        let held = ticket.engine.hold(id, Some((Some(question.to_owned()), answer))).await?;
        let job = ticket.holding(held, crate::hub::ALL_RECORDS);
        let following = Following::new(self, id, heard);
        self.0.runner.wake(job).await?;
        Ok(following)
    }

    /// Ends the run for good, as failed, once any side effect in flight has ended.
    pub async fn cancel(&self, id: &str, by: &str) -> Result<Trace, Error> {
        let (id, by) = (id.to_owned(), self.signature(by));
        self.carry_through(|service| async move {
            let (shared, id) = (&service.0, id.as_str());
            let was_finished = service.history(id).await?.status().is_finished();
            let attempt = || async {
                shared.runner.halt(id).await?;
                while shared.hub.is_live(id) {
                    shared.hub.interrupt(id);
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                alc_engine::cancel(&shared.journals, id, &by, SystemClock.now()).await
            };
            service.halting(id, patiently(is_busy, attempt)).await?;
            let history = service.history(id).await?;
            let trace = service.trace_of(&history);
            if !was_finished {
                alc_engine::export_spans(&history);
                shared.metrics.stopped(&history);
            }
            Ok(trace)
        })
        .await
        .map_err(|error| self.veiled(error))
    }
}
