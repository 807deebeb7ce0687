//! Which evaluation a start belongs to: the last of the same programs if that is open, or a new one.

use std::collections::BTreeMap;
use std::sync::Arc;

use alc_engine::Prepared;
use alc_engine::{Engine, Error, RunSummary, Value};
use alc_ir::sha256_hex;
use alc_ports::{Clock, MemoryLimits, Store, SystemClock};

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}evaluations";

pub(super) struct Attempt {
    store: Arc<dyn Store>,
    stem: String,
    number: i64,
}

impl Attempt {
    pub(super) async fn find(
        engine: &Engine,
        programs: &[&Prepared],
        runs: &[RunSummary],
        reopens: bool,
    ) -> Result<Attempt, Error> {
        let (store, stem) = (engine.open_store().await?, stem(engine, programs, runs).await?);
        let mark = store.recall(SPACE, &stem, SystemClock.now()).await?.unwrap_or_default();
        let number_of =
            |run: &RunSummary| run.id.strip_prefix(&stem)?.split('-').next()?.parse().ok();
        let marked = mark.get("number").and_then(Value::as_int);
        let last = runs.iter().filter_map(number_of).chain(marked).max();
        let is_open = match mark.get("open").and_then(Value::as_bool) {
            Some(is_open) if marked == last => is_open,
            // Version 1 left no mark.
            _ => runs.iter().any(|run| number_of(run) == last && !run.status.is_finished()),
        };
        let number = last.map_or(1, |last: i64| last.saturating_add((!is_open && !reopens).into()));
        let attempt = Attempt { store, stem, number };
        attempt.mark(true).await.map(|()| attempt)
    }

    /// How the ids of its runs begin.
    pub(super) fn prefix(&self) -> String {
        format!("{}{}-", self.stem, self.number)
    }

    pub(super) async fn mark(&self, is_open: bool) -> Result<(), Error> {
        let mark = Value::record([("number", Value::Int(self.number)), ("open", is_open.into())]);
        self.store.remember(SPACE, &self.stem, &mark, MemoryLimits::default()).await
    }
}

/// `eval-` and a hash, as an earlier start of this evaluation made it. `programs` are those of
/// the sides, in order, and then the scorer's.
async fn stem(
    engine: &Engine,
    programs: &[&Prepared],
    runs: &[RunSummary],
) -> Result<String, Error> {
    let identities: String = programs.iter().map(|prepared| engine.identity(prepared)).collect();
    let own = format!("eval-{}-", &sha256_hex(identities)[..12]);
    if runs.iter().any(|run| run.id.starts_with(&own)) {
        return Ok(own);
    }
    // For each evaluation in the store, one run of each of its programs.
    let mut samples = BTreeMap::<String, BTreeMap<usize, &str>>::new();
    for id in runs.iter().map(|run| run.id.as_str()).filter(|id| id.starts_with("eval-")) {
        let role = ["a", "b", "-score"].iter().position(|ending| id.ends_with(ending));
        let stem = id.split_inclusive('-').take(2).collect();
        samples.entry(stem).or_default().extend(role.map(|role| (role, id)));
    }
    let (scorer, sides) = programs.split_last().map_or((None, programs), |it| (Some(it.0), it.1));
    'stems: for (stem, roles) in samples {
        for (role, prepared) in [sides.first(), sides.get(1), scorer].into_iter().enumerate() {
            let is_same = match (roles.get(&role), prepared) {
                (Some(id), Some(prepared)) => engine.is_run_of(id, prepared).await?,
                (None, Some(_)) => role == 2,
                (id, None) => id.is_none(),
            };
            if !is_same {
                continue 'stems;
            }
        }
        return Ok(stem);
    }
    Ok(own)
}
