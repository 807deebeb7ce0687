//! What the text after `--store` names.

use std::path::{Path, PathBuf};

use alc_ports::{Code, Failure, sqlite_files};

pub(crate) enum Location {
    Memory,
    Postgres,
    Redis,
    Local(Local),
}

#[derive(Clone)]
pub(crate) struct Local {
    pub(crate) database: PathBuf,
    /// Whether the user named the database's folder, which is then the store's own if it is new.
    pub(crate) in_folder: bool,
}

impl Location {
    pub(crate) fn parse(text: &str) -> Result<Location, Failure> {
        // A URL may hold a password, so no message repeats the text.
        let usage = |problem: &str| {
            let message = format!(
                "{problem}: a store is a path, a `postgres://` or `redis://` URL, or `memory`"
            );
            Failure::new(Code::Usage, message)
        };
        let scheme = text.trim_start().split_once(':').map(|(scheme, _)| scheme.to_lowercase());
        match scheme.as_deref() {
            None if text == "memory" => return Ok(Location::Memory),
            Some("redis" | "rediss") => return Ok(Location::Redis),
            Some("postgres" | "postgresql") => return Ok(Location::Postgres),
            Some(driven) if driven.starts_with("postgresql+") => return Ok(Location::Postgres),
            Some(_) if text.contains("://") => return Err(usage("this kind of URL is unknown")),
            _ => {}
        }
        // Being absolute also keeps SQLite from reading `:memory:` and `file:` as its own syntax.
        let path = std::path::absolute(text).map_err(|error| usage(&error.to_string()))?;
        let in_folder = match path.metadata() {
            Ok(found) => found.is_dir(),
            Err(_) => path.extension().is_none() || text.ends_with(std::path::is_separator),
        };
        let database = if in_folder { path.join("journal.db") } else { path };
        Ok(Location::Local(Local { database, in_folder }))
    }
}

const LOCKS: &str = "-locks";

fn with_suffix(mut path: PathBuf, suffix: &str) -> PathBuf {
    path.as_mut_os_string().push(suffix);
    path
}

impl Local {
    /// A file that goes with the database. Like SQLite, it follows a link to the real one.
    pub(crate) fn beside(&self, suffix: &str) -> PathBuf {
        with_suffix(self.real(), suffix)
    }

    fn real(&self) -> PathBuf {
        self.database.canonicalize().unwrap_or_else(|_| self.database.clone())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.database.parent().unwrap_or(&self.database)
    }

    pub(crate) fn locks(&self) -> PathBuf {
        self.beside(LOCKS)
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let (mut paths, real) = (vec![self.database.clone()], self.real());
        paths.extend(sqlite_files(&real));
        paths.extend(["-reserve", LOCKS].map(|suffix| with_suffix(real.clone(), suffix)));
        paths.dedup();
        paths
    }
}
