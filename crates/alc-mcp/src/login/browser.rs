//! A person's consent: the authorization code flow, which ends on a port of loopback.

use std::net::Ipv4Addr;
use std::time::Duration;

use alc_ports::{Code, Failure};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use oauth2::TokenResponse;
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationManager, AuthorizationRequest, AuthorizationSession};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::file::{Login, Token};
use super::network::{explain, is_private};
use super::{Request, denied};

const PATIENCE: Duration = Duration::from_secs(10 * 60);
const MAX_REQUEST: u64 = 64 << 10;

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into_owned())
}

pub(super) async fn authorize(
    login: &mut Login,
    mut manager: AuthorizationManager,
    request: &Request,
    open: impl FnOnce(&str),
) -> Result<(), Failure> {
    let port = request.port;
    let io = |error| Failure::new(Code::Io, format!("cannot listen on port {port}: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(io)?;
    let back = format!("http://{}/callback", listener.local_addr().map_err(io)?);
    if login.client.id.is_empty() {
        identify(login, &mut manager, request, &back).await?;
    }
    let mut asking = AuthorizationRequest::new(&back)
        .with_initial_scope_selection()
        .with_scopes(&login.scopes)
        .with_preregistered_client(&login.client.id);
    asking.client_secret.clone_from(&login.client.secret);
    let session = AuthorizationSession::new(manager, asking).await.map_err(|it| explain(it.1))?;
    let page = Url::parse(session.get_authorization_url()).ok().filter(is_private);
    let page = page.ok_or_else(|| denied("the page for logging in is not on HTTPS"))?;
    open(page.as_str());

    let state = parameter(&page, "state");
    let returning = tokio::time::timeout(PATIENCE, wait(&listener, &back, state.as_deref()));
    let url =
        returning.await.map_err(|_| denied("nobody logged in within 10 minutes"))?.map_err(io)?;
    if let Some(error) = parameter(&url, "error") {
        let why = parameter(&url, "error_description").map(|it| format!(": {it}"));
        return Err(denied(format!("the login was refused: {error}{}", why.unwrap_or_default())));
    }
    let given = session.handle_callback_url(url.as_str()).await.map_err(explain)?;
    let refresh = given.refresh_token().map(|it| it.secret().clone());
    login.token = Token::new(given.access_token().secret(), refresh, given.expires_in());
    login.resource = parameter(&page, "resource").unwrap_or(login.resource.clone());
    Ok(())
}

/// Finds an id for a client that was given none.
async fn identify(
    login: &mut Login,
    manager: &mut AuthorizationManager,
    request: &Request,
    back: &str,
) -> Result<(), Failure> {
    let takes_urls = login.server.additional_fields.get("client_id_metadata_document_supported");
    match &request.client_metadata {
        Some(url) if takes_urls == Some(&true.into()) => login.client.id.clone_from(url),
        _ if login.server.registration_endpoint.is_none() => {
            let why =
                "this server does not let alc register itself: register it, and give `--client-id`";
            return Err(Failure::new(Code::Usage, why));
        }
        _ => {
            let scopes = Vec::from_iter(login.scopes.iter().map(String::as_str));
            let given = manager.register_client("alc", back, &scopes).await.map_err(explain)?;
            (login.client.id, login.client.secret) = (given.client_id, given.client_secret);
        }
    }
    Ok(())
}

/// The URL that the browser comes back to. It also opens connections that it never uses.
async fn wait(listener: &TcpListener, back: &str, state: Option<&str>) -> std::io::Result<Url> {
    let mut visits = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => visits.push(visit(accepted?.0, back, state)),
            Some(visited) = visits.next() => {
                if let Some(url) = visited {
                    return Ok(url);
                }
            }
        }
    }
}

/// Any page can send a browser here, but only the authorization server knows the state.
async fn visit(mut stream: TcpStream, back: &str, state: Option<&str>) -> Option<Url> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let url = Url::parse(back).ok()?.join(first.split(' ').nth(1)?).ok();
    let url = url.filter(|url| parameter(url, "state").as_deref() == state);
    let (status, text) = match url {
        Some(_) => ("200 OK", "You can close this page, and go back to alc.\n"),
        None => ("404 Not Found", "This is not the login that alc waits for.\n"),
    };
    let head = "Content-Type: text/plain\r\nCache-Control: no-store\r\nConnection: close";
    let reply =
        format!("HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
    stream.write_all(reply.as_bytes()).await.ok();
    url
}
