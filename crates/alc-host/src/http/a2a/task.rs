//! A run as a task.

use alc_engine::trace::timestamp;
use alc_engine::{Code, Status, Trace, Value};
use alc_ir::from_stored_json;
use alc_journal::{History, Row};
use serde_json::json;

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

/// A run's values stay as they are: as `json!` holds them, they would take many times the memory.
pub(super) fn object<const N: usize>(own: serde_json::Value, values: [(&str, Value); N]) -> Value {
    let own = Value::of(&own).unwrap_or_default();
    Value::record(own.fields().map(|(name, it)| (name, it.clone())).chain(values))
}

fn parts(value: &Value) -> Value {
    Value::list([match value {
        Value::Str(_) => object(json!({}), [("text", value.clone())]),
        Value::Null => object(json!({"text": ""}), []),
        _ => object(json!({"mediaType": "application/json"}), [("data", value.clone())]),
    }])
}

pub(super) fn context_of<'a>(run_id: &'a str, row: &'a Row) -> &'a str {
    row.session.as_deref().or(row.request.as_deref().and_then(label_of)).unwrap_or(run_id)
}

pub(super) fn state_of(status: Status, error: Option<&alc_engine::Error>) -> &'static str {
    match (status, error) {
        (Status::Success, _) => COMPLETED,
        (Status::Failed, Some(error)) if error.code == Code::Cancelled => CANCELED,
        (Status::Failed, _) => FAILED,
        (Status::HumanRequired, _) => INPUT_REQUIRED,
        _ => WORKING,
    }
}

impl Task {
    pub(super) fn of(service: &Service, history: &History) -> Task {
        let trace = service.trace_of(history);
        Task {
            context: context_of(&trace.run_id, &history.row()).to_owned(),
            updated_at: history.started_at() + trace.duration_ms,
            input: history.start().input.clone(),
            trace,
        }
    }

    pub(super) fn working(mut self) -> Task {
        self.trace.status = Status::Pending;
        self
    }

    fn message(&self, role: &str, id: &str, parts: Value) -> Value {
        let task = &self.trace.run_id;
        let own = json!({
            "messageId": format!("{task}-{id}"), "taskId": task, "contextId": self.context, "role": role,
        });
        object(own, [("parts", parts)])
    }

    pub(super) fn status(&self) -> Value {
        let Trace { status, pending, error, .. } = &self.trace;
        let own = json!({"state": state_of(*status, error.as_ref()), "timestamp": timestamp(self.updated_at)});
        let (id, parts) = match (status, &pending[..], error) {
            (Status::HumanRequired, [first, ..], _) => {
                // Not through `json!`, which would round decimals.
                let listed = serde_json::to_string(pending).and_then(|it| from_stored_json(&it));
                let data = Value::record([("pending", listed.unwrap_or_default())]);
                (&*first.id, vec![("text", in_words(pending).into()), ("data", data)])
            }
            (Status::Failed, _, Some(error)) => {
                ("error", vec![("text", format!("{}: {}", error.code, error.message).into())])
            }
            _ => return object(own, []),
        };
        let parts = Value::list(parts.into_iter().map(|part| Value::record([part])));
        object(own, [("message", self.message("ROLE_AGENT", id, parts))])
    }

    pub(super) fn artifact(&self) -> Option<Value> {
        let Trace { status, final_answer, unverified, .. } = &self.trace;
        let own = json!({"artifactId": "answer", "name": "answer", "metadata": {"unverified": unverified}});
        (*status == Status::Success).then(|| object(own, [("parts", parts(final_answer))]))
    }

    pub(super) fn whole(&self, history_length: Option<u32>) -> Value {
        self.shown(history_length, true)
    }

    pub(super) fn shown(&self, history_length: Option<u32>, with_artifacts: bool) -> Value {
        let own = json!({"id": self.trace.run_id, "contextId": self.context, "metadata": {"usage": self.trace.usage}});
        let history = || Value::list([self.message("ROLE_USER", "input", parts(&self.input))]);
        let more = [
            with_artifacts.then(|| ("artifacts", Value::list(self.artifact()))),
            (history_length != Some(0)).then(|| ("history", history())),
        ];
        let task = object(own, [("status", self.status())]);
        Value::record(
            task.fields().map(|(name, it)| (name, it.clone())).chain(more.into_iter().flatten()),
        )
    }
}
