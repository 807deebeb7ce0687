//! Reads the parts of a call, and names the ways in which it fails.

use std::time::Duration;

use alc_ir::{Piece, Tool, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure};

use crate::Config;

pub fn failed(message: impl Into<String>) -> Failure {
    Failure::new(Code::ToolFailed, message)
}

pub fn refused(message: impl Into<String>) -> Failure {
    Failure::new(Code::Refused, message)
}

pub fn timed_out(request: &ToolRequest<'_>) -> Failure {
    let message = format!("`{}` did not finish in {:?}", request.tool.name, timeout(request));
    Failure::new(Code::ToolTimeout, message)
}

pub fn timeout(request: &ToolRequest<'_>) -> Duration {
    Duration::from_millis(request.tool.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS))
}

pub fn text<'a>(args: &'a Value, name: &str) -> Result<&'a str, Failure> {
    let found = args.get(name).and_then(Value::as_str);
    found.ok_or_else(|| Failure::new(Code::TypeMismatch, format!("`{name}` must be a string")))
}

/// Models often send an empty string for an argument that they mean to leave out.
pub fn optional_text<'a>(args: &'a Value, name: &str) -> Option<&'a str> {
    args.get(name).and_then(Value::as_str).filter(|text| !text.is_empty())
}

pub fn is_absent(piece: &Piece, request: &ToolRequest<'_>) -> bool {
    match piece {
        Piece::Arg(name) => request.args.get(name).is_none_or(Value::is_null),
        Piece::Dep(name) => request.deps.get(name).is_none_or(Value::is_null),
        _ => false,
    }
}

/// The text for one piece of a template, not yet encoded for its place. Null is empty.
pub fn fill(piece: &Piece, request: &ToolRequest<'_>, config: &Config) -> Result<String, Failure> {
    let field = |record: &Value, name| {
        record.get(name).filter(|value| !value.is_null()).map(Value::to_text).unwrap_or_default()
    };
    Ok(match piece {
        Piece::Text(text) => text.clone(),
        Piece::Arg(name) => field(request.args, name),
        Piece::Dep(name) => field(request.deps, name),
        Piece::CallKey => request.key.to_owned(),
        Piece::Secret(name) => config.secret(name).ok_or_else(|| {
            Failure::new(
                Code::MissingKey,
                format!("`{}` needs `{name}` to be set", request.tool.name),
            )
        })?,
    })
}

/// A hole as its author wrote it, for a message.
pub fn hole(piece: &Piece) -> String {
    match piece {
        Piece::Text(text) => text.clone(),
        Piece::Arg(name) => format!("{{{name}}}"),
        Piece::Dep(name) => format!("{{deps.{name}}}"),
        Piece::Secret(name) => format!("{{secret.{name}}}"),
        Piece::CallKey => "{call.key}".to_owned(),
    }
}

/// Keeps file IO and long sums off the threads that serve other branches.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| failed(error.to_string()))?
}
