//! Checks a call's arguments against the server's JSON Schema, before anyone is asked to approve.

use alc_ir::{ServerTool, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure};

const PROBLEMS_SHOWN: usize = 5;

pub(crate) fn json(args: &Value) -> serde_json::Value {
    serde_json::to_value(args).unwrap_or_default()
}

/// A schema that is invalid, or refers to another document, is left for its server to enforce.
pub(crate) fn screen(tool: &ServerTool, request: &ToolRequest<'_>) -> Result<(), Failure> {
    let schema = serde_json::from_str(&tool.schema).ok();
    let Some(validator) = schema.and_then(|schema| jsonschema::validator_for(&schema).ok()) else {
        return Ok(());
    };
    let args = json(request.args);
    let problems: Vec<String> = validator
        .iter_errors(&args)
        .take(PROBLEMS_SHOWN)
        .map(|error| match error.instance_path().as_str() {
            "" => error.to_string(),
            place => format!("at {place}, {error}"),
        })
        .collect();
    if problems.is_empty() {
        return Ok(());
    }
    let message =
        format!("the arguments of `{}` do not fit: {}", request.tool.name, problems.join("; "));
    Err(Failure::new(Code::TypeMismatch, message))
}
