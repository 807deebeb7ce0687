//! Each route, and the role that it needs.

use std::sync::Arc;

use alc_engine::trace::Limit;
use alc_engine::{Answer, Code};
use axum::Router;
use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Extension, Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::bodies::Fields;
use super::guard::{Guard, Role};
use super::replies::{json, progress, stream};
use super::{a2a, console, mcp, openapi};
use crate::service::Audience;
use crate::{Agent, Refusal, Search, Service};

pub(super) type Reply = Result<Response, Refusal>;
pub(super) type Name = Result<Path<String>, PathRejection>;

/// The header that says whose view of the service a response is.
pub(super) const VIEW: &str = "alc-view";
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub(super) fn router(service: Service, guard: Arc<Guard>) -> Router {
    let has_tokens = guard.has_tokens();
    let describe = move |Extension(service): Extension<Service>| async move {
        json(&openapi::document(&service, has_tokens))
    };
    let for_approvers = super::memory::routes()
        .merge(super::mending::routes())
        .merge(super::upkeep::routes())
        .route_layer(from_fn_with_state(Role::Approver, require));
    let for_runners = Router::new()
        .route("/metrics", get(metrics))
        .route("/v1/agents/{name}/graph", get(graph))
        .route_layer(from_fn_with_state(Role::Guest, require));
    let for_users = Router::new()
        .route("/openapi.json", get(describe))
        .route("/v1/agents", get(agents))
        .route("/v1/runs/{id}/approve", post(approve))
        .route("/v1/runs/{id}/reject", post(reject))
        .route("/v1/agents/{name}/run", post(start))
        .merge(super::sessions::routes())
        .merge(super::chat::routes())
        .route("/v1/runs", get(runs))
        .route("/v1/runs/{id}", get(run))
        .route("/v1/runs/{id}/events", get(events))
        .route("/v1/runs/{id}/cancel", post(cancel))
        .merge(a2a::routes(has_tokens))
        .merge(mcp::routes(&service))
        .route_layer(from_fn_with_state(Role::User, require));
    Router::new()
        .route("/health", get(health))
        .merge(console::routes())
        .merge(for_users)
        .merge(for_runners)
        .merge(for_approvers)
        .fallback(unknown)
        .method_not_allowed_fallback(|method, uri| async {
            (StatusCode::METHOD_NOT_ALLOWED, unknown(method, uri).await)
        })
        // The routes have no state: they get the service only as their caller may see it.
        .layer(from_fn_with_state((service, guard), admit))
}

async fn admit(
    State((service, guard)): State<(Service, Arc<Guard>)>,
    mut request: Request,
    next: Next,
) -> Response {
    let (method, headers) = (request.method(), request.headers());
    let (granted, is_preflight) = guard.origins.grant(method, headers);
    let mut response = match guard.admit(&service, method, headers).await {
        Ok(_) if is_preflight => StatusCode::NO_CONTENT.into_response(),
        Ok((role, seen)) => {
            let view = match seen.audience() {
                Audience::Operator => "operator",
                Audience::Client => "client",
                Audience::User => "user",
            };
            request.extensions_mut().insert(role);
            request.extensions_mut().insert(seen);
            let mut response = next.run(request).await;
            response.headers_mut().entry(VIEW).or_insert(HeaderValue::from_static(view));
            response
        }
        Err(error) => Refusal::from(error).into_response(),
    };
    response.headers_mut().extend(granted);
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    service.0.metrics.responded(response.status().as_u16());
    response
}

async fn require(
    State(needed): State<Role>,
    Extension(role): Extension<Role>,
    request: Request,
    next: Next,
) -> Reply {
    role.may(needed)?;
    Ok(next.run(request).await)
}

pub(super) fn named(name: Name) -> Result<String, Refusal> {
    name.map(|name| name.0).map_err(|rejection| Refusal::new(Code::Usage, rejection.body_text()))
}

async fn unknown(method: Method, uri: Uri) -> Refusal {
    Refusal::new(Code::UnknownRoute, format!("there is no {method} {}", uri.path()))
}

async fn health(Extension(service): Extension<Service>) -> Response {
    let (code, status) = if service.is_draining() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining")
    } else if !service.is_store_up().await {
        (StatusCode::SERVICE_UNAVAILABLE, "store_down")
    } else {
        (StatusCode::OK, "ok")
    };
    (code, json(&json!({"status": status, "version": env!("CARGO_PKG_VERSION")}))).into_response()
}

async fn metrics(Extension(service): Extension<Service>) -> Response {
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, format)], service.0.metrics.text()).into_response()
}

