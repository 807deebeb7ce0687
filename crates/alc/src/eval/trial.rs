//! Runs and scores the cases. Each step is a run in the store, whose id the same command finds again.

use std::collections::HashMap;
use std::sync::Arc;

use alc_agent::internal::Prepared;
use alc_agent::{Code, Engine, Error, Outcome, Status, Trace, Value};
use alc_ir::sha256_hex;
use futures_util::StreamExt;
use indicatif::ProgressBar;
use serde::Serialize;

use super::dataset::Case;
use crate::batch::Limits;

/// A program under test.
pub(super) struct Candidate {
    pub(super) label: String,
    pub(super) prepared: Prepared,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Passed,
    Failed,
    /// The program gave no answer.
    Error,
    /// The scorer gave no verdict.
    Unscored,
}

#[derive(Serialize)]
pub(super) struct Scored {
    pub(super) line: usize,
    pub(super) run_id: String,
    pub(super) case: Value,
    pub(super) answer: Value,
    pub(super) verdict: Verdict,
    pub(super) score: Option<f64>,
    pub(super) reason: String,
    pub(super) duration_ms: u64,
    pub(super) tokens: u64,
    pub(super) usd: Option<f64>,
    pub(super) scoring_usd: Option<f64>,
}

/// Why a case has no result yet.
pub(super) enum Waiting {
    ForAPerson(String),
    ForTheNextStart,
}

pub(super) struct Trial<'a> {
    pub(super) engine: &'a Engine,
    pub(super) limits: &'a Arc<Limits>,
    pub(super) scorer: &'a Prepared,
    pub(super) pass_mark: f64,
    /// The runs that an earlier start of this evaluation began.
    pub(super) begun: HashMap<String, Status>,
}

pub(super) struct Job<'a> {
    candidate: &'a Candidate,
    case: &'a Case,
    /// It depends on what the case says, so moving cases or adding some repeats no run.
    key: String,
}

/// Case by case, and for each the candidates in turn, so that both meet the same conditions.
pub(super) fn jobs<'a>(candidates: &'a [Candidate], cases: &'a [Case]) -> Vec<Job<'a>> {
    let mut copies = HashMap::<String, usize>::new();
    let mut jobs = Vec::new();
    for case in cases {
        let hash = sha256_hex(case.value.to_json())[..16].to_owned();
        let copy = *copies.entry(hash.clone()).and_modify(|copy| *copy += 1).or_default();
        for (side, candidate) in ('a'..).zip(candidates) {
            jobs.push(Job { candidate, case, key: format!("{hash}-{copy}{side}") });
        }
    }
    jobs
}

impl Job<'_> {
    fn ids(&self, prefix: &str) -> [String; 2] {
        [format!("{prefix}{}", self.key), format!("{prefix}{}-score", self.key)]
    }

    pub(super) fn is_done(&self, prefix: &str, runs: &HashMap<String, Status>) -> bool {
        match self.ids(prefix).map(|id| runs.get(&id).copied()) {
            [Some(Status::Success), score] => score.is_some_and(Status::is_finished),
            [run, _] => run.is_some_and(Status::is_finished),
        }
    }
}

impl Trial<'_> {
    async fn step(
        &self,
        prepared: &Prepared,
        input: Value,
        id: String,
    ) -> Result<Result<Trace, Waiting>, Error> {
        let run = if self.begun.contains_key(&id) {
            self.engine.resume::<Value>(&id).await?
        } else if self.limits.is_closed() {
            return Ok(Err(Waiting::ForTheNextStart));
        } else {
            self.engine.start(prepared, input, Some(id)).await?
        };
        Ok(match run.outcome {
            Outcome::Done(_) | Outcome::Failed(_) => Ok(run.trace),
            Outcome::Paused(_) => Err(Waiting::ForAPerson(run.id)),
            _ => {
                self.limits.close();
                Err(Waiting::ForTheNextStart)
            }
        })
    }

    async fn run(&self, job: &Job<'_>, prefix: &str) -> Result<Result<Scored, Waiting>, Error> {
        let ([run_id, score_id], case) = (job.ids(prefix), job.case.value.clone());
        let prepared = &job.candidate.prepared;
        let takes_a_case =
            matches!(prepared.entry.input, alc_ir::Type::Record { .. } | alc_ir::Type::Dict);
        let input = case.get("input").filter(|_| !takes_a_case).unwrap_or(&case).clone();
        let trace = match self.step(prepared, input, run_id.clone()).await? {
            Ok(trace) => trace,
            Err(waiting) => return Ok(Err(waiting)),
        };
        let mut scored = Scored {
            line: job.case.line,
            run_id,
            case: case.clone(),
            answer: trace.final_answer.clone(),
            verdict: Verdict::Error,
            score: None,
            reason: trace.error.as_ref().map(Error::to_string).unwrap_or_default(),
            duration_ms: trace.duration_ms,
            tokens: trace.usage.input_tokens + trace.usage.output_tokens,
            usd: trace.usage.usd,
            scoring_usd: Some(0.0),
        };
        if trace.error.is_some() {
            return Ok(Ok(scored));
        }
        scored.verdict = Verdict::Unscored;
        let pair = Value::record([("answer", trace.final_answer), ("case", case)]);
        match self.step(self.scorer, pair, score_id).await {
            Ok(Ok(Trace { error: Some(error), usage, .. })) => {
                (scored.reason, scored.scoring_usd) = (error.to_string(), usage.usd);
            }
            Ok(Ok(trace)) => {
                scored.scoring_usd = trace.usage.usd;
                self.read_verdict(&trace.final_answer, &mut scored);
            }
            Ok(Err(waiting)) => return Ok(Err(waiting)),
            // Another program's answer need not fit the scorer.
            Err(error) if error.code == Code::InvalidInput => scored.reason = error.to_string(),
            Err(error) => return Err(error),
        }
        Ok(Ok(scored))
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

    /// In the order of the jobs.
    pub(super) async fn run_all(
        &self,
        jobs: &[Job<'_>],
        prefix: &str,
        width: usize,
        bar: &ProgressBar,
    ) -> Result<Vec<Result<Scored, Waiting>>, Error> {
        let run = |(index, job)| async move {
            let result = self.run(job, prefix).await;
            if result.is_err() {
                // The runs in flight stop at a safe point, and no more begin.
                self.engine.interrupt();
                self.limits.close();
            }
            bar.inc(1);
            (index, result)
        };
        let running = futures_util::stream::iter(jobs.iter().enumerate()).map(run);
        let mut results: Vec<(usize, _)> = running.buffer_unordered(width).collect().await;
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }
}
