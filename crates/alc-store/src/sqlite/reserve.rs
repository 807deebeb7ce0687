//! A file of zeros beside the database. To delete a run takes room, so on a full disk this goes.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use crate::location::Local;

/// For SQLite's index of its log, and the log of one small deletion.
const LEAST: u64 = 192 << 10;
/// It grows by this much at a time, and a probe asks for this much more.
const STEP: u64 = 64 << 10;
/// Twice the log's usual limit.
const MOST: u64 = 8 << 20;

pub(super) struct Reserve {
    path: PathBuf,
    database: PathBuf,
    log: PathBuf,
    /// The size of database for which it is known to be enough.
    covers: u64,
}

impl Reserve {
    pub(super) fn beside(local: &Local) -> Reserve {
        let (path, log) = (local.beside("-reserve"), local.beside("-wal"));
        Reserve { path, log, database: local.database.clone(), covers: 0 }
    }

    /// Gives the size that it had.
    fn grow_to(&self, bytes: u64) -> io::Result<u64> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.append(true).create(true).open(&self.path)?;
        let before = file.metadata()?.len();
        // Zeros that are written take room, where a file that is only made longer takes none.
        io::copy(&mut io::repeat(0).take(bytes.saturating_sub(before)), &mut file).map(|_| before)
    }

    fn shrink_to(&self, bytes: u64) {
        if self.path.metadata().is_ok_and(|found| found.len() > bytes) {
            File::options().write(true).open(&self.path).and_then(|it| it.set_len(bytes)).ok();
        }
    }

    /// Holds the room that the log needs in order to be folded into a database of `size` bytes.
    pub(super) fn cover(&mut self, size: u64) -> io::Result<()> {
        if size > self.covers {
            let unfolded = size.saturating_sub(self.database.metadata()?.len()) / STEP;
            self.grow_to(MOST.min(LEAST + (unfolded + 1) * STEP))?;
            self.covers = size.next_multiple_of(STEP);
        }
        Ok(())
    }

    /// Fails unless the disk has room to spare.
    pub(super) fn probe(&self) -> io::Result<()> {
        let size = self.grow_to(LEAST + STEP)?.max(LEAST + STEP);
        let grown = self.grow_to(size + STEP);
        self.shrink_to(size);
        grown.map(drop)
    }

    pub(super) fn release(&mut self) {
        self.covers = 0;
        self.shrink_to(0);
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        // While there is a log, another process has the store open, or there was no room to fold it.
        if self.covers > 0 && !self.log.exists() {
            self.shrink_to(LEAST + STEP);
        }
    }
}
