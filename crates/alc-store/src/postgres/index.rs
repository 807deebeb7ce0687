//! What the table `runs` says of a run, and the statements that list and sum by its indexes.

use alc_ports::{
    Amount, Costs, Digest, Grouping, Listing, Order, RunQuery, RunSummary, Status, Sum, total,
};
use serde_json::{Value, json};

use super::statement::{Cells, Statement, Unreadable, escaped};
use crate::signed;

pub(super) const SUMMARY: &str =
    "runs.id, agent_name, runs.status, runs.started_at, user_name, session";
const FIGURES: [&str; 5] = ["calls", "input_tokens", "output_tokens", "usd", "unpriced"];

/// A list that may be longer than this is no page, and may take its time.
const LONGEST_PAGE: usize = 10_000;

fn figures(cost: Amount) -> [i64; 5] {
    [cost.calls, cost.input_tokens, cost.output_tokens, cost.usd.0, cost.unpriced].map(signed)
}

fn amount(cells: &mut Cells<'_>) -> Result<Amount, Unreadable> {
    let mut cost = Amount::default();
    (cost.calls, cost.input_tokens) = (cells.number()?, cells.number()?);
    (cost.output_tokens, cost.usd.0, cost.unpriced) =
        (cells.number()?, cells.number()?, cells.number()?);
    Ok(cost)
}

/// Those columns of `runs`.
pub(super) fn standing(
    status: Status,
    due: Option<u64>,
    digest: Option<&Digest>,
    costs: &Costs,
) -> Value {
    let by_model = costs.iter().map(|(model, cost)| (escaped(model), json!(figures(*cost))));
    let mut columns = json!({
        "status": status.name(),
        "due": due.map(signed),
        "costs": Value::from_iter(by_model),
        "digest": digest.map(|it| escaped(&it.row)),
        "words": digest.and_then(|it| it.words.as_deref()).map(escaped),
    });
    for (name, figure) in FIGURES.into_iter().zip(figures(total(costs))) {
        columns[name] = figure.into();
    }
    columns
}

pub(super) fn summary(cells: &mut Cells<'_>) -> Result<RunSummary, Unreadable> {
    let (id, agent, status) = (cells.text()?, cells.text()?, Status::named(cells.take()?));
    let status = status.ok_or_else(|| Unreadable(format!("the run `{id}` has no status")))?;
    let summary = RunSummary::new(id, agent, status, cells.number()?);
    Ok(summary.owned(cells.maybe_text()?, cells.maybe_text()?))
}

/// The runs that a query finds, whatever their status.
struct Source {
    /// From `FROM` on, ending in a condition.
    sql: String,
    /// The table whose index has them in order.
    ordered: &'static str,
}

/// Gives the label with the fewest runs. Each is counted only so far as is quick.
pub(super) fn rarest(labels: &[String]) -> Statement {
    let some = "SELECT FROM alc.labels WHERE label = given ORDER BY status, started_at LIMIT 2000";
    let sql = format!(
        "SELECT given FROM unnest($1) AS given
         ORDER BY (SELECT count(*) FROM ({some}) AS counted) LIMIT 1"
    );
    Statement::new(sql).with(Vec::from_iter(labels.iter().map(String::as_str)))
}

/// `rarest` is the label whose index is walked, if the query has any.
fn source(query: &RunQuery, rarest: Option<&str>, statement: &mut Statement) -> Source {
    let all = query.labels();
    let (mut sql, ordered) = match rarest {
        None => ("FROM alc.runs WHERE true".to_owned(), "runs"),
        Some(label) => {
            let label = statement.bind(label);
            (format!("FROM alc.labels JOIN alc.runs ON key = run WHERE label = {label}"), "labels")
        }
    };
    if all.len() > 1 {
        let all = statement.bind(Vec::from_iter(all.iter().map(String::as_str)));
        sql += &format!(" AND runs.labels @> {all}");
    }
    if let Some(agent) = &query.agent {
        sql += &format!(" AND agent_name = {}", statement.bind(&**agent));
    }
    if query.since > 0 {
        sql += &format!(" AND {ordered}.started_at >= {}", statement.bind(query.since));
    }
    Source { sql, ordered }
}

