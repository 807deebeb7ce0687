//! What the servers on one store learn from it of one another's runs.

use std::time::Duration;

use alc_engine::{Error, Value};
use alc_ports::{Clock, MemoryLimits, Span, SystemClock};

use super::Service;

/// By id, the runs whose holder is asked to let go, since someone wants to cancel them.
const HALTS: &str = "\u{1}halts";
/// Whoever asks keeps asking, so a request does not outlive its server for long.
const HALT_MILLIS: u64 = 5000;

impl Service {
    /// For a runner: the ids of the runs of this service's agents that have something to do now,
    /// and that nobody holds or is cancelling. Those that have waited longest come first.
    pub async fn due(&self) -> Result<Vec<String>, Error> {
        let agents = Vec::from_iter(self.agents().iter().map(|agent| agent.name().to_owned()));
        let mut due = self.0.store.due(&agents, SystemClock.now()).await?;
        // In this order, since a halt is on record before its run is let go.
        if !due.is_empty() {
            let halted = self.being_cancelled().await?;
            due.retain(|id| !halted.contains(id));
        }
        Ok(due)
    }

    pub(crate) async fn being_cancelled(&self) -> Result<Vec<String>, Error> {
        let halts = self.0.store.entries(HALTS, Span::starting(""), SystemClock.now()).await?;
        Ok(halts.into_iter().map(|halt| halt.key).collect())
    }

    /// For as long as `work` takes, the run's holder is asked to let go, and no server takes it up.
    /// A store that fails is left for `work` to find, and a request that is not withdrawn expires.
    pub(super) async fn halting<T>(&self, id: &str, work: impl Future<Output = T>) -> T {
        let ask = || async {
            let expires_at = Some(SystemClock.now() + HALT_MILLIS);
            let limits = MemoryLimits { expires_at, capacity: None };
            let _ = self.0.store.remember(HALTS, id, &Value::Null, limits).await;
        };
        let keep_asking = async {
            loop {
                tokio::time::sleep(Duration::from_millis(HALT_MILLIS / 5)).await;
                ask().await;
            }
        };
        ask().await;
        let done = tokio::select! {
            done = work => done,
            never = keep_asking => never,
        };
        let _ = self.0.store.forget(HALTS, id).await;
        done
    }
}
