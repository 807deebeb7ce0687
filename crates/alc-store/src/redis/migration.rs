//! From version 1, which had no index and no digests.
//!
//! The version rises first, in one step with a mark that the work is unfinished. So an older alc
//! stops writing, and whoever opens the store next finishes the work before it reads anything.

use alc_ports::{Code, Failure, Store};

use super::server::NO_ARGUMENTS;
use super::{RedisStore, owner_fields, standing_fields};
use crate::index::Indexed;

impl RedisStore {
    pub(super) async fn migrate(&self) -> Result<(), Failure> {
        // Where the scan of the runs stands, and then that of memory, while there is one.
        let mut cursor: Option<String> = self.server.run("open", "", "", NO_ARGUMENTS).await?;
        while let Some(at) = cursor {
            let (next, ids): (String, Vec<String>) = self.server.run("scan", "", "", &at).await?;
            for id in ids {
                let found = match self.read(&id).await {
                    Ok(run) => Some((run.records.len(), Indexed::of(&run))),
                    Err(failure) if failure.code == Code::Store => return Err(failure),
                    Err(_) => None,
                };
                let fields = found.as_ref().map(|(length, it)| {
                    let standing =
                        standing_fields(it.summary.status, it.digest.as_ref(), &it.costs, it.due);
                    (length, owner_fields(&it.summary, &it.labels), standing)
                });
                self.server.run::<()>("enlist", &id, "", fields).await?;
            }
            cursor = self.server.run("scanned", "", "", (&at, &next)).await?;
        }
        Ok(())
    }
}
