//! Runs that survive a crash, wait for people, and replay.

// The tools here are shell lines, and the crashes are signals.
#![cfg(unix)]

mod batch;
mod boundaries;
mod crashing;
mod erasing;
mod faulty_store;
mod finding;
mod fixtures;
mod fork;
mod from_rust;
#[cfg(target_os = "linux")]
mod full_disk;
mod generated;
mod halved_batch;
mod killing;
mod kills;
mod migrate;
mod migrated;
mod outage;
mod outcomes;
mod pausing;
mod policy;
mod refund;
mod replay;
mod requests;
mod retry;
mod rollback;
mod sharing;
mod store_faults;
mod till;
mod transfer;
mod world;
