//! Lists and sums runs. SQLite cannot know which filter leaves the fewest, so each is counted a
//! little way, and the statement names its index.

use alc_ports::{Amount, Grouping, Listing, Order, RunQuery, Status, Sums};
use rusqlite::types::Value;
use rusqlite::{Connection, Result, Row, params_from_iter};

use super::fault::Fault;
use super::index::{AMOUNT, amount};
use super::tables::{SUMMARIES, distinct, first, signed, summary};

/// So many entries of an index can be counted in a millisecond or two.
const MANY: i64 = 32_000;

/// For each run of a page, it is quicker to look up and sort so many than to walk past the others
/// in the index of costs.
const SORTED_FOR_EACH: i64 = 160;

/// One range of one index.
enum Range {
    Label(String),
    Status(Status),
    Agent(String, Status),
    /// As `Agent`, but the dearest first.
    Dearest(String, Status),
}

#[derive(Default)]
struct Statement {
    sql: String,
    values: Vec<Value>,
}

impl Statement {
    fn add(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) {
        self.sql.extend([sql, " "]);
        self.values.extend(values);
    }

    fn each(&self, tables: &Connection, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut statement = tables.prepare_cached(&self.sql)?;
        let mut rows = statement.query(params_from_iter(&self.values))?;
        while let Some(row) = rows.next()? {
            read(row)?;
        }
        Ok(())
    }
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn number(number: u64) -> Value {
    Value::Integer(signed(number))
}

impl Range {
    /// The column of its own index that holds a run's start.
    fn start(&self) -> &'static str {
        if matches!(self, Range::Label(_)) { "l.started_at" } else { "r.started_at" }
    }

    /// Its entries since a time, each with what `joins` adds.
    fn select(&self, columns: &str, joins: &str, since: u64) -> Statement {
        let of_agent = "r.agent_name = ? AND r.status = ?";
        let (from, within, values) = match self {
            Range::Label(label) => ("labelled l", "l.label = ?", vec![text(label)]),
            Range::Status(status) => {
                ("runs r INDEXED BY runs_by_status", "r.status = ?", vec![text(status.name())])
            }
            Range::Agent(agent, status) => (
                "runs r INDEXED BY runs_by_agent",
                of_agent,
                vec![text(agent), text(status.name())],
            ),
            Range::Dearest(agent, status) => {
                ("runs r INDEXED BY runs_by_cost", of_agent, vec![text(agent), text(status.name())])
            }
        };
        let mut statement = Statement::default();
        statement.add(&format!("SELECT {columns} FROM {from} {joins} WHERE {within}"), values);
        statement.add(&format!("AND {} >= ?", self.start()), [number(since)]);
        statement
    }

    /// Its runs, as `r`, that pass the query's filters.
    fn runs(&self, columns: &str, joins: &str, query: &RunQuery) -> Statement {
        let own = if let Range::Label(label) = self { Some(label) } else { None };
        let runs = own.map_or("", |_| "CROSS JOIN runs r ON r.key = l.run");
        let mut statement = self.select(columns, &format!("{runs} {joins}"), query.since);
        if let (Some(_), Some(agent)) = (own, &query.agent) {
            statement.add("AND r.agent_name = ?", [text(agent)]);
        }
        if let (Some(_), Some(status)) = (own, query.status) {
            statement.add("AND r.status = ?", [text(status.name())]);
        }
        for label in query.labels().iter().filter(|label| Some(*label) != own) {
            // SQLite may turn `EXISTS` into a join, and then go by that table's order.
            let has = "AND (SELECT 1 FROM labelled
                WHERE label = ? AND started_at = r.started_at AND run = r.key)";
            statement.add(has, [text(label)]);
        }
        statement
    }
}

/// It stops counting at `most`.
fn count(tables: &Connection, ranges: &[Range], since: u64, most: i64) -> Result<i64> {
    let mut sum = 0;
    for range in ranges {
        let mut statement = range.select("1", "", since);
        statement.sql.insert_str(0, "SELECT count(*) FROM (");
        statement.add("LIMIT ?)", [Value::Integer(most - sum)]);
        statement.each(tables, |row| row.get::<_, i64>(0).map(|found| sum += found))?;
    }
    Ok(sum)
}

fn statuses(query: &RunQuery) -> impl Iterator<Item = Status> {
    Status::ALL.into_iter().filter(|status| query.status.is_none_or(|only| only == *status))
}

/// The ranges, in the order of time, that hold the query's runs among the fewest others.
fn narrowest(tables: &Connection, query: &RunQuery) -> Result<Vec<Range>> {
    let of =
        |status| query.agent.clone().map_or(Range::Status(status), |it| Range::Agent(it, status));
    let mut best = Vec::from_iter(statuses(query).map(of));
    let labels = query.labels();
    let is_filtered = query.agent.is_some() || query.status.is_some();
    if let ([only], false) = (&labels[..], is_filtered) {
        return Ok(vec![Range::Label(only.clone())]);
    }
    // Where the first count is cut short, so may the next be, and a label is then the better guess.
    let mut fewest = None;
    for label in labels {
        let most = fewest.map_or_else(|| count(tables, &best, query.since, MANY), Ok)?;
        let labelled = vec![Range::Label(label)];
        let found = count(tables, &labelled, query.since, (most + 1).min(MANY))?;
        if found <= most {
            best = labelled;
        }
        fewest = Some(found.min(most));
    }
    Ok(best)
}

