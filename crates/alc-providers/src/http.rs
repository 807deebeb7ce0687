//! Posts a request, and reads its reply as it arrives.

use std::sync::OnceLock;
use std::time::Duration;

use alc_net::header::{HeaderMap, LOCATION};
use alc_net::{Bytes, Client, Method, Url};
use alc_ports::{Code, Failure};
use alc_ports::{Finish, ModelError, Reply};
use serde_json::Value;

use crate::events::{Event, Events};
use crate::target::Target;
use crate::{OnText, base_url, faults};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_ERROR_BODY: usize = 64 << 10;
/// A streamed token comes in an event of a few hundred bytes.
const BYTES_PER_TOKEN: u64 = 1 << 10;
const BYTES_BESIDE_TOKENS: u64 = 4 << 20;
const LONGEST_REPLY: u64 = 256 << 20;

/// Builds a reply from one API's JSON.
pub(crate) trait Assemble {
    /// As lines of JSON, and not as server-sent events.
    const COMES_IN_LINES: bool = false;

    fn event(&mut self, event: &Value, on_text: OnText<'_>);
    /// The whole reply, from a server that does not stream.
    fn whole(&mut self, reply: &Value, on_text: OnText<'_>);
    /// The vendor's word for why the reply ended, once it has.
    fn stop_reason(&self) -> Option<&str>;
    fn has_reasoned(&self) -> bool;
    fn into_reply(self, finish: Finish) -> Reply;
}

#[derive(Default)]
pub(crate) struct Http {
    client: OnceLock<Client>,
}

pub(crate) struct Response(alc_net::Response);

impl Http {
    pub(crate) async fn post(
        &self,
        target: &Target,
        url: &Url,
        body: Bytes,
    ) -> Result<Response, ModelError> {
        let request = self.client.get_or_init(Client::for_apis).request(Method::POST, url);
        let sent = request.headers(target.headers.clone()).body(body).send().await;
        let place = base_url::shown(url);
        let mut response = sent.map_err(|error| {
            let billed = !error.never_left();
            let message = format!("no answer from {place}: {}", error.reason());
            ModelError { billed, ..Failure::new(Code::ModelUnavailable, message).into() }
        })?;
        if response.status().is_success() {
            return Ok(Response(response));
        }

        let status = response.status().as_u16();
        let mut error = faults::of_status(status, &start_of(&mut response).await);
        let moved = header(response.headers(), LOCATION.as_str());
        let wants_responses = error.failure.message.contains("/v1/responses");
        error.failure.message += &match (status, moved.and_then(|to| url.join(to).ok())) {
            _ if wants_responses => " (give the model `:api responses`)".to_owned(),
            (300..=399, Some(to)) => {
                format!(" (if you trust {}, make it the base URL)", base_url::shown(&to))
            }
            (401 | 403, _) if let Some(why) = &target.no_key => format!(" ({why})"),
            (404 | 405, _) => format!(" (from {place})"),
            _ => String::new(),
        };
        Err(ModelError { retry_after: response.retry_after(), ..error })
    }
}

/// The most bytes that a reply may arrive in.
pub(crate) fn reply_limit(output_cap: u32) -> u64 {
    LONGEST_REPLY.min(BYTES_BESIDE_TOKENS + BYTES_PER_TOKEN * u64::from(output_cap))
}

/// Of a body that should be short.
async fn start_of(response: &mut alc_net::Response) -> String {
    let mut body = Vec::new();
    while body.len() < LONGEST_ERROR_BODY
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

impl Response {
    /// The answer to a request for a count.
    pub(crate) async fn count(mut self) -> Option<u64> {
        let counted: Value = serde_json::from_str(&start_of(&mut self.0).await).ok()?;
        counted["input_tokens"].as_u64().filter(|count| *count > 0)
    }

    pub(crate) async fn read<D: Assemble>(
        mut self,
        mut draft: D,
        output_cap: u32,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let limit = reply_limit(output_cap);
        let mut received = 0;
        let mut events = Events::new(D::COMES_IN_LINES);
        let mut broken = None;
        'stream: loop {
            let chunk = self.0.chunk().await.unwrap_or_else(|error| {
                broken = Some(error.reason());
                None
            });
            received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
            if received > limit {
                return Err(faults::broke_off(format!("the reply passed {limit} bytes")));
            }
            for event in chunk.as_ref().map(|c| events.feed(c)).unwrap_or_else(|| events.end()) {
                match event {
                    Event::Done => break 'stream,
                    Event::Piece(piece) => draft.event(&piece, on_text),
                    Event::Whole(reply) => draft.whole(&reply, on_text),
                    Event::Error(error) => return Err(faults::of_event(&error)),
                    // Only the usage can be lost once the reply has finished.
                    Event::Garbled(_) if draft.stop_reason().is_some() => break 'stream,
                    Event::Garbled(text) => {
                        return Err(faults::broke_off(format!("the reply is not JSON: {text}")));
                    }
                }
            }
            if chunk.is_none() {
                break;
            }
        }
        // The body's end may come after `[DONE]`, and a connection is kept only once that is read.
        drop(tokio::spawn(tokio::time::timeout(DRAIN_TIMEOUT, async move {
            drop(self.0.chunk().await);
        })));
        let Some(reason) = draft.stop_reason() else {
            let cause = broken.map(|cause| format!(": {cause}")).unwrap_or_default();
            return Err(faults::broke_off(format!("the reply ended before it finished{cause}")));
        };
        let finish = faults::of_stop_reason(reason)?;
        let has_reasoned = draft.has_reasoned();
        let mut reply = draft.into_reply(finish);
        let is_silent = reply.text.trim().is_empty() && reply.calls.is_empty();
        if reply.finish == Finish::CutOff && has_reasoned && is_silent {
            reply.finish = Finish::CutOffReasoning;
        }
        if reply.finish != Finish::Complete {
            reply.calls.clear();
        }
        Ok(reply)
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
