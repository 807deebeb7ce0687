//! What goes back: JSON, a refusal with its status, or a stream of events.

use std::convert::Infallible;

use alc_engine::{Code, Pending, Status, Value};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use serde_json::json;

use crate::{Event, EventKind, Following, Refusal};

const NOT_IN_A_PATH: &AsciiSet =
    &CONTROLS.add(b' ').add(b'%').add(b'/').add(b'?').add(b'#').add(b'{').add(b'}');

pub fn segment(name: &str) -> impl std::fmt::Display {
    utf8_percent_encode(name, NOT_IN_A_PATH)
}

fn text_of(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a reply has only string keys")
}

pub(super) fn json(value: &impl Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], text_of(value)).into_response()
}

fn status_of(code: Code) -> StatusCode {
    match code {
        Code::Usage => StatusCode::BAD_REQUEST,
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::UnknownAgent | Code::UnknownRun | Code::UnknownSession | Code::UnknownRoute => {
            StatusCode::NOT_FOUND
        }
        Code::NotPending
        | Code::NotCancellable
        | Code::NotRetryable
        | Code::NotMigratable
        | Code::Diverged
        | Code::RunBusy
        | Code::RunExists
        | Code::SessionBusy => StatusCode::CONFLICT,
        Code::BodyTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::InvalidInput | Code::KeyReused | Code::LayerViolation => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        Code::TooManyRuns | Code::UserBudget => StatusCode::TOO_MANY_REQUESTS,
        Code::Store | Code::Draining => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let code = self.error.code;
        let mut response = (status_of(code), json(&json!({"error": self}))).into_response();
        let advice = match code {
            Code::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Code::TooManyRuns | Code::RunBusy => Some((header::RETRY_AFTER, "1")),
            Code::Store | Code::Draining => Some((header::RETRY_AFTER, "5")),
            _ => None,
        };
        let advice = advice.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(advice);
        if code == Code::UserBudget {
            let seconds = crate::service::seconds_until_tomorrow();
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

/// Not `json!`, which would round the decimals that a person is to approve.
#[derive(Serialize)]
struct Paused<'a> {
    run_id: &'a str,
    pending: &'a [Pending],
}

/// Its name, and its data.
pub fn event_as_json(run_id: &str, kind: EventKind) -> (&'static str, String) {
    match kind {
        EventKind::Start { agent_name, inputs, deps, session_id, user } => {
            // Not `json!`, which would take many times the memory of a large input.
            let start = [
                ("run_id", run_id.into()),
                ("agent_name", agent_name.into()),
                ("inputs", inputs),
                ("session_id", session_id.into()),
            ];
            let more = [deps.map(|it| ("deps", it)), user.map(|it| ("user", it.into()))];
            ("start", Value::record(start.into_iter().chain(more.into_iter().flatten())).to_json())
        }
        EventKind::Delta(draft) => ("delta", text_of(&draft)),
        EventKind::Partial(partial) => ("partial", text_of(&partial)),
        EventKind::Turn(turn) => ("turn", text_of(&turn)),
        EventKind::HumanRequired(pending) => {
            ("human_required", text_of(&Paused { run_id, pending: &pending }))
        }
        EventKind::Finished(trace) if trace.status == Status::Success => ("done", text_of(&trace)),
        EventKind::Finished(trace) => ("error", text_of(&trace)),
        EventKind::Stalled(error) => {
            ("error", text_of(&json!({"run_id": run_id, "status": "pending", "error": error})))
        }
    }
}

fn framed(run_id: &str, Event { id, kind }: Event) -> sse::Event {
    let (name, data) = event_as_json(run_id, kind);
    let event = sse::Event::default().event(name);
    id.into_iter().fold(event, |event, id| event.id(id.to_string())).data(data)
}

pub(super) fn stream(following: Following) -> Response {
    let events = futures_util::stream::unfold(following, |mut following| async move {
        let event = following.next().await?;
        Some((Ok::<_, Infallible>(framed(following.run_id(), event)), following))
    });
    // Without it, nginx would hold the events back.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}

fn asks_for(headers: &HeaderMap, name: &str, wanted: &str) -> bool {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    let mut words = values.flat_map(|value| value.split([',', ';']));
    words.any(|word| word.trim().eq_ignore_ascii_case(wanted))
}

/// The run's events, its id at once, or its trace once it rests, as the client prefers.
pub(super) async fn progress(following: Following, headers: &HeaderMap) -> Response {
    let id = following.run_id();
    let location = format!("/v1/runs/{}", segment(id));
    let reply = if asks_for(headers, "accept", "text/event-stream") {
        stream(following)
    } else if asks_for(headers, "prefer", "respond-async") {
        (StatusCode::ACCEPTED, json(&json!({"run_id": id}))).into_response()
    } else {
        following.settled().await.map(|trace| json(&trace)).map_err(Refusal::from).into_response()
    };
    ([(header::LOCATION, location)], reply).into_response()
}
