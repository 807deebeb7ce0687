//! Indexes a folder into one SQLite file, and finds the passages that answer a query.

mod database;
mod embed;
mod meaning;
mod open;
mod passages;
mod search;
mod terms;
#[cfg(test)]
mod tests;
mod update;
mod words;

pub use database::{check, default_index};
pub use embed::{Embedder, Env};
pub use search::{Hit, search};
pub use update::{Indexed, index};
