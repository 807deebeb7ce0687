//! A run's events as a task's updates.

use std::collections::VecDeque;
use std::convert::Infallible;

use alc_engine::Error;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

use super::fault::Fault;
use super::task::{Task, WORKING};
use crate::{EventKind, Following, Service};

struct Updates {
    service: Service,
    following: Following,
    context: Json,
    unsent: VecDeque<Json>,
    has_ended: bool,
}

impl Updates {
    fn queue(&mut self, kind: &str, mut update: Json) {
        (update["taskId"], update["contextId"]) =
            (self.following.run_id().into(), self.context.clone());
        self.unsent.push_back(json!({kind: update}));
    }

    /// Progress is a status, and never an artifact: no check has seen a draft.
    fn progress(&mut self, text: &str, metadata: Json) {
        let message = json!({
            "messageId": alc_engine::fresh_run_id(), "role": "ROLE_AGENT",
            "taskId": self.following.run_id(), "contextId": self.context,
            "parts": [{"text": text}], "metadata": metadata,
        });
        self.queue("statusUpdate", json!({"status": {"state": WORKING, "message": message}}));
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
                    Task::of(&self.service, &self.service.history(self.following.run_id()).await?);
                if let Some(artifact) = task.artifact() {
                    self.queue("artifactUpdate", json!({"artifact": artifact, "lastChunk": true}));
                }
                self.queue("statusUpdate", json!({"status": task.status()}));
            }
        }
        Ok(())
    }

    async fn next(&mut self) -> Option<Result<Json, Error>> {
        while self.unsent.is_empty() && !self.has_ended {
            if let Err(error) = self.listen().await {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        self.unsent.pop_front().map(Ok)
    }
}

pub(super) fn response(service: Service, id: Json, task: Json, following: Following) -> Response {
    let context = task["contextId"].clone();
    let unsent = VecDeque::from([json!({"task": task})]);
    let updates = Updates { service, following, context, unsent, has_ended: false };
    let events = futures_util::stream::unfold((updates, id), |(mut updates, id)| async move {
        let body = match updates.next().await? {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => Fault::from(error).body(&id),
        };
        Some((Ok::<_, Infallible>(sse::Event::default().data(body.to_string())), (updates, id)))
    });
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}
