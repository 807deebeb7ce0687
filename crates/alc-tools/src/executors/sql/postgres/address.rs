//! Where a server is, and how its connection is secured. No message shows the URL.

use std::net::IpAddr;

use alc_ports::{Code, Failure};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use crate::Config;

const DEFAULT_PORT: u16 = 5432;

pub(super) struct Address {
    pub settings: tokio_postgres::Config,
    pub host: Host,
    pub port: u16,
    /// The file of the only authorities to trust. Without one, the machine's are.
    roots: Option<String>,
    /// The variable that holds the URL.
    secret: String,
}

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
pub(super) fn in_full(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

impl Address {
    pub(super) fn of(secret: &str, config: &Config) -> Result<Address, Failure> {
        let unset = || Failure::new(Code::MissingKey, format!("`{secret}` is not set"));
        let url = config.secret(secret).ok_or_else(unset)?;
        Address::parse(&url, secret).map_err(|why| {
            Failure::new(Code::Usage, format!("`{secret}` is no usable URL of Postgres: {why}"))
        })
    }

    fn parse(url: &str, secret: &str) -> Result<Address, String> {
        // SQLAlchemy names its driver after a `+`.
        let is_postgres =
            |scheme: &str| matches!(scheme.split('+').next(), Some("postgres" | "postgresql"));
        let rest = url.split_once("://").filter(|it| is_postgres(it.0));
        let rest = rest.ok_or("it must start with `postgres://`")?.1;
        let (user, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        // The client knows neither the modes that verify nor a file of roots.
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for option in options.split('&').filter(|it| !it.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", given)) => mode = Some(given),
                Some(("sslrootcert", file)) => {
                    roots = Some(percent_decode_str(file).decode_utf8_lossy())
                }
                _ => others.push(option),
            }
        }
        let known = format!("postgres://{user}{place}?{}", others.join("&"));
        let mut settings: tokio_postgres::Config = known.parse().map_err(|it| in_full(&it))?;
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
        Ok(Address {
            settings,
            host,
            port: port.unwrap_or(DEFAULT_PORT),
            roots,
            secret: secret.into(),
        })
    }

    pub(super) fn unusable(&self, why: impl std::fmt::Display) -> Failure {
        Failure::new(Code::Io, format!("the database in `{}`: {why}", self.secret))
    }

    /// Whatever the mode, a certificate and its name are verified.
    pub(super) fn tls(&self) -> Result<ClientConfig, Failure> {
        let mut trusted = RootCertStore::empty();
        if let Some(file) = &self.roots {
            let unreadable = |why: String| self.unusable(format!("its `sslrootcert`: {why}"));
            for root in
                CertificateDer::pem_file_iter(file).map_err(|it| unreadable(it.to_string()))?
            {
                let root = root.map_err(|it| unreadable(it.to_string()))?;
                trusted.add(root).map_err(|it| unreadable(it.to_string()))?;
            }
        } else if self.settings.get_ssl_mode() != SslMode::Disable {
            return alc_net::tls::config().map(|it| (*it).clone()).map_err(|it| self.unusable(it));
        }
        let builder = alc_net::tls::builder().map_err(|it| self.unusable(it))?;
        Ok(builder.with_root_certificates(trusted).with_no_client_auth())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_on_this_machine_goes_without_tls_by_default() {
        let mode = |url| Address::parse(url, "DB").unwrap().settings.get_ssl_mode();
        assert_eq!(mode("postgres://me:a?b@db.example/shop"), SslMode::Require);
        assert_eq!(mode("postgresql+psycopg://me@[::1]:5433/shop"), SslMode::Disable);
        assert_eq!(
            mode("postgres://localhost?sslmode=verify-full&connect_timeout=3"),
            SslMode::Require
        );
        assert_eq!(mode("postgres://db.example?sslmode=disable"), SslMode::Disable);
    }
}
