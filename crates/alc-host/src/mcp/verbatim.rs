//! Keeps the digits of a call's arguments and of its result, which `rmcp` would round.

use alc_ir::{MAX_VALUE_BYTES, Value};
use alc_verbatim::{BUFFER_BYTES, relay, unwrapped, with_wrapped_arguments};
use rmcp::model::JsonObject;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};

pub(super) const MAX_REQUEST_BYTES: usize = 2 * MAX_VALUE_BYTES;

/// As the client wrote them.
pub(super) fn arguments(given: JsonObject) -> Result<Value, serde_json::Error> {
    alc_verbatim::inside(&given).map_or_else(|| Value::of(&given), Value::from_json)
}

/// Runs `serve` on streams that stand for `input` and `output`. A fault in either closes its stream.
pub(super) async fn between<F: Future>(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    serve: impl FnOnce((DuplexStream, DuplexStream)) -> F,
) -> F::Output {
    let [(requests, read), (written, replies)] = [BUFFER_BYTES; 2].map(tokio::io::duplex);
    let listening = async {
        relay(input, requests, MAX_REQUEST_BYTES as u64, with_wrapped_arguments).await.ok();
        std::future::pending().await
    };
    let serving = async {
        tokio::join!(serve((read, written)), relay(replies, output, u64::MAX, unwrapped)).0
    };
    tokio::select! {
        served = serving => served,
        never = listening => never,
    }
}
