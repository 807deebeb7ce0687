//! Takes each row's run as far as it will go, some at a time.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_engine::Prepared;
use alc_engine::{
    Code, Engine, Error, Outcome, Run, RunSummary, Status, Trace, Usd, Value, Without,
};
use futures_util::StreamExt;

use crate::limits::Limits;

/// One row may meet a passing fault. This many in a row mean that the rest would too.
const FAULTS_IN_A_ROW: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// By default, 8.
    pub concurrency: Option<NonZeroU32>,
    pub rpm: Option<NonZeroU32>,
    pub tpm: Option<NonZeroU64>,
    /// For all rows, over every start.
    pub budget: Option<Usd>,
    /// Whether a run that failed at an earlier start goes on from the step that failed.
    pub retry_failed: bool,
}

/// Why rows are still open.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Left {
    pub is_out_of_budget: bool,
    pub was_interrupted: bool,
    /// The last failure for which no row was to blame, such as a wrong key, and its run.
    pub setup_fault: Option<(String, Error)>,
    /// How many another process holds.
    pub busy: usize,
    /// A run that waits for a person.
    pub paused: Option<String>,
    faults_in_a_row: usize,
}

pub(crate) enum Step {
    Finished(Trace),
    /// With its trace, if this start advanced it.
    Open(Option<Trace>),
}

pub(crate) struct Scheduler {
    pub(crate) engine: Arc<Engine>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) pace: Pace,
    /// The runs of earlier starts.
    begun: HashMap<String, Status>,
    left: Mutex<Left>,
}

impl Scheduler {
    pub(crate) fn new(engine: Engine, pace: Pace) -> Scheduler {
        let limits = Arc::new(Limits::new(pace.budget, pace.rpm, pace.tpm));
        let engine = Arc::new(engine.with_throttle(limits.clone()));
        Scheduler { engine, limits, pace, begun: HashMap::new(), left: Mutex::default() }
    }

    /// Takes over the runs whose ids begin with `prefix`, and counts what they spent, unless that
    /// `is_counted`.
    pub(crate) async fn adopt(
        &mut self,
        runs: Vec<RunSummary>,
        prefix: &str,
        is_counted: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let own = runs.into_iter().filter(|run| run.id.starts_with(prefix));
        self.begun = own.map(|run| (run.id, run.status)).collect();
        for id in self.begun.keys().filter(|id| !is_counted(id)) {
            let spent = self.engine.history(id).await?.spent();
            self.limits.count_earlier((spent.usd, spent.tokens()), None);
        }
        Ok(())
    }

    pub(crate) fn status(&self, id: &str) -> Option<Status> {
        self.begun.get(id).copied()
    }

    fn notes(&self) -> MutexGuard<'_, Left> {
        self.left.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn left(&self) -> Left {
        let (is_out_of_budget, was_interrupted) =
            (self.limits.ran_out(), self.engine.is_interrupted());
        Left { is_out_of_budget, was_interrupted, ..self.notes().clone() }
    }

    async fn is_due_a_retry(&self, id: &str) -> Result<bool, Error> {
        let history = self.engine.history(id).await?;
        Ok((self.pace.retry_failed || history.has_setup_fault()) && history.can_be_retried())
    }

    /// Starts the run, or goes on with it. The input is made only if it is needed.
    pub(crate) async fn step(
        &self,
        prepared: &Prepared,
        id: &str,
        input: impl FnOnce() -> Result<Value, Error>,
    ) -> Result<Step, Error> {
        let run = match self.status(id) {
            Some(Status::Failed) if self.is_due_a_retry(id).await? => match self.limits.is_closed()
            {
                true => return Ok(Step::Open(None)),
                // The run has its models already.
                false => self.engine.adjusted(|it| Without::Model.from(it)).retry(id).await,
            },
            Some(_) => self.engine.resume(id).await,
            None if self.limits.is_closed() => return Ok(Step::Open(None)),
            None => self.engine.start(prepared, input()?, Some(id.to_owned())).await,
        };
        match run {
            Ok(run) => self.place(run).await,
            // Someone is answering it, or a killed process's lease has yet to run out.
            Err(error) if error.code == Code::RunBusy => {
                self.notes().busy += 1;
                Ok(Step::Open(None))
            }
            Err(error) => Err(error),
        }
    }

    async fn place(&self, run: Run<Value>) -> Result<Step, Error> {
        let is_of_setup = matches!(run.outcome, Outcome::Failed(_)) && {
            let history = self.engine.history(&run.id).await?;
            history.has_setup_fault() && history.can_be_retried()
        };
        let mut notes = self.notes();
        match run.outcome {
            Outcome::Failed(error) if is_of_setup => {
                notes.faults_in_a_row += 1;
                if notes.faults_in_a_row >= FAULTS_IN_A_ROW || error.code == Code::ModelRejected {
                    self.limits.close();
                }
                notes.setup_fault = Some((run.id, error));
            }
            Outcome::Done(_) | Outcome::Failed(_) => {
                notes.faults_in_a_row = 0;
                return Ok(Step::Finished(run.trace));
            }
            Outcome::Paused(_) => drop(notes.paused.get_or_insert(run.id)),
            _ => self.limits.close(),
        }
        Ok(Step::Open(Some(run.trace)))
    }

    /// Hands each job's result to `done`, as it comes. Jobs whose run has failed before go last,
    /// so that a few which always fail cannot stop every start before the rest have had a turn.
    pub(crate) async fn run_all<'a, J, T, F: Future<Output = Result<T, Error>>>(
        &self,
        jobs: impl IntoIterator<Item = &'a J>,
        id_of: impl Fn(&J) -> &str,
        work: impl Fn(&'a J) -> F,
        mut done: impl FnMut(T) -> Result<(), Error>,
    ) -> Result<(), Error>
    where
        J: 'a,
    {
        let mut jobs = Vec::from_iter(jobs);
        jobs.sort_by_key(|job| self.status(id_of(job)) == Some(Status::Failed));
        let width = self.pace.concurrency.map_or(8, |width| width.get() as usize);
        let mut running = futures_util::stream::iter(jobs).map(work).buffer_unordered(width);
        let mut first_error = None;
        while let Some(result) = running.next().await {
            if let Err(error) = result.and_then(&mut done) {
                // The runs in flight stop at a safe point, and no more begin.
                self.engine.interrupt();
                self.limits.close();
                first_error.get_or_insert(error);
            }
        }
        first_error.map_or(Ok(()), Err)
    }
}

/// To start it again could repeat a side effect.
pub(crate) fn run_is_gone() -> Error {
    Error::new(
        Code::UnknownRun,
        "its run began, and is no longer in the store, so it is not started again",
    )
}
