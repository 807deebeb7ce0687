//! JSON-RPC's errors, and A2A's.

use alc_engine::{Code, Error};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

use crate::Refusal;
use crate::http::replies::json;

pub(super) struct Fault {
    number: i32,
    message: String,
    status: StatusCode,
}

impl Fault {
    fn new(number: i32, message: impl Into<String>) -> Fault {
        Fault { number, message: message.into(), status: StatusCode::OK }
    }

    pub(super) fn not_json(error: &dyn std::fmt::Display) -> Fault {
        Fault::new(-32700, format!("the body is not JSON: {error}"))
    }

    pub(super) fn not_a_request() -> Fault {
        Fault::new(-32600, "expected one JSON-RPC 2.0 request, with a method and an id")
    }

    pub(super) fn unknown_method(method: &str) -> Fault {
        Fault::new(-32601, format!("there is no method `{method}`"))
    }

    pub(super) fn invalid(message: impl Into<String>) -> Fault {
        Fault::new(-32602, message)
    }

    pub(super) fn unknown_task(id: &str) -> Fault {
        Fault::new(-32001, format!("this agent has no task `{id}`"))
    }

    pub(super) fn no_push() -> Fault {
        Fault::new(-32003, "this server sends no push notifications")
    }

    pub(super) fn unsupported(message: impl Into<String>) -> Fault {
        Fault::new(-32004, message)
    }

    pub(super) fn content_type() -> Fault {
        Fault::new(-32005, "a message is text parts, or has one data part")
    }

    pub(super) fn other_version() -> Fault {
        Fault::new(-32009, "this server speaks A2A 1.0")
    }

    pub(super) fn body(&self, id: &Json) -> Json {
        let mut error = json!({"code": self.number, "message": self.message});
        let reason = match self.number {
            -32001 => Some("TASK_NOT_FOUND"),
            -32002 => Some("TASK_NOT_CANCELABLE"),
            -32003 => Some("PUSH_NOTIFICATION_NOT_SUPPORTED"),
            -32004 => Some("UNSUPPORTED_OPERATION"),
            -32005 => Some("CONTENT_TYPE_NOT_SUPPORTED"),
            -32009 => Some("VERSION_NOT_SUPPORTED"),
            _ => None,
        };
        if let Some(reason) = reason {
            let kind = "type.googleapis.com/google.rpc.ErrorInfo";
            error["data"] =
                json!([{"@type": kind, "reason": reason, "domain": "a2a-protocol.org"}]);
        }
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }

    pub(super) fn response(&self, id: &Json) -> Response {
        (self.status, json(&self.body(id))).into_response()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        let (number, status) = match error.code {
            Code::Usage | Code::InvalidInput | Code::KeyReused | Code::LayerViolation => {
                (-32602, StatusCode::OK)
            }
            Code::UnknownRun => (-32001, StatusCode::OK),
            Code::NotCancellable => (-32002, StatusCode::OK),
            Code::NotPending | Code::SessionBusy => (-32004, StatusCode::OK),
            // A2A has no error for these, and leaves them to the transport.
            Code::Unauthorized => (-32000, StatusCode::UNAUTHORIZED),
            Code::Forbidden => (-32000, StatusCode::FORBIDDEN),
            Code::TooManyRuns | Code::UserBudget => (-32000, StatusCode::TOO_MANY_REQUESTS),
            Code::Store | Code::Draining => (-32603, StatusCode::SERVICE_UNAVAILABLE),
            _ => (-32603, StatusCode::OK),
        };
        Fault { number, message: format!("{}: {}", error.code, error.message), status }
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Fault {
        refusal.error.into()
    }
}
