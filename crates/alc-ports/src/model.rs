//! A model, whoever serves it.

use std::time::Duration;

use alc_ir::{Endpoint, Tokens, Tuning};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[async_trait]
pub trait Model: Send + Sync {
    /// One attempt. The runtime owns the timeout, the retries and the fallbacks, and cancels by
    /// dropping the future. `on_text` gets the reply's text as it streams.
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError>;

    /// How many tokens the server counts in the request, if it counts them before it is sent.
    async fn count(&self, _request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        Ok(None)
    }

    /// Before a run resumes, the `id` of each reply and error that its journal holds. A script
    /// uses them to go on where it stood.
    fn already_served(&self, _ids: &[&str]) {}
}

/// A request, in the order in which it is sent.
#[derive(Clone, Copy, Debug)]
pub struct ModelRequest<'a> {
    pub endpoint: &'a Endpoint,
    pub tuning: &'a Tuning,
    /// The most tokens of the reply.
    pub output_cap: u32,
    pub agent: &'a str,
    pub tools: &'a [ToolSpec],
    /// It already asks for `output_schema`.
    pub system: &'a str,
    /// The JSON Schema of a typed answer, for a server that can constrain its output.
    pub output_schema: Option<&'a str>,
    /// The examples, which end the static prefix.
    pub examples: &'a [Message],
    /// Memory, and the earlier runs of a session: fixed for the run, but not across runs.
    pub earlier: &'a [Message],
    /// The images and files of the first message of `history`.
    pub attachments: &'a [Attachment],
    /// It starts with a user's message, and with all that the last request held. Two of the
    /// user's may stand in a row.
    pub history: &'a [Message],
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    /// As the program spells it. A provider maps it to a name that its API allows, and back.
    pub name: String,
    pub description: String,
    /// JSON Schema, as text, to keep the order of its properties.
    pub schema: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// One for each call of the reply before it, in order.
    Results(Vec<ToolResult>),
    /// A turn's status bar. It never follows a reply.
    Status(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The reasoning that came before `text` in the same field, with its tags.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    pub finish: Finish,
    /// `None` when the vendor reported none, which is charged as the worst case.
    pub tokens: Option<Tokens>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Opaque>,
    /// As [`ModelError::dialect`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<u32>,
}

/// A request as it leaves, with a mask in the place of each secret.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WireRequest {
    /// `None` for a model that is not reached over HTTP. The body is then its prompt, as text.
    pub url: Option<String>,
    pub headers: std::collections::BTreeMap<String, String>,
    pub body: String,
}

impl WireRequest {
    pub fn of_text(body: String) -> WireRequest {
        WireRequest { url: None, headers: Default::default(), body }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Complete,
    /// It reached the output cap.
    CutOff,
    /// It reached the output cap before it had done reasoning.
    CutOffReasoning,
    /// The vendor's filter stopped it, or the model declined.
    Declined,
    /// Its text holds a tool call, which the server should have made a call of.
    LeakedCall,
}

/// What a vendor wants back unchanged, such as signed thinking. Only its origin may be sent it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    pub origin: String,
    pub data: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique within its conversation.
    pub id: String,
    /// As the program spells it.
    pub name: String,
    /// As the model wrote them, broken or not; `{}` for none. A provider sends back `{}` in place
    /// of anything that is not a JSON object.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub is_error: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

/// An image or a file, to be sent in the vendor's form.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attachment {
    pub name: String,
    /// `image/png`, `image/jpeg`, `image/gif`, `image/webp` or `application/pdf`.
    pub media_type: String,
    pub hash: String,
    #[serde(skip)]
    pub base64: std::sync::Arc<str>,
    /// What it is taken to cost, until the vendor has counted it.
    pub tokens: u32,
}

/// The failure's code decides what follows: `ModelUnavailable`, `ModelTimeout` and `RateLimited`
/// are retried and then fall back; `RequestTooLarge` compresses once; any other ends the agent,
/// unless it has a remedy.
#[derive(Clone, Debug)]
pub struct ModelError {
    pub failure: Failure,
    pub retry_after: Option<Duration>,
    /// The vendor may have billed it, as when a stream broke off. It is charged as the worst case.
    pub billed: bool,
    pub id: Option<String>,
    pub remedy: Option<Remedy>,
    /// The provider's own note of how it departed from the usual form of a request, to suit the
    /// server. With it, the request can be written again.
    pub dialect: Option<u32>,
}

/// What can help where the same request would fail again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// The model is gone, or the account's quota is spent.
    AnotherModel,
    /// An image or a file was refused.
    NoAttachments,
}

impl From<Failure> for ModelError {
    fn from(failure: Failure) -> ModelError {
        let (retry_after, billed, id, remedy, dialect) = Default::default();
        ModelError { failure, retry_after, billed, id, remedy, dialect }
    }
}
