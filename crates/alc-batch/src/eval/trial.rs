//! Runs and scores one case. Each of the two steps is a run in the store.

use alc_engine::Prepared;
use alc_engine::{Code, Error, Status, Trace, Value};
use serde::Serialize;

use super::cases::Case;
use crate::rows::Attachments;
use crate::scheduler::{Scheduler, Step, run_is_gone};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// The program gave no answer.
    Error,
    /// The scorer gave no verdict.
    Unscored,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Scored {
    pub line: usize,
    pub run_id: String,
    pub case: Value,
    pub answer: Value,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub reason: String,
    pub duration_ms: u64,
    pub tokens: u64,
    pub usd: Option<f64>,
    pub scoring_usd: Option<f64>,
}

pub(super) struct Trial<'a> {
    pub(super) scheduler: &'a Scheduler,
    pub(super) scorer: &'a Prepared,
    pub(super) attachments: &'a Attachments,
    pub(super) pass_mark: f64,
}

pub(super) struct Job<'a> {
    pub(super) program: &'a Prepared,
    pub(super) case: &'a Case,
    pub(super) run_id: String,
}

impl Job<'_> {
    fn score_id(&self) -> String {
        format!("{}-score", self.run_id)
    }

    pub(super) fn is_done(&self, scheduler: &Scheduler) -> bool {
        scheduler.status(&self.score_id()).is_some_and(Status::is_finished)
    }
}

impl Trial<'_> {
    /// `None` while the case is open.
    pub(super) async fn run(&self, job: &Job<'_>) -> Result<Option<Scored>, Error> {
        let case = || self.attachments.attach(&job.case.value);
        let mut scored = Scored {
            line: job.case.line,
            run_id: job.run_id.clone(),
            case: job.case.value.clone(),
            answer: Value::Null,
            verdict: Verdict::Error,
            score: None,
            reason: String::new(),
            duration_ms: 0,
            tokens: 0,
            usd: Some(0.0),
            scoring_usd: Some(0.0),
        };
        if self.scheduler.status(&job.run_id).is_none()
            && self.scheduler.status(&job.score_id()).is_some()
        {
            (scored.verdict, scored.reason) = (Verdict::Unscored, run_is_gone().to_string());
            return Ok(Some(scored));
        }
        let takes_a_case = crate::rows::has_columns(&job.program.entry.input);
        let input = || {
            case().map(|case| case.get("input").filter(|_| !takes_a_case).unwrap_or(&case).clone())
        };
        let Step::Finished(trace) = self.scheduler.step(job.program, &job.run_id, input).await?
        else {
            return Ok(None);
        };
        (scored.duration_ms, scored.usd) = (trace.duration_ms, trace.usage.usd);
        scored.tokens = trace.usage.input_tokens + trace.usage.output_tokens;
        if let Some(error) = trace.error {
            return Ok(Some(Scored { reason: error.to_string(), ..scored }));
        }
        (scored.answer, scored.verdict) = (trace.final_answer.clone(), Verdict::Unscored);
        let pair = || Ok(Value::record([("answer", trace.final_answer), ("case", case()?)]));
        match self.scheduler.step(self.scorer, &job.score_id(), pair).await {
            Ok(Step::Finished(Trace { error: Some(error), usage, .. })) => {
                (scored.reason, scored.scoring_usd) = (error.to_string(), usage.usd);
            }
            Ok(Step::Finished(trace)) => {
                scored.scoring_usd = trace.usage.usd;
                self.read_verdict(&trace.final_answer, &mut scored);
            }
            Ok(Step::Open(_)) => return Ok(None),
            // Another program's answer need not fit the scorer.
            Err(error) if error.code == Code::InvalidInput => scored.reason = error.to_string(),
            Err(error) => return Err(error),
        }
        Ok(Some(scored))
    }

    fn read_verdict(&self, given: &Value, scored: &mut Scored) {
        scored.score = given.get("score").unwrap_or(given).as_number();
        let stated = given.get("pass").unwrap_or(given).as_bool();
        scored.reason = given.get("reason").map(Value::to_text).unwrap_or_default();
        match stated.or(scored.score.map(|score| score >= self.pass_mark)) {
            Some(true) => scored.verdict = Verdict::Passed,
            Some(false) => scored.verdict = Verdict::Failed,
            None => {
                scored.reason = format!("the scorer gave no bool or number: {}", given.to_json())
            }
        }
    }
}
