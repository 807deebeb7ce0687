//! The runs that one store object holds.
//!
//! The server excludes other stores, and this excludes our own tasks. So a lease of ours that we
//! could not release, because the server was away, never stands in our way.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) struct Holder {
    pub(crate) id: String,
    claims: AtomicU64,
    /// Each run's token.
    held: Mutex<HashMap<String, String>>,
}

/// Keeps the holder's other tasks from a run, until it is dropped.
pub(crate) struct Claim {
    holder: Arc<Holder>,
    pub(crate) id: String,
    /// What the server knows it by: `HOLDER/COUNT`.
    pub(crate) token: String,
}

impl Holder {
    pub(crate) fn new() -> Arc<Holder> {
        let (claims, held) = Default::default();
        Arc::new(Holder { id: alc_journal::fresh_seed(), claims, held })
    }

    pub(crate) fn held(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn without_own(&self, mut ids: Vec<String>) -> Vec<String> {
        let held = self.held();
        ids.retain(|id| !held.contains_key(id));
        ids
    }

    /// None if one of our own tasks holds the run.
    pub(crate) fn claim(self: &Arc<Self>, id: &str) -> Option<Claim> {
        let mut held = self.held();
        (!held.contains_key(id)).then(|| {
            let token = format!("{}/{}", self.id, self.claims.fetch_add(1, Ordering::Relaxed));
            held.insert(id.into(), token.clone());
            Claim { holder: Arc::clone(self), id: id.into(), token }
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.holder.held().remove(&self.id);
    }
}
