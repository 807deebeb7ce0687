//! The HTTP statuses that `rmcp` keeps to itself. It takes a 5xx with a JSON-RPC body for the
//! server's own refusal, and waits for ever after an error that has no id.

use std::sync::Arc;
use std::time::Duration;

use alc_ir::Tool;
use alc_net::Url;
use reqwest::{ClientBuilder, Method, retry};
use tokio::sync::watch;

use super::fault::Fault;

/// Time for `rmcp` to hand on the server's own words.
const GRACE: Duration = Duration::from_millis(250);

/// Each request in flight listens.
#[derive(Clone, Default)]
pub(crate) struct Statuses(Arc<watch::Sender<u16>>);

impl Statuses {
    /// A policy for retries is the one place where `reqwest` shows every response. It retries none.
    pub(crate) fn watch(&self, client: ClientBuilder, url: &Url) -> ClientBuilder {
        let sender = self.0.clone();
        let policy = retry::for_host(url.host().to_owned());
        client.retry(policy.classify_fn(move |exchange| {
            let status = exchange.status().map_or(0, |status| status.as_u16());
            // Among several requests, only a doubt can safely be laid on all.
            let is_refusal =
                matches!(status, 400..500 if status != 404) && sender.receiver_count() == 1;
            if exchange.method() == Method::POST && (Tool::leaves_in_doubt(status) || is_refusal) {
                sender.send_replace(status);
            }
            exchange.success()
        }))
    }

    /// Ready once a request that is sent from now on gets such a status.
    pub(crate) fn next_fault(&self) -> impl Future<Output = Fault> + use<> {
        let mut statuses = self.0.subscribe();
        async move {
            if statuses.changed().await.is_err() {
                return std::future::pending().await;
            }
            let status = *statuses.borrow();
            if Tool::leaves_in_doubt(status) {
                return Fault::Garbled(format!("HTTP {status}"));
            }
            tokio::time::sleep(GRACE).await;
            Fault::TurnedAway(format!("HTTP {status}"))
        }
    }
}
