//! The OpenAPI 3.1 document. Each agent has a path of its own, with its own types.

mod embedded;
mod memory;
mod mending;
mod schemas;
mod sessions;
mod upkeep;

use serde_json::{Map, Value, json};

use crate::Agent;
use embedded::Embedded;
use schemas::{named, object};

fn body(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}

fn parameter(place: &str, name: &str, schema: Value, description: &str) -> Value {
    let required = place == "path";
    json!({"in": place, "name": name, "required": required, "schema": schema, "description": description})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn events() -> Value {
    let description = "Server-sent events: start, delta, partial, turn, human_required, done and error. \
        The data of a `partial` is a `Partial`.";
    json!({"schema": {"type": "string", "description": description}})
}

fn operation(id: &str, summary: &str, mut responses: Value, refusals: &[u16]) -> Value {
    for code in refusals {
        let meaning = match code {
            404 => "There is no such thing.",
            409 => "The run or the session is in no state for that.",
            413 => "The body is over 8 MiB, or 28 MiB for a run whose input holds files.",
            422 => "A value does not fit its type; `field` names it.",
            _ => {
                "The server is full, or the user's budget is spent; try again after `Retry-After` seconds."
            }
        };
        responses[code.to_string()] = body(meaning, named("Refusal"));
    }
    responses["default"] = body("Any other refusal.", named("Refusal"));
    json!({"operationId": id, "summary": summary, "responses": responses})
}

fn with(mut operation: Value, key: &str, value: Value) -> Value {
    operation[key] = value;
    operation
}

/// An operation that sets a run going.
fn advancing(id: &str, summary: &str, request: Value, trace: Value, refusals: &[u16]) -> Value {
    let mut done = body("The trace, once the run has finished or paused; or its events.", trace);
    done["content"]["text/event-stream"] = events();
    let accepted = body("It is on record.", object(json!({"run_id": text()})));
    let prefer = json!({"enum": ["respond-async"], "type": "string"});
    let prefer = parameter("header", "Prefer", prefer, "Reply at once, with 202.");
    let operation = operation(id, summary, json!({"200": done, "202": accepted}), refusals);
    with(with(operation, "requestBody", body(summary, request)), "parameters", json!([prefer]))
}

fn request(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn run_of(agent: &Agent, open_deps: &alc_ir::Type, embedded: &mut Embedded) -> Value {
    let [inputs, deps, output] = [
        ("inputs", agent.input_schema()),
        ("deps", crate::agent::schema(open_deps)),
        ("answer", agent.output_schema()),
    ]
    .map(|(part, schema)| embedded.add(&format!("{}.{part}", agent.name()), &schema));
    let mut properties = json!({"inputs": inputs, "deps": deps});
    if agent.takes_sessions() {
        properties["session_id"] = json!({"type": "string", "minLength": 1, "maxLength": 255});
        properties["history"] = named("History");
    }
    let needs_deps = open_deps.fields().iter().any(alc_ir::Field::is_required);
    let required = if needs_deps { json!(["inputs", "deps"]) } else { json!(["inputs"]) };
    let answer = json!({"anyOf": [output, {"type": "null"}]});
    let trace = json!({"allOf": [named("Trace"), {"properties": {"final_answer": answer}}]});
    let (id, summary) = (format!("run_{}", agent.name()), format!("Run {}", agent.name()));
    let schema = with(request(properties), "required", required);
    let mut post = advancing(&id, &summary, schema, trace, &[409, 413, 422, 429]);
    post["description"] = agent.description().into();
    post["requestBody"]["required"] = true.into();
    let key = "The same request with the same key gives the same run.";
    json!({"post": post, "parameters": [parameter("header", "Idempotency-Key", text(), key)]})
}

fn reading(id: &str, summary: &str, schema: &str, refusals: &[u16]) -> Value {
    operation(id, summary, json!({"200": body(summary, named(schema))}), refusals)
}

fn run_paths() -> Value {
    let id = json!([parameter("path", "id", text(), "The run's id.")]);
    let question =
        json!({"type": "string", "description": "The question; by default the only one."});
    let by = json!({"type": "string", "description": "Whom the journal names."});
    let count = json!({"type": "integer", "minimum": 0});
    let deps = json!({"type": "object", "description": "The run's secret deps, again."});
    let approval = request(json!({
        "deps": deps,
        "id": question,
        "by": by,
        "args": {"type": "object", "description": "Changes these arguments of the call."},
        "answer": {"description": "For an `ask-human`, or advice for an agent that is stuck."},
        "budget": request(json!({"usd": {"type": "number"}, "tokens": count, "calls": count})),
        "outcome": {"type": "string", "enum": ["happened", "run_again"]},
        "result": {"description": "What a call that happened gave."},
    }));
    let rejection = request(json!({"id": question, "by": by, "deps": deps, "reason": text()}));
    let answering = |id, summary, request| {
        advancing(id, summary, request, named("Trace"), &[404, 409, 413, 422])
    };
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 200, "default": 50});
    let sort = json!({"type": "string", "enum": ["start", "cost"], "default": "start"});
    let mut search = vec![
        parameter("query", "q", text(), "Words in the id, the agent, the input or the outcome."),
        parameter("query", "sort", sort, "The newest first, or the dearest."),
        parameter("query", "limit", limit, "The most runs on a page."),
        parameter("query", "cursor", text(), "The `next_cursor` of the page before."),
    ];
    search.extend(upkeep::filters());
    let stream = json!({
        "200": {"description": "The run's events.", "content": {"text/event-stream": events()}},
        "204": {"description": "The run has finished, and no event follows that one."},
    });
    let last = parameter("header", "Last-Event-ID", count, "Only the events after this one.");
    let follow = operation("follow_run", "Stream a run's events", stream, &[404, 422]);
    let cancel = reading("cancel_run", "Cancel a run", "Trace", &[404, 409]);
    let cancel = with(cancel, "requestBody", body("Who cancels.", request(json!({"by": by}))));
    json!({
        "/v1/runs": {"parameters": search, "get": reading("list_runs", "Search runs", "Page", &[422])},
        "/v1/runs/{id}": {"parameters": id, "get": reading("get_run", "A run's trace", "Trace", &[404])},
        "/v1/runs/{id}/events": {"parameters": id, "get": with(follow, "parameters", json!([last]))},
        "/v1/runs/{id}/approve": {"parameters": id, "post": answering("approve", "Approve or answer", approval)},
        "/v1/runs/{id}/reject": {"parameters": id, "post": answering("reject", "Reject", rejection)},
        "/v1/runs/{id}/cancel": {"parameters": id, "post": cancel},
    })
}

