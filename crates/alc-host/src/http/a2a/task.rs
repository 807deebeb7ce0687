//! A run as a task.

use alc_engine::session_of;
use alc_engine::trace::timestamp;
use alc_engine::{Code, Status, Trace, Value};
use alc_runtime::History;
use serde_json::{Value as Json, json};

use crate::Service;
use crate::asking::in_words;
use crate::service::label_of;

pub(super) const WORKING: &str = "TASK_STATE_WORKING";
const COMPLETED: &str = "TASK_STATE_COMPLETED";
const FAILED: &str = "TASK_STATE_FAILED";
const CANCELED: &str = "TASK_STATE_CANCELED";
const INPUT_REQUIRED: &str = "TASK_STATE_INPUT_REQUIRED";
/// With those that no run is ever in.
pub(super) const STATES: [&str; 8] = [
    WORKING,
    COMPLETED,
    FAILED,
    CANCELED,
    INPUT_REQUIRED,
    "TASK_STATE_SUBMITTED",
    "TASK_STATE_REJECTED",
    "TASK_STATE_AUTH_REQUIRED",
];

pub(super) struct Task {
    pub(super) context: String,
    pub(super) updated_at: u64,
    input: Value,
    trace: Trace,
}

fn part(value: &Value) -> Json {
    match value.as_str() {
        Some(text) => json!({"text": text}),
        None if value.is_null() => json!({"text": ""}),
        None => json!({"data": value, "mediaType": "application/json"}),
    }
}

impl Task {
    pub(super) fn of(service: &Service, history: &History) -> Task {
        let trace = service.trace_of(history);
        let context = session_of(history).or_else(|| label_of(history));
        Task {
            context: context.unwrap_or_else(|| trace.run_id.clone()),
            updated_at: history.summary().started_at + trace.duration_ms,
            input: history.start().input.clone(),
            trace,
        }
    }

    pub(super) fn working(mut self) -> Task {
        self.trace.status = Status::Pending;
        self
    }

    pub(super) fn state(&self) -> &'static str {
        match (self.trace.status, &self.trace.error) {
            (Status::Success, _) => COMPLETED,
            (Status::Failed, Some(error)) if error.code == Code::Cancelled => CANCELED,
            (Status::Failed, _) => FAILED,
            (Status::HumanRequired, _) => INPUT_REQUIRED,
            _ => WORKING,
        }
    }

    fn message(&self, role: &str, id: &str, parts: Json) -> Json {
        let task = &self.trace.run_id;
        json!({
            "messageId": format!("{task}-{id}"), "taskId": task, "contextId": self.context,
            "role": role, "parts": parts,
        })
    }

    pub(super) fn status(&self) -> Json {
        let mut status = json!({"state": self.state(), "timestamp": timestamp(self.updated_at)});
        let Trace { pending, error, .. } = &self.trace;
        if let (Status::HumanRequired, [first, ..]) = (self.trace.status, &pending[..]) {
            let parts = json!([{"text": in_words(pending)}, {"data": {"pending": pending}}]);
            status["message"] = self.message("ROLE_AGENT", &first.id, parts);
        } else if let (Status::Failed, Some(error)) = (self.trace.status, error) {
            let parts = json!([{"text": format!("{}: {}", error.code, error.message)}]);
            status["message"] = self.message("ROLE_AGENT", "error", parts);
        }
        status
    }

    pub(super) fn artifact(&self) -> Option<Json> {
        let Trace { status, final_answer, unverified, .. } = &self.trace;
        (*status == Status::Success).then(|| {
            json!({
                "artifactId": "answer", "name": "answer", "parts": [part(final_answer)],
                "metadata": {"unverified": unverified},
            })
        })
    }

    pub(super) fn whole(&self, history_length: Option<u32>) -> Json {
        let mut task = json!({
            "id": self.trace.run_id,
            "contextId": self.context,
            "status": self.status(),
            "artifacts": Vec::from_iter(self.artifact()),
            "metadata": {"usage": self.trace.usage},
        });
        if history_length != Some(0) {
            task["history"] =
                json!([self.message("ROLE_USER", "input", json!([part(&self.input)]))]);
        }
        task
    }
}
