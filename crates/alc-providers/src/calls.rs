//! What holds for a tool call whoever made it: a unique id, and arguments that can go back.

use std::collections::HashSet;

use alc_ports::{ModelRequest, ToolCall};

use serde_json::Value;

use crate::transcript::{self, Said};

const ID_PREFIX: &str = "call_";

/// Fills in missing arguments, and replaces an id that is missing or already used.
pub(crate) fn make_ready(calls: &mut [ToolCall], request: &ModelRequest<'_>) {
    if calls.is_empty() {
        return;
    }
    let earlier = transcript::all(request).flat_map(|said| match said {
        Said::Assistant(reply) => reply.calls.as_slice(),
        _ => &[],
    });
    for call in calls.iter_mut().filter(|call| call.arguments.trim().is_empty()) {
        call.arguments = "{}".to_owned();
    }
    let earlier = Vec::from_iter(earlier.map(|call| call.id.as_str()));
    // The usual reply needs no set of all the ids, which takes a twentieth of a long run's time.
    if matches!(calls, [only] if !only.id.is_empty() && !earlier.contains(&&*only.id)) {
        return;
    }
    let mut taken: HashSet<&str> = earlier.into_iter().collect();
    // Counting on from the highest number keeps ids fresh after compression drops the oldest.
    let numbers = taken.iter().filter_map(|id| id.strip_prefix(ID_PREFIX)?.parse::<u32>().ok());
    let mut number = u64::from(numbers.max().unwrap_or(0));
    for call in calls {
        while call.id.is_empty() || taken.contains(call.id.as_str()) {
            number += 1;
            call.id = format!("{ID_PREFIX}{number}");
        }
        taken.insert(&call.id);
    }
}

/// Reads a server's JSON. Arguments that came as an object become its text, with the digits that
/// the model wrote, which a [`Value`] would round.
pub(crate) fn read_exactly(text: &str) -> serde_json::Result<Value> {
    let mut json = serde_json::from_str(text)?;
    if has_argument_objects(&json) {
        write_out_arguments(&mut json, &alc_ir::from_stored_json(text)?);
    }
    Ok(json)
}

fn key_of_argument_object(json: &Value) -> Option<&'static str> {
    let key = if json["type"] == "tool_use" { "input" } else { "arguments" };
    json[key].as_object().is_some_and(|it| !it.is_empty()).then_some(key)
}

fn has_argument_objects(json: &Value) -> bool {
    key_of_argument_object(json).is_some()
        || crate::json::items(json).iter().any(has_argument_objects)
        || json.as_object().is_some_and(|it| it.values().any(has_argument_objects))
}

fn write_out_arguments(json: &mut Value, exact: &alc_ir::Value) {
    match (key_of_argument_object(json), json) {
        (Some(key), json) => json[key] = exact.get(key).map(alc_ir::Value::to_json).into(),
        (None, Value::Array(items)) => {
            items
                .iter_mut()
                .zip(exact.items())
                .for_each(|(it, exact)| write_out_arguments(it, exact));
        }
        (None, Value::Object(fields)) => fields
            .iter_mut()
            .filter_map(|(key, it)| Some((it, exact.get(key)?)))
            .for_each(|(it, exact)| write_out_arguments(it, exact)),
        _ => {}
    }
}

/// Arguments that came as JSON text, as they should, or as the JSON itself.
pub(crate) fn argument_text(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The arguments as they were written, or `{}` where an API would refuse them.
pub(crate) fn sendable_arguments(call: &ToolCall) -> &str {
    if crate::strict::is_object(&call.arguments) { &call.arguments } else { "{}" }
}
