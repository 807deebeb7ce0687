//! A batch whose rows are scored, and a report.

mod attempt;
mod cases;
mod contest;
mod findings;
mod page;
mod report;
mod statistics;
mod trial;

use std::num::NonZeroU32;
use std::sync::Arc;

use alc_engine::Prepared;
use alc_engine::{Code, Engine, Error, Options, Without};
use alc_ir::Eval;
use attempt::Attempt;
use cases::Case;
use contest::Side;
pub use contest::{Contest, Rival};
pub use findings::{findings, measures};
pub use page::html;
pub use report::{Report, Summary};
pub use statistics::McNemar;
use trial::{Job, Trial};
pub use trial::{Scored, Verdict};

use crate::rows::Attachments;
use crate::scheduler::Scheduler;
use crate::{Left, Pace};

pub struct Evaluation {
    eval: Eval,
    /// One, or two to compare.
    sides: Vec<Side>,
    scorer: Prepared,
    scheduler: Scheduler,
    attempt: Attempt,
    attachments: Attachments,
    cases: Vec<Case>,
}

impl Evaluation {
    /// Reads the cases, and takes over an evaluation that is open. Nothing runs yet.
    pub async fn open(
        engine: impl Into<Engine>,
        contest: &Contest,
        mut pace: Pace,
    ) -> Result<Evaluation, Error> {
        let eval = contest.chosen()?;
        let dataset =
            &contest.dataset.clone().unwrap_or_else(|| contest.folder.join(&eval.dataset));
        let files = contest.against.iter().map(|rival| &rival.path).chain([dataset]);
        let engine = engine.into().adjusted(|options| files.fold(options, Options::protect));
        let (sides, scorer) = (contest.sides(&eval, &engine)?, contest.scorer(&eval, &engine)?);
        let programs = Vec::from_iter(sides.iter().map(|it| &it.prepared).chain([&scorer]));
        if engine.has_script() && !programs.iter().any(|prepared| prepared.uses_mock()) {
            return Err(Error::new(
                Code::Usage,
                "a script is for the mock model, and no agent uses that: add `Options::model(\"mock\")`",
            ));
        }
        let attachments = Attachments::beside(dataset, &eval.columns);
        let cases = cases::read(dataset, &eval.columns, &attachments)?;
        pace.budget = pace.budget.or(eval.budget);
        pace.concurrency = pace.concurrency.or(eval.concurrency.and_then(NonZeroU32::new));
        let mut scheduler =
            Scheduler::new(engine.adjusted(|it| Without::ProgramDir.from(it)), pace);
        let engine = scheduler.engine.clone();
        programs.iter().try_for_each(|prepared| engine.check(prepared, pace.budget.is_some()))?;
        let runs = engine.runs(None).await?;
        let attempt = Attempt::find(&engine, &programs, &runs, pace.retry_failed).await?;
        scheduler.adopt(runs, &attempt.prefix(), |_| false).await?;
        Ok(Evaluation { eval, sides, scorer, scheduler, attempt, attachments, cases })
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
            .flat_map(|case| ('a'..).zip(&self.sides).map(move |side| (case, side)));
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
        let Evaluation { eval, sides, scorer, scheduler, attachments, .. } = self;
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
