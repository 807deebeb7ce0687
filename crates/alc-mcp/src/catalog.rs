//! A server's list of tools, as the same tools in the same order however the server sent it.

use std::collections::BTreeMap;

use alc_ir::{Fixed, Server, Tool, Value};
use alc_ports::{Code, Failure, Redactor};
use rmcp::model;

use alc_tools::request::failed;

pub(crate) fn tools(
    server: &Server,
    listed: Vec<model::Tool>,
    redactor: &Redactor,
) -> Result<Vec<Tool>, Failure> {
    let by_name: BTreeMap<&str, &model::Tool> =
        listed.iter().map(|tool| (&*tool.name, tool)).collect();
    let mut named = server.only.iter().flatten().chain(&server.read_only);
    if let Some(missing) = named.find(|name| !by_name.contains_key(name.as_str())) {
        let known = by_name.keys().copied().collect::<Vec<_>>().join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        let message = format!("{} has no tool `{missing}`; it has {known}", super::name(server));
        return Err(Failure::new(Code::Usage, message));
    }
    let is_taken = |tool: &&model::Tool| {
        server.only.as_ref().is_none_or(|only| only.iter().any(|name| *name == tool.name))
    };
    let tools = by_name.into_values().filter(is_taken).map(|listed| tool(server, listed, redactor));
    let tools: Vec<Tool> = tools.collect::<Result<_, _>>()?;
    // A misspelt name would leave the real argument to the model.
    match server.fixed.iter().find(|fixed| !tools.iter().any(|tool| tool.is_fixed(&fixed.name))) {
        Some(Fixed { name, .. }) => {
            let server = super::name(server);
            let message = format!("`:fix` names `{name}`, which no tool taken from {server} has");
            Err(Failure::new(Code::Usage, message))
        }
        None => Ok(tools),
    }
}

fn tool(server: &Server, listed: &model::Tool, redactor: &Redactor) -> Result<Tool, Failure> {
    let name = &listed.name;
    let schema = schema(listed).ok_or_else(|| {
        failed(format!("{} gives `{name}` a schema that nests too deeply", super::name(server)))
    })?;
    let description = listed.description.as_deref().or(listed.title.as_deref());
    let description = redactor.text(description.unwrap_or_default()).into_owned();
    let is_argument =
        |it: &&Fixed| schema.get("properties").is_some_and(|all| all.get(&it.name).is_some());
    let fixed = server.fixed.iter().filter(is_argument).cloned().collect();
    Ok(Tool { fixed, ..server.tool(name, description, redactor.value(&schema).to_json()) })
}

/// A [`Value`] sorts its keys.
fn schema(listed: &model::Tool) -> Option<Value> {
    let mut schema = (*listed.input_schema).clone();
    // Servers leave these out for a tool with no arguments, and model APIs insist on them.
    schema.entry("type").or_insert("object".into());
    schema.entry("properties").or_insert(serde_json::json!({}));
    serde_json::from_value(schema.into()).ok().filter(Value::within_limits)
}
