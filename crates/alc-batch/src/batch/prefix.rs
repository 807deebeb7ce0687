//! Which batch a start belongs to.

use std::collections::BTreeSet;

use alc_engine::Prepared;
use alc_engine::{Engine, Error, RunSummary};
use alc_ir::sha256_hex;
use alc_ports::{Clock, MemoryLimits, SystemClock};

use super::results::Results;

/// The name starts with a character that keeps it apart from a program's own stores.
const SPACE: &str = "\u{1}batch-outputs";

/// A name for the output, which an earlier file at the same path did not have.
async fn place(engine: &Engine, results: &Results) -> Result<String, Error> {
    let (store, path) = (engine.open_store().await?, results.hash_of_path());
    if results.is_new() {
        let own = &sha256_hex(alc_engine::fresh_run_id())[..8];
        store.remember(SPACE, &path, &own.into(), MemoryLimits::default()).await?;
    }
    let known = store.recall(SPACE, &path, SystemClock.now()).await?;
    Ok(known.map_or_else(|| path[..8].to_owned(), |own| own.to_text()))
}

/// How this batch's run ids begin: as those of its earlier starts did, if there were any.
pub(super) async fn prefix(
    engine: &Engine,
    prepared: &Prepared,
    deps: &str,
    results: &Results,
    runs: &[RunSummary],
) -> Result<String, Error> {
    let of = |identity: &str| format!("batch-{}-", &identity[..8]);
    let (own, place) =
        (of(&engine.identity(prepared)), format!("{}-", place(engine, results).await?));
    let stem = |run: &RunSummary| run.id.split_inclusive('-').take(3).collect::<String>();
    let earlier: BTreeSet<String> = match results.earlier_prefix() {
        Some(prefix) => [prefix].into(),
        // It may have been killed before any row ended.
        None => runs
            .iter()
            .map(stem)
            .filter(|it| it.starts_with("batch-") && it.ends_with(&place))
            .collect(),
    };
    for prefix in earlier {
        let is_own = prefix.starts_with(&own)
            || match runs.iter().find(|run| run.id.starts_with(&prefix)) {
                Some(run) => engine.is_run_of(&run.id, prepared).await?,
                None => {
                    let bundle = prepared.loaded.program().bundle_of_version_1();
                    prefix.starts_with(&of(&sha256_hex(format!(
                        "{bundle}\n{}\n{deps}",
                        prepared.entry.name
                    ))))
                }
            };
        if is_own {
            return Ok(prefix);
        }
    }
    Ok(own + &place)
}
