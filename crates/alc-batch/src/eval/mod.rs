//! A batch whose rows are scored, and a report.

mod attempt;
mod cases;
mod report;
mod statistics;
mod trial;

use std::path::Path;
use std::sync::Arc;

use alc_engine::Prepared;
use alc_engine::{Engine, Error, Options};
use alc_ir::Eval;
use attempt::Attempt;
use cases::Case;
pub use report::{Report, Summary};
pub use statistics::McNemar;
use trial::{Job, Trial};
pub use trial::{Scored, Verdict};

use crate::rows::Attachments;
use crate::scheduler::Scheduler;
use crate::{Left, Pace};

/// A program under test.
pub struct Side {
    pub label: String,
    pub prepared: Prepared,
}

pub struct Contest {
    pub eval: Eval,
    /// One, or two to compare.
    pub sides: Vec<Side>,
    pub scorer: Prepared,
}

pub struct Evaluation {
    contest: Contest,
    scheduler: Scheduler,
    attempt: Attempt,
    attachments: Attachments,
    cases: Vec<Case>,
}

impl Evaluation {
    /// Reads the cases, and takes over an evaluation that is open. Nothing runs yet.
    pub async fn open(
        contest: Contest,
        options: Options,
        dataset: &Path,
        pace: Pace,
    ) -> Result<Evaluation, Error> {
        let attachments = Attachments::beside(dataset, &contest.eval.columns);
        let cases = cases::read(dataset, &contest.eval.columns, &attachments)?;
        let mut scheduler = Scheduler::new(options, pace);
        let engine = scheduler.engine.clone();
        let programs =
            Vec::from_iter(contest.sides.iter().map(|it| &it.prepared).chain([&contest.scorer]));
        programs.iter().try_for_each(|prepared| engine.check(prepared, pace.budget.is_some()))?;
        let runs = engine.runs().await?;
        let attempt = Attempt::find(&engine, &programs, &runs, pace.retry_failed).await?;
        scheduler.adopt(runs, &attempt.prefix(), |_| false).await?;
        Ok(Evaluation { contest, scheduler, attempt, attachments, cases })
    }

    /// [`Engine::interrupt`] stops the evaluation.
    pub fn engine(&self) -> Arc<Engine> {
        self.scheduler.engine.clone()
    }

    /// Case by case, and for each the sides in turn, so that both meet the same conditions.
    fn jobs(&self) -> Vec<Job<'_>> {
        let prefix = self.attempt.prefix();
        let pairs = self
            .cases
            .iter()
            .flat_map(|case| ('a'..).zip(&self.contest.sides).map(move |side| (case, side)));
        let jobs = pairs.map(|(case, (letter, side))| Job {
            program: &side.prepared,
            case,
            run_id: format!("{prefix}{}{letter}", case.key),
        });
        jobs.collect()
    }

    /// How many cases earlier starts have scored, and how many there are, counting each side's.
    pub fn progress(&self) -> (usize, usize) {
        let jobs = self.jobs();
        (jobs.iter().filter(|job| job.is_done(&self.scheduler)).count(), jobs.len())
    }

    /// A rate over only the cases that finished would mislead, so while any is open this gives
    /// their number, and why.
    pub async fn run(
        &self,
        mut progress: impl FnMut(usize),
    ) -> Result<Result<Report, (usize, Left)>, Error> {
        let Contest { eval, sides, scorer } = &self.contest;
        let (scheduler, attachments) = (&self.scheduler, &self.attachments);
        let trial = Trial { scheduler, scorer, attachments, pass_mark: eval.pass_mark };
        let (jobs, mut scored) = (Vec::from_iter(self.jobs().into_iter().enumerate()), Vec::new());
        let work =
            async |(at, job): &(usize, Job<'_>)| Ok(trial.run(job).await?.map(|case| (*at, case)));
        let add = |case| {
            scored.extend(case);
            progress(scored.len());
            Ok(())
        };
        scheduler.run_all(&jobs, |job| &job.1.run_id, &work, add).await?;
        if scored.len() < jobs.len() {
            return Ok(Err((jobs.len() - scored.len(), scheduler.left())));
        }
        self.attempt.mark(false).await?;
        scored.sort_by_key(|case| case.0);
        let mut results = Vec::from_iter(sides.iter().map(|_| Vec::new()));
        scored.into_iter().for_each(|(at, case)| results[at % sides.len()].push(case));
        let summary = |(side, results): (&Side, _)| {
            Summary::of(side.label.clone(), side.prepared.models(), results)
        };
        let summaries = sides.iter().zip(results).map(summary).collect();
        Ok(Ok(Report::of(eval.name.clone(), eval.threshold, scorer.models(), summaries)))
    }
}
