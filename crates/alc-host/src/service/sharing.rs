//! What the servers on one store learn from it of one another's runs.

use alc_engine::{Error, Value};
use alc_ports::{Clock, MemoryLimits, Span, SystemClock};

use super::Service;

/// By id, the runs whose holder is asked to let go, since someone wants to cancel them.
const HALTS: &str = "\u{1}halts";
/// Whoever asks keeps asking, so a request does not outlive its server for long.
const HALT_MILLIS: u64 = 5000;

impl Service {
    /// For a runner: the ids of the runs of this service's agents that have something to do now,
    /// and that nobody holds. Those that have waited longest come first.
    pub async fn due(&self) -> Result<Vec<String>, Error> {
        let agents = Vec::from_iter(self.agents().iter().map(|agent| agent.name().to_owned()));
        self.0.store.due(&agents, SystemClock.now()).await
    }

    pub(crate) async fn being_cancelled(&self) -> Result<Vec<String>, Error> {
        let halts = self.0.store.entries(HALTS, Span::starting(""), SystemClock.now()).await?;
        Ok(halts.into_iter().map(|halt| halt.key).collect())
    }

    pub(super) async fn ask_to_halt(&self, id: &str) -> Result<(), Error> {
        let expires_at = Some(SystemClock.now() + HALT_MILLIS);
        let limits = MemoryLimits { expires_at, capacity: None };
        self.0.store.remember(HALTS, id, &Value::Null, limits).await
    }

    /// If this fails, the request expires by itself.
    pub(super) async fn stop_asking_to_halt(&self, id: &str) {
        let _ = self.0.store.forget(HALTS, id).await;
    }
}
