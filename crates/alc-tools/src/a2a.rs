//! Calls a remote agent over A2A's JSON-RPC binding, in version 1.0 or 0.3 as its card says.
//!
//! Each request goes out as an `:http` tool's does, so it has the same caps and redaction.

use std::time::Duration;

use alc_ir::{HttpBody, Template, Tool, ToolBody, Type, Value};
use alc_ports::{Code, Failure};
use alc_ports::{ToolError, ToolRequest, Tools};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};
use serde_json::json;

use crate::request::failed;

const CARD: &str = "/.well-known/agent-card.json";
const INTERNAL_ERROR: i64 = -32603;
const POLL: Duration = Duration::from_millis(500);

pub(crate) struct Remote<'a> {
    pub(crate) http: &'a dyn Tools,
    pub(crate) request: &'a ToolRequest<'a>,
    pub(crate) url: &'a str,
    pub(crate) headers: &'a [(String, Template)],
}

struct Interface {
    url: String,
    is_current: bool,
    tenant: Option<Value>,
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value.get(field).and_then(Value::as_str).unwrap_or("")
}

fn items<'a>(value: &'a Value, field: &str) -> &'a alc_ir::List {
    value.get(field).and_then(Value::as_list).unwrap_or_default()
}

/// A URL's scheme and host, and the rest.
fn split_origin(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |at| at + 3);
    url.split_at(url[host..].find('/').map_or(url.len(), |at| host + at))
}

/// The text and the data in a message or an artifact.
fn content(holder: &Value) -> Vec<String> {
    let shown = |part: &Value| {
        // Version 0.3 has a file's fields one level down.
        let file = part.get("file").unwrap_or(part);
        let plain = [part.get("text"), part.get("data"), file.get("url"), file.get("uri")];
        let encoded = file.get("raw").or(file.get("bytes")).and_then(Value::as_str);
        plain
            .into_iter()
            .flatten()
            .next()
            .map(Value::to_text)
            .or_else(|| Some(embedded(file, encoded?)))
    };
    items(holder, "parts").iter().filter_map(shown).collect()
}

/// A file's text, or else a note of it.
fn embedded(file: &Value, base64: &str) -> String {
    let bytes = BASE64_STANDARD.decode(base64).or_else(|_| BASE64_URL_SAFE.decode(base64));
    match String::from_utf8(bytes.unwrap_or_default()) {
        Ok(content) if !content.is_empty() && !content.contains('\0') => content,
        _ => {
            let about =
                ["filename", "name", "mediaType", "mimeType"].map(|field| text(file, field));
            let about = Vec::from_iter(about.into_iter().filter(|it| !it.is_empty()));
            format!("[a file that is not text: {}]", about.join(", "))
        }
    }
}

