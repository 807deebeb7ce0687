//! The server that a secret names. No message shows the URL.

use alc_ports::{Code, Failure};

use crate::Config;

pub(super) struct Address {
    pub server: alc_net::postgres::Address,
    /// The variable that holds the URL.
    secret: String,
}

impl Address {
    pub(super) fn of(secret: &str, config: &Config) -> Result<Address, Failure> {
        let unset = || Failure::new(Code::MissingKey, format!("`{secret}` is not set"));
        let url = config.secret(secret).ok_or_else(unset)?;
        let (server, _) = alc_net::postgres::Address::parse(&url, &[]).map_err(|why| {
            Failure::new(Code::Usage, format!("`{secret}` is no usable URL of Postgres: {why}"))
        })?;
        Ok(Address { server, secret: secret.into() })
    }

    pub(super) fn unusable(&self, why: impl std::fmt::Display) -> Failure {
        Failure::new(Code::Io, format!("the database in `{}`: {why}", self.secret))
    }
}
