//! The system's lock on one empty file. It ends with the process, and no child keeps it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use same_file::Handle;

use super::setup::private_folder;

pub(super) struct RunLock {
    id: String,
    path: PathBuf,
    file: Handle,
    _counted: Arc<()>,
}

/// An id is any text, and some file systems ignore letter case.
fn path_of(folder: &Path, id: &str) -> PathBuf {
    folder.join(alc_ir::sha256_hex(id))
}

impl RunLock {
    pub(super) fn is_held(folder: &Path, id: &str) -> bool {
        let Ok(file) = File::open(path_of(folder, id)) else { return false };
        let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        let _ = file.unlock();
        is_held
    }

    /// None if the run is held, by this process or another.
    pub(super) fn take(folder: &Path, id: &str, counted: Arc<()>) -> io::Result<Option<RunLock>> {
        private_folder().recursive(true).create(folder)?;
        let path = path_of(folder, id);
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have removed the file after we opened it.
            let file = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == file => {
                    return Ok(Some(RunLock { id: id.into(), path, file, _counted: counted }));
                }
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    /// Keeps the run held while `work` is in flight, even if whoever asked for it is cancelled.
    pub(super) fn guard<T, F: Fn(&Connection, &str) -> T>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Fn(&Connection) -> T + use<T, F> {
        let lock = Arc::clone(self);
        move |connection| work(connection, &lock.id)
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        // A file that stays behind is harmless: the lock counts, not the name.
        let _ = fs::remove_file(&self.path);
        // Closing is not enough while a child that is just starting has a copy of the descriptor.
        let _ = self.file.as_file().unlock();
    }
}
