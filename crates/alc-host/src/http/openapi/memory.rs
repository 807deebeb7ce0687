//! The routes that list and delete memory.

use serde_json::{Value, json};

use super::schemas::object;
use super::{body, operation, parameter, text, with};

pub(super) fn paths() -> Value {
    let only = |name, what| parameter("query", name, text(), what);
    let selection = json!([
        only("user", "This user's, with that of their sessions."),
        only("session", "This session's. With neither, the memory that all runs share."),
        only("name", "The name of a `with-memory`, or the path of a `:markdown-fs`."),
        only("key", "Only the entry or the file with this key."),
    ]);
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 1000, "default": 100});
    let paging = json!([
        parameter("query", "limit", limit, "The most entries on a page."),
        only("cursor", "The `next_cursor` of the page before."),
    ]);
    let maybe_text = json!({"type": ["string", "null"]});
    let entry = object(json!({
        "name": text(), "user": maybe_text, "session_id": maybe_text, "key": text(), "value": {},
        "expires_at": maybe_text,
    }));
    let page = json!({"entries": {"type": "array", "items": entry}, "next_cursor": maybe_text});
    let page = json!({"200": body("A page of entries.", object(page))});
    let deleted = object(json!({"deleted": {"type": "integer", "minimum": 0}}));
    let deleted = json!({"200": body("How many entries and files those were.", deleted)});
    json!({"/v1/memory": {
        "parameters": selection,
        "get": with(operation("list_memory", "List memory", page, &[422]), "parameters", paging),
        "delete": operation("delete_memory", "Delete memory", deleted, &[422]),
    }})
}
