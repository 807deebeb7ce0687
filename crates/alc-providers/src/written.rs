//! Tool calls that arrive as text: by the text protocol, or because a server failed to parse them.

use alc_ports::{Finish, ModelRequest, Reply, ToolCall};
use alc_reader::{leading_record, leading_string};
use serde_json::Value;

use crate::calls::make_ready;
use crate::quoting::{find_unquoted, starts_a_line};

/// How each family of models begins a call.
const MARKERS: &[&str] = &[
    "<tool_call>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<｜tool▁call",
    "<｜DSML｜",
    "<|channel|>commentary to=",
];
/// A call names its tool within so many bytes of its marker.
const NEAR: usize = 200;
/// Each false start can cost a pass over the rest of the reply.
const MOST_FALSE_STARTS: usize = 64;

fn call(name: String, arguments: String) -> ToolCall {
    ToolCall { id: String::new(), name, arguments }
}

fn is_tool(name: &str, request: &ModelRequest<'_>) -> bool {
    request.tools.iter().any(|tool| tool.name == name)
}

/// Makes sure that a call in the text is not taken for the answer. With `may_run`, it becomes a
/// call if it can be read. Only the first does: whatever follows rests on an imagined result.
pub(crate) fn settle(mut reply: Reply, request: &ModelRequest<'_>, may_run: bool) -> Reply {
    if reply.finish != Finish::Complete || !reply.calls.is_empty() || request.tools.is_empty() {
        return reply;
    }
    match (may_run.then(|| action(&reply.text, request)).flatten(), leak(&reply.text, request)) {
        (Some(call), _) => reply.calls.push(call),
        (None, Some((start, Some(call)))) if may_run => {
            reply.text.truncate(start);
            reply.calls.push(call);
        }
        (None, Some(_)) => reply.finish = Finish::LeakedCall,
        (None, None) => {}
    }
    make_ready(&mut reply.calls, request);
    reply
}

/// Where a call in a model's own form begins, and the call, if it can be read.
fn leak(text: &str, request: &ModelRequest<'_>) -> Option<(usize, Option<ToolCall>)> {
    let unfenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let unfenced = unfenced.filter(|inside| !inside.contains("```"));
    let whole = unfenced.map_or(text, |it| it.trim_start_matches(char::is_alphabetic)).trim_start();
    let names_a_tool = |at: usize| {
        let near = &whole[at..whole.floor_char_boundary(at + NEAR)];
        request.tools.iter().any(|tool| near.contains(&tool.name))
    };
    let is_alone = |at| unfenced.is_none() && starts_a_line(whole, at);
    if let Some(at) = find_unquoted(whole, MARKERS, |at| is_alone(at) || names_a_tool(at)) {
        let (rest, is_apart) = (&whole[at..], starts_a_line(whole, at));
        let in_json = || named_call(&rest[rest.find('{')?..]);
        // In the middle of a line it may be a quotation, so it is only sent back.
        let found = tagged_call(rest).or_else(in_json).filter(|_| is_apart);
        let start = if unfenced.is_some() { 0 } else { text.len() - rest.len() };
        return Some((start, found.map(|(name, arguments)| call(name, arguments))));
    }
    // With no marker, it is a call only if it is the whole reply, and could not be the answer.
    let record = whole.trim_start_matches(['[', ' ', '\n']);
    let (length, members) = leading_record(record)?;
    let is_an_answers =
        |key: &str| request.output_schema.is_some_and(|it| it.contains(&format!("\"{key}\":")));
    let is_all = record[length..].trim_matches([']', ' ', '\r', '\n']).is_empty();
    let (name, arguments) =
        named_call(record).filter(|found| is_all && is_tool(&found.0, request))?;
    (!members.iter().all(|(key, _)| is_an_answers(key))).then(|| (0, Some(call(name, arguments))))
}

/// From a record of a name and arguments, which `text` starts with.
pub(crate) fn named_call(text: &str) -> Option<(String, String)> {
    let (_, members) = leading_record(text)?;
    let member = |keys: &[&str]| members.iter().find(|it| keys.contains(&&*it.0)).map(|it| it.1);
    let arguments = member(&["arguments", "parameters", "input", "args"])?;
    Some((leading_string(member(&["name", "action", "tool"])?)?, arguments.to_owned()))
}

/// From `<function=NAME>` or `<invoke name="NAME">`, and a tag of its own for each parameter.
fn tagged_call(text: &str) -> Option<(String, String)> {
    fn named(rest: &str) -> Option<(&str, &str)> {
        let (name, inside) = rest.trim_start_matches(" name").strip_prefix('=')?.split_once('>')?;
        Some((name.trim_matches('"'), inside))
    }
    let (name, inside) = ["function", "invoke"].into_iter().find_map(|tag| {
        let (name, inside) = text.split(&format!("<{tag}")).skip(1).find_map(named)?;
        Some((name.to_owned(), inside.split_once(&format!("</{tag}>"))?.0))
    })?;
    if inside.trim_start().starts_with('{') {
        return Some((name, inside.to_owned()));
    }
    // Each is text, until the tool's type says otherwise.
    let parameters = inside.split("<parameter").skip(1).map(|rest| {
        let (key, rest) = named(rest)?;
        let value = rest.split_once("</parameter>")?.0;
        let value = value.strip_prefix('\n').unwrap_or(value);
        Some(format!(
            "{}:{}",
            Value::from(key),
            Value::from(value.strip_suffix('\n').unwrap_or(value))
        ))
    });
    Some((name, format!("{{{}}}", parameters.collect::<Option<Vec<_>>>()?.join(","))))
}

/// The first `{"action": …, "input": …}` in the text.
pub(crate) fn action(mut text: &str, request: &ModelRequest<'_>) -> Option<ToolCall> {
    let mut false_starts = 0;
    while false_starts < MOST_FALSE_STARTS {
        text = &text[text.find('{')?..];
        let inside = text[1..].trim_start();
        if !inside.starts_with(['"', '\'']) && !inside.starts_with("action") {
            text = inside;
        } else if let Some((length, members)) = leading_record(text) {
            let member = |key| members.iter().find(|it| it.0 == key).map(|it| it.1);
            let is_repeated = |key| members.iter().filter(|it| it.0 == key).count() > 1;
            let input = member("input");
            // A typed answer may have fields of these names. Otherwise it is a call of a tool that
            // does not exist, and the model should hear so.
            if let Some(name) = member("action").and_then(leading_string)
                && (is_tool(&name, request) || input.is_some() && request.output_schema.is_none())
            {
                // The reader refuses the whole record for its repeated key.
                let whole =
                    (is_repeated("action") || is_repeated("input")).then(|| &text[..length]);
                let input = whole.or(input).filter(|input| *input != "null").unwrap_or_default();
                return Some(call(name, leading_string(input).unwrap_or_else(|| input.to_owned())));
            }
            text = &text[length..];
        } else if let Some(name) = broken_action(inside).filter(|name| is_tool(name, request)) {
            return Some(call(name, text.to_owned()));
        } else {
            false_starts += 1;
            text = inside;
        }
    }
    None
}

/// The action that an object starts with, though the rest is not JSON.
fn broken_action(inside: &str) -> Option<String> {
    leading_string(inside.strip_prefix("\"action\"")?.trim_start().strip_prefix(':')?)
}
