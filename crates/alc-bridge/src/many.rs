//! Batches and evaluations, with the host's tools.

use std::collections::BTreeMap;
use std::sync::Arc;

use alc_batch::{Batch, Contest, Evaluation, Files, Left, Pace, Rival, Tally};
use alc_engine::{Code, Error, Options, Usd, Value};
use alc_ir::Type;

use crate::local::Local;
use crate::outbox::Asked;
use crate::{compile, requests, to_value, usage};

fn pace(rest: BTreeMap<String, Value>) -> Result<Pace, Error> {
    let requests::Pace { concurrency, rpm, tpm, budget_usd, retry_failed } =
        requests::parse(&Value::record(rest))?;
    let dollars = |usd| Usd::from_dollars(usd).ok_or_else(|| usage("a budget cannot be negative"));
    let budget = budget_usd.map(dollars).transpose()?;
    Ok(Pace { concurrency, rpm, tpm, budget, retry_failed: retry_failed.unwrap_or(false) })
}

/// Why some rows have no result yet.
fn reason(left: &Left) -> Option<String> {
    let fault = left.setup_fault.as_ref().map(|(id, fault)| format!("run {id}: {fault}"));
    let paused = left.paused.as_ref().map(|id| format!("run {id} waits for a person"));
    (left.is_out_of_budget.then(|| "the budget ran out".to_owned()))
        .or(left.was_interrupted.then(|| "it was stopped".to_owned()))
        .or(fault)
        .or((left.busy > 0).then(|| "another process holds some of the runs".to_owned()))
        .or(paused)
}

/// The scheduler's futures cannot move between threads.
async fn on_one_thread(
    work: impl AsyncFnOnce() -> Result<Value, Error> + Send + 'static,
) -> Result<Value, Error> {
    let runtime = tokio::runtime::Handle::current();
    let done = tokio::task::spawn_blocking(move || runtime.block_on(work())).await;
    done.unwrap_or_else(|error| Err(Error::new(Code::Io, error.to_string())))
}

impl Local {
    pub(crate) async fn batch(
        self: &Arc<Self>,
        request: requests::Batch,
        asked: &Asked,
    ) -> Result<Value, Error> {
        let (local, asked) = (self.clone(), asked.clone());
        on_one_thread(async move || {
            let requests::Batch { entry, inputs, out, deps, rest } = request;
            let (program, entry) = (&*local.program, entry.as_deref());
            let chosen = entry.map_or(program.default_entry(), |name| program.entry(name));
            let engine =
                local.engine(&asked, chosen.map_or(&Type::Any, |it| &it.deps), |options| {
                    deps.into_iter().fold(options, Options::deps)
                });
            let files = Files::new(&inputs, &out);
            let batch = Batch::open(engine, program.clone(), entry, files, pace(rest)?).await?;
            let engine = batch.engine();
            let Tally { succeeded, failed, paused, open, usd, left, .. } =
                asked.interruptibly(batch.run(|_| {}), || engine.interrupt()).await?;
            to_value(&serde_json::json!({
                "succeeded": succeeded, "failed": failed, "paused": paused, "open": open,
                "usd": usd, "reason": reason(&left),
            }))
        })
        .await
    }

    pub(crate) async fn evaluate(
        self: &Arc<Self>,
        request: requests::Evaluate,
        asked: &Asked,
    ) -> Result<Value, Error> {
        let (local, asked) = (self.clone(), asked.clone());
        on_one_thread(async move || {
            if request.threshold.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
                return Err(usage("`threshold` is a share, from 0 to 1"));
            }
            let mut contest = Contest::new((*local.program).clone());
            (contest.eval, contest.dataset) = (request.name, request.dataset);
            (contest.folder, contest.threshold) = (local.program_dir.clone(), request.threshold);
            (contest.against_model, contest.judge_model) =
                (request.against_model, request.judge_model);
            if let Some(path) = request.against {
                let rival = compile::read(&path)?;
                let program = rival.program.ok_or_else(|| usage(rival.diagnostics))?;
                contest.against = Some(Rival { program, path });
            }
            let mut evals = local.program.evals.iter();
            let chosen = evals.find(|it| contest.eval.as_ref().is_none_or(|name| it.name == *name));
            let deps = chosen.map_or(&Type::Any, |eval| &eval.run.deps);
            let engine =
                local.engine(&asked, deps, |it| request.deps.into_iter().fold(it, Options::deps));
            let evaluation = Evaluation::open(engine, &contest, pace(request.rest)?).await?;
            let engine = evaluation.engine();
            match asked.interruptibly(evaluation.run(|_| {}), || engine.interrupt()).await? {
                Ok(report) => to_value(&report),
                Err((open, left)) => {
                    let reason = reason(&left).unwrap_or_default();
                    let message =
                        format!("{open} of the cases are left: {reason}; the same call goes on");
                    Err(Error::new(Code::Paused, message))
                }
            }
        })
        .await
    }
}
