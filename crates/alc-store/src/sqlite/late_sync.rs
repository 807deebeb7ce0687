//! Syncs the log when no commit has for a while, so that a power cut loses only the last moment.

use std::fs::File;
use std::time::Duration;

use tokio::task::JoinHandle;

use crate::location::Local;

const LONGEST_UNSYNCED: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct LateSync(Option<JoinHandle<()>>);

impl LateSync {
    pub(super) fn after_commit(&mut self, was_synced: bool, local: &Local) {
        match self.0.take().filter(|timer| !timer.is_finished()) {
            Some(timer) if was_synced => timer.abort(),
            None if was_synced => {}
            Some(timer) => self.0 = Some(timer),
            None => self.0 = Some(tokio::spawn(sync_soon(local.clone()))),
        }
    }
}

/// SQLite keeps no lock on the log, so closing it drops none. A bad disk fails a later commit.
async fn sync_soon(local: Local) {
    tokio::time::sleep(LONGEST_UNSYNCED).await;
    let sync = move || File::options().write(true).open(local.beside("-wal"))?.sync_data();
    drop(tokio::task::spawn_blocking(sync));
}