fn other_paths() -> Value {
    let health =
        object(json!({"status": {"enum": ["ok", "draining", "store_down"]}, "version": text()}));
    let health = json!({"200": body("It serves.", health.clone()), "503": body("It is stopping, or its store is down.", health)});
    let health = with(operation("health", "Health", health, &[]), "security", json!([]));
    let metrics = json!({"application/openmetrics-text": {"schema": text()}});
    let metrics = json!({"200": {"description": "For Prometheus.", "content": metrics}});
    json!({
        "/health": {"get": health},
        "/metrics": {"get": operation("metrics", "Metrics", metrics, &[])},
        "/v1/agents": {"get": reading("list_agents", "List agents, types and bounds", "Agents", &[])},
        "/v1/agents/{name}/graph": {
            "parameters": [parameter("path", "name", text(), "An agent or a workflow.")],
            "get": reading("get_graph", "Get the call graph", "Graph", &[404]),
        },
    })
}

pub(super) fn document(service: &crate::Service, has_tokens: bool) -> alc_ir::Value {
    let (mut paths, mut embedded) = (Map::new(), Embedded::default());
    for group in [
        other_paths(),
        memory::paths(),
        mending::paths(),
        sessions::paths(),
        run_paths(),
        upkeep::paths(),
    ] {
        paths.extend(group.as_object().cloned().unwrap_or_default());
    }
    for agent in service.agents() {
        let path = format!("/v1/agents/{}/run", super::replies::segment(agent.name()));
        paths.insert(path, run_of(agent, &service.open_deps(agent), &mut embedded));
    }
    embedded.fill(json!({
        "openapi": "3.1.0",
        "info": {"title": "alc", "version": env!("CARGO_PKG_VERSION")},
        "security": if has_tokens { json!([{"token": []}]) } else { json!([]) },
        "paths": paths,
        "components": {
            "schemas": schemas::all(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }))
}
