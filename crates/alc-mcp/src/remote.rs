//! Streamable HTTP, over TCP or a Unix socket.

use std::sync::Arc;

use alc_ir::{Piece, Server};
use alc_net::Url;
use alc_ports::Failure;
use percent_encoding::percent_decode_str;
use reqwest::ClientBuilder;
use reqwest::header::AUTHORIZATION;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use super::fault::explain;
use super::http::Http;
use super::login::Bearer;
use super::{fill, name};
use alc_tools::Config;
use alc_tools::request::failed;
use alc_tools::template;

/// Attempts to pick up a reply's stream where it broke off. The call itself is not sent again.
const RESUMPTIONS: usize = 2;
/// A shared server has the calls of many runs at once.
const MAX_REQUESTS: usize = 1024;

pub(crate) fn transport(
    server: &Server,
    config: &Config,
) -> Result<StreamableHttpClientTransport<Http>, Failure> {
    let fill = |piece: &Piece| fill(piece, config);
    let invalid = || {
        let forms = "stdio://PROGRAM, http://…, https://… or http+unix://SOCKET/PATH, \
                     with %2F for each / in SOCKET";
        failed(format!("{} has no valid address: it must be {forms}", name(server)))
    };
    let written = template::url(&server.url, &fill)?;
    let (url, socket) = match written.strip_prefix("http+unix://") {
        Some(rest) => {
            let (socket, path) = rest.split_once('/').unwrap_or((rest, ""));
            let socket = percent_decode_str(socket).decode_utf8().ok();
            let socket = socket.filter(|socket| !socket.is_empty()).ok_or_else(invalid)?;
            (format!("http://localhost/{path}"), Some(config.program_dir.join(&*socket)))
        }
        None => (written, None),
    };
    let parsed = Url::parse(&url).map_err(|_| invalid())?;
    let mut client =
        alc_net::for_reqwest::builder(&parsed).map_err(|error| failed(error.to_string()))?;
    let headers = template::headers(&server.headers, &fill)?;
    let takes_login = socket.is_none() && !headers.contains_key(AUTHORIZATION);
    let bearer = Bearer::at(&url, config).filter(|_| takes_login);
    if let Some(socket) = socket {
        client = through_socket(client, socket)?;
    }

    let mut settings = StreamableHttpClientTransportConfig::with_uri(url);
    settings.custom_headers = headers.iter().map(|(k, v)| (k.clone(), v.clone())).collect();
    settings.max_concurrent_requests = MAX_REQUESTS;
    let mut resumptions = ExponentialBackoff::default();
    resumptions.max_times = Some(RESUMPTIONS);
    settings.retry_config = Arc::new(resumptions);
    let client = client.build().map_err(|error| failed(explain(error)))?;
    Ok(StreamableHttpClientTransport::with_client(Http { client, bearer }, settings))
}

#[cfg(unix)]
fn through_socket(
    client: ClientBuilder,
    path: std::path::PathBuf,
) -> Result<ClientBuilder, Failure> {
    Ok(client.unix_socket(path))
}

#[cfg(not(unix))]
fn through_socket(_: ClientBuilder, _: std::path::PathBuf) -> Result<ClientBuilder, Failure> {
    Err(failed("`http+unix://` needs a system with Unix sockets"))
}
