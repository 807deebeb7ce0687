//! What a `postgres://` URL says. No message repeats any of it but the host, the port and the
//! database.

use alc_net::postgres::Address;
use alc_ports::{Code, Failure};

use crate::remote::Options;

pub(super) struct Settings {
    pub(super) address: Address,
    pub(super) name: String,
    /// It needs no escape between quotes of either kind.
    pub(super) schema: String,
    pub(super) connections: usize,
    pub(super) options: Options,
}

fn usage(problem: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Usage, format!("the Postgres URL is not valid: {problem}"))
}

fn schema(name: &str) -> Result<String, Failure> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if (1..=63).contains(&name.len()) && name.chars().all(is_plain) && !name.starts_with("pg_") {
        return Ok(name.to_owned());
    }
    Err(usage("`schema` takes up to 63 of `a-z`, `0-9` and `_`, and may not start with `pg_`"))
}

fn connections(text: &str) -> Result<usize, Failure> {
    let count = text.parse().ok().filter(|count| (2..=1000).contains(count));
    count.ok_or_else(|| usage("`connections` takes a number from 2 to 1000"))
}

impl Settings {
    pub(super) fn parse(url: &str) -> Result<Settings, Failure> {
        let own = ["schema", "connections", "lease", "timeout", "accept-loss"];
        let (address, given) = Address::parse(url.trim(), &own).map_err(usage)?;
        let (name, options) = (format!("`{}`", address.name()), Options::default());
        let mut settings =
            Settings { address, name, schema: "alc".into(), connections: 10, options };
        for (option, value) in given {
            match option {
                "schema" => settings.schema = schema(&value)?,
                "connections" => settings.connections = connections(&value)?,
                _ if settings.options.set(option, &value).map_err(usage)? => {}
                _ => return Err(usage("`accept-loss` takes only `yes`")),
            }
        }
        Ok(settings)
    }

    pub(super) fn lease_millis(&self) -> u64 {
        self.options.lease.as_millis() as u64
    }
}
