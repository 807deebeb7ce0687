//! OAuth for a server on HTTP: `alc login` gets a token, and runs use it and renew it.

mod assertion;
mod browser;
mod file;
mod grants;
mod network;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alc_ports::{Code, Failure};
use alc_tools::Config;
pub use alc_tools::logins_folder as folder;
use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadata};

pub use file::{Client, Grant};
use file::{File, Login};
use network::Network;

/// What `alc login` is given.
pub struct Request {
    pub address: String,
    /// With an empty id, alc registers itself.
    pub client: Client,
    pub grant: Grant,
    /// Added to those that the server suggests, and to those of an earlier login.
    pub scopes: Vec<String>,
    /// The only authorization server to deal with.
    pub issuer: Option<String>,
    /// A document that describes the client, for a server that takes its URL as an id.
    pub client_metadata: Option<String>,
    /// Where the browser comes back to, on loopback. 0 takes any that is free.
    pub port: u16,
}

fn denied(why: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Unauthorized, why.to_string())
}

/// The same for each way to spell one address.
fn canonical(address: &str) -> Result<Url, Failure> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none();
    let url =
        Url::parse(address.trim()).ok().filter(|url| network::is_private(url) && is_plain(url));
    let mut url = url.ok_or_else(|| {
        let wanted = "`https://…`, or `http://…` on loopback, with no user or password";
        Failure::new(Code::Usage, format!("a login is for an MCP server at {wanted}"))
    })?;
    url.set_fragment(None);
    Ok(url)
}

/// The command that logs in. A server's word is left out unless a shell would take it as it is.
pub(crate) fn command(address: &str, scopes: &str) -> String {
    let is_plain = |word: &&str| {
        !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-@+=,%".contains(c))
    };
    let flags = scopes.split_whitespace().filter(is_plain).map(|it| format!(" --scope {it}"));
    let quote = if is_plain(&address) { "" } else { "'" };
    format!("alc login {quote}{address}{quote}{}", String::from_iter(flags))
}

/// In protocol 2025-03-26 a server describes its own authorization at its root, and its issuer may
/// have a path. An issuer of another origin could be a lie, to get at that one's codes.
async fn own_metadata(url: &Url, network: &Network) -> Option<AuthorizationMetadata> {
    let place = url.join("/.well-known/oauth-authorization-server").ok()?;
    let found = network.metadata(place.as_str()).await.ok()??;
    (Url::parse(found.issuer.as_deref()?).ok()?.origin() == url.origin()).then_some(found)
}

/// Gets a token and stores it in `folder`. `open` is given the page that a person must visit.
/// It gives the file, and the scopes that were asked for.
pub async fn log_in(
    request: Request,
    folder: &Path,
    open: impl FnOnce(&str),
) -> Result<(PathBuf, Vec<String>), Failure> {
    let url = canonical(&request.address)?;
    let (file, network) = (File::of(folder, &url), Arc::new(Network::around(&url).await));
    let challenge = network.challenge(&url).await?;
    let manager = AuthorizationManager::new_with_oauth_http_client(url.clone(), network.clone());
    let mut manager = manager.await.map_err(network::explain)?;
    if let Some(issuer) = &request.issuer {
        manager.set_expected_issuer(issuer).map_err(network::explain)?;
    }
    let server = match manager.resolve_metadata_from_challenge(challenge.as_deref()).await {
        Ok(found) if challenge.is_none() && !found.source.is_discovered() => {
            return Err(Failure::new(Code::Usage, format!("{url} asks for no login")));
        }
        Ok(found) => found.metadata,
        Err(error @ AuthError::AuthorizationServerMismatch { .. }) => {
            let own = own_metadata(&url, &network).await;
            let is_wanted = |it: &AuthorizationMetadata| {
                request.issuer.is_none() || request.issuer == it.issuer
            };
            own.filter(is_wanted).ok_or_else(|| network::explain(error))?
        }
        Err(error) => return Err(network::explain(error)),
    };
    manager.set_metadata(server.clone());
    let earlier = file.read().ok().flatten().map(|login| login.scopes).unwrap_or_default();
    let mut scopes = manager.select_initial_scopes(&[]).await;
    scopes.extend(earlier.into_iter().chain(request.scopes.iter().cloned()));
    scopes.sort();
    scopes.dedup();

    let mut login = Login::new(&url, server, &request, scopes);
    if matches!(login.grant, Grant::Browser) {
        browser::authorize(&mut login, manager, &request, open).await?;
    } else {
        login.scopes.retain(|scope| scope != "offline_access");
        login.token = grants::fetch(&login, &network).await?;
    }
    let _lock = file.lock().await?;
    file.write(&login)?;
    Ok((file.path, login.scopes))
}

/// False if there was no login. The server is not told.
pub async fn log_out(address: &str, folder: &Path) -> Result<bool, Failure> {
    File::of(folder, &canonical(address)?).remove().await
}

pub(crate) fn mask(config: &Config) {
    let logins = folder(&*config.env).into_iter().flat_map(|folder| file::all(&folder));
    let secrets = Vec::from_iter(logins.flat_map(Login::secrets));
    config.redactor.learn(secrets.into_iter().map(|secret| ("LOGIN".to_owned(), secret)));
}

/// The login for one address. Its file is read at each request, since any process may renew it.
#[derive(Clone)]
pub(crate) struct Bearer {
    url: Url,
    file: File,
}

impl Bearer {
    pub(crate) fn at(address: &str, config: &Config) -> Option<Bearer> {
        let url = canonical(address).ok()?;
        Some(Bearer { file: File::of(&folder(&*config.env)?, &url), url })
    }

    /// A token that is neither about to expire nor `refused`, if one can be had.
    pub(crate) async fn token(&self, refused: Option<&str>) -> Result<Option<String>, Failure> {
        let Some(login) = self.file.read()? else { return Ok(None) };
        if login.token.is_fresh() && refused != Some(&login.token.access) {
            return Ok(Some(login.token.access));
        }
        // A refresh token may serve only once, so its successor is stored even if the call is dropped.
        let renewing = tokio::spawn(self.clone().renew(login.token.access));
        renewing.await.map_err(denied)?.map_err(|why| {
            let command = command(self.url.as_str(), "");
            denied(format!("its login could not be renewed ({}); run `{command}`", why.message))
        })
    }

    async fn renew(self, stale: String) -> Result<Option<String>, Failure> {
        let _lock = self.file.lock().await?;
        let Some(mut login) = self.file.read()? else { return Ok(None) };
        if login.token.access == stale {
            login.token = grants::fetch(&login, &Network::around(&self.url).await).await?;
            self.file.write(&login)?;
        }
        Ok(Some(login.token.access))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_hides_the_token_from_the_network_has_a_login() {
        let taken = ["https://a.example/mcp", "http://localhost:1/mcp", "http://[::1]/"];
        let refused = ["http://a.example/mcp", "https://ann:pw@a.example/", "file:///mcp", "mcp"];
        assert!(taken.iter().all(|address| canonical(address).is_ok()));
        assert!(refused.iter().all(|address| canonical(address).is_err()));
    }

    #[test]
    fn a_servers_scopes_cannot_add_to_the_command_that_a_person_copies() {
        let command = command("https://a.example/mcp?a&b", "files:read $(id) a;b --idp `id`");
        assert_eq!(command, "alc login 'https://a.example/mcp?a&b' --scope files:read");
    }
}
