//! Carries JSON through `rmcp` as text, since `rmcp` holds every number as a double and would round
//! a decimal. Arguments are wrapped before it reads them, and what it writes is unwrapped.

use std::collections::HashMap;

use alc_ir::{MAX_VALUE_BYTES, Value};
use rmcp::model::JsonObject;
use serde_json::value::RawValue;
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream,
};

const KEY: &str = "$verbatim";
const BUFFER_BYTES: usize = 64 << 10;
/// A longer line is handed on in pieces, for `rmcp` to refuse.
const MAX_REQUEST_BYTES: u64 = 2 * MAX_VALUE_BYTES as u64;

/// An object that goes out as `json`. It has a `type`, or `rmcp` would drop it as an output schema.
pub(super) fn wrap(json: String) -> JsonObject {
    JsonObject::from_iter([(KEY.to_owned(), json.into()), ("type".to_owned(), "object".into())])
}

/// As the client wrote them.
pub(super) fn arguments(given: JsonObject) -> Result<Value, serde_json::Error> {
    match given.get(KEY).and_then(|json| json.as_str()) {
        Some(json) => Value::from_json(json),
        None => Value::of(&given),
    }
}

fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    let members: HashMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    members.get(name).copied().map(RawValue::get)
}

fn with_wrapped_arguments(line: &str) -> Option<String> {
    let line = line.trim_start_matches('\u{feff}');
    let given = member(member(line, "params")?, "arguments").filter(|it| it.starts_with('{'))?;
    let start = given.as_ptr().addr() - line.as_ptr().addr();
    let wrapped = serde_json::to_string(&wrap(given.to_owned())).ok()?;
    Some([&line[..start], &wrapped, &line[start + given.len()..]].concat())
}

/// No string can hold the opening, as its quotes would be escaped there.
fn unwrapped(line: &str) -> Option<String> {
    let (opening, mut rest, mut plain) = (format!("{{\"{KEY}\":"), line, String::new());
    while let Some((before, after)) = rest.split_once(&opening) {
        let mut strings = serde_json::Deserializer::from_str(after).into_iter::<String>();
        plain.extend([before, &strings.next()?.ok()?]);
        rest = after[strings.byte_offset()..].strip_prefix(r#","type":"object"}"#)?;
    }
    Some(plain + rest)
}

async fn relay(
    from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    longest: u64,
    change: fn(&str) -> Option<String>,
) -> std::io::Result<()> {
    let mut from = BufReader::new(from);
    loop {
        let mut line = Vec::new();
        if (&mut from).take(longest).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let changed = str::from_utf8(&line).ok().and_then(change);
        to.write_all(&changed.map_or(line, String::into_bytes)).await?;
        to.flush().await?;
    }
}

/// Runs `serve` on streams that stand for `input` and `output`. A fault in either closes its stream.
pub(super) async fn between<F: Future>(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    serve: impl FnOnce((DuplexStream, DuplexStream)) -> F,
) -> F::Output {
    let [(requests, read), (written, replies)] = [BUFFER_BYTES; 2].map(tokio::io::duplex);
    let listening = async {
        relay(input, requests, MAX_REQUEST_BYTES, with_wrapped_arguments).await.ok();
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
