//! The kinds of client, and a request. No client sends a request again that may have left.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, LOCATION, PROXY_AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tokio::time::Instant;

use crate::connector::{Connector, Route};
use crate::error::Stage;
use crate::proxy::Proxies;
use crate::response::by;
use crate::{BoxError, Error, NotPublic, Response, Url, UrlError, is_public};

pub const MAX_REDIRECTS: usize = 5;
pub(crate) const TOOL_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const API_CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Making one touches neither the disk nor the network. Its clones share their connections.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    pool: legacy::Client<Connector, Full<Bytes>>,
    connector: Connector,
    follows_redirects: bool,
}

impl Client {
    /// For a model's API, or another that the operator has named. It keeps its connections, and
    /// follows only 307 and 308 within one origin, because any header may be a key.
    pub fn for_apis() -> Client {
        let route = Route::Usual(Arc::new(Proxies::from_env()));
        let connector = Connector { route, timeout: API_CONNECT_TIMEOUT };
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        let pool = builder.pool_timer(TokioTimer::new()).build(connector.clone());
        Client(Arc::new(Shared { pool, connector, follows_redirects: true }))
    }

    /// For requests with side effects. It follows no redirect, and opens a connection for each
    /// request, so that a stale one cannot leave an outcome in doubt.
    pub fn for_tools() -> Client {
        Client::single_use(Route::Usual(Arc::new(Proxies::from_env())))
    }

    /// As [`Client::for_tools`], for URLs that a model chose: it reaches only public addresses.
    pub fn for_public_addresses() -> Client {
        Client::single_use(Route::PublicOnly)
    }

    /// As [`Client::for_tools`], and every request goes to this Unix socket.
    pub fn for_socket(path: impl Into<PathBuf>) -> Client {
        Client::single_use(Route::Socket(path.into()))
    }

    pub(crate) fn single_use(route: Route) -> Client {
        let connector = Connector { route, timeout: TOOL_CONNECT_TIMEOUT };
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        let pool = builder.pool_max_idle_per_host(0).build(connector.clone());
        Client(Arc::new(Shared { pool, connector, follows_redirects: false }))
    }

    pub fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.begin(method, Ok(url.clone()))
    }

    /// A URL that is invalid is an error of [`RequestBuilder::send`].
    pub fn request_to(&self, method: Method, url: &str) -> RequestBuilder {
        self.begin(method, Url::parse(url))
    }

    fn begin(&self, method: Method, url: Result<Url, UrlError>) -> RequestBuilder {
        let (client, headers, body) = (self.clone(), HeaderMap::new(), Bytes::new());
        RequestBuilder { client, method, url, headers, body, timeout: None }
    }
}

#[derive(Clone)]
pub struct RequestBuilder {
    client: Client,
    method: Method,
    url: Result<Url, UrlError>,
    headers: HeaderMap,
    body: Bytes,
    timeout: Option<Duration>,
}

/// Only 307 and 308 keep the body. `count` includes this one.
pub(crate) fn is_followed(status: StatusCode, count: usize) -> bool {
    matches!(status.as_u16(), 307 | 308) && count <= MAX_REDIRECTS
}

impl RequestBuilder {
    /// # Panics
    ///
    /// If the name is not in lower case, or either is not fit for a header.
    pub fn header(mut self, name: &'static str, value: &'static str) -> RequestBuilder {
        self.headers.insert(HeaderName::from_static(name), HeaderValue::from_static(value));
        self
    }

    /// Each replaces any earlier one of its name.
    pub fn headers(mut self, headers: HeaderMap) -> RequestBuilder {
        self.headers.extend(headers);
        self
    }

    pub fn body(self, body: impl Into<Bytes>) -> RequestBuilder {
        RequestBuilder { body: body.into(), ..self }
    }

    /// Until the end of the response's body.
    pub fn timeout(self, timeout: Duration) -> RequestBuilder {
        RequestBuilder { timeout: Some(timeout), ..self }
    }

    pub async fn send(&self) -> Result<Response, Error> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut url = self.url.clone().map_err(|error| Error::new(Stage::Connecting, error))?;
        let mut redirects = 0;
        loop {
            let request = self.build(&url).map_err(|error| Error::new(Stage::Connecting, error))?;
            let sent = by(deadline, Stage::Sending, self.client.0.pool.request(request)).await?;
            let inner = sent.map_err(|error| {
                Error::new(
                    if error.is_connect() { Stage::Connecting } else { Stage::Sending },
                    error,
                )
            })?;
            redirects += 1;
            let follows = self.client.0.follows_redirects && is_followed(inner.status(), redirects);
            let location = inner.headers().get(LOCATION).filter(|_| follows);
            let next = location.and_then(|to| url.join(str::from_utf8(to.as_bytes()).ok()?).ok());
            match next.filter(|next| next.origin() == url.origin()) {
                Some(next) => url = next,
                None => return Ok(Response { inner, url, deadline }),
            }
        }
    }

    fn build(&self, url: &Url) -> Result<http::Request<Full<Bytes>>, BoxError> {
        let connector = &self.client.0.connector;
        if matches!(connector.route, Route::PublicOnly) && !url.address().is_none_or(is_public) {
            return Err(NotPublic.into());
        }
        let (uri, mut headers) = (Uri::try_from(url.to_string())?, self.headers.clone());
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(crate::USER_AGENT));
        if let Some(credentials) = url.credentials() {
            let basic = format!("Basic {}", BASE64_STANDARD.encode(credentials));
            headers.entry(AUTHORIZATION).or_insert(basic.try_into()?);
        }
        // With TLS they go to the proxy when the tunnel opens, and never to the server.
        if !url.is_https()
            && let Some(credentials) = connector.proxy(&uri).and_then(|it| it.basic_auth().cloned())
        {
            headers.entry(PROXY_AUTHORIZATION).or_insert(credentials);
        }
        let mut request = http::Request::new(Full::new(self.body.clone()));
        *request.method_mut() = self.method.clone();
        (*request.uri_mut(), *request.headers_mut()) = (uri, headers);
        Ok(request)
    }
}
