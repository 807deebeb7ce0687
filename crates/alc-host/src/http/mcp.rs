//! `/mcp`, where the agents are the tools of an MCP server.

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
use axum::routing::post;

use super::bodies::bytes_of;
use super::routes::{Reply, VIEW};
use crate::Service;
use crate::mcp::Streamable;

/// A model reads the results, so it gets a client's view with either token.
pub(super) fn routes(service: &Service) -> Router {
    let server = Streamable::new(service);
    let handle = move |request: Request| async move {
        let (parts, body) = request.into_parts();
        let response = server.handle(Request::from_parts(parts, bytes_of(body).await?)).await;
        Reply::Ok(([(VIEW, "client")], response).into_response())
    };
    Router::new().route("/mcp", post(handle.clone()).get(handle.clone()).delete(handle))
}
