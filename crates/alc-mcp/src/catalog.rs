//! A server's list of tools, as the same tools in the same order however the server sent it.

use std::collections::BTreeMap;

use alc_ir::{Server, Tool, Value};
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
    by_name.into_values().filter(is_taken).map(|listed| tool(server, listed, redactor)).collect()
}

fn tool(server: &Server, listed: &model::Tool, redactor: &Redactor) -> Result<Tool, Failure> {
    let name = &listed.name;
    let schema = schema(listed).ok_or_else(|| {
        failed(format!("{} gives `{name}` a schema that nests too deeply", super::name(server)))
    })?;
    let description = listed.description.as_deref().or(listed.title.as_deref());
    let description = redactor.text(description.unwrap_or_default()).into_owned();
    Ok(server.tool(name, description, redactor.value(&schema).to_json()))
}

/// A [`Value`] sorts its keys.
fn schema(listed: &model::Tool) -> Option<Value> {
    let mut schema = (*listed.input_schema).clone();
    // Servers leave these out for a tool with no arguments, and model APIs insist on them.
    schema.entry("type").or_insert("object".into());
    schema.entry("properties").or_insert(serde_json::json!({}));
    serde_json::from_value(schema.into()).ok().filter(Value::within_limits)
}
