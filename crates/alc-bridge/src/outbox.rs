//! What goes to the host. Sending never waits, so a host that is busy holds up no timeout.

use alc_engine::{Error, Value};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::stdio::Output;

#[derive(Clone)]
pub(crate) struct Outbox(mpsc::UnboundedSender<String>);

impl Outbox {
    /// The future writes the messages, until the host no longer reads.
    pub(crate) fn new(mut output: Output) -> (Outbox, impl Future<Output = ()> + Send) {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let writing = async move {
            let mut lines = Vec::new();
            while receiver.recv_many(&mut lines, 256).await > 0 {
                let text = String::from_iter(lines.drain(..));
                if output.write_all(text.as_bytes()).await.and(output.flush().await).is_err() {
                    break;
                }
            }
        };
        (Outbox(sender), writing)
    }

    pub(crate) fn send<const N: usize>(&self, fields: [(&str, Value); N]) {
        self.0.send(Value::record(fields).to_json() + "\n").ok();
    }
}

/// A request that is being worked on.
#[derive(Clone)]
pub(crate) struct Asked {
    pub(crate) id: i64,
    pub(crate) outbox: Outbox,
    pub(crate) stop: CancellationToken,
}

impl Asked {
    pub(crate) fn note(&self, note: Value) {
        self.outbox.send([("id", self.id.into()), ("note", note)]);
    }

    pub(crate) fn reply(&self, reply: Result<Value, Error>) {
        let last = reply.map_or_else(
            |error| ("error", Value::of(&error).unwrap_or_default()),
            |value| ("ok", value),
        );
        self.outbox.send([("id", self.id.into()), last]);
    }

    /// Calls `interrupt` if the host stops the request, and in any case waits for `work`.
    pub(crate) async fn interruptibly<T>(
        &self,
        work: impl Future<Output = T>,
        interrupt: impl FnOnce(),
    ) -> T {
        let mut work = std::pin::pin!(work);
        tokio::select! {
            biased;
            () = self.stop.cancelled() => interrupt(),
            done = &mut work => return done,
        }
        work.await
    }
}
