//! `/mcp`, where the agents are the tools of an MCP server.

use axum::Router;
use axum::extract::{Extension, Request};
use axum::response::IntoResponse;
use axum::routing::post;

use super::bodies::bytes_of;
use super::routes::{Reply, VIEW};
use crate::Service;
use crate::mcp::Streamable;
use crate::service::Audience;

/// A model reads the results, so it gets no more than a client's view with any token.
pub(super) fn routes(service: &Service) -> Router {
    let server = Streamable::new(service);
    let handle = move |Extension(own): Extension<Service>, request: Request| async move {
        let (parts, body) = request.into_parts();
        let request = Request::from_parts(parts, bytes_of(body).await?);
        let view = if own.audience() == Audience::User { "user" } else { "client" };
        Reply::Ok(([(VIEW, view)], server.handle(&own, request).await?).into_response())
    };
    Router::new().route("/mcp", post(handle.clone()).get(handle.clone()).delete(handle))
}
