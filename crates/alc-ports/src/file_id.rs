//! Tells one file from another without opening it. On Unix, closing any descriptor of a file drops
//! the locks that SQLite holds on it in this process.

use std::fs::Metadata;
use std::path::Path;

/// The same under each of a file's names. Only Unix gives one; elsewhere, an open file cannot be
/// deleted, so its name is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    #[cfg(unix)]
    pub fn of(found: &Metadata) -> Option<FileId> {
        use std::os::unix::fs::MetadataExt;
        Some(FileId(found.dev(), found.ino()))
    }

    #[cfg(not(unix))]
    pub fn of(_: &Metadata) -> Option<FileId> {
        None
    }

    pub fn at(path: &Path) -> Option<FileId> {
        FileId::of(&path.metadata().ok()?)
    }
}
