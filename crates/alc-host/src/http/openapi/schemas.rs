//! The shapes that every server has. A test holds real replies to them.

use serde_json::{Value, json};

pub(super) fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// Every one of the properties is always there.
pub(super) fn object(properties: Value) -> Value {
    let required: Vec<&String> =
        properties.as_object().into_iter().flat_map(|p| p.keys()).collect();
    json!({"type": "object", "required": required, "properties": properties})
}

pub(super) fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub(super) fn or_null(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}]})
}

pub(super) fn all() -> Value {
    let (text, flag) = (json!({"type": "string"}), json!({"type": "boolean"}));
    let (count, any) = (json!({"type": "integer", "minimum": 0}), json!({}));
    let (maybe_text, usd) =
        (json!({"type": ["string", "null"]}), json!({"type": ["number", "null"]}));
    let time = json!({"type": "string", "format": "date-time"});
    let schema = json!({"type": "object", "description": "A JSON Schema."});
    let mut call = object(json!({
        "path": text, "action": text, "action_input": any, "observation": maybe_text,
        "is_error": flag, "duration_ms": count,
    }));
    call["properties"]["error_at"] = text.clone();
    call["properties"]["refused"] = flag.clone();
    let agent = object(json!({
        "name": text, "kind": {"enum": ["agent", "workflow"]}, "description": text,
        "input_schema": schema, "output_schema": schema, "deps_schema": schema,
        "takes_sessions": flag, "bound": or_null(named("Bound")),
        "unattended": list(object(json!({
            "tool": text, "calls": count, "text": text,
            "totals": {"type": "object", "additionalProperties": {"type": ["number", "null"]}},
        }))),
    }));
    let listed = object(json!({
        "run_id": text, "agent_name": text, "status": named("Status"), "started_at": time,
        "user": maybe_text, "session_id": maybe_text, "cost": or_null(named("Cost")),
        "duration_ms": count, "preview": text, "usage": named("Usage"),
        "error": or_null(named("Error")),
    }));
    let mut all = json!({
        "Status": {"type": "string", "enum": ["pending", "success", "failed", "human_required"]},
        "Error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": text, "message": text, "at": text, "field": text},
        },
        "Partial": object(json!({"agent": text, "path": text, "value": any})),
        "Refusal": object(json!({"error": named("Error")})),
        "Usage": object(json!({
            "model_calls": count, "retries": count, "tool_calls": count, "input_tokens": count,
            "cached_tokens": count, "output_tokens": count, "usd": usd,
        })),
        "Cost": super::upkeep::cost(),
        "Bound": object(json!({
            "model_calls": count, "tool_calls": count, "input_tokens": count,
            "output_tokens": count, "usd": usd,
        })),
        "Turn": object(json!({
            "index": count, "path": text, "agent": maybe_text, "model": maybe_text,
            "thought": maybe_text, "action": maybe_text, "action_input": any,
            "observation": maybe_text, "answer": any, "calls": list(call),
            "usage": named("Usage"), "duration_ms": count,
        })),
        "Pending": {
            "type": "object",
            "required": ["id", "path", "kind"],
            "properties": {
                "id": text, "path": text, "kind": text, "deadline": count,
                "tool": text, "args": any, "question": text, "agent": text, "reason": text,
                "by": {"enum": ["user"]}, "deps": list(text.clone()),
                "within": text, "broken": list(object(json!({"rule": text, "why": text}))),
            },
        },
        "Trace": object(json!({
            "run_id": text, "agent_name": text, "status": named("Status"), "started_at": time,
            "finished_at": or_null(time.clone()), "duration_ms": count,
            "error": or_null(named("Error")), "final_answer": any, "unverified": flag,
            "usage": named("Usage"), "bound": or_null(named("Bound")),
            "bound_with_retries": or_null(named("Bound")),
            "events": list(object(json!({"kind": text, "path": text, "value": any}))),
            "turns": list(named("Turn")), "pending": list(named("Pending")),
        })),
        "Page": object(json!({"runs": list(listed), "next_cursor": maybe_text})),
        "Agents": object(json!({"agents": list(agent)})),
        "Graph": object(json!({
            "nodes": list(object(json!({"kind": {"enum": ["workflow", "agent", "tool"]}, "name": text}))),
            "edges": list(object(json!({"from": count, "to": count, "label": text}))),
        })),
        "Session": super::sessions::session(),
        "Sessions": super::sessions::page(),
        "History": super::sessions::history(),
    });
    all["Trace"]["properties"]["reserved"] = named("Usage");
    all
}
