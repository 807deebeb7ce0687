//! The paths that retry runs, move them, and show what they sent.

use serde_json::{Value, json};

use super::schemas::{list, named, object, or_null};
use super::{advancing, body, operation, parameter, request, text, with};

fn described(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn sweeping(id: &str, summary: &str, mut properties: Value) -> Value {
    properties["since"] =
        described("Only the runs that failed or paused within this time, such as `2h`.");
    properties["agent"] = text();
    properties["concurrency"] =
        json!({"type": "integer", "minimum": 1, "maximum": 256, "default": 1});
    properties["dry_run"] =
        json!({"type": "boolean", "description": "List them, and change nothing."});
    let run = object(json!({
        "run_id": text(), "status": named("Status"), "bound": or_null(named("Bound")),
        "error": or_null(named("Error")),
    }));
    let done = body(
        "The runs, once they all rest. An `error` says why one was left.",
        object(json!({"runs": list(run)})),
    );
    let post = operation(id, summary, json!({"200": done}), &[404, 422]);
    json!({"post": with(post, "requestBody", body(summary, request(properties)))})
}

pub(super) fn paths() -> Value {
    let id = parameter("path", "id", text(), "The run's id.");
    let count = json!({"type": "integer", "minimum": 0});
    let turn = parameter("path", "turn", count.clone(), "The turn's index in the trace.");
    let (model, by) = (described("For every later call."), described("Whom the journal names."));
    let going_on = |name, summary, properties| {
        let post =
            advancing(name, summary, request(properties), named("Trace"), &[404, 409, 413, 422]);
        json!({"parameters": [id], "post": post})
    };
    let getting = |name, summary, properties| {
        operation(name, summary, json!({"200": body(summary, object(properties))}), &[404, 409])
    };
    let migration = json!({
        "is_needed": {"type": "boolean"}, "kept": count, "set_aside": count, "asked_again": count,
        "bound": named("Bound"),
    });
    let sent = json!({
        "turn": count, "path": text(), "model": text(), "url": or_null(text()), "body": text(),
        "headers": {"type": "object", "additionalProperties": text()},
    });
    let status = json!({"type": "string", "enum": ["failed", "human_required"]});
    json!({
        "/v1/retry": sweeping("retry_failed", "Retry the failed runs", json!({"model": model})),
        "/v1/migrate": sweeping("migrate_all", "Migrate paused and failed runs", json!({"by": by, "status": status})),
        "/v1/runs/{id}/retry": going_on("retry", "Retry from the step that failed", json!({"model": model})),
        "/v1/runs/{id}/migrate": going_on("migrate", "Migrate a run to the served program", json!({"by": by})),
        "/v1/runs/{id}/migration": {"parameters": [id], "get": getting("get_migration", "Preview a migration", migration)},
        "/v1/runs/{id}/requests/{turn}": {"parameters": [id, turn], "get": getting("get_request", "Get a model request", sent)},
    })
}
