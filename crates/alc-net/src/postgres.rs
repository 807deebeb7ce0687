//! Where a Postgres server is, and how its connection is secured. No message shows the URL.

use std::borrow::Cow;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use rustls::RootCertStore;
use tokio::net::TcpStream;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Connection};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::either::Either;

use crate::tls::{self, Socket};

const DEFAULT_PORT: u16 = 5432;

pub struct Address {
    pub settings: Config,
    host: Host,
    port: u16,
    /// The file of the only authorities to trust. Without one, the machine's are.
    roots: Option<String>,
}

/// An option of a URL, and its value.
pub type UrlOption<'a> = (&'a str, Cow<'a, str>);

/// A connection before TLS.
#[cfg(unix)]
pub type Plain = Either<TcpStream, tokio::net::UnixStream>;
#[cfg(not(unix))]
pub type Plain = Either<TcpStream, TcpStream>;

type Secured<S> = <MakeRustlsConnect as MakeTlsConnect<S>>::Stream;

fn is_this_machine(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

/// An error with its causes, which is where this client says what went wrong.
pub fn in_full(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

impl Address {
    /// Also gives the options that `own` names, which are the caller's and not the client's.
    pub fn parse<'a>(url: &'a str, own: &[&str]) -> Result<(Address, Vec<UrlOption<'a>>), String> {
        // SQLAlchemy names its driver after a `+`.
        let is_postgres = |scheme: &str| {
            matches!(scheme.to_lowercase().split('+').next(), Some("postgres" | "postgresql"))
        };
        let rest = url.split_once("://").filter(|it| is_postgres(it.0));
        let rest = rest.ok_or("it must start with `postgres://`")?.1;
        let (user, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        // Part of a password would be taken for the host, which messages name.
        if rest.contains('@') || user.contains("password=") {
            return Err("write each `@` but the one before the host as `%40`".into());
        }
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        // The client knows neither the modes that verify nor a file of roots.
        let (mut mode, mut roots, mut taken, mut others) = (None, None, Vec::new(), Vec::new());
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        for option in options.split('&').filter(|it| !it.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", given)) => mode = Some(given),
                Some(("sslrootcert", file)) => roots = Some(decoded(file)),
                Some((name, value)) if own.contains(&name) => taken.push((name, decoded(value))),
                _ => others.push(option),
            }
        }
        let known = format!("postgres://{user}{place}?{}", others.join("&"));
        let mut settings: Config =
            known.parse().map_err(|error| match options.contains("password=") {
                // What it would call an unknown option may be the rest of the password.
                true => "its port or one of its options is not valid".to_owned(),
                false => in_full(&error),
            })?;
        let ([host], [], TargetSessionAttrs::Any) =
            (settings.get_hosts(), settings.get_hostaddrs(), settings.get_target_session_attrs())
        else {
            return Err(
                "it must name one host, with no `hostaddr` or `target_session_attrs`".into()
            );
        };
        let (host, port) = (host.clone(), settings.get_ports().first().copied());
        settings.ssl_mode(match mode {
            None if is_this_machine(&host) && roots.is_none() => SslMode::Disable,
            None | Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some("allow" | "prefer") => SslMode::Prefer,
            Some("disable") => SslMode::Disable,
            Some(_) => return Err("its `sslmode` is unknown".into()),
        });
        if settings.get_application_name().is_none() {
            settings.application_name("alc");
        }
        let roots = roots.filter(|file| file != "system").map(String::from);
        Ok((Address { settings, host, port: port.unwrap_or(DEFAULT_PORT), roots }, taken))
    }

    /// The server and the database, without credentials.
    pub fn name(&self) -> String {
        let host = match &self.host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let database = self.settings.get_dbname().unwrap_or_default();
        format!("postgres://{host}:{}/{database}", self.port)
    }

    /// Whatever the mode, a certificate and its name are verified.
    fn tls(&self) -> Result<MakeRustlsConnect, String> {
        let config = if self.settings.get_ssl_mode() == SslMode::Disable {
            let builder = tls::builder().map_err(|it| it.to_string())?;
            builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth()
        } else {
            (*tls::trusting(self.roots.as_deref())?).clone()
        };
        Ok(MakeRustlsConnect::new(config))
    }

    async fn socket(&self) -> std::io::Result<(Plain, &str)> {
        match &self.host {
            Host::Tcp(name) => Ok((Either::Left(tls::tcp(name, self.port).await?), name)),
            #[cfg(unix)]
            Host::Unix(folder) => {
                let path = folder.join(format!(".s.PGSQL.{}", self.port));
                Ok((Either::Right(tokio::net::UnixStream::connect(path).await?), ""))
            }
        }
    }

    /// `wrap` gets the socket before TLS does. The connection must be polled for the client to work.
    pub async fn connect<S: Socket + 'static>(
        &self,
        wrap: impl FnOnce(Plain) -> S,
    ) -> Result<(Client, Connection<S, Secured<S>>), String> {
        let (socket, name) = self.socket().await.map_err(|error| error.to_string())?;
        let Ok(tls) = MakeTlsConnect::<S>::make_tls_connect(&mut self.tls()?, name);
        self.settings.connect_raw(wrap(socket), tls).await.map_err(|error| in_full(&error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_on_this_machine_goes_without_tls_by_default() {
        let mode = |url| Address::parse(url, &[]).unwrap().0.settings.get_ssl_mode();
        assert_eq!(mode("postgres://me:a?b@db.example/shop"), SslMode::Require);
        assert_eq!(mode("postgresql+psycopg://me@[::1]:5433/shop"), SslMode::Disable);
        assert_eq!(
            mode("postgres://localhost?sslmode=verify-full&connect_timeout=3"),
            SslMode::Require
        );
        assert_eq!(mode("postgres://db.example?sslmode=disable"), SslMode::Disable);
    }
}
