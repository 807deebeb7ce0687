//! Streamable HTTP. The gateway has admitted each request that comes here.

use std::sync::Arc;
use std::time::Duration;

use alc_engine::Error;
use alc_ir::Value;
use alc_ports::{Clock, MemoryLimits, Store, SystemClock};
use alc_verbatim::{unwrapped, with_wrapped_arguments};
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, Request};
use axum::response::Response;
use futures_util::TryStreamExt;
use rmcp::model::InitializeRequestParams;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{
    SessionState, SessionStore, SessionStoreError,
};
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::{Handler, McpServer, verbatim};
use crate::Service;

/// Time for the results of the last runs to leave a server that has drained.
const LAST_WORDS: Duration = Duration::from_millis(500);
/// No program can name this space.
const SESSIONS: &str = "\u{1}mcp-sessions";
/// A hash of the user that each is of, if any.
const OWNERS: &str = "\u{1}mcp-session-owners";
const SESSION_ID: &str = "mcp-session-id";
const MAX_SESSIONS: u64 = 10_000;
const SESSION_MILLIS: u64 = 24 * 60 * 60 * 1000;

fn session_in(headers: &HeaderMap) -> Option<String> {
    headers.get(SESSION_ID).map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned())
}

fn limits() -> MemoryLimits {
    MemoryLimits {
        expires_at: Some(SystemClock.now() + SESSION_MILLIS),
        capacity: Some(MAX_SESSIONS),
    }
}

#[derive(Clone)]
pub(crate) struct Streamable(StreamableHttpService<Handler, LocalSessionManager>);

impl Streamable {
    pub(crate) fn new(service: &Service) -> Streamable {
        let mut config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(verbatim::MAX_REQUEST_BYTES);
        config.session_store = Some(Arc::new(Sessions(service.0.store.clone())));
        let (closed, streams) = (service.0.closed.clone(), config.cancellation_token.clone());
        tokio::spawn(async move {
            closed.cancelled().await;
            tokio::time::sleep(LAST_WORDS).await;
            streams.cancel();
        });
        let service = service.clone();
        let handler = move || Ok(Handler::new(McpServer::new(service.clone())));
        Streamable(StreamableHttpService::new(handler, Arc::default(), config))
    }

    /// A session's streams can be resumed, and its calls cancelled, so it too is one user's.
    pub(crate) async fn handle(
        &self,
        service: &Service,
        mut request: Request<Vec<u8>>,
    ) -> Result<Response, Error> {
        let Some(user) = service.user() else { return Ok(self.pass_on(request).await) };
        let (store, owner) = (&service.0.store, Value::from(alc_ir::sha256_hex(user)));
        let (named, veiled) = (session_in(request.headers()), |error| service.veiled(error));
        if let Some(id) = &named
            && store.recall(OWNERS, id, SystemClock.now()).await.map_err(veiled)?.as_ref()
                != Some(&owner)
        {
            request.headers_mut().insert(SESSION_ID, HeaderValue::from_static("none"));
        }
        let response = self.pass_on(request).await;
        if let (None, Some(id)) = (named, session_in(response.headers())) {
            store.remember(OWNERS, &id, &owner, limits()).await.map_err(veiled)?;
        }
        Ok(response)
    }

    async fn pass_on(&self, request: Request<Vec<u8>>) -> Response {
        let request = request.map(|bytes| {
            let wrapped = str::from_utf8(&bytes).ok().and_then(with_wrapped_arguments);
            Body::from(wrapped.map_or(bytes, String::into_bytes))
        });
        // Each piece of the body is a whole message.
        let unwrap = |piece: Bytes| {
            str::from_utf8(&piece).ok().and_then(unwrapped).map_or(piece, Bytes::from)
        };
        let response = self.0.handle(request).await;
        response.map(|body| Body::from_stream(Body::new(body).into_data_stream().map_ok(unwrap)))
    }
}

/// The revisions before 2026-07-28 have sessions. In the store, any replica can go on with one.
struct Sessions(Arc<dyn Store>);

#[async_trait]
impl SessionStore for Sessions {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let version = self.0.recall(SESSIONS, id, SystemClock.now()).await?;
        let greeting = |version| InitializeRequestParams::default().with_protocol_version(version);
        Ok(version.map(|it| it.parse()).transpose()?.map(greeting).map(SessionState::new))
    }

    /// Nothing else that a client says of itself is used.
    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        let version = Value::from(state.initialize_params.protocol_version.as_str());
        Ok(self.0.remember(SESSIONS, id, &version.start_of_text(32).into(), limits()).await?)
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        Ok(self.0.forget(SESSIONS, id).await?)
    }
}
