//! Who may ask what. A web page can make a browser send requests to loopback, so the checks of
//! `Host` and `Origin` hold there too.

use std::net::IpAddr;

use alc_agent::{Code, Error};
use alc_ir::sha256_hex;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, header};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Nobody,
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
            _ => Err(Error::new(Code::Forbidden, "this token may run, and may not approve")),
        }
    }
}

#[derive(Default)]
pub(super) struct Guard {
    /// As hashes, so that the time a comparison takes tells nothing of a token.
    tokens: Option<[(String, Role); 2]>,
    names: Vec<String>,
    is_loopback: bool,
}

/// In lower case, with no port, brackets or final dot.
fn host_of(authority: &str) -> Option<String> {
    let parsed: Authority = authority.parse().ok().filter(|_| !authority.contains('@'))?;
    Some(parsed.host().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase())
}

impl Guard {
    pub(super) fn set_tokens(&mut self, run: &str, approve: &str) -> Result<(), Error> {
        let (run, approve) = (run.trim(), approve.trim());
        let fits = |token: &str| !token.is_empty() && token.bytes().all(|c| c.is_ascii_graphic());
        if !(fits(run) && fits(approve)) {
            return Err(Error::new(Code::Usage, "a token is printable ASCII, with no spaces"));
        }
        if run == approve {
            let message = "the two tokens are the same, so whoever may run could approve";
            return Err(Error::new(Code::Usage, message));
        }
        self.tokens =
            Some([(sha256_hex(run), Role::Runner), (sha256_hex(approve), Role::Approver)]);
        Ok(())
    }

    pub(super) fn has_tokens(&self) -> bool {
        self.tokens.is_some()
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
            "{address} is not loopback, so the server needs two tokens: set ALC_RUN_TOKEN and ALC_APPROVE_TOKEN"
        );
        Err(Error::new(Code::Usage, message))
    }

    fn is_ours(&self, host: &str) -> bool {
        // Only a name can be made to point here from another site.
        let is_address =
            host.parse::<IpAddr>().is_ok_and(|address| !self.is_loopback || address.is_loopback());
        is_address || host == "localhost" || self.names.iter().any(|name| name == host)
    }

    pub(super) fn admit(&self, method: &Method, headers: &HeaderMap) -> Result<Role, Error> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST.as_str()).unwrap_or_default();
        if !host_of(host).is_some_and(|host| self.is_ours(&host)) {
            let message = format!("`{host}` is not a name of this server; `--allow-host` adds one");
            return Err(Error::new(Code::Forbidden, message));
        }
        let is_other_origin = text(header::ORIGIN.as_str()).is_some_and(|origin| {
            origin.split_once("://").is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host))
        });
        // A link to the console may be followed from anywhere.
        let is_link = method == Method::GET && text("sec-fetch-mode") == Some("navigate");
        let is_other_site = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
        if is_other_origin || (is_other_site && !is_link) {
            return Err(Error::new(Code::Forbidden, "the request comes from another origin"));
        }
        let Some(tokens) = &self.tokens else { return Ok(Role::Approver) };
        let given = text(header::AUTHORIZATION.as_str())
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| sha256_hex(token.trim()));
        let known = tokens.iter().find(|token| Some(&token.0) == given.as_ref());
        Ok(known.map_or(Role::Nobody, |token| token.1))
    }
}
