//! A run is held while its name in the folder of locks leads to a file that is locked. The system's
//! lock ends with the process, and no child keeps it.
//!
//! A store locks one file, and gives it the name of each run that it holds. A file for each run
//! would take a descriptor, and ext4 can take longer to make one for each that it has just deleted.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::Connection;

use super::setup::private_folder;

const HOLDER: &str = "holder-";

/// An empty file that this process has made and locked.
struct Locked {
    path: PathBuf,
    file: File,
}

#[cfg(unix)]
fn is_same(file: &File, path: &Path) -> io::Result<bool> {
    use alc_ports::FileId;
    Ok(FileId::of(&path.metadata()?) == FileId::of(&file.metadata()?))
}

#[cfg(windows)]
fn is_same(file: &File, path: &Path) -> io::Result<bool> {
    use same_file::Handle;
    Ok(Handle::from_path(path)? == Handle::from_file(file.try_clone()?)?)
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    match is_same(file, path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        compared => compared,
    }
}

/// False if someone else has locked it.
fn is_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Err(TryLockError::Error(error)) => Err(error),
        attempt => Ok(attempt.is_ok()),
    }
}

/// Removes a name that a dead process has left. False if its holder lives.
fn clear(path: &Path) -> io::Result<bool> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        file => file?,
    };
    // Shared, since the dead holder's other runs have the same file.
    if !is_granted(file.try_lock_shared())? {
        return Ok(false);
    }
    // Of two that find it dead, the slower must not remove the name that the faster has taken.
    let turn = File::options().append(true).create(true).open(path.with_file_name("clearing"))?;
    turn.lock()?;
    let cleared = is_at(&file, path).and_then(|is| if is { fs::remove_file(path) } else { Ok(()) });
    turn.unlock().and(cleared).map(|()| true)
}

impl Locked {
    /// None if a living holder has the name.
    fn at(path: &Path) -> io::Result<Option<Locked>> {
        loop {
            match File::create_new(path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    if !clear(path)? {
                        return Ok(None);
                    }
                }
                created => {
                    // Until it is locked, another may take it for dead.
                    let file = created?;
                    if is_granted(file.try_lock())? && is_at(&file, path)? {
                        return Ok(Some(Locked { path: path.to_owned(), file }));
                    }
                }
            }
        }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // A file that stays behind is harmless: the lock counts, not the name.
        let _ = fs::remove_file(&self.path);
        // Closing is not enough while a child that is just starting has a copy of the descriptor.
        let _ = self.file.unlock();
    }
}

pub(super) struct Locks {
    folder: PathBuf,
    /// Made for the first run.
    own: Mutex<Option<Arc<Locked>>>,
}

impl Locks {
    pub(super) fn new(folder: PathBuf) -> Locks {
        Locks { folder, own: Mutex::default() }
    }

    /// An id is any text, and some file systems ignore letter case.
    fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(alc_ir::sha256_hex(id))
    }

    /// Another, if it would be the one that is `gone`.
    fn own(&self, gone: Option<&Arc<Locked>>) -> io::Result<Arc<Locked>> {
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(own) = own.as_ref().filter(|own| gone.is_none_or(|it| !Arc::ptr_eq(it, own))) {
            return Ok(own.clone());
        }
        private_folder().recursive(true).create(&self.folder)?;
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(HOLDER.as_bytes()) {
                clear(&entry.path()).ok();
            }
        }
        let path = self.folder.join(format!("{HOLDER}{}", alc_journal::fresh_seed()));
        let locked = Locked::at(&path)?.ok_or(ErrorKind::AlreadyExists)?;
        Ok(own.insert(Arc::new(locked)).clone())
    }

    pub(super) fn is_held(&self, id: &str) -> bool {
        let Ok(file) = File::open(self.path_of(id)) else { return false };
        let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        let _ = file.unlock();
        is_held
    }

    /// None if the run is held, by this process or another.
    pub(super) fn take(&self, id: &str, counted: Arc<()>) -> io::Result<Option<RunLock>> {
        let (path, mut own) = (self.path_of(id), self.own(None)?);
        let mut may_be_gone = true;
        let file = loop {
            match fs::hard_link(&own.path, &path).map_err(|error| error.kind()) {
                Ok(()) => break Some(own),
                Err(ErrorKind::AlreadyExists) if clear(&path)? => {}
                Err(ErrorKind::AlreadyExists) => break None,
                Err(ErrorKind::NotFound) if std::mem::take(&mut may_be_gone) => {
                    own = self.own(Some(&own))?;
                }
                // The file system has no links, or the file has as many as it can.
                Err(_) => break Locked::at(&path)?.map(Arc::new),
            }
        };
        Ok(file.map(|file| RunLock { id: id.into(), path, file, _counted: counted }))
    }
}

pub(super) struct RunLock {
    id: String,
    path: PathBuf,
    file: Arc<Locked>,
    _counted: Arc<()>,
}

impl RunLock {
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
        // A file of the run's own removes its name itself.
        if self.path != self.file.path {
            let _ = fs::remove_file(&self.path);
        }
    }
}
