//! An agent's card.

use alc_ir::Type;
use axum::http::{HeaderMap, header};
use serde_json::{Value as Json, json};

use super::messages::takes_text;
use crate::Agent;
use crate::http::replies::segment;

const TEXT: &str = "text/plain";
const JSON: &str = "application/json";

pub(super) fn of(agent: &Agent, headers: &HeaderMap, has_tokens: bool) -> Json {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    // The guard has found the host to be one of ours.
    let host = text(header::HOST.as_str()).unwrap_or_default();
    let scheme = if text("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let (name, entry) = (agent.name(), agent.entry());
    let description = Some(agent.description()).filter(|it| !it.is_empty()).unwrap_or(name);
    let inputs: &[&str] = if takes_text(&entry.input) { &[TEXT, JSON] } else { &[JSON] };
    let outputs: &[&str] = match entry.output.bare() {
        Type::String | Type::Enum { .. } | Type::Date | Type::Datetime => &[TEXT],
        Type::Record { .. } | Type::Dict | Type::Map(_) | Type::Union(_) => &[JSON],
        _ => &[TEXT, JSON],
    };
    // A card has no place for a schema, and it is a model that reads a skill.
    let skill = match entry.input {
        Type::String | Type::Any => description.to_owned(),
        _ => format!("{description}\nIts input, as JSON Schema: {}", agent.input_schema()),
    };
    let mut card = json!({
        "name": name,
        "description": description,
        "version": &agent.prepared.loaded.hash()[..12],
        "supportedInterfaces": [{
            "url": format!("{scheme}://{host}/a2a/{}", segment(name)),
            "protocolBinding": "JSONRPC",
            "protocolVersion": "1.0",
        }],
        "capabilities": {"streaming": true, "pushNotifications": false},
        "defaultInputModes": inputs,
        "defaultOutputModes": outputs,
        "skills": [{"id": name, "name": name, "description": skill, "tags": [entry.kind]}],
    });
    if has_tokens {
        card["securitySchemes"] =
            json!({"token": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
    }
    card
}
