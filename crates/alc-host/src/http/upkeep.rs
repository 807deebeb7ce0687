//! The operator's routes about many runs at once.

use alc_engine::Code;
use axum::Router;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Extension, Query};
use axum::routing::{get, post};

use super::bodies::Fields;
use super::replies::json;
use super::routes::Reply;
use crate::{Refusal, Search, Service};

pub(super) fn routes() -> Router {
    Router::new().route("/v1/sums", get(sums)).route("/v1/erase", post(erase))
}

async fn sums(
    Extension(service): Extension<Service>,
    search: Result<Query<Search>, QueryRejection>,
) -> Reply {
    let search = search.map_err(|why| Refusal::new(Code::InvalidInput, why.body_text()))?;
    Ok(json(&service.sums(&search).await?))
}

async fn erase(Extension(service): Extension<Service>, body: Body) -> Reply {
    let fields = Fields::read(body, &["user", "session"]).await?;
    Ok(json(&service.erase(fields.text("user")?, fields.text("session")?).await?))
}
