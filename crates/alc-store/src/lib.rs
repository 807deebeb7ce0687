//! The stores that keep journals and key-value memory: SQLite, Redis, and the process's memory.

mod counts;
mod index;
mod location;
mod memory;
#[cfg(feature = "redis")]
mod redis;
mod refusal;
mod sqlite;

use std::path::PathBuf;
use std::sync::Arc;

use alc_ports::Failure;
use alc_ports::Store;

use location::Location;
pub use memory::MemoryStore;
use sqlite::SqliteStore;

/// The newest layout that this release reads, and the one that it writes.
const FORMAT_VERSION: i64 = 2;

/// Opens `memory`, a `redis://` URL or a path, and creates the store if it is missing, or migrates it.
///
/// An existing folder, or a new path with no extension, holds `journal.db`. Any other path is the
/// database itself.
pub async fn open(location: &str) -> Result<Arc<dyn Store>, Failure> {
    Ok(open_location(location, true).await?.unwrap_or_else(|| Arc::new(MemoryStore::default())))
}

/// As [`open`], but it creates nothing: `None` for a local store that is missing.
/// An older local one is migrated only when it is first written to.
pub async fn open_existing(location: &str) -> Result<Option<Arc<dyn Store>>, Failure> {
    open_location(location, false).await
}

/// The absolute paths of a local store's files and folders, whether or not they exist yet.
///
/// Nothing else in the process may open them, even to read: on Unix, closing any descriptor of a
/// file drops the locks that SQLite holds on it.
pub fn local_paths(location: &str) -> Vec<PathBuf> {
    match Location::parse(location) {
        Ok(Location::Local(local)) => local.paths(),
        _ => Vec::new(),
    }
}

async fn open_location(location: &str, create: bool) -> Result<Option<Arc<dyn Store>>, Failure> {
    match Location::parse(location)? {
        Location::Memory => Ok(Some(Arc::new(MemoryStore::default()))),
        Location::Local(local) => {
            Ok(SqliteStore::open(local, create).await?.map(|it| Arc::new(it) as _))
        }
        #[cfg(feature = "redis")]
        Location::Redis => Ok(Some(Arc::new(redis::RedisStore::open(location).await?))),
        #[cfg(not(feature = "redis"))]
        Location::Redis => Err(Failure::new(
            alc_ports::Code::FeatureNotInstalled,
            "this build lacks the Cargo feature `redis`: add it to the features of `alc-agent`",
        )),
    }
}
