//! Gives each of a vendor's faults the code that decides what the runtime does next.

use alc_ports::{Code, Failure};
use alc_ports::{Finish, ModelError, Remedy};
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
    "input is too long",
    "prompt_too_long",
    "prompt too long",
    "reduce the length of the messages",
    "exceeded max context length",
    "exceeds the context length",
];

/// Most come with a 429 too, but waiting does not help.
const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "exceeded_current_quota",
    "billing_error",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "usage_limit_exceeded",
    "usage_limit_reached",
    "arrearage",
    "credit balance is too low",
    "specified api usage limits",
];

const NO_MODEL: &[&str] =
    &["model_not_found", "model_decommissioned", "invalid_model", "not a valid model"];

/// The server could not parse the model's own call. Another sample may be sound.
const BAD_SAMPLE: &[&str] = &["tool_use_failed", "json_validate_failed", "error parsing tool call"];

/// A server that refuses an attachment names it by one of these.
const OF_AN_ATTACHMENT: &[&str] =
    &["image", "pdf", "document", "file", "pixel", "media", "multimodal", "vision", "content type"];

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
        let mut message = message.map_or_else(|| json.to_string(), str::to_owned);
        // OpenRouter's own message says only that the vendor behind it failed.
        match &error["metadata"]["raw"] {
            Value::Null => {}
            Value::String(raw) => message += &format!(": {raw}"),
            raw => message += &format!(": {raw}"),
        }
        Complaint {
            message,
            kind: format!("{} {}", error["type"], error["code"]).to_lowercase(),
            status: error["code"].as_u64().and_then(|code| code.try_into().ok()),
        }
    }

    fn is_any(&self, words: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        words.iter().any(|word| self.kind.contains(word) || message.contains(word))
    }

    fn error(&self, status: u16, message: String) -> ModelError {
        let is_gone = matches!(status, 404 | 410) || (status < 500 && self.is_any(NO_MODEL));
        let is_hopeless = is_gone || status == 402 || self.is_any(NO_CREDIT);
        let is_bad_sample = self.is_any(BAD_SAMPLE);
        let code = match status {
            _ if is_hopeless => Code::ModelRejected,
            _ if is_bad_sample => Code::ModelUnavailable,
            429 => Code::RateLimited,
            _ if status == 413 || self.is_any(OVERFLOW) => Code::RequestTooLarge,
            408 | 504 => Code::ModelTimeout,
            409 | 500.. => Code::ModelUnavailable,
            _ => Code::ModelRejected,
        };
        let remedy = is_hopeless.then_some(Remedy::AnotherModel);
        ModelError { billed: is_bad_sample, remedy, ..Failure::new(code, message).into() }
    }
}

pub(crate) fn of_status(status: u16, body: &str) -> ModelError {
    let complaint = Complaint::read(&serde_json::from_str(body).unwrap_or(body.into()));
    let message = match complaint.message.trim() {
        "" => format!("HTTP {status}"),
        message => format!("HTTP {status}: {message}"),
    };
    complaint.error(status, message)
}

/// For a request that has attachments: whether the server refused one of them.
pub(crate) fn is_of_an_attachment(error: &ModelError) -> bool {
    let message = error.failure.message.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
    // OpenRouter says that it has no endpoint for images with a 404, and llama.cpp with a 500.
    let is_refusal = says(&["http 400", "http 415", "http 422"])
        || (says(&["http 404", "http 500"]) && says(&["support", "missing data required"]));
    says(&["http 413"]) || (is_refusal && says(OF_AN_ATTACHMENT) && !says(OVERFLOW))
}

/// An error after HTTP 200, which may pass unless it says otherwise.
pub(crate) fn of_event(event: &Value) -> ModelError {
    let complaint = Complaint::read(event);
    let is_kind = |kinds: &[&str]| kinds.iter().any(|kind| complaint.kind.contains(kind));
    let status = match complaint.status {
        Some(status @ 400..600) => status,
        _ if is_kind(&["rate_limit"]) => 429,
        _ if is_kind(&["invalid_", "authentication", "permission"]) => 400,
        _ => 500,
    };
    ModelError { billed: true, ..complaint.error(status, complaint.message.clone()) }
}

pub(crate) fn broke_off(message: String) -> ModelError {
    ModelError { billed: true, ..Failure::new(Code::ModelUnavailable, message).into() }
}

/// The APIs use no word in different senses, and servers that imitate one borrow from others.
pub(crate) fn of_stop_reason(reason: &str) -> Result<Finish, ModelError> {
    match reason.to_lowercase().as_str() {
        "length"
        | "max_tokens"
        | "max_output_tokens"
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
