//! Judges a model's query before it sees any data.
//!
//! The query is compiled against an empty database that has the allowed tables and no others.
//! SQLite's authorizer alone would not do: it is not told of the columns that a `USING` join
//! reads, and it cannot tell an allowed view from a `WITH` clause of the same name.

use std::sync::LazyLock;

use alc_ir::Status;
use alc_ports::Failure;
use regex::Regex;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode, OptionalExtension};

use super::database::{Database, message};
use crate::executors::sql::{has_parameter, not_a_query, outside};
use crate::executors::{Fault, fault};

/// What every database has, the empty one too. SQL has no way to escape a letter in a name.
static OWN_TABLES: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(?i-u)\b(sqlite_(master|schema|temp_\w+|dbpage|stmt)|pragma_\w+|dbstat)\b";
    Regex::new(names).expect("the pattern is valid")
});

pub(super) struct StandIn<'a> {
    connection: Connection,
    tables: &'a [String],
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A statement that makes an empty table like this table or view, if there is one.
fn twin(real: &Connection, table: &str) -> rusqlite::Result<Option<String>> {
    let find = "SELECT sql FROM sqlite_schema
                WHERE type IN ('table', 'view') AND name = ?1 COLLATE NOCASE";
    match real.query_row(find, [table], |row| row.get::<_, String>(0)).optional()? {
        Some(sql) if sql.starts_with("CREATE VIRTUAL TABLE") => Ok(Some(sql)),
        Some(_) => {
            let all = real.prepare(&format!("SELECT * FROM {}", quoted(table)))?;
            let columns: Vec<String> = all.column_names().map(quoted).collect();
            Ok(Some(format!(
                "CREATE TABLE IF NOT EXISTS {} ({})",
                quoted(table),
                columns.join(", ")
            )))
        }
        None => Ok(None),
    }
}

fn only_reading(context: AuthContext<'_>) -> Authorization {
    use AuthAction::*;
    match context.action {
        Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        Select | Read { .. } | Recursive | Function { .. } => Authorization::Allow,
        _ => Authorization::Deny,
    }
}

impl StandIn<'_> {
    pub(super) fn of<'a>(real: &Database, tables: &'a [String]) -> Result<StandIn<'a>, Failure> {
        let broken = |error| real.unusable(message(&error));
        let mut connection = Connection::open_in_memory().map_err(broken)?;
        for table in tables {
            let twin = twin(&real.connection, table).map_err(broken)?;
            let twin = twin.ok_or_else(|| real.unusable(format!("it has no table `{table}`")))?;
            connection.execute(&twin, []).map_err(broken)?;
        }
        // These set themselves up at their first use, which the authorizer would take for a write.
        connection.prepare("SELECT 1 FROM json_each('1'), json_tree('1')").map_err(broken)?;
        connection.authorizer(Some(only_reading)).map_err(broken)?;
        Ok(StandIn { connection, tables })
    }

    pub(super) fn vet(&self, query: &str) -> Result<(), Fault> {
        let outside = |table: &str| outside(table, self.tables);
        if let Some(own) = OWN_TABLES.find(query) {
            return Err(outside(own.as_str()));
        }
        let statement = self.connection.prepare(query).map_err(|error| {
            let words = message(&error);
            let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
            match words.strip_prefix("no such table: ") {
                Some(table) => outside(table),
                None if matches!(error, rusqlite::Error::MultipleStatement)
                    || error.sqlite_error_code()
                        == Some(ErrorCode::AuthorizationForStatementDenied)
                    || has(&["not authorized"]) =>
                {
                    not_a_query()
                }
                None if has(&["syntax error", "incomplete input", "unrecognized token"]) => {
                    fault(Status::ParseError, words)
                }
                None => fault(Status::TypeError, words),
            }
        })?;
        if !statement.readonly() || statement.column_count() == 0 || statement.is_explain() != 0 {
            Err(not_a_query())
        } else if statement.parameter_count() > 0 {
            Err(has_parameter())
        } else {
            Ok(())
        }
    }
}
