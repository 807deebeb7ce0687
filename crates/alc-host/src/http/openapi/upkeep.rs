//! The filters of runs, and the operator's routes about many runs at once.

use serde_json::{Value, json};

use super::schemas::{named, object};
use super::{body, operation, parameter, request, text, with};

pub(super) fn filters() -> Vec<Value> {
    let only = |name, what| parameter("query", name, text(), what);
    vec![
        only("agent", "Only this agent's runs."),
        parameter("query", "status", named("Status"), "Only runs with this status."),
        only("user", "Only this user's runs."),
        only("session", "Only the runs of this session."),
        only("deps", "A JSON object of fields that the deps must have. It is for the operator."),
        only("since", "An age such as `7d`, a day in UTC, or a timestamp."),
    ]
}

pub(super) fn cost() -> Value {
    let count = json!({"type": "integer", "minimum": 0});
    object(json!({
        "calls": count, "input_tokens": count, "output_tokens": count, "usd": {"type": "number"},
        "unpriced_calls": count,
    }))
}

pub(super) fn paths() -> Value {
    let by = json!({"type": "string", "enum": ["agent", "user", "model", "day"]});
    let mut by = parameter("query", "group_by", by, "What the runs of a group share.");
    by["required"] = true.into();
    let limit =
        parameter("query", "limit", json!({"type": "integer", "minimum": 0}), "The most groups.");
    let group = object(json!({
        "key": {"type": ["string", "null"]}, "runs": {"type": "integer"}, "cost": named("Cost"),
    }));
    let sums = object(json!({"groups": {"type": "array", "items": group}}));
    let sums = json!({"200": body("The latest day first, or else the dearest group.", sums)});
    let parameters = [vec![by, limit], filters()].concat();
    let (count, texts) = (json!({"type": "integer"}), json!({"type": "array", "items": text()}));
    let erased = object(json!({
        "runs": count, "sessions": count, "memory_entries": count, "stays": texts,
    }));
    let erased = json!({"200": body("What was erased, and what stays.", erased)});
    let erase = operation("erase", "Erase a user or a session", erased, &[409, 422]);
    let whose = body(
        "Either, or both for one session of a user's.",
        request(json!({"user": text(), "session": text()})),
    );
    json!({
        "/v1/erase": {"post": with(erase, "requestBody", whose)},
        "/v1/sums": {"parameters": parameters, "get": operation("sum_runs", "Sum the costs", sums, &[422])},
    })
}
