//! The routes that list, show and delete sessions.

use alc_engine::Code;
use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Extension, Query};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::Deserialize;

use super::bodies::name;
use super::replies::json;
use super::routes::{Name, Reply, named};
use crate::{Refusal, Service, SessionSearch};

type Given<T> = Result<Query<T>, QueryRejection>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Owner {
    user: Option<String>,
}

pub(super) fn routes() -> Router {
    Router::new()
        .route("/v1/sessions", get(list))
        .route("/v1/sessions/{id}", get(show).delete(delete))
}

fn read<T>(query: Given<T>) -> Result<T, Refusal> {
    query.map(|query| query.0).map_err(|why| Refusal::new(Code::InvalidInput, why.body_text()))
}

fn whose(service: &Service, id: Name, owner: Given<Owner>) -> Result<(Service, String), Refusal> {
    Ok((service.or_on_behalf_of(read(owner)?.user.as_deref())?, name("id", &named(id)?)?))
}

async fn list(Extension(service): Extension<Service>, search: Given<SessionSearch>) -> Reply {
    Ok(json(&service.sessions(&read(search)?).await?))
}

async fn show(Extension(service): Extension<Service>, id: Name, owner: Given<Owner>) -> Reply {
    let (service, id) = whose(&service, id, owner)?;
    Ok(json(&service.session(&id).await?))
}

async fn delete(Extension(service): Extension<Service>, id: Name, owner: Given<Owner>) -> Reply {
    let (service, id) = whose(&service, id, owner)?;
    service.delete_session(&id).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}
