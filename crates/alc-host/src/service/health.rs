//! Whether the store would take a record.

use std::time::{Duration, Instant};

use super::Service;

/// Anyone may ask, so an answer is given again for this long.
const FRESH: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) type LastProbe = tokio::sync::Mutex<Option<(Instant, bool)>>;

impl Service {
    /// False while the store is full, read-only, locked or out of reach.
    pub async fn is_store_up(&self) -> bool {
        let mut last = self.0.last_probe.lock().await;
        if let Some((_, is_up)) = last.filter(|(at, _)| at.elapsed() < FRESH) {
            return is_up;
        }
        let probed = tokio::time::timeout(PATIENCE, self.0.store.probe()).await;
        let is_up = matches!(probed, Ok(Ok(())));
        if let (Ok(Err(why)), true) = (probed, last.is_none_or(|(_, was_up)| was_up)) {
            tracing::warn!("{}", why.message);
        }
        last.insert((Instant::now(), is_up)).1
    }
}
