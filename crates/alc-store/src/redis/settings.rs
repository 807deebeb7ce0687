//! What a `redis://` or `rediss://` URL says. No message repeats any of it but the host, the port
//! and the database.

use std::sync::Arc;
use std::time::Duration;

use alc_net::tls::{self, ClientConfig};
use alc_ports::{Code, Failure};
use redis::{ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo};

use crate::remote::{Options, duration};

pub(super) struct Settings {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) login: RedisConnectionInfo,
    pub(super) tls: Option<Arc<ClientConfig>>,
    /// The server, without credentials.
    pub(super) name: String,
    pub(super) prefix: String,
    /// How long a finished run is kept. None is for ever.
    pub(super) expiry: Option<Duration>,
    pub(super) options: Options,
}

const FORM: &str = "write `redis://USER:PASSWORD@HOST:PORT/DB`, and percent-encode the password";
const OPTIONS: &str = "its options are `lease`, `prefix`, `expire`, `timeout`, `accept-loss=yes`, \
                       and with `rediss://` `sslrootcert`";

fn usage(problem: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Usage, format!("the Redis URL is not valid: {problem}"))
}

impl Settings {
    pub(super) fn parse(text: &str) -> Result<Settings, Failure> {
        // An `@` after the host means that a password's own `/`, `?` or `#` ended the host early.
        let url = redis::parse_redis_url(text).filter(|url| {
            url.fragment().is_none()
                && !url.path().contains('@')
                && !url.query().is_some_and(|query| query.contains('@'))
        });
        let url = url.ok_or_else(|| usage(FORM))?;
        // The client is handed its socket, so it need not know of TLS.
        let (scheme, has_tls) = (url.scheme(), url.scheme() == "rediss");
        let plain = format!("redis{}", &url.as_str()[scheme.len()..]);
        let server = plain.into_connection_info().map_err(usage)?;
        let ConnectionAddr::Tcp(host, port) = server.addr().clone() else {
            return Err(usage(FORM));
        };
        let (mut prefix, mut expiry, mut roots) = ("alc:".to_owned(), None, None);
        let mut options = Options::default();
        for (option, value) in url.query_pairs() {
            match &*option {
                "prefix" => prefix = value.to_string(),
                "expire" if value == "never" => expiry = None,
                "expire" => expiry = Some(duration(&option, &value).map_err(usage)?),
                "sslrootcert" if has_tls => roots = Some(value),
                _ if options.set(&option, &value).map_err(usage)? => {}
                _ => return Err(usage(OPTIONS)),
            }
        }
        let tls = has_tls.then(|| tls::trusting(roots.as_deref())).transpose().map_err(usage)?;
        let name = format!("`{scheme}://{}{}`", server.addr(), url.path());
        let login = server.redis_settings().clone();
        Ok(Settings { host, port, login, tls, name, prefix, expiry, options })
    }
}
