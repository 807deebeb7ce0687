//! The files that belong to the run itself, which its tools may not touch.

use std::fs::{self, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::jail::follow_links;
use crate::Config;

/// A file's identity, the same under each of its names.
type Identity = (u64, u64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

struct Entry {
    path: PathBuf,
    identity: Option<Identity>,
    is_store: bool,
}

pub(super) struct Protection(Vec<Entry>);

/// Each path, and whether it is part of the store, which may not be read either.
pub fn protected(config: &Config) -> impl Iterator<Item = (PathBuf, bool)> + use<> {
    Protection::new(config).0.into_iter().map(|entry| (entry.path, entry.is_store))
}

impl Protection {
    pub(super) fn new(config: &Config) -> Protection {
        let mut entries = Vec::new();
        let hidden = config.hidden.iter().map(|path| (path, true));
        let others = config.protected.iter().chain(&config.state_dir).map(|path| (path, false));
        for (path, is_hidden) in hidden.chain(others) {
            let Ok(path) = std::path::absolute(path).and_then(|path| follow_links(&path)) else {
                continue;
            };
            let is_database = is_database(&path);
            let is_store = is_hidden || is_database || path.is_dir();
            let suffixes: &[&str] =
                if is_database { &["", "-wal", "-shm", "-journal"] } else { &[""] };
            for suffix in suffixes {
                let mut path = path.clone();
                path.as_mut_os_string().push(suffix);
                let identity = fs::metadata(&path).ok().and_then(|found| identity(&found));
                entries.push(Entry { path, identity, is_store });
            }
        }
        Protection(entries)
    }

    /// `path` is absolute and has no links in it.
    pub(super) fn forbids(&self, path: &Path, access: Access) -> bool {
        let entries = || self.0.iter().filter(|entry| entry.is_store || access == Access::Write);
        if entries().next().is_none() {
            return false;
        }
        // Identity catches other letter cases, other mounts and hard links.
        let identities: Vec<_> =
            path.ancestors().filter_map(|path| identity(&fs::metadata(path).ok()?)).collect();
        let linked =
            fs::metadata(path).ok().filter(has_other_names).and_then(|found| identity(&found));
        entries().any(|entry| {
            path.starts_with(&entry.path)
                || entry.identity.is_some_and(|identity| identities.contains(&identity))
                || linked.is_some_and(|file| holds(&entry.path, file))
        })
    }
}

/// Closing any descriptor of a database drops this process's locks on it, and the store may have
/// it open. So a file is known for one by the companions of an open database before it is read.
fn is_database(path: &Path) -> bool {
    let has = |suffix| Path::new(&[path.as_os_str(), suffix].join("".as_ref())).exists();
    let mut header = [0; 16];
    path.is_file()
        && (["-wal", "-shm", "-journal"].iter().any(|suffix| has(suffix.as_ref()))
            || fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
                && header == *b"SQLite format 3\0")
}

fn holds(folder: &Path, file: Identity) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        entry.metadata().is_ok_and(|found| {
            identity(&found) == Some(file) || found.is_dir() && holds(&entry.path(), file)
        })
    })
}

#[cfg(unix)]
fn identity(found: &Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    Some((found.dev(), found.ino()))
}

#[cfg(unix)]
fn has_other_names(found: &Metadata) -> bool {
    found.is_file() && std::os::unix::fs::MetadataExt::nlink(found) > 1
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<Identity> {
    None
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}
