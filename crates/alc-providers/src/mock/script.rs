//! A script's entries, checked before any is used.

use std::time::Duration;

use alc_ir::Value;
use alc_ports::{Code, Failure};
use alc_ports::{Finish, Reply, ToolCall};

const KEYS: &[&str] =
    &["text", "tool", "args", "calls", "error", "agent", "match", "repeat", "delay_ms", "cut_off"];

#[derive(Default)]
pub(super) struct Entry {
    pub(super) reply: Reply,
    /// The HTTP status to fail with. The reply's text is then the vendor's message.
    pub(super) error: Option<u16>,
    pub(super) agent: Option<String>,
    pub(super) wanted: Option<String>,
    pub(super) repeat: bool,
    pub(super) delay: Duration,
}

pub(super) fn entries(replies: &[Value]) -> Result<Vec<Entry>, Failure> {
    let numbered = replies.iter().zip(1..).map(|(reply, number)| {
        entry(reply).map_err(|problem| {
            let message = format!("entry {number} of the script, {}: {problem}", reply.preview());
            Failure::new(Code::Script, message)
        })
    });
    numbered.collect()
}

fn entry(value: &Value) -> Result<Entry, String> {
    if let Some(text) = value.as_str() {
        return Ok(Entry {
            reply: Reply { text: text.into(), ..Reply::default() },
            ..Entry::default()
        });
    }
    only_keys(value, KEYS)?;
    let has = |key| value.get(key).is_some();
    match ["tool", "calls", "error"].into_iter().filter(|key| has(key)).collect::<Vec<_>>()[..] {
        [] if !has("text") => return Err("it needs `text`, `tool`, `calls` or `error`".into()),
        [one, other, ..] => return Err(format!("it has both `{one}` and `{other}`")),
        _ if has("args") && !has("tool") => return Err("`args` needs a `tool`".into()),
        _ if has("error") && has("cut_off") => return Err("an `error` cannot be `cut_off`".into()),
        _ => {}
    }
    let calls = match field(value, "calls", "a list", Value::as_list)? {
        Some(calls) => calls
            .iter()
            .map(|each| only_keys(each, &["tool", "args"]).and_then(|()| call(each)))
            .collect::<Result<_, _>>()
            .map_err(|problem| format!("in `calls`, {problem}"))?,
        None if has("tool") => vec![call(value)?],
        None => Vec::new(),
    };
    let flag = |key| field(value, key, "true or false", Value::as_bool).map(|on| on == Some(true));
    let string = |key| field(value, key, "a string", |text| text.as_str().map(str::to_owned));
    let status = |n: &Value| u16::try_from(n.as_int()?).ok().filter(|n| (400..600).contains(n));
    let millis = |n: &Value| u64::try_from(n.as_int()?).ok().map(Duration::from_millis);
    Ok(Entry {
        reply: Reply {
            text: value.get("text").map(Value::to_text).unwrap_or_default(),
            calls,
            finish: if flag("cut_off")? { Finish::CutOff } else { Finish::Complete },
            ..Reply::default()
        },
        error: field(value, "error", "an HTTP status from 400 to 599", status)?,
        agent: string("agent")?,
        wanted: string("match")?,
        repeat: flag("repeat")?,
        delay: field(value, "delay_ms", "a whole number, 0 or more", millis)?.unwrap_or_default(),
    })
}

fn call(value: &Value) -> Result<ToolCall, String> {
    Ok(ToolCall {
        id: String::new(),
        name: field(value, "tool", "a string", Value::as_str)?
            .ok_or("a call needs a `tool`")?
            .into(),
        arguments: value.get("args").map(Value::to_text).unwrap_or_default(),
    })
}

fn only_keys(value: &Value, keys: &[&str]) -> Result<(), String> {
    let fields = value.as_record().ok_or("expected an object")?;
    match fields.keys().find(|key| !keys.contains(key)) {
        Some(key) => Err(format!("`{key}` is not one of the keys {}", keys.join(", "))),
        None => Ok(()),
    }
}

fn field<'a, T>(
    value: &'a Value,
    key: &str,
    expected: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, String> {
    value.get(key).map(|v| read(v).ok_or_else(|| format!("`{key}` must be {expected}"))).transpose()
}
