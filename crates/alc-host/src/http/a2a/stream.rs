//! A run's events as a task's updates.

use std::collections::VecDeque;
use std::convert::Infallible;

use alc_engine::{Error, Value};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

use super::fault::Fault;
use super::task::{Task, WORKING, object};
use crate::{EventKind, Following, Service};

struct Updates {
    service: Service,
    following: Following,
    context: Value,
    unsent: VecDeque<Value>,
    has_ended: bool,
}

impl Updates {
    fn queue(&mut self, kind: &str, mut own: Json, value: (&str, Value)) {
        own["taskId"] = self.following.run_id().into();
        let update = object(own, [("contextId", self.context.clone()), value]);
        self.unsent.push_back(Value::record([(kind, update)]));
    }

    /// Progress is a status, and never an artifact: no check has seen a draft.
    fn progress(&mut self, text: &str, metadata: Json) {
        let message = json!({
            "messageId": alc_engine::fresh_run_id(), "role": "ROLE_AGENT",
            "taskId": self.following.run_id(), "contextId": self.context,
            "parts": [{"text": text}], "metadata": metadata,
        });
        self.queue(
            "statusUpdate",
            json!({}),
            ("status", object(json!({"state": WORKING, "message": message}), [])),
        );
    }

    async fn listen(&mut self) -> Result<(), Error> {
        match self.following.next().await.map(|event| event.kind) {
            Some(EventKind::Delta(draft)) => {
                let place =
                    json!({"agent": draft.agent, "path": draft.path, "offset": draft.offset});
                self.progress(&draft.text, json!({"draft": place}));
            }
            Some(EventKind::Turn(turn)) => {
                for call in &turn.calls {
                    self.progress(
                        &format!("Called {}.", call.action),
                        json!({"tool": call.action}),
                    );
                }
            }
            Some(EventKind::Stalled(error)) => return Err(error),
            Some(_) => {}
            None => {
                self.has_ended = true;
                let task =
                    Task::of(&self.service, &*self.service.history(self.following.run_id()).await?);
                if let Some(artifact) = task.artifact() {
                    self.queue(
                        "artifactUpdate",
                        json!({"lastChunk": true}),
                        ("artifact", artifact),
                    );
                }
                self.queue("statusUpdate", json!({}), ("status", task.status()));
            }
        }
        Ok(())
    }

    async fn next(&mut self) -> Option<Result<Value, Error>> {
        while self.unsent.is_empty() && !self.has_ended {
            if let Err(error) = self.listen().await {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        self.unsent.pop_front().map(Ok)
    }
}

pub(super) fn response(service: Service, id: Json, task: Value, following: Following) -> Response {
    let context = task.get("contextId").cloned().unwrap_or_default();
    let unsent = VecDeque::from([Value::record([("task", task)])]);
    let updates = Updates { service, following, context, unsent, has_ended: false };
    let events = futures_util::stream::unfold((updates, id), |(mut updates, id)| async move {
        let body = match updates.next().await? {
            Ok(result) => super::reply(&id, result).to_json(),
            Err(error) => Fault::from(error).body(&id).to_string(),
        };
        Some((Ok::<_, Infallible>(sse::Event::default().data(body)), (updates, id)))
    });
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}
