//! A2A 1.0 over JSON-RPC. Each agent has its own card and endpoint, and a task is a run.

mod card;
mod fault;
mod listing;
mod messages;
mod methods;
mod stream;
mod task;

use alc_engine::Value;
use axum::Router;
use axum::body::Body;
use axum::extract::Extension;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Value as Json, json};

use super::bodies::{bytes_of, value_of};
use super::replies::json;
use super::routes::{Name, Reply, named};
use crate::Service;
use fault::Fault;
use methods::{Caller, Outcome};

pub(super) fn routes(has_tokens: bool) -> Router {
    let first = move |Extension(service): Extension<Service>, headers: HeaderMap| async move {
        let agent = service.agent("main").unwrap_or(&service.agents()[0]);
        json(&card::of(agent, &headers, has_tokens))
    };
    let own = move |Extension(service): Extension<Service>, name: Name, headers: HeaderMap| async move {
        Reply::Ok(json(&card::of(service.agent(&named(name)?)?, &headers, has_tokens)))
    };
    Router::new()
        .route("/.well-known/agent-card.json", get(first))
        .route("/a2a/{name}/.well-known/agent-card.json", get(own))
        .route("/a2a/{name}", post(call))
        .route("/a2a/{name}/", post(call))
}

async fn call(
    Extension(service): Extension<Service>,
    name: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let bytes = bytes_of(body).await?;
    let caller = Caller { agent: service.agent(&named(name)?)?, service: &service };
    let request = match value_of(&bytes) {
        Ok(request) => request,
        Err(error) => return Ok(Fault::not_json(&error).response(&Json::Null)),
    };
    drop(bytes);
    let id = request.get("id").filter(|id| id.as_str().is_some() || id.as_number().is_some());
    let (id, text) = (id.map(|id| json!(id)), |name| request.get(name).and_then(Value::as_str));
    let params = request.get("params").cloned().unwrap_or_else(Value::empty_record);
    let (Some(method), Some(id), Some("2.0")) = (text("method"), &id, text("jsonrpc")) else {
        return Ok(Fault::not_a_request().response(&id.unwrap_or_default()));
    };
    // A large input is read from `params` into a copy, so nothing else may keep it.
    let method = method.to_owned();
    drop(request);
    let outcome = async {
        check_version(&headers, &method)?;
        caller.call(&method, params).await
    };
    Ok(respond(outcome.await, id, &service))
}

fn reply(id: &Json, result: Value) -> Value {
    task::object(json!({"jsonrpc": "2.0", "id": id}), [("result", result)])
}

fn respond(outcome: Result<Outcome, Fault>, id: &Json, service: &Service) -> Response {
    match outcome {
        Ok(Outcome::Result(result)) => json(&reply(id, result)),
        Ok(Outcome::Stream(task, following)) => {
            stream::response(service.clone(), id.clone(), task, *following)
        }
        Err(fault) => fault.response(id),
    }
}

/// With no header the specification assumes 0.3, whose methods all have a slash in their names.
fn check_version(headers: &HeaderMap, method: &str) -> Result<(), Fault> {
    let version = headers.get("a2a-version").and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_ours = matches!(version, "" | "1.0") || version.starts_with("1.0.");
    if is_ours && !method.contains('/') { Ok(()) } else { Err(Fault::other_version()) }
}