fn statuses(query: &RunQuery) -> impl Iterator<Item = &'static str> {
    Status::ALL.into_iter().filter(|it| query.status.is_none_or(|own| own == *it)).map(Status::name)
}

/// Each index goes by status, so the statuses are read apart and then merged.
pub(super) fn list(query: &RunQuery, rarest: Option<&str>) -> Statement {
    let mut list = Statement::default();
    let Source { mut sql, ordered } = source(query, rarest, &mut list);
    let figure = if query.order == Order::Cost { "usd" } else { "started_at" };
    if let Some((after, id)) = &query.after {
        let (after, id) = (list.bind(*after), list.bind(&**id));
        sql += &format!(" AND ({ordered}.{figure}, {ordered}.id) < ({after}, {id})");
    }
    if !query.words.is_empty() {
        let words = list.bind(Vec::from_iter(query.words.iter().map(String::as_str)));
        sql += &format!(
            " AND NOT EXISTS (SELECT FROM unnest({words}) AS word WHERE strpos(words, word) = 0)"
        );
    }
    let (limit, digest) =
        (list.bind(query.limit as u64), if query.with_rows { "digest" } else { "NULL::text" });
    let figures = FIGURES.map(|name| format!("runs.{name}")).join(", ");
    let parts = Vec::from_iter(statuses(query).map(|status| {
        format!(
            "(SELECT {SUMMARY}, {figures}, {digest} {sql} AND {ordered}.status = '{status}'
              ORDER BY {ordered}.{figure} DESC, {ordered}.id DESC LIMIT {limit})"
        )
    }));
    let parts = parts.join(" UNION ALL ");
    list.sql =
        format!("SELECT * FROM ({parts}) AS found ORDER BY {figure} DESC, id DESC LIMIT {limit}");
    list.is_long = query.limit > LONGEST_PAGE || !query.words.is_empty();
    list
}

pub(super) fn listing(cells: &mut Cells<'_>) -> Result<Listing, Unreadable> {
    Ok(Listing { summary: summary(cells)?, cost: amount(cells)?, row: cells.maybe_text()? })
}

pub(super) fn sums(query: &RunQuery, rarest: Option<&str>, by: Grouping) -> Statement {
    let mut sums = Statement::default();
    let Source { sql, ordered } = source(query, rarest, &mut sums);
    let wanted = sums.bind(Vec::from_iter(statuses(query)));
    let runs = format!("(SELECT runs.* {sql} AND {ordered}.status = ANY ({wanted})) AS found");
    let (key, models) = match by {
        Grouping::Agent => ("agent_name".to_owned(), ""),
        Grouping::User => ("user_name".to_owned(), ""),
        Grouping::Day => (format!("(started_at / {})::text", Grouping::DAY), ""),
        Grouping::Model => ("model".to_owned(), ", jsonb_each(costs) AS of_model (model, figures)"),
    };
    let totals = Vec::from_iter(FIGURES.iter().enumerate().map(|(place, name)| {
        let term =
            if by == Grouping::Model { &format!("(figures -> {place})::bigint") } else { *name };
        format!("least(sum({term}), {})::bigint", i64::MAX)
    }));
    sums.sql =
        format!("SELECT {key}, count(*), {} FROM {runs}{models} GROUP BY 1", totals.join(", "));
    sums.is_long = true;
    sums
}

pub(super) fn sum(cells: &mut Cells<'_>) -> Result<(Option<String>, Sum), Unreadable> {
    Ok((cells.maybe_text()?, Sum { runs: cells.number()?, cost: amount(cells)? }))
}
