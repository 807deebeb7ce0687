//! The one way in which a child process starts.

pub trait Spawner: Send + Sync {}
