//! Judges a model's query before it is planned or run.
//!
//! With `debug_print_parse`, the server sends the tree that it made of a statement: after it has
//! resolved each name, and before it expands views. So the tables and the functions that are judged
//! are those that it would use, with no second parser to disagree. A plan would not do: it shows
//! what is behind a view, and not what a function such as `query_to_xml` reads.

use alc_ir::Status;
use tokio_postgres::Statement;
use tokio_postgres::error::SqlState;

use super::session::{Session, Stop};
use crate::executors::fault;
use crate::executors::sql::{has_parameter, not_a_query, outside};

const SHOW_TREES: &str = "SET LOCAL client_min_messages = log; \
    SET LOCAL debug_pretty_print = off; SET LOCAL debug_print_parse = on";
const SELECT: u32 = 1;
const FUNCTION_FIELDS: [&str; 4] = [":funcid", ":opfuncid", ":aggfnoid", ":winfnoid"];

/// The first of `$1` that may read a table, tell of the server, or do anything. A function in SQL
/// may read whatever its author says of it, and every aggregate is marked as compiled and immutable.
const FORBIDDEN_FUNCTION: &str = "
    SELECT proname::text FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language l ON l.oid = prolang
    WHERE pg_proc.oid = ANY($1) AND NOT CASE
        WHEN pronamespace <> 'pg_catalog'::regnamespace
            THEN provolatile = 'i' AND lanname = 'c'
        WHEN provolatile = 's'
            THEN proname !~ '^(pg_|has_|txid_|inet_|current_setting$)|_to_xml|_description$'
        ELSE provolatile = 'i' OR proname IN ('random', 'clock_timestamp', 'gen_random_uuid')
    END LIMIT 1";

/// The numbers that follow these fields. A name within a tree can add one, but cannot hide one.
fn numbers(trees: &[String], fields: &[&str]) -> Vec<u32> {
    let words = || trees.iter().flat_map(|tree| tree.split_ascii_whitespace());
    let values = words().zip(words().skip(1)).filter(|pair| fields.contains(&pair.0));
    let digits = values.filter_map(|pair| pair.1.split(|c: char| !c.is_ascii_digit()).next());
    digits.filter_map(|digits| digits.parse().ok()).collect()
}

pub(super) async fn vetted(
    session: &Session<'_>,
    query: &str,
    tables: &[String],
) -> Result<Statement, Stop> {
    let (client, mut allowed) = (&session.client, vec![0]);
    let unusable = |why: String| Stop::Failure(session.address.unusable(why));
    let find = "SELECT name, pg_catalog.to_regclass(name)::oid FROM unnest($1::text[]) name";
    for row in client.query(find, &[&tables]).await? {
        let (name, found): (&str, Option<u32>) = (row.try_get(0)?, row.try_get(1)?);
        allowed.push(found.ok_or_else(|| unusable(format!("it has no table `{name}`")))?);
    }
    if query.contains('\0') {
        return Err(fault(Status::ParseError, "the query holds a NUL character").into());
    }
    // The client looks up new types with queries of its own, whose trees must not be among these.
    let statement = client.prepare(query).await.map_err(|error| match error.as_db_error() {
        Some(it)
            if *it.code() == SqlState::UNDEFINED_TABLE
                && it.routine() == Some("parserOpenTable") =>
        {
            outside(it.message().split('"').nth(1).unwrap_or(it.message()), tables).into()
        }
        Some(it)
            if *it.code() == SqlState::SYNTAX_ERROR
                && it.routine() == Some("exec_parse_message") =>
        {
            not_a_query().into()
        }
        _ => Stop::Client(error),
    })?;
    if statement.columns().is_empty() {
        return Err(not_a_query().into());
    } else if !statement.params().is_empty() {
        return Err(has_parameter().into());
    }
    client.batch_execute(SHOW_TREES).await?;
    session.take_parse_trees();
    let statement = client.prepare(query).await?;
    let trees = session.take_parse_trees();
    client.batch_execute("SET LOCAL debug_print_parse = off").await?;

    let commands = numbers(&trees, &[":commandType"]);
    let locks = trees.iter().any(|tree| tree.contains("{ROWMARKCLAUSE"));
    if commands.is_empty() {
        return Err(unusable(
            "it does not show a query's parse tree, so no query can be judged".into(),
        ));
    } else if locks || commands.iter().any(|command| *command != SELECT) {
        return Err(not_a_query().into());
    }
    if let Some(other) = numbers(&trees, &[":relid"]).into_iter().find(|it| !allowed.contains(it)) {
        let name = client.query_one("SELECT $1::oid::regclass::text", &[&other]).await?;
        return Err(outside(name.try_get(0)?, tables).into());
    }
    match client.query_opt(FORBIDDEN_FUNCTION, &[&numbers(&trees, &FUNCTION_FIELDS)]).await? {
        Some(row) => {
            let why = format!("a query may not call `{}`", row.try_get::<_, &str>(0)?);
            Err(fault(Status::PolicyViolation, why).into())
        }
        None => Ok(statement),
    }
}
