//! Finds out what a database is before anything is written to it, and lays out a new one.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::database::{Fault, patiently};
use super::tables::SCHEMA;
use crate::FORMAT_VERSION;
use crate::location::Local;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"alcj");

/// None if there is no store yet, and `create` is false.
pub(super) fn connect(local: &Local, create: bool) -> Result<Option<Connection>, Fault> {
    let Some(mut connection) = open_file(local, create)? else { return Ok(None) };
    connection.busy_timeout(Duration::ZERO)?;
    // Closing folds the log into the database, which would change a store that we then refuse.
    let keep_log = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
    connection.set_db_config(keep_log, local.beside("-wal").exists())?;
    let usable = patiently(Instant::now(), || {
        if !is_laid_out(&connection)? {
            if !create {
                return Ok(false);
            }
            lay_out(&mut connection)?;
        }
        // macOS flushes the drive's cache only with `fullfsync`.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON",
        )?;
        Ok(true)
    })?;
    connection.set_db_config(keep_log, false)?;
    Ok(usable.then_some(connection))
}

fn open_file(local: &Local, create: bool) -> Result<Option<Connection>, Fault> {
    // Closing our descriptor of a new file would drop any lock that another thread had on it.
    static OPENING: Mutex<()> = Mutex::new(());
    let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    if !local.database.try_exists()? {
        if !create {
            return Ok(None);
        }
        create_file(local)?;
    } else if local.database.metadata()?.len() == 1 {
        // SQLite takes a file of one byte for an empty database, and would overwrite it.
        return Err(Fault::Foreign);
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Ok(Some(Connection::open_with_flags(&local.database, flags)?))
}

/// A journal holds prompts and tool output, so it is kept from other users and from git.
fn create_file(local: &Local) -> io::Result<()> {
    let folder = local.folder();
    if local.in_folder {
        folder.parent().map_or(Ok(()), fs::create_dir_all)?;
        if is_new(private_folder().create(folder))? {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
    } else {
        fs::create_dir_all(folder)?;
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    is_new(options.write(true).create_new(true).open(&local.database)).map(drop)
}

fn is_new<T>(created: io::Result<T>) -> io::Result<bool> {
    match created {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created.map(|_| true),
    }
}

pub(super) fn private_folder() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// False for an empty database, and an error for any that is not ours to use.
fn is_laid_out(connection: &Connection) -> Result<bool, Fault> {
    let identity: (i32, i64, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match identity {
        (0, 0, 0) => Ok(false),
        (APPLICATION_ID, FORMAT_VERSION, _) => Ok(true),
        (APPLICATION_ID, version, _) if version > FORMAT_VERSION => Err(Fault::Newer(version)),
        _ => Err(Fault::Foreign),
    }
}

fn lay_out(connection: &mut Connection) -> Result<(), Fault> {
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if !is_laid_out(&transaction)? {
        transaction.execute_batch(SCHEMA)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    Ok(transaction.commit()?)
}
