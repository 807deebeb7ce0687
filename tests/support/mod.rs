//! What the end-to-end tests and the bench share.

// Each binary that includes this module uses a different part of it.
#![allow(dead_code)]

#[path = "../../crates/alc-store/tests/stores/certificate.rs"]
mod certificate;
#[path = "../../crates/alc-providers/tests/api/loopback.rs"]
pub(crate) mod loopback;
#[cfg(unix)]
#[path = "../../crates/alc-store/tests/stores/postgres_server.rs"]
pub(crate) mod postgres_server;
mod project;
#[path = "../../crates/alc-store/tests/stores/redis_server.rs"]
pub(crate) mod redis_server;
pub(crate) mod user_crate;

#[allow(unused_imports)]
pub(crate) use project::{
    Output, Project, compile, path_with_alc, repository, without_ids_and_times,
};
