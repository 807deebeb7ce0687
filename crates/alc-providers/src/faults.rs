//! Gives each of a vendor's faults the code that decides what the runtime does next.

use alc_runtime::ports::{Finish, ModelError};
use alc_runtime::{Code, Failure};
use serde_json::Value;

/// Few vendors have a code for a prompt that is too long, so their wording counts too.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "request_too_large",
    "exceed_context_size",
    "maximum context length",
    "prompt is too long",
    "exceed context limit",
    "exceeds the context window",
    "exceeds the available context size",
    "longer than the model's context length",
    "input tokens exceed",
    "exceeds the maximum number of tokens",
    "exceeded model token limit",
    "range of input length",
];

/// These come with a 429 too, but waiting does not help.
const NO_CREDIT: &[&str] = &["insufficient_quota", "exceeded_current_quota", "billing_error"];

struct Complaint {
    message: String,
    /// The error's `type` and `code`.
    kind: String,
    status: Option<u16>,
}

impl Complaint {
    fn read(json: &Value) -> Complaint {
        let json = json.get(0).unwrap_or(json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let texts = [&error["message"], &json["message"], error, &json["detail"]];
        let message = texts.into_iter().find_map(Value::as_str);
        Complaint {
            message: message.map_or_else(|| json.to_string(), str::to_owned),
            kind: format!("{} {}", error["type"], error["code"]).to_lowercase(),
            status: error["code"].as_u64().and_then(|code| code.try_into().ok()),
        }
    }

    fn is_any(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.kind.contains(kind))
    }

    fn code(&self, status: u16) -> Code {
        let message = self.message.to_lowercase();
        let overflow = self.is_any(OVERFLOW) || OVERFLOW.iter().any(|text| message.contains(text));
        match status {
            _ if self.is_any(NO_CREDIT) => Code::ModelRejected,
            429 => Code::RateLimited,
            _ if overflow || status == 413 => Code::RequestTooLarge,
            408 | 504 => Code::ModelTimeout,
            409 | 500.. => Code::ModelUnavailable,
            _ => Code::ModelRejected,
        }
    }
}

pub(crate) fn of_status(status: u16, body: &str) -> Failure {
    let complaint = Complaint::read(&serde_json::from_str(body).unwrap_or(body.into()));
    let message = match complaint.message.trim() {
        "" => format!("HTTP {status}"),
        message => format!("HTTP {status}: {message}"),
    };
    Failure::new(complaint.code(status), message)
}

/// An error after HTTP 200, which may pass unless it says otherwise.
pub(crate) fn of_event(event: &Value) -> ModelError {
    let complaint = Complaint::read(event);
    let status = match complaint.status {
        Some(status @ 400..600) => status,
        _ if complaint.is_any(&["rate_limit"]) => 429,
        _ if complaint.is_any(&["invalid_request", "authentication", "permission"]) => 400,
        _ => 500,
    };
    billed(Failure::new(complaint.code(status), complaint.message))
}

pub(crate) fn broke_off(message: String) -> ModelError {
    billed(Failure::new(Code::ModelUnavailable, message))
}

/// The two APIs use no word in different senses, and servers that imitate one borrow from both.
pub(crate) fn of_stop_reason(reason: &str) -> Result<Finish, ModelError> {
    match reason.to_lowercase().as_str() {
        "length"
        | "max_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "pause_turn" => Ok(Finish::CutOff),
        "content_filter" | "refusal" | "schema_enforcement_failed" => Ok(Finish::Declined),
        "error" | "abort" | "insufficient_system_resource" => {
            Err(broke_off(format!("the server gave up on the reply ({reason})")))
        }
        _ => Ok(Finish::Complete),
    }
}

fn billed(failure: Failure) -> ModelError {
    ModelError { billed: true, ..failure.into() }
}
