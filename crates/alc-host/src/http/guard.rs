//! Who may ask what. A web page can make a browser send requests to loopback, so the checks of
//! `Host` and `Origin` hold there too.

use std::net::IpAddr;

use alc_engine::{Code, Error};
use alc_ir::sha256_hex;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, header};

use super::origins::Origins;
use super::users::Identities;
use crate::Service;
use crate::service::{Audience, needs_the_operator};

/// In which a caller who may reach every run names one user.
const USER: &str = "alc-user";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Nobody,
    /// Reaches only the routes that are opened to users, so a new one is closed to them.
    User,
    /// Has no token, on a server that wants none for a run.
    Guest,
    Runner,
    Approver,
}

impl Role {
    pub(super) fn may(self, needed: Role) -> Result<(), Error> {
        match self {
            _ if self >= needed => Ok(()),
            Role::Nobody => Err(Error::new(
                Code::Unauthorized,
                "send `Authorization: Bearer TOKEN`, with one of this server's tokens",
            )),
            Role::Guest => Err(needs_the_operator()),
            Role::User => Err(Error::new(Code::Forbidden, "this is not for users")),
            _ => Err(Error::new(Code::Forbidden, "this token may run, and may not approve")),
        }
    }
}

#[derive(Default)]
pub(super) struct Guard {
    /// As hashes, so that the time a comparison takes tells nothing of a token.
    run_token: Option<String>,
    operator_token: Option<String>,
    names: Vec<String>,
    is_loopback: bool,
    pub(super) origins: Origins,
    pub(super) identities: Identities,
}

/// In lower case, with no port, brackets or final dot.
fn host_of(authority: &str) -> Option<String> {
    let parsed: Authority = authority.parse().ok().filter(|_| !authority.contains('@'))?;
    Some(parsed.host().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase())
}

fn hashed(token: &str) -> Result<String, Error> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|c| c.is_ascii_graphic()) {
        return Err(Error::new(Code::Usage, "a token is printable ASCII, with no spaces"));
    }
    Ok(sha256_hex(token))
}

impl Guard {
    pub(super) fn set_tokens(&mut self, run: Option<&str>, operator: &str) -> Result<(), Error> {
        (self.run_token, self.operator_token) =
            (run.map(hashed).transpose()?, Some(hashed(operator)?));
        if self.run_token == self.operator_token {
            let message = "the two tokens are the same, so whoever may run could approve";
            return Err(Error::new(Code::Usage, message));
        }
        Ok(())
    }

    /// Gives the operator's token, if it had to make one.
    pub(super) fn ensure_operator(&mut self) -> Result<Option<String>, Error> {
        if self.operator_token.is_some() || self.identities.has_operators() {
            return Ok(None);
        }
        let token = [(); 2].map(|()| alc_journal::fresh_seed()[..16].to_owned()).concat();
        self.set_tokens(None, &token).map(|()| Some(token))
    }

    /// Whether every caller needs one.
    pub(super) fn has_tokens(&self) -> bool {
        self.run_token.is_some() || self.identities.takes_tokens()
    }

    pub(super) fn allow_host(&mut self, name: &str) -> Result<(), Error> {
        let message = format!("`{name}` is no host name: give one such as `agents.example.com`");
        let host = host_of(name).filter(|host| !host.contains('*'));
        self.names.push(host.ok_or_else(|| Error::new(Code::Usage, message))?);
        Ok(())
    }

    pub(super) fn listen_on(&mut self, address: IpAddr) -> Result<(), Error> {
        self.is_loopback = address.is_loopback();
        if self.is_loopback || self.has_tokens() {
            return Ok(());
        }
        let message = format!(
            "{address} is not loopback, so the server needs two tokens: set ALC_RUN_TOKEN and ALC_APPROVE_TOKEN, or take users' own with `--jwks`"
        );
        Err(Error::new(Code::Usage, message))
    }

    fn is_ours(&self, host: &str) -> bool {
        // Only a name can be made to point here from another site.
        let is_address =
            host.parse::<IpAddr>().is_ok_and(|address| !self.is_loopback || address.is_loopback());
        is_address || host == "localhost" || self.names.iter().any(|name| name == host)
    }

    fn check_origin(&self, method: &Method, headers: &HeaderMap) -> Result<(), Error> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST.as_str()).unwrap_or_default();
        if !host_of(host).is_some_and(|host| self.is_ours(&host)) {
            let message = format!(
                "`{host}` is not a name of this server, and its operator has not allowed it: `alc serve --allow-host` adds one"
            );
            return Err(Error::new(Code::Forbidden, message));
        }
        let is_other_origin = text(header::ORIGIN.as_str()).is_some_and(|origin| {
            origin.split_once("://").is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host))
        });
        // A link to the console may be followed from anywhere.
        let is_link = method == Method::GET && text("sec-fetch-mode") == Some("navigate");
        let is_other_site = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
        if (is_other_origin || (is_other_site && !is_link)) && self.origins.of(headers).is_none() {
            let message = "the request comes from another origin: `--allow-origin` lets one call";
            return Err(Error::new(Code::Forbidden, message));
        }
        Ok(())
    }

    async fn by_token(&self, all: &Service, token: Option<&str>) -> Result<(Role, Service), Error> {
        let hash = token.map(sha256_hex);
        Ok(match token {
            Some(_) if hash == self.operator_token => (Role::Approver, all.clone()),
            Some(_) if hash == self.run_token => (Role::Runner, all.for_clients()),
            Some(token) if let Some(own) = self.identities.of_token(all, token).await? => {
                (if own.is_for_clients() { Role::User } else { Role::Approver }, own)
            }
            _ if self.has_tokens() => (Role::Nobody, all.for_clients().anonymous()),
            _ => (Role::Guest, all.for_clients().anonymous()),
        })
    }

    /// The caller's role, and the service as the caller may see it.
    pub(super) async fn admit(
        &self,
        service: &Service,
        method: &Method,
        headers: &HeaderMap,
    ) -> Result<(Role, Service), Error> {
        self.check_origin(method, headers)?;
        let token = (headers.get(header::AUTHORIZATION))
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        let (role, service) = self.by_token(service, token).await?;
        // A proxy that adds its own name to the client's must not leave the choice to chance.
        let name = match Vec::from_iter(headers.get_all(USER))[..] {
            _ if role == Role::Nobody => return Ok((role, service)),
            [] => return Ok((role, service)),
            [name] => str::from_utf8(name.as_bytes()).unwrap_or_default(),
            _ => return Err(Error::new(Code::Usage, "the request has `Alc-User` twice")),
        };
        let service = self.identities.named(&service, name)?;
        Ok((if service.audience() == Audience::User { Role::User } else { role }, service))
    }
}
