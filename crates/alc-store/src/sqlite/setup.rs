//! Opens a database, and finds out what it is before anything is written to it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::fault::{Fault, patiently};
use super::{layout, listing};
use crate::location::Local;

/// A connection as those of other processes are, with the database's version. The file must exist.
pub(super) fn connect(local: &Local) -> Result<(Connection, i64), Fault> {
    let connection = open(local, OpenFlags::SQLITE_OPEN_READ_WRITE, "")?;
    if connection.is_readonly(MAIN_DB)? {
        // To read it so would leave files beside it that are read-only too.
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only").into());
    }
    // Closing folds the log into the database, which would change a store that we then refuse.
    let keep_log = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
    connection.set_db_config(keep_log, local.beside("-wal").exists())?;
    let version = patiently(Instant::now(), || layout::version(&connection))?;
    // macOS flushes the drive's cache only with `fullfsync`.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
    connection.set_db_config(keep_log, false)?;
    Ok((connection, version))
}

/// For a database that cannot be written, or has no room beside it. It makes no file. Nothing else
/// in this process may have the database open, since to close this would drop their locks.
pub(super) fn connect_read_only(local: &Local) -> Result<(Connection, i64), Fault> {
    let attempt = |options, pragma| {
        let connection = open(local, OpenFlags::SQLITE_OPEN_READ_ONLY, options)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch(pragma)?;
        patiently(Instant::now(), || layout::version(&connection))
            .map(|version| (connection, version))
    };
    if !local.beside("-wal").metadata().is_ok_and(|log| log.len() > 0) {
        return attempt("immutable=1", "");
    }
    // With no index of the log to share, it makes one in memory, and can take no locks.
    let alone = if cfg!(unix) { "vfs=unix-none" } else { "vfs=win32-none" };
    attempt("readonly_shm=1", "").or_else(|_| attempt(alone, "PRAGMA locking_mode = EXCLUSIVE"))
}

/// Closing our descriptor of a new file would drop any lock that another thread had on it.
static OPENING: Mutex<()> = Mutex::new(());

fn open(local: &Local, access: OpenFlags, options: &str) -> Result<Connection, Fault> {
    let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    // SQLite takes a file of one byte for an empty database, and would overwrite it.
    if local.database.metadata()?.len() == 1 {
        return Err(Fault::Foreign);
    }
    let path = percent_encode(local.database.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = access | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{path}?{options}"), flags)?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.set_prepared_statement_cache_capacity(64);
    listing::add_functions(&connection)?;
    Ok(connection)
}

pub(super) fn create_if_missing(local: &Local) -> io::Result<()> {
    let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    if local.database.try_exists()? { Ok(()) } else { create_file(local) }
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
