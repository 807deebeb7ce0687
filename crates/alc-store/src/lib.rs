//! The stores that keep journals and key-value memory: SQLite, Postgres, Redis, and the process's memory.

mod counts;
mod index;
mod location;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
mod refusal;
#[cfg(any(feature = "postgres", feature = "redis"))]
mod remote;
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

/// The integers of SQL are signed.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// Opens `memory`, a server's URL or a path, and creates the store if it is missing, or migrates it.
///
/// An existing folder, or a new path with no extension, holds `journal.db`. Any other path is the
/// database itself.
pub async fn open(location: &str) -> Result<Arc<dyn Store>, Failure> {
    Ok(open_location(location, true).await?.unwrap_or_else(|| Arc::new(MemoryStore::default())))
}

/// As [`open`], but it creates nothing: `None` for a store of SQLite or Postgres that is missing.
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

/// Whether processes on several machines can share it.
pub fn is_on_a_server(location: &str) -> bool {
    matches!(Location::parse(location), Ok(Location::Postgres | Location::Redis))
}

#[cfg(not(all(feature = "postgres", feature = "redis")))]
fn not_installed(feature: &str) -> Failure {
    let message = format!(
        "this build lacks the Cargo feature `{feature}`: add it to the features of `alc-agent`"
    );
    Failure::new(alc_ports::Code::FeatureNotInstalled, message)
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
        Location::Redis => Err(not_installed("redis")),
        #[cfg(feature = "postgres")]
        Location::Postgres => {
            Ok(postgres::PostgresStore::open(location, create).await?.map(|it| Arc::new(it) as _))
        }
        #[cfg(not(feature = "postgres"))]
        Location::Postgres => Err(not_installed("postgres-store")),
    }
}
