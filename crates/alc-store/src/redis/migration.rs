//! From version 1, which had no index and no digests.
//!
//! The version rises first, in one step with a mark that the work is unfinished. So an older alc
//! stops writing, and whoever opens the store next finishes the work before it reads anything.

use alc_ports::{Code, Failure, Store};

use super::server::NO_ARGUMENTS;
use super::{RedisStore, digest_fields};

impl RedisStore {
    pub(super) async fn migrate(&self) -> Result<(), Failure> {
        // Where the scan of the runs stands, while there is one.
        let mut cursor: Option<String> = self.server.run("open", "", "", NO_ARGUMENTS).await?;
        while let Some(at) = cursor {
            let (next, ids): (String, Vec<String>) = self.server.run("scan", "", "", &at).await?;
            for id in ids {
                let (length, digest) = match self.read(&id).await {
                    Ok(run) => (run.records.len(), crate::digest_of(&run)),
                    Err(failure) if failure.code == Code::Store => return Err(failure),
                    Err(_) => (0, None),
                };
                self.server
                    .run::<()>("enlist", &id, "", (length, digest_fields(digest.as_ref())))
                    .await?;
            }
            cursor = self.server.run("scanned", "", "", (&at, &next)).await?;
        }
        Ok(())
    }
}