fn agents(tables: &Connection) -> Result<Vec<String>> {
    let next = "SELECT agent_name FROM runs WHERE agent_name >= ? ORDER BY agent_name LIMIT 1";
    distinct(tables, next, String::new(), |_| true, usize::MAX)
}

fn ranges(tables: &Connection, query: &RunQuery) -> Result<Vec<Range>> {
    let narrowest = narrowest(tables, query)?;
    let few = signed(query.limit as u64).saturating_mul(SORTED_FOR_EACH);
    if query.order == Order::Start || count(tables, &narrowest, query.since, few)? < few {
        return Ok(narrowest);
    }
    let mut ranges = Vec::new();
    for agent in query.agent.clone().map_or_else(|| agents(tables), |only| Ok(vec![only]))? {
        for status in statuses(query) {
            // Where few are recent, the dearest of all time would be read nearly to their end.
            let recent = [Range::Agent(agent.clone(), status)];
            match count(tables, &recent, query.since, few / 16)? {
                0 => {}
                found if found < few / 16 => ranges.extend(recent),
                _ => ranges.push(Range::Dearest(agent.clone(), status)),
            }
        }
    }
    Ok(ranges)
}

fn listing(tables: &Connection, key: i64, with_row: bool) -> Result<Option<Listing>> {
    let summary = first(tables, &format!("{SUMMARIES} WHERE key = ?"), [key], summary)?;
    let mut costs =
        tables.prepare_cached(&format!("SELECT {AMOUNT} FROM costs c WHERE run = ?"))?;
    let mut costs = costs.query_map([key], |row| amount(row, 0))?;
    let cost = costs.try_fold(Amount::default(), |sum, cost| cost.map(|cost| sum + cost))?;
    let row = || first(tables, "SELECT row FROM digests WHERE run = ?", [key], |row| row.get(0));
    let row = if with_row { row()? } else { None };
    Ok(summary.map(|summary| Listing { summary, cost, row }))
}

pub(super) fn list(
    tables: &Connection,
    query: &RunQuery,
) -> std::result::Result<Vec<Listing>, Fault> {
    let mut found: Vec<(i64, String, i64)> = Vec::new();
    for range in ranges(tables, query)? {
        let figure = if query.order == Order::Cost { "r.usd" } else { range.start() };
        let mut statement = range.runs(&format!("{figure}, r.id, r.key"), "", query);
        if let Some((last, id)) = &query.after {
            if matches!(range, Range::Label(_)) {
                statement.add(&format!("AND {figure} <= ?"), [number(*last)]);
            }
            statement.add(&format!("AND ({figure}, r.id) < (?, ?)"), [number(*last), text(id)]);
        }
        // Nothing below the last of a full page can get onto it.
        if let Some((least, ..)) = found.last().filter(|_| found.len() == query.limit) {
            statement.add(&format!("AND {figure} >= ?"), [Value::Integer(*least)]);
        }
        if !query.words.is_empty() {
            let has =
                "AND coalesce((SELECT has_words(words, ?) FROM digests WHERE run = r.key), 1)";
            statement.add(has, [text(&query.words.join(" "))]);
        }
        let order = format!("ORDER BY {figure} DESC, r.id DESC LIMIT ?");
        statement.add(&order, [number(query.limit as u64)]);
        statement.each(tables, |row| row.try_into().map(|run| found.push(run)))?;
        found.sort_by(|a, b| b.cmp(a));
        found.truncate(query.limit);
    }
    let runs = found.into_iter().map(|(.., key)| listing(tables, key, query.with_rows));
    Ok(runs.filter_map(Result::transpose).collect::<Result<_>>()?)
}

pub(super) fn sums(
    tables: &Connection,
    query: &RunQuery,
    by: Grouping,
) -> std::result::Result<Sums, Fault> {
    let (key, join) = match by {
        Grouping::Agent => ("r.agent_name".to_owned(), "LEFT"),
        Grouping::User => ("(SELECT user FROM owners WHERE run = r.key)".to_owned(), "LEFT"),
        Grouping::Model => ("c.model".to_owned(), "CROSS"),
        Grouping::Day => (format!("CAST(r.started_at / {} AS TEXT)", Grouping::DAY), "LEFT"),
    };
    let (columns, costs) =
        (format!("r.key, {key}, {AMOUNT}"), format!("{join} JOIN costs c ON c.run = r.key"));
    // SQLite's own sum fails where it overflows.
    let (mut sums, mut last) = (Sums::new(), None);
    for range in narrowest(tables, query)? {
        range.runs(&columns, &costs, query).each(tables, |row| {
            let (run, sum) = (row.get::<_, i64>(0)?, sums.entry(row.get(1)?).or_default());
            sum.runs += u64::from(last.replace(run) != Some(run) || by == Grouping::Model);
            amount(row, 2).map(|cost| sum.cost = sum.cost + cost)
        })?;
    }
    Ok(sums)
}

/// Adds `has_words(text, words)`, which is null where `text` is.
pub(super) fn add_functions(connection: &Connection) -> Result<()> {
    connection.create_scalar_function("has_words", 2, Default::default(), |call| {
        let (text, words) = (call.get_raw(0).as_str_or_null()?, call.get_raw(1).as_str()?);
        Ok(text.map(|text| words.split(' ').all(|word| text.contains(word))))
    })
}
