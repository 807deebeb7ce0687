//! The requests of streamable HTTP. `rmcp` would round the numbers of a reply as it read them, and
//! take a 5xx with a JSON-RPC body for the server's own refusal.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use alc_ir::Tool;
use alc_verbatim::with_wrapped_data;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Client, Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::auth::{AuthError, WWWAuthenticateParams};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, HttpStatusError, InsufficientScopeError, SseError, StreamableHttpClient,
    StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use sse_stream::{Sse, SseStream};

use super::MAX_MESSAGE;
use super::login::Bearer;

pub(crate) const ACCEPTED: &str = "application/json, text/event-stream";
const SESSION: &str = "mcp-session-id";
/// The most of a refusal's body that is read.
const MAX_REFUSAL: usize = 1 << 20;

type Error = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

#[derive(Clone)]
pub(crate) struct Http {
    pub(crate) client: Client,
    pub(crate) bearer: Option<Bearer>,
}

pub(crate) fn header(response: &Response, name: impl AsRef<str>) -> Option<String> {
    Some(response.headers().get(name.as_ref())?.to_str().ok()?.to_owned())
}

/// `None` if it is longer than `most`.
pub(crate) async fn body(mut response: Response, most: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > most {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

fn with_digits(events: Events) -> Events {
    let wrap = |data: String| with_wrapped_data(&data).unwrap_or(data);
    events.map(move |event| event.map(|event| Sse { data: event.data.map(wrap), ..event })).boxed()
}

/// The stream breaks off at an event that is too large.
fn events(response: Response) -> Events {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counted = unparsed.clone();
    let bytes = response.bytes_stream().take_while(move |chunk| {
        let length = chunk.as_ref().map_or(0, |chunk| chunk.len());
        std::future::ready(counted.fetch_add(length, Ordering::Relaxed) <= MAX_MESSAGE)
    });
    let events = SseStream::from_bytes_stream(bytes);
    with_digits(events.inspect(move |_| unparsed.store(0, Ordering::Relaxed)).boxed())
}

async fn refusal(response: Response, sent: &ClientJsonRpcMessage) -> Result<Posted, Error> {
    let (status, challenge) = (response.status(), header(&response, WWW_AUTHENTICATE));
    let challenge = challenge.unwrap_or_default();
    let wanted = WWWAuthenticateParams::parse(&challenge, response.url());
    if status == StatusCode::UNAUTHORIZED {
        return Err(Error::AuthRequired(AuthRequiredError::new(challenge)));
    } else if status == StatusCode::FORBIDDEN && wanted.is_insufficient_scope() {
        return Err(Error::InsufficientScope(InsufficientScopeError::new(challenge, wanted.scope)));
    } else if Tool::leaves_in_doubt(status.as_u16()) {
        return Err(HttpStatusError::new(status.as_u16(), None).into());
    }
    let said = body(response, MAX_REFUSAL).await.ok().flatten().unwrap_or_default();
    match (serde_json::from_slice(&said), sent) {
        // It may have no id, and `rmcp` would then wait for ever.
        (Ok(ServerJsonRpcMessage::Error(mut reply)), JsonRpcMessage::Request(request))
            if status.is_client_error() =>
        {
            reply.id = Some(request.id.clone());
            reply.error.message = format!("HTTP {status}: {}", reply.error.message).into();
            Ok(Posted::Json(JsonRpcMessage::Error(reply), None))
        }
        _ => {
            let said = format!("HTTP {status}: {}", String::from_utf8_lossy(&said));
            Err(Error::UnexpectedServerResponse(said.into()))
        }
    }
}

async fn reply(response: Response, sent: &ClientJsonRpcMessage) -> Result<Posted, Error> {
    let (session, kind) = (header(&response, SESSION), header(&response, CONTENT_TYPE));
    let essence = kind.as_deref().and_then(|it| it.split(';').next()).unwrap_or_default();
    let is_bare = matches!(response.status(), StatusCode::ACCEPTED | StatusCode::NO_CONTENT);
    match &*essence.trim().to_ascii_lowercase() {
        _ if is_bare || !matches!(sent, JsonRpcMessage::Request(_)) => Ok(Posted::Accepted),
        "text/event-stream" => Ok(Posted::Sse(events(response), session)),
        "application/json" => {
            let bytes = body(response, MAX_MESSAGE).await?;
            let bytes = bytes.ok_or(Error::ResponseBodyTooLarge { max_size: MAX_MESSAGE })?;
            let wrapped = str::from_utf8(&bytes).ok().and_then(with_wrapped_data);
            let message = serde_json::from_slice(&wrapped.map_or(bytes, String::into_bytes))?;
            Ok(Posted::Json(message, session))
        }
        _ => Err(Error::UnexpectedContentType(kind)),
    }
}

impl Http {
    /// The token of `alc login`, if it has one for this server, and other than `refused`.
    async fn token(&self, refused: Option<&str>) -> Result<Option<String>, Error> {
        let Some(bearer) = &self.bearer else { return Ok(None) };
        bearer.token(refused).await.map_err(|why| AuthError::OAuthError(why.message).into())
    }
}

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        let own = [ACCEPT.as_str(), SESSION, "last-event-id"];
        if let Some(name) = headers.keys().find(|name| own.contains(&name.as_str())) {
            return Err(Error::ReservedHeaderConflict(name.to_string()));
        }
        let post = |token: Option<&str>| {
            let mut request = self.client.post(&*uri).header(ACCEPT, ACCEPTED);
            request = headers.iter().fold(request, |request, (k, v)| request.header(k, v));
            request = session.iter().fold(request, |request, id| request.header(SESSION, &**id));
            token.iter().fold(request, |request, it| request.bearer_auth(it)).json(&message).send()
        };
        let token = self.token(None).await?;
        let mut response = post(token.as_deref()).await?;
        // A request that got 401 was not acted on.
        if response.status() == StatusCode::UNAUTHORIZED
            && token.is_some()
            && let Some(renewed) = self.token(token.as_deref()).await?
        {
            response = post(Some(&renewed)).await?;
        }
        match response.status() {
            status if status.is_success() => reply(response, &message).await,
            StatusCode::NOT_FOUND if session.is_some() => Err(Error::SessionExpired),
            _ => refusal(response, &message).await,
        }
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        // The call whose reply this stream may carry has been sent, so no fault here is a refusal.
        let token = self.token(None).await.unwrap_or_default();
        let events = (self.client).get_stream_with_max_sse_event_size(
            uri,
            session,
            last,
            token,
            headers,
            MAX_MESSAGE,
        );
        events.await.map(with_digits)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.client.delete_session(uri, session, self.token(None).await?, headers).await
    }
}
