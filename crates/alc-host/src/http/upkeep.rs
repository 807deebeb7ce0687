//! The operator's routes about many runs at once.

use alc_engine::Code;
use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Extension, Query};
use axum::routing::get;

use super::replies::json;
use super::routes::Reply;
use crate::{Refusal, Search, Service};

pub(super) fn routes() -> Router {
    Router::new().route("/v1/sums", get(sums))
}

async fn sums(
    Extension(service): Extension<Service>,
    search: Result<Query<Search>, QueryRejection>,
) -> Reply {
    let search = search.map_err(|why| Refusal::new(Code::InvalidInput, why.body_text()))?;
    Ok(json(&service.sums(&search).await?))
}
