//! `alc serve --runner temporal` and `alc worker`, against a real Temporal and a real Redis.

mod cluster;
mod crashes;
mod dev_server;
mod pauses;
mod settings;
mod stopping;
