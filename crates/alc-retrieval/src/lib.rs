//! Indexes a folder into one SQLite file, and finds the passages that answer a query.

mod database;
mod embed;
mod passages;
mod search;
mod terms;
mod update;

pub use database::{check, default_index};
pub use embed::{Embedder, Env};
pub use search::{Hit, search};
pub use update::{Indexed, index};
