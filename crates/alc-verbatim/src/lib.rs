//! Carries JSON through `rmcp` as text, since `rmcp` holds every number as a double and would round
//! a decimal. Data is wrapped before `rmcp` reads it, and what it writes is unwrapped.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

const KEY: &str = "$verbatim";
/// For the pipe between [`relay`] and `rmcp`.
pub const BUFFER_BYTES: usize = 64 << 10;

/// An object that stands for `json`. It has a `type`, or `rmcp` would drop it as an output schema.
pub fn wrap(json: String) -> Map<String, Json> {
    Map::from_iter([(KEY.to_owned(), json.into()), ("type".to_owned(), "object".into())])
}

/// The JSON that an object stands for, if it is a wrapped one.
pub fn inside(object: &Map<String, Json>) -> Option<&str> {
    object.get(KEY)?.as_str()
}

fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    let members: HashMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    members.get(name).copied().map(RawValue::get)
}

fn with_wrapped(message: &str, path: [&str; 2], takes: fn(&str) -> bool) -> Option<String> {
    let message = message.trim_start_matches('\u{feff}');
    let given = path.into_iter().try_fold(message, member).filter(|it| takes(it))?;
    let start = given.as_ptr().addr() - message.as_ptr().addr();
    let wrapped = serde_json::to_string(&wrap(given.to_owned())).ok()?;
    Some([&message[..start], &wrapped, &message[start + given.len()..]].concat())
}

/// A call, with its arguments wrapped. Like the two below, it is `None` if the message is to stay.
pub fn with_wrapped_arguments(message: &str) -> Option<String> {
    with_wrapped(message, ["params", "arguments"], |it| it.starts_with('{'))
}

/// The reply to a call, with its `structuredContent` wrapped.
pub fn with_wrapped_data(message: &str) -> Option<String> {
    with_wrapped(message, ["result", "structuredContent"], |it| it != "null")
}

/// No string can hold the opening, as its quotes would be escaped there.
pub fn unwrapped(message: &str) -> Option<String> {
    let (opening, mut rest, mut plain) = (format!("{{\"{KEY}\":"), message, String::new());
    while let Some((before, after)) = rest.split_once(&opening) {
        let mut strings = serde_json::Deserializer::from_str(after).into_iter::<String>();
        plain.extend([before, &strings.next()?.ok()?]);
        rest = after[strings.byte_offset()..].strip_prefix(r#","type":"object"}"#)?;
    }
    Some(plain + rest)
}

/// Copies lines, each as `change` leaves it. One of over `longest` bytes is handed on in pieces,
/// for `rmcp` to refuse.
pub async fn relay(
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
