//! The operator's routes that retry runs, move them, and show what they sent.

use std::num::NonZeroUsize;
use std::time::Duration;

use alc_engine::{Code, Mended, Selection, Status, Value};
use axum::Router;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Extension, Path};
use axum::http::HeaderMap;
use axum::routing::{get, post};
use serde::Serialize;

use super::bodies::Fields;
use super::replies::{json, progress};
use super::routes::{Name, Reply, named};
use crate::{Refusal, Service};

const MOST_AT_A_TIME: i64 = 256;

pub(super) fn routes() -> Router {
    Router::new()
        .route("/v1/retry", post(retry_failed))
        .route("/v1/migrate", post(migrate_all))
        .route("/v1/runs/{id}/retry", post(retry))
        .route("/v1/runs/{id}/migrate", post(migrate))
        .route("/v1/runs/{id}/migration", get(migration))
        .route("/v1/runs/{id}/requests/{turn}", get(request))
}

/// The body of a retry or a move of many runs.
pub struct Sweep {
    pub selection: Selection,
    pub model: Option<String>,
    pub by: Option<String>,
}

impl Sweep {
    pub const RETRY: &[&str] = &["since", "agent", "concurrency", "dry_run", "model"];
    pub const MIGRATE: &[&str] = &["since", "agent", "concurrency", "dry_run", "status", "by"];

    pub fn read(body: &Value, known: &[&str]) -> Result<Sweep, Refusal> {
        Sweep::of(&Fields::of(body, "", known)?)
    }

    fn of(fields: &Fields) -> Result<Sweep, Refusal> {
        let mut selection = Selection::default();
        let age =
            |text| alc_engine::listing::age(text).map_err(|why| Refusal::of_field("since", why));
        selection.since = fields.text("since")?.map(age).transpose()?.map(Duration::from_millis);
        selection.agent = fields.text("agent")?.map(str::to_owned);
        selection.status = match fields.text("status")?.map(Status::named) {
            None => None,
            Some(status @ Some(Status::Failed | Status::HumanRequired)) => status,
            Some(_) => {
                return Err(Refusal::of_field("status", "expected `failed` or `human_required`"));
            }
        };
        if let Some(given) = fields.get("concurrency") {
            let count = given.as_int().filter(|count| (1..=MOST_AT_A_TIME).contains(count));
            let wrong =
                || Refusal::of_field("concurrency", format!("expected 1 to {MOST_AT_A_TIME}"));
            selection.concurrency = NonZeroUsize::new(count.ok_or_else(wrong)? as usize);
        }
        selection.dry_run = match fields.get("dry_run") {
            None => false,
            Some(Value::Bool(flag)) => *flag,
            Some(_) => return Err(Refusal::of_field("dry_run", "expected true or false")),
        };
        let text = |field| fields.text(field).map(|text| text.map(str::to_owned));
        Ok(Sweep { selection, model: text("model")?, by: text("by")? })
    }
}

#[derive(Serialize)]
struct Runs {
    runs: Vec<Mended>,
}

async fn retry_failed(Extension(service): Extension<Service>, body: Body) -> Reply {
    let Sweep { selection, model, .. } = Sweep::of(&Fields::read(body, Sweep::RETRY).await?)?;
    Ok(json(&Runs { runs: service.retry_failed(selection, model.as_deref()).await? }))
}

async fn migrate_all(Extension(service): Extension<Service>, body: Body) -> Reply {
    let fields = Fields::read(body, Sweep::MIGRATE).await?;
    Ok(json(&Runs {
        runs: service.migrate_all(Sweep::of(&fields)?.selection, &fields.by()?).await?,
    }))
}

async fn retry(
    Extension(service): Extension<Service>,
    id: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (id, fields) = (named(id)?, Fields::read(body, &["model"]).await?);
    Ok(progress(service.retry_with(&id, fields.text("model")?).await?, &headers).await)
}

async fn migrate(
    Extension(service): Extension<Service>,
    id: Name,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (id, fields) = (named(id)?, Fields::read(body, &["by"]).await?);
    Ok(progress(service.migrate(&id, &fields.by()?).await?, &headers).await)
}

async fn migration(Extension(service): Extension<Service>, id: Name) -> Reply {
    Ok(json(&service.migration(&named(id)?).await?))
}

async fn request(
    Extension(service): Extension<Service>,
    path: Result<Path<(String, usize)>, PathRejection>,
) -> Reply {
    let Path((id, turn)) = path.map_err(|why| Refusal::new(Code::Usage, why.body_text()))?;
    Ok(json(&service.request(&id, turn).await?))
}
