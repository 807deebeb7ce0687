//! The routes that list and delete memory.

use alc_engine::Code;
use alc_engine::memory::Selection;
use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Extension, Query};
use axum::routing::get;

use super::replies::json;
use super::routes::Reply;
use crate::{Refusal, Service};

type Given = Result<Query<Selection>, QueryRejection>;

pub(super) fn routes() -> Router {
    Router::new().route("/v1/memory", get(list).delete(delete))
}

fn read(query: Given) -> Result<Selection, Refusal> {
    query.map(|query| query.0).map_err(|why| Refusal::new(Code::InvalidInput, why.body_text()))
}

async fn list(Extension(service): Extension<Service>, query: Given) -> Reply {
    Ok(json(&service.memory(&read(query)?).await?))
}

async fn delete(Extension(service): Extension<Service>, query: Given) -> Reply {
    Ok(json(&serde_json::json!({"deleted": service.delete_memory(&read(query)?).await?})))
}
