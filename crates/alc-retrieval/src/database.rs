//! The index's file: where it is, its tables, and its version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use alc_ports::{Code, Failure};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};

use crate::Embedder;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"alci");
const VERSION: i32 = 1;

const SCHEMA: &str = "
    CREATE TABLE embedder (json TEXT NOT NULL);
    CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, hash TEXT NOT NULL);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, file INTEGER NOT NULL, start_line INTEGER NOT NULL,
        end_line INTEGER NOT NULL, piece INTEGER NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_of_file ON passages (file);
    CREATE TABLE vectors (passage INTEGER PRIMARY KEY, vector BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(
        title, body, content = '', contentless_delete = 1,
        tokenize = 'porter unicode61 remove_diacritics 2'
    );
    -- One segment for a commit, not one for each megabyte, leaves far less to merge.
    INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);";

/// Where the index of `folder` is kept, unless the user names a file.
pub fn default_index(folder: &Path) -> PathBuf {
    folder.join(".alc").join("index.db")
}

/// `index` is an indexed folder, or an index's file.
pub(crate) fn file_of(index: &Path) -> PathBuf {
    if index.is_dir() { default_index(index) } else { index.to_owned() }
}

/// Fails unless `index`, a folder or an index's file, can be searched.
pub fn check(index: &Path) -> Result<(), Failure> {
    Database::open(index).map(drop)
}

pub(crate) struct Database {
    pub(crate) connection: Connection,
    path: PathBuf,
}

pub(crate) fn fault(path: &Path) -> impl Fn(rusqlite::Error) -> Failure + use<> {
    let path = path.to_owned();
    move |error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => foreign(&path),
        _ => Failure::new(Code::Io, format!("the index {}: {error}", path.display())),
    }
}

fn foreign(path: &Path) -> Failure {
    let message = format!("{} is damaged, or is not an index", path.display());
    Failure::new(Code::StoreDamaged, message)
}

impl Database {
    pub(crate) fn open(index: &Path) -> Result<Database, Failure> {
        let path = file_of(index);
        let missing = || {
            let shown = index.display();
            Failure::new(Code::Io, format!("{shown} has no index: make one with `alc index`"))
        };
        if !path.is_file() {
            return Err(missing());
        }
        // It is opened for writing where it may be, so that SQLite can undo a crashed update.
        let database = Database::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if database.is_laid_out()? { Ok(database) } else { Err(missing()) }
    }

    pub(crate) fn create(path: &Path) -> Result<Database, Failure> {
        if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            let make = || {
                let is_ours =
                    folder.file_name().is_some_and(|name| name == ".alc") && !folder.exists();
                std::fs::create_dir_all(folder)?;
                if is_ours { std::fs::write(folder.join(".gitignore"), "*\n") } else { Ok(()) }
            };
            make().map_err(|error| {
                Failure::new(Code::Io, format!("cannot create {}: {error}", folder.display()))
            })?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let database = Database::connect(path.to_owned(), flags)?;
        database.batch("BEGIN IMMEDIATE")?;
        if !database.is_laid_out()? {
            database.batch(&format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};{SCHEMA}"
            ))?;
        }
        database.batch("COMMIT")?;
        Ok(database)
    }

    fn connect(path: PathBuf, flags: OpenFlags) -> Result<Database, Failure> {
        let connection = Connection::open_with_flags(&path, flags).map_err(fault(&path))?;
        connection.busy_timeout(Duration::from_secs(30)).map_err(fault(&path))?;
        Ok(Database { connection, path })
    }

    fn is_laid_out(&self) -> Result<bool, Failure> {
        let facts = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        let found: (i32, i32, i32) =
            self.with(|connection| connection.query_row(facts, [], |row| row.try_into()))?;
        match found {
            (0, 0, 0) => Ok(false),
            (APPLICATION_ID, VERSION, _) => Ok(true),
            (APPLICATION_ID, version, _) if version > VERSION => Err(Failure::new(
                Code::NewerFormat,
                format!("a newer alc wrote the index {}: upgrade alc", self.path.display()),
            )),
            _ => Err(foreign(&self.path)),
        }
    }

    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        work(&self.connection).map_err(fault(&self.path))
    }

    pub(crate) fn batch(&self, statements: &str) -> Result<(), Failure> {
        self.with(|connection| connection.execute_batch(statements))
    }

    pub(crate) fn embedder(&self) -> Result<Option<Embedder>, Failure> {
        let json: Option<String> = self.with(|connection| {
            connection.query_row("SELECT json FROM embedder", [], |row| row.get(0)).optional()
        })?;
        json.map(|json| serde_json::from_str(&json).map_err(|_| foreign(&self.path))).transpose()
    }
}
