//! The database of a `:sql` tool or of the `sql` executor.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Database {
    /// The path is from the program's folder.
    Sqlite(String),
    /// The environment variable that holds its URL.
    Postgres { secret: String },
}

impl Database {
    /// What a model is told to write for.
    pub fn dialect(&self) -> &'static str {
        match self {
            Database::Sqlite(_) => "SQLite",
            Database::Postgres { .. } => "PostgreSQL",
        }
    }
}
