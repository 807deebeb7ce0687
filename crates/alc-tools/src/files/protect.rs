//! The files that belong to the run itself, which its tools may not touch.
//!
//! None of them is ever opened here. Closing any descriptor of a database, or of its `-shm` file,
//! drops the locks that SQLite holds on it in this process.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alc_ports::{FileId, database_beside, sqlite_files};

use super::jail::follow_links;
use crate::Config;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

struct Listed {
    given: PathBuf,
    /// Free of links, as they were at first. The file's identity covers any later change.
    real: PathBuf,
    is_hidden: bool,
}

impl Listed {
    fn new((given, is_hidden): (&PathBuf, bool)) -> Option<Listed> {
        let real = std::path::absolute(given).and_then(|path| follow_links(&path)).ok()?;
        Some(Listed { given: given.clone(), real, is_hidden })
    }

    /// Whether `file` is inside it, or is one of SQLite's beside it.
    fn has(&self, file: FileId) -> bool {
        holds(&self.given, file) || sqlite_files(&self.real).any(|it| FileId::at(&it) == Some(file))
    }
}

/// Each path as it was given, and whether it is hidden.
pub fn of_the_run(config: &Config) -> impl Iterator<Item = (&PathBuf, bool)> {
    let hidden = config.hidden.iter().chain(&config.state_dir).map(|path| (path, true));
    hidden.chain(config.protected.iter().map(|path| (path, false)))
}

/// Each path that a command may not write, and whether it may not read it either.
pub fn protected(config: &Config) -> impl Iterator<Item = (PathBuf, bool)> {
    of_the_run(config).filter_map(Listed::new).flat_map(|listed| {
        let is_unreadable = listed.is_hidden || listed.real.is_dir();
        sqlite_files(&listed.real).map(move |path| (path, is_unreadable))
    })
}

/// The paths that file tools keep away from. One list serves many calls.
#[derive(Clone)]
pub(crate) struct OffLimits(Arc<[Listed]>);

impl OffLimits {
    pub(crate) fn of(config: &Config) -> OffLimits {
        let databases = config.databases.iter().map(|path| (path, true));
        OffLimits(of_the_run(config).chain(databases).filter_map(Listed::new).collect())
    }

    pub(super) fn now(&self) -> Protection {
        let found = self.0.iter().map(|listed| fs::metadata(&listed.given).ok());
        Protection { found: found.collect(), paths: self.clone() }
    }
}

/// Those paths, with what is at each as a call begins.
pub(super) struct Protection {
    paths: OffLimits,
    found: Vec<Option<Metadata>>,
}

impl Protection {
    /// `path` is absolute and has no links in it.
    pub(super) fn forbids(&self, path: &Path, access: Access) -> bool {
        self.covers(path, access)
            || database_beside(path).is_some_and(|it| self.covers(&it, access))
    }

    fn covers(&self, path: &Path, access: Access) -> bool {
        let applies = |(listed, found): &(&Listed, &Option<Metadata>)| {
            access == Access::Write || listed.is_hidden || found.iter().any(Metadata::is_dir)
        };
        let entries = self.paths.0.iter().zip(&self.found).filter(applies);
        if entries.clone().any(|(listed, _)| path.starts_with(&listed.real)) {
            return true;
        }
        // Identity catches other letter cases, other mounts and hard links.
        let existing =
            |(listed, found): (_, &Option<_>)| Some((listed, FileId::of(found.as_ref()?)?));
        let existing: Vec<(&Listed, FileId)> = entries.filter_map(existing).collect();
        if existing.is_empty() {
            return false;
        }
        let own = fs::metadata(path).ok();
        let folders = path.ancestors().skip(1).filter_map(FileId::at);
        let around = Vec::from_iter(own.as_ref().and_then(FileId::of).into_iter().chain(folders));
        let linked = own.filter(has_other_names).and_then(|it| FileId::of(&it));
        existing
            .iter()
            .any(|(listed, id)| around.contains(id) || linked.is_some_and(|file| listed.has(file)))
    }
}

fn holds(folder: &Path, file: FileId) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        entry.metadata().is_ok_and(|found| {
            FileId::of(&found) == Some(file) || found.is_dir() && holds(&entry.path(), file)
        })
    })
}

#[cfg(unix)]
fn has_other_names(found: &Metadata) -> bool {
    found.is_file() && std::os::unix::fs::MetadataExt::nlink(found) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}
