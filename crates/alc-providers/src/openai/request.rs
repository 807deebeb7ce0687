//! The body of a Chat Completions request.

use std::borrow::Cow;

use alc_ir::Endpoint;
use alc_runtime::Failure;
use alc_runtime::ports::{Attachment, ModelRequest, Reply};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::Kept;
use crate::body::{Settings, kept_for, unwritable};
use crate::calls::{sendable_arguments, verbatim};
use crate::constraint::is_fully_typed;
use crate::dialect::Dialect;
use crate::names::{ToolNames, fit};
use crate::transcript::{self, Said, is_image};

const LONGEST_CALL_ID: usize = 40;

#[derive(Serialize)]
struct Prompt<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Signature<'a>,
}

#[derive(Serialize)]
struct Signature<'a> {
    name: Cow<'a, str>,
    description: &'a str,
    parameters: &'a RawValue,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    #[serde(rename = "user")]
    UserInParts {
        content: Vec<Part<'a>>,
    },
    Assistant {
        content: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Image },
    File { file: File<'a> },
}

#[derive(Serialize)]
struct Image {
    url: String,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    file_data: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: Cow<'a, str>,
    function: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<alc_ir::Value>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: Cow<'a, str>,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema { name: &'a str, schema: &'a RawValue },
}

pub(crate) fn body(
    request: &ModelRequest<'_>,
    names: &ToolNames<'_>,
    origin: &str,
    dialect: Dialect,
) -> Result<String, Failure> {
    let endpoint = request.endpoint;
    let mut messages = Vec::new();
    if !request.system.is_empty() {
        messages.push(Turn::System { content: request.system });
    }
    for said in transcript::all(request) {
        match said {
            Said::User(content, []) => messages.push(Turn::User { content }),
            Said::User(text, attachments) => {
                messages.push(Turn::UserInParts { content: parts(text.into(), attachments) });
            }
            Said::Assistant(reply) => messages.push(assistant(reply, endpoint, names, origin)),
            Said::Results(results) => {
                // A tool's message holds only text, and none may come between two of them.
                let mut content = Vec::new();
                for result in results {
                    let tool_call_id = call_id(&result.call_id, endpoint);
                    if !result.attachments.is_empty() {
                        let text = format!("From the tool call {tool_call_id}:");
                        content.extend(parts(text.into(), &result.attachments));
                    }
                    messages.push(Turn::Tool { tool_call_id, content: &result.text });
                }
                messages.extend((!content.is_empty()).then_some(Turn::UserInParts { content }));
            }
        }
    }
    messages.extend(request.status.map(|content| Turn::User { content }));
    let tools = request.tools.iter().map(|tool| {
        let (name, parameters) = (names.on_wire(&tool.name), verbatim(&tool.schema)?);
        Ok(Tool { function: Signature { name, description: &tool.description, parameters } })
    });
    let prompt = Prompt { tools: tools.collect::<Result<_, _>>().map_err(unwritable)?, messages };
    settings(request, dialect).and_then(|all| all.write(request, prompt)).map_err(unwritable)
}

fn parts<'a>(text: Cow<'a, str>, attachments: &'a [Attachment]) -> Vec<Part<'a>> {
    let attached = attachments.iter().map(|attachment| {
        let url = format!("data:{};base64,{}", attachment.media_type, attachment.base64);
        if is_image(attachment) {
            Part::ImageUrl { image_url: Image { url } }
        } else {
            Part::File { file: File { filename: &attachment.name, file_data: url } }
        }
    });
    [Part::Text { text }].into_iter().chain(attached).collect()
}

fn settings<'a>(request: &ModelRequest<'a>, dialect: Dialect) -> serde_json::Result<Settings<'a>> {
    let newer_name = takes_newer_cap_name(request.endpoint) != dialect.other_cap_name;
    let cap_name = if newer_name { "max_completion_tokens" } else { "max_tokens" };
    let mut settings = Settings::new(request, cap_name)?;
    if !dialect.no_stream_options {
        settings.set("stream_options", json!({"include_usage": true}))?;
    }
    // A local server's grammar would rule out tool calls.
    if let Some(schema) = request.output_schema
        && !dialect.no_response_format
        && request.tools.is_empty()
        && is_fully_typed(schema)
        && (takes_any_schema(request.endpoint)
            || serde_json::from_str::<serde_json::Value>(schema)?["type"] == "object")
    {
        let format = ResponseFormat::JsonSchema { name: "answer", schema: verbatim(schema)? };
        settings.set("response_format", format)?;
    }
    Ok(settings)
}

/// OpenAI wants an object at the root.
pub(crate) fn takes_any_schema(endpoint: &Endpoint) -> bool {
    !is_openai_itself(endpoint)
}

fn is_openai_itself(endpoint: &Endpoint) -> bool {
    endpoint.provider == "openai" && endpoint.base_url.is_none()
}

/// Other servers get the older name: some ignore the newer, which would leave no cap at all.
fn takes_newer_cap_name(endpoint: &Endpoint) -> bool {
    let starts_with = |prefix, digits: std::ops::RangeInclusive<char>| {
        endpoint
            .name
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|c| digits.contains(&c)))
    };
    is_openai_itself(endpoint) || starts_with("o", '1'..='9') || starts_with("gpt-", '5'..='9')
}

/// A fallback may inherit another vendor's ids. Others want their own back untouched.
fn call_id<'a>(id: &'a str, endpoint: &Endpoint) -> Cow<'a, str> {
    if is_openai_itself(endpoint) { fit(id, LONGEST_CALL_ID) } else { id.into() }
}

fn assistant<'a>(
    reply: &'a Reply,
    endpoint: &Endpoint,
    names: &'a ToolNames<'_>,
    origin: &str,
) -> Turn<'a> {
    let kept: Kept = kept_for(reply, origin);
    let mut extras = kept.extra_content.into_iter();
    let calls = reply.calls.iter().map(|call| Call {
        id: call_id(&call.id, endpoint),
        function: Invocation {
            name: names.on_wire(&call.name),
            arguments: sendable_arguments(call),
        },
        extra_content: extras.next().flatten(),
    });
    Turn::Assistant {
        content: Some(reply.text.as_str())
            .filter(|text| !text.is_empty() || reply.calls.is_empty()),
        reasoning_content: kept.reasoning_content,
        tool_calls: calls.collect(),
    }
}