impl Remote<'_> {
    async fn http(
        &self,
        url: &str,
        body: Option<Value>,
        version: Option<&str>,
    ) -> Result<Value, ToolError> {
        let mut headers = self.headers.to_vec();
        headers.extend(version.map(|version| ("A2A-Version".to_owned(), Template::text(version))));
        let method = if body.is_some() { "POST" } else { "GET" }.to_owned();
        let http = ToolBody::Http(HttpBody {
            method,
            url: Template::text(url),
            headers,
            ..HttpBody::default()
        });
        let tool = Tool { body: http, output: Type::Dict, ..self.request.tool.clone() };
        self.http.call(&ToolRequest { tool: &tool, body: body.as_ref(), ..*self.request }).await
    }

    /// The card gives the path. The host stays the program's own, so that a card cannot send the
    /// message and its headers elsewhere.
    async fn discover(&self) -> Result<Interface, Failure> {
        let base = self.url.trim_end_matches('/').trim_end_matches(CARD);
        let card = self
            .http(&format!("{base}{CARD}"), None, None)
            .await
            .map_err(|error| failed(format!("no agent card: {}", Failure::from(error).message)))?;
        let is_json_rpc = |interface: &&Value| {
            ["protocolBinding", "transport"]
                .iter()
                .any(|field| text(interface, field).eq_ignore_ascii_case("JSONRPC"))
        };
        let is_current = |interface: &Value| text(interface, "protocolVersion").starts_with("1.");
        let offered = items(&card, "supportedInterfaces")
            .iter()
            .chain(items(&card, "additionalInterfaces"))
            .filter(is_json_rpc);
        let older = Some(&card).filter(|card| {
            card.get("url").is_some() && matches!(text(card, "preferredTransport"), "" | "JSONRPC")
        });
        let chosen = offered.min_by_key(|interface| !is_current(interface)).or(older);
        let chosen = chosen
            .ok_or_else(|| failed("the agent's card offers no JSON-RPC interface".to_owned()))?;
        let url = format!("{}{}", split_origin(base).0, split_origin(text(chosen, "url")).1);
        Ok(Interface { url, is_current: is_current(chosen), tenant: chosen.get("tenant").cloned() })
    }

    async fn rpc(
        &self,
        interface: &Interface,
        methods: [&str; 2],
        mut params: serde_json::Value,
    ) -> Result<Value, ToolError> {
        let (method, version) =
            if interface.is_current { (methods[0], "1.0") } else { (methods[1], "0.3") };
        if let Some(tenant) = &interface.tenant {
            params["tenant"] = json!(tenant);
        }
        let body = serde_json::from_value(
            json!({"jsonrpc": "2.0", "id": self.request.key, "method": method, "params": params}),
        )
        .ok();
        let reply = self.http(&interface.url, body, Some(version)).await?;
        match (reply.get("result"), reply.get("error")) {
            (Some(result), _) => {
                Ok(result.get("task").or(result.get("message")).unwrap_or(result).clone())
            }
            (None, error) => {
                let said = error.and_then(|error| error.get("message")).unwrap_or(&reply);
                match error.and_then(|error| error.get("code")?.as_int()) {
                    // Its own fault may have come after its work.
                    Some(INTERNAL_ERROR) | None => {
                        Err(ToolError::Unknown(failed(format!("the remote agent broke: {said}"))))
                    }
                    Some(_) => Err(failed(format!("the remote agent refused: {said}")).into()),
                }
            }
        }
    }

    pub(crate) async fn call(&self) -> Result<Value, ToolError> {
        let interface = self.discover().await?;
        let millis = self.request.tool.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS);
        let late = || {
            ToolError::Unknown(Failure::new(
                Code::ToolTimeout,
                format!("the remote agent did not finish within {millis} ms"),
            ))
        };
        tokio::time::timeout(Duration::from_millis(millis), self.delegate(&interface))
            .await
            .map_err(|_| late())?
    }

    async fn delegate(&self, interface: &Interface) -> Result<Value, ToolError> {
        let (id, said) = (self.request.key, text(self.request.args, "message"));
        let params = match interface.is_current {
            true => {
                json!({"message": {"messageId": id, "role": "ROLE_USER", "parts": [{"text": said}]}})
            }
            false => {
                json!({"message": {"kind": "message", "messageId": id, "role": "user", "parts": [{"kind": "text", "text": said}]}, "configuration": {"blocking": true}})
            }
        };
        let mut task = self.rpc(interface, ["SendMessage", "message/send"], params).await?;
        loop {
            let Some(status) = task.get("status") else {
                return Ok(content(&task).join("\n").into());
            };
            let words = status.get("message").map(content).unwrap_or_default().join("\n");
            match &*text(status, "state")
                .trim_start_matches("TASK_STATE_")
                .to_lowercase()
                .replace('_', "-")
            {
                "completed" => {
                    let artifacts: Vec<String> =
                        items(&task, "artifacts").iter().flat_map(content).collect();
                    return Ok(
                        if artifacts.is_empty() { words } else { artifacts.join("\n") }.into()
                    );
                }
                "submitted" | "working" => tokio::time::sleep(POLL).await,
                state => {
                    return Err(
                        failed(format!("the remote agent's task is {state}: {words}")).into()
                    );
                }
            }
            // The task is under way, so losing sight of it leaves its outcome unknown.
            let polled = self
                .rpc(interface, ["GetTask", "tasks/get"], json!({"id": text(&task, "id")}))
                .await;
            task = polled.map_err(|error| ToolError::Unknown(error.into()))?;
        }
    }
}
