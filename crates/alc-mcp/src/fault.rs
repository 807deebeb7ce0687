//! What went wrong with a server, and whether a call may have taken effect all the same.

use std::time::Duration;

use alc_ir::{Server, Tool};
use alc_ports::{Code, Failure, Redactor};
use alc_ports::{Exit, ToolError};
use rmcp::ServiceError;
use rmcp::model::{ErrorCode, ErrorData};
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::auth::AuthError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::child::Child;
use super::{MAX_MESSAGE, address, login, name};

pub(crate) enum Fault {
    /// The server answered with an error.
    Declined(String),
    /// The request did not get as far as the tool.
    TurnedAway(String),
    Unauthorized,
    /// With the scopes that the server wants, if it names any.
    OutOfScope(Option<String>),
    Closed,
    Silent(Duration),
    TooLarge,
    /// Any other reply that says nothing of the outcome.
    Garbled(String),
}

/// `rmcp` reports a reply that was lost with its session as if the server had sent this error.
fn is_lost_session(error: &ErrorData) -> bool {
    let starts = ["Session expired (HTTP 404)", "streamable HTTP session was re-initialized"];
    error.code == ErrorCode::INTERNAL_ERROR
        && starts.iter().any(|start| error.message.starts_with(start))
}

/// Whether the server is well enough to have said no.
pub(crate) fn is_reply(error: &ServiceError) -> bool {
    matches!(error, ServiceError::McpError(error) if !is_lost_session(error))
}

pub(crate) fn of_request(error: ServiceError) -> Fault {
    match error {
        ServiceError::McpError(error) if is_lost_session(&error) => Fault::Closed,
        ServiceError::McpError(error) => Fault::Declined(error.message.into()),
        ServiceError::TransportSend(error) => of_transport(error),
        ServiceError::TransportClosed => Fault::Closed,
        ServiceError::Timeout { timeout } => Fault::Silent(timeout),
        ServiceError::ResponseTooLarge { .. } => Fault::TooLarge,
        other => Fault::Garbled(other.to_string()),
    }
}

pub(crate) fn of_handshake(error: ClientInitializeError) -> Fault {
    match error {
        ClientInitializeError::JsonRpcError(error) => Fault::Declined(error.message.into()),
        ClientInitializeError::TransportError { error, .. } => of_transport(error),
        ClientInitializeError::ConnectionClosed(_) => Fault::Closed,
        ClientInitializeError::ResponseTooLarge { .. } => Fault::TooLarge,
        other => Fault::Garbled(other.to_string()),
    }
}

fn of_transport(error: DynamicTransportError) -> Fault {
    use StreamableHttpError::*;
    let Ok(error) = error.error.downcast::<StreamableHttpError<reqwest::Error>>() else {
        return Fault::Closed;
    };
    match *error {
        Client(error) if error.is_connect() => Fault::TurnedAway(explain(error)),
        Client(error) => Fault::Garbled(explain(error)),
        AuthRequired(_) => Fault::Unauthorized,
        InsufficientScope(error) => Fault::OutOfScope(error.required_scope),
        Auth(AuthError::OAuthError(why)) => Fault::TurnedAway(why),
        HttpStatus(error) if !Tool::leaves_in_doubt(error.status) => {
            Fault::TurnedAway(error.to_string())
        }
        UnexpectedServerResponse(said)
            if said.starts_with("HTTP 4") && !said.starts_with("HTTP 408") =>
        {
            Fault::TurnedAway(said.into())
        }
        error @ (SessionExpired | ReservedHeaderConflict(_) | ReinitializationFailed(_)) => {
            Fault::TurnedAway(error.to_string())
        }
        ResponseBodyTooLarge { .. } => Fault::TooLarge,
        other => Fault::Garbled(other.to_string()),
    }
}

/// Without the URL, which may hold a secret.
pub(crate) fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&it| it.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl Fault {
    pub(crate) async fn explain(
        self,
        server: &Server,
        child: Option<&Child>,
        redactor: &Redactor,
    ) -> ToolError {
        let mut what = match &self {
            Fault::Declined(why) => format!("answered with an error: {why}"),
            Fault::TurnedAway(why) => format!("did not take the request: {why}"),
            Fault::Unauthorized | Fault::OutOfScope(_) => {
                let (status, scopes) = match &self {
                    Fault::OutOfScope(scopes) => ("403 Forbidden", scopes.as_deref()),
                    _ => ("401 Unauthorized", None),
                };
                let mut names = server.headers.iter().map(|header| &header.0);
                let advice = if names.any(|name| name.eq_ignore_ascii_case("authorization")) {
                    "check the token in its `:headers`".to_owned()
                } else {
                    let command = login::command(&address(server), scopes.unwrap_or_default());
                    format!("run `{command}`, or give it a token in `:headers`")
                };
                format!("did not take the request: HTTP {status}; {advice}")
            }
            Fault::Closed => {
                match if let Some(child) = child { child.exit().await } else { None } {
                    Some(Exit::Code(code)) => format!("exited with {code} before it answered"),
                    Some(Exit::Signal(signal)) => format!("was ended by signal {signal}"),
                    None => "closed the connection before it answered".to_owned(),
                }
            }
            Fault::Silent(time) => format!("did not answer in {time:?}"),
            Fault::TooLarge => format!("sent a message of over {} MiB", MAX_MESSAGE >> 20),
            Fault::Garbled(why) => format!("gave no usable answer: {why}"),
        };
        let mut code =
            if let Fault::Silent(_) = self { Code::ToolTimeout } else { Code::ToolFailed };
        if let (Fault::Closed, Some(child)) = (&self, child)
            && let Some(limit) = child.excess().await
        {
            (code, what) = (Code::SandboxLimit, format!("passed {limit}"));
        }
        if let (Fault::Closed | Fault::Silent(_), Some(child)) = (&self, child) {
            let words = child.last_words(redactor);
            what.extend((!words.is_empty()).then(|| format!(": {words}")));
        }
        let failure = Failure::new(code, format!("{} {what}", name(server)));
        match self {
            Fault::Declined(_)
            | Fault::TurnedAway(_)
            | Fault::Unauthorized
            | Fault::OutOfScope(_) => ToolError::Failed(failure),
            _ => ToolError::Unknown(failure),
        }
    }
}
