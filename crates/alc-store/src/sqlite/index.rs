//! Writes what the index holds of a run.

use alc_ports::{Amount, Costs, Digest, RunSummary, Standing};
use rusqlite::{Connection, Result, Row};

use super::fault::Fault;
use super::tables::{self, execute, first, signed};
use crate::index::Indexed;

/// The columns that [`amount`] reads.
pub(super) const AMOUNT: &str = "c.calls, c.input_tokens, c.output_tokens, c.usd, c.unpriced";

/// Nothing, where they are null.
pub(super) fn amount(row: &Row, first: usize) -> Result<Amount> {
    let mut amount = Amount::default();
    let Amount { calls, input_tokens, output_tokens, usd, unpriced, .. } = &mut amount;
    for (column, figure) in
        (first..).zip([calls, input_tokens, output_tokens, &mut usd.0, unpriced])
    {
        *figure = row.get::<_, Option<i64>>(column)?.unwrap_or(0) as u64;
    }
    Ok(amount)
}

pub(super) fn usd(costs: &Costs) -> i64 {
    signed(alc_ports::total(costs).usd.0)
}

fn add_standing(
    tables: &Connection,
    run: i64,
    digest: Option<&Digest>,
    costs: &Costs,
) -> Result<()> {
    if let Some(Digest { row, words }) = digest {
        execute(tables, "INSERT INTO digests VALUES (?, ?, ?)", (run, row, words))?;
    }
    for (model, cost) in costs {
        let [calls, input, output, usd, unpriced] =
            [cost.calls, cost.input_tokens, cost.output_tokens, cost.usd.0, cost.unpriced]
                .map(signed);
        let row = (run, model, calls, input, output, usd, unpriced);
        execute(tables, "INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
    }
    Ok(())
}

fn set_due(tables: &Connection, run: i64, due: Option<u64>) -> Result<usize> {
    match due {
        Some(time) => {
            execute(tables, "INSERT OR REPLACE INTO dues VALUES (?, ?)", (run, signed(time)))
        }
        None => execute(tables, "DELETE FROM dues WHERE run = ?", [run]),
    }
}

/// The id and the agent of each run that is due, held or not.
pub(super) fn due(tables: &Connection, now_millis: u64) -> Result<Vec<(String, String)>> {
    let due =
        "SELECT id, agent_name FROM dues CROSS JOIN runs ON key = run WHERE due <= ? ORDER BY due";
    tables.prepare_cached(due)?.query_map([signed(now_millis)], |row| row.try_into())?.collect()
}

fn remove_standing(tables: &Connection, run: i64) -> Result<()> {
    execute(tables, "DELETE FROM digests WHERE run = ?", [run])?;
    execute(tables, "DELETE FROM costs WHERE run = ?", [run]).map(drop)
}

/// All but what is in the run's own row.
pub(super) fn add(tables: &Connection, run: i64, indexed: &Indexed) -> Result<()> {
    let Indexed {
        summary: RunSummary { user, session, started_at, .. },
        digest,
        labels,
        costs,
        due,
    } = indexed;
    set_due(tables, run, *due)?;
    if !labels.is_empty() || user.is_some() || session.is_some() {
        let owner = (run, user, session, labels.join(" "));
        execute(tables, "INSERT INTO owners VALUES (?, ?, ?, ?)", owner)?;
    }
    for label in labels {
        execute(tables, "INSERT INTO labelled VALUES (?, ?, ?)", (label, *started_at as i64, run))?;
    }
    add_standing(tables, run, digest.as_ref(), costs)
}

pub(super) fn stand(tables: &Connection, run: i64, standing: &Standing) -> Result<()> {
    let Standing { status, digest, costs, due } = standing;
    set_due(tables, run, *due)?;
    let row = (status.name(), usd(costs), run);
    execute(tables, "UPDATE runs SET status = ?, usd = ? WHERE key = ?", row)?;
    remove_standing(tables, run)?;
    add_standing(tables, run, digest.as_ref(), costs)
}

/// Before the run's own row goes.
pub(super) fn remove(tables: &Connection, run: i64) -> Result<()> {
    let owner = "SELECT labels, started_at FROM owners JOIN runs ON key = run WHERE run = ?";
    let (labels, started_at): (String, i64) =
        first(tables, owner, [run], |row| row.try_into())?.unwrap_or_default();
    for label in labels.split_whitespace() {
        let entry = "DELETE FROM labelled WHERE label = ? AND started_at = ? AND run = ?";
        execute(tables, entry, (label, started_at, run))?;
    }
    execute(tables, "DELETE FROM owners WHERE run = ?", [run])?;
    set_due(tables, run, None)?;
    remove_standing(tables, run)
}

/// For the runs of version 1, from their journals.
pub(super) fn add_all(tables: &Connection) -> std::result::Result<(), Fault> {
    let mut runs = tables.prepare("SELECT key, id FROM runs ORDER BY key")?;
    let runs: Vec<(i64, String)> =
        runs.query_map([], |row| row.try_into())?.collect::<Result<_>>()?;
    for (key, id) in runs {
        match tables::read(tables, &id) {
            Ok(run) => {
                let indexed = Indexed::of(&run);
                execute(
                    tables,
                    "UPDATE runs SET usd = ? WHERE key = ?",
                    (usd(&indexed.costs), key),
                )?;
                add(tables, key, &indexed)?;
            }
            Err(fault) if fault.is_of_the_disk() => return Err(fault),
            Err(_) => {}
        }
    }
    Ok(())
}
