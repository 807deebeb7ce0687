//! Opens a connection: straight, through a proxy, or to a Unix socket.

use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::TlsConnector;
use tower_service::Service;

use crate::proxy::Proxies;
use crate::public::Resolver;
use crate::{BoxError, tls};

/// So that a peer that has gone is noticed during a long wait for a reply.
const KEEPALIVE: Duration = Duration::from_secs(15);
const KEEPALIVE_PROBES: u32 = 3;

#[derive(Clone)]
pub(crate) enum Route {
    Usual(Arc<Proxies>),
    Direct,
    /// Never through a proxy, which would resolve the name out of the guard's sight.
    PublicOnly,
    Socket(PathBuf),
}

#[derive(Clone)]
pub(crate) struct Connector {
    pub(crate) route: Route,
    pub(crate) timeout: Duration,
}

fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

impl Connector {
    pub(crate) fn proxy(&self, uri: &Uri) -> Option<Intercept> {
        if let Route::Usual(proxies) = &self.route { proxies.to(uri) } else { None }
    }

    async fn connect(&self, uri: Uri) -> Result<Stream, BoxError> {
        let Some(proxy) = self.proxy(&uri) else { return self.open(&uri).await };
        if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
            return Err("the proxy's URL must start with http:// or https://".into());
        } else if !is_https(&uri) {
            return Ok(Stream { is_proxy: true, ..self.open(proxy.uri()).await? });
        }
        let direct = Connector { route: Route::Direct, timeout: self.timeout };
        let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        let tunnelled = tunnel.call(uri.clone()).await?.into_inner();
        secure(tunnelled, &uri).await
    }

    async fn open(&self, uri: &Uri) -> Result<Stream, BoxError> {
        if let Route::Socket(path) = &self.route {
            return socket(path).await;
        }
        let public_only = matches!(self.route, Route::PublicOnly);
        let mut tcp = HttpConnector::new_with_resolver(Resolver { public_only });
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(self.timeout));
        tcp.set_keepalive(Some(KEEPALIVE));
        tcp.set_keepalive_interval(Some(KEEPALIVE));
        tcp.set_keepalive_retries(Some(KEEPALIVE_PROBES));
        #[cfg(target_os = "linux")]
        tcp.set_tcp_user_timeout(Some(2 * KEEPALIVE));
        let stream = Stream::new(tcp.call(uri.clone()).await?.into_inner());
        if is_https(uri) { secure(stream, uri).await } else { Ok(stream) }
    }
}

async fn secure(stream: Stream, uri: &Uri) -> Result<Stream, BoxError> {
    let name = uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned().try_into()?;
    let connector = TlsConnector::from(tls::config()?);
    Ok(Stream::new(connector.connect(name, stream).await?))
}

#[cfg(unix)]
async fn socket(path: &std::path::Path) -> Result<Stream, BoxError> {
    Ok(Stream::new(tokio::net::UnixStream::connect(path).await?))
}

#[cfg(not(unix))]
async fn socket(_: &std::path::Path) -> Result<Stream, BoxError> {
    Err("this system has no Unix sockets".into())
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<TokioIo<Stream>, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connector = self.clone();
        Box::pin(async move {
            let connecting = tokio::time::timeout(connector.timeout, connector.connect(uri));
            Ok(TokioIo::new(connecting.await.map_err(io::Error::from)??))
        })
    }
}

trait Io: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Io for T {}

pub(crate) struct Stream {
    io: Pin<Box<dyn Io>>,
    /// A proxy reads the requests on it, and so needs their whole URLs.
    is_proxy: bool,
}

impl Stream {
    fn new(io: impl Io + 'static) -> Stream {
        Stream { io: Box::pin(io), is_proxy: false }
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_proxy)
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write(context, bytes)
    }

    // Or each body would first be copied behind its head.
    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write_vectored(context, parts)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
