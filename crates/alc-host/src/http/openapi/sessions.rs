//! Sessions, and a history that takes the place of one.

use serde_json::{Value, json};

use super::schemas::{list, named, object};
use super::{operation, parameter, reading, text};

fn maybe_text() -> Value {
    json!({"type": ["string", "null"]})
}

pub(super) fn session() -> Value {
    let call = object(json!({
        "agent": text(), "tool": text(), "args": {}, "result": maybe_text(),
        "is_error": {"type": "boolean"},
    }));
    let exchange = object(json!({
        "run_id": maybe_text(), "updated_at": maybe_text(), "message": text(), "calls": list(call),
        "answer": text(), "status": named("Status"), "error": maybe_text(),
    }));
    object(json!({
        "session_id": text(), "user": maybe_text(), "active_run": maybe_text(),
        "waiting_runs": list(text()), "dropped": {"type": "integer", "minimum": 0},
        "summary": maybe_text(), "exchanges": list(exchange),
    }))
}

pub(super) fn page() -> Value {
    let listed = object(json!({
        "session_id": text(), "user": maybe_text(), "agent_name": maybe_text(),
        "updated_at": maybe_text(), "preview": text(),
    }));
    object(json!({"sessions": list(listed), "next_cursor": maybe_text()}))
}

pub(super) fn history() -> Value {
    let closed = |required: &[&str], properties: Value| json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false});
    let call = json!({
        "tool": text(), "args": {"type": "object"}, "result": {}, "is_error": {"type": "boolean"},
    });
    let message = json!({
        "role": {"type": "string", "enum": ["user", "assistant"]}, "content": text(),
        "calls": list(closed(&["tool", "result"], call)),
    });
    list(closed(&["role"], message))
}

pub(super) fn paths() -> Value {
    let user = |description| parameter("query", "user", text(), description);
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 200, "default": 50});
    let deleted = json!({"204": {"description": "Its next run starts afresh."}});
    json!({
        "/v1/sessions": {
            "parameters": [
                user("Only this user's sessions."),
                parameter("query", "limit", limit, "The most sessions on a page."),
                parameter("query", "cursor", text(), "The `next_cursor` of the page before."),
            ],
            "get": reading("list_sessions", "List sessions", "Sessions", &[422]),
        },
        "/v1/sessions/{id}": {
            "parameters": [
                parameter("path", "id", text(), "The session's id."),
                user("Whose session it is, for a caller that is no user."),
            ],
            "get": reading("get_session", "A session's conversation", "Session", &[404]),
            "delete": operation("delete_session", "Delete a session", deleted, &[404, 409]),
        },
    })
}