/// Not `json!`, which would sort the schemas' properties.
#[derive(Serialize)]
struct Described<'a> {
    name: &'a str,
    kind: alc_ir::EntryKind,
    description: &'a str,
    input_schema: Box<RawValue>,
    output_schema: Box<RawValue>,
    deps_schema: Box<RawValue>,
    takes_sessions: bool,
    /// What a run may cost and do is not for users.
    bound: Option<Limit>,
    unattended: Vec<Unattended>,
}

#[derive(Serialize)]
struct Unattended {
    /// All of it in words, with the tool's other rules.
    text: String,
    tool: String,
    calls: u64,
    totals: std::collections::BTreeMap<String, Option<alc_engine::Quantity>>,
}

#[derive(Serialize)]
struct Agents<'a> {
    agents: Vec<Described<'a>>,
}

fn described<'a>(agent: &'a Agent, service: &Service) -> Described<'a> {
    let is_whole = service.sees_costs();
    Described {
        name: agent.name(),
        kind: agent.entry().kind,
        description: agent.description(),
        input_schema: agent.input_schema(),
        output_schema: agent.output_schema(),
        deps_schema: crate::agent::schema(&service.open_deps(agent)),
        takes_sessions: agent.takes_sessions(),
        bound: is_whole.then(|| agent.bound()),
        unattended: Vec::from_iter(agent.unattended().into_iter().filter(|_| is_whole).map(|it| {
            Unattended { text: it.to_string(), tool: it.tool, calls: it.calls, totals: it.totals }
        })),
    }
}

async fn agents(Extension(service): Extension<Service>) -> Response {
    json(&Agents { agents: service.agents().iter().map(|it| described(it, &service)).collect() })
}

async fn graph(Extension(service): Extension<Service>, name: Name) -> Reply {
    let agent = service.agent(&named(name)?)?;
    let graph = alc_ir::Graph::of(agent.program(), std::iter::once(agent.entry()));
    let nodes = graph.nodes.iter().map(|(kind, name)| json!({"kind": kind, "name": name}));
    let edges =
        graph.edges.iter().map(|(from, to, label)| json!({"from": from, "to": to, "label": label}));
    Ok(json(&json!({"nodes": Vec::from_iter(nodes), "edges": Vec::from_iter(edges)})))
}

async fn start(
    Extension(service): Extension<Service>,
    name: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let request = {
        let agent = named(name).and_then(|name| Ok(service.agent(&name)?));
        let fields = Fields::read_run(body, agent.as_ref().ok().copied()).await;
        let agent = agent?;
        fields?.request(agent, &headers)?
    };
    Ok(progress(service.start(request).await?, &headers).await)
}

async fn runs(
    Extension(service): Extension<Service>,
    search: Result<Query<Search>, QueryRejection>,
) -> Reply {
    let search = search.map_err(|why| Refusal::new(Code::InvalidInput, why.body_text()))?;
    Ok(json(&service.runs(&search).await?))
}

async fn run(Extension(service): Extension<Service>, id: Name) -> Reply {
    Ok(json(&service.trace(&named(id)?).await?))
}

async fn events(Extension(service): Extension<Service>, id: Name, headers: HeaderMap) -> Reply {
    let id = named(id)?;
    let last = headers.get("last-event-id").filter(|last| !last.is_empty()).map(|last| {
        let last = last.to_str().ok().and_then(|last| last.parse().ok());
        last.ok_or_else(|| Refusal::of_field("Last-Event-ID", "expected the id of an event"))
    });
    Ok(match service.follow(&id, last.transpose()?.unwrap_or(0)).await? {
        Some(following) => stream(following),
        // It is how an `EventSource` is told not to connect again.
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

async fn approve(
    Extension(service): Extension<Service>,
    id: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (id, fields) = (named(id)?, Fields::read(body, Fields::APPROVE).await?);
    let pending = service.awaited(&id, fields.text("id")?).await?;
    let (answer, service) = (fields.approval(&pending.question)?, fields.secrets_for(&service)?);
    let following = service.answer(&id, Some(&pending.id), answer, &fields.by()?).await?;
    Ok(progress(following, &headers).await)
}

async fn reject(
    Extension(service): Extension<Service>,
    id: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (id, fields) = (named(id)?, Fields::read(body, &["id", "by", "deps", "reason"]).await?);
    let service = fields.secrets_for(&service)?;
    let answer = Answer::Reject(fields.text("reason")?.unwrap_or_default().to_owned());
    let following = service.answer(&id, fields.text("id")?, answer, &fields.by()?).await?;
    Ok(progress(following, &headers).await)
}

async fn cancel(Extension(service): Extension<Service>, id: Name, body: Body) -> Reply {
    let (id, fields) = (named(id)?, Fields::read(body, &["by"]).await?);
    Ok(json(&service.cancel(&id, &fields.by()?).await?))
}
