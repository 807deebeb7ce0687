//! What a `redis://` URL says. No message repeats any of it but the host, the port and the database.

use std::time::Duration;

use alc_ports::{Code, Failure};
use redis::Client;

pub(super) struct Settings {
    pub(super) client: Client,
    /// The server, without credentials.
    pub(super) name: String,
    pub(super) prefix: String,
    pub(super) lease: Duration,
    /// How long a finished run is kept. None is for ever.
    pub(super) expiry: Option<Duration>,
    pub(super) timeout: Duration,
    /// Side effects run although the server may forget their intents.
    pub(super) accepts_loss: bool,
}

const DAY: Duration = Duration::from_secs(86_400);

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
        let url = url.ok_or_else(|| {
            usage("write `redis://USER:PASSWORD@HOST:PORT/DB`, and percent-encode the password")
        })?;
        let client = Client::open(url.as_str()).map_err(usage)?;
        let mut settings = Settings {
            name: format!("`redis://{}{}`", client.get_connection_info().addr(), url.path()),
            client,
            prefix: "alc:".into(),
            lease: Duration::from_secs(10),
            expiry: None,
            accepts_loss: false,
            timeout: Duration::from_secs(5),
        };
        for (option, value) in url.query_pairs() {
            let duration = || {
                let problem = format!("`{option}` takes a duration, such as 500ms, 30s, 2h or 7d");
                duration(&value).ok_or_else(|| usage(problem))
            };
            match &*option {
                "prefix" => settings.prefix = value.to_string(),
                "lease" => settings.lease = duration()?,
                "timeout" => settings.timeout = duration()?,
                "expire" if value == "never" => settings.expiry = None,
                "expire" => settings.expiry = Some(duration()?),
                "accept-loss" if value == "yes" => settings.accepts_loss = true,
                _ => {
                    return Err(usage(
                        "its options are `lease`, `prefix`, `expire`, `timeout` and `accept-loss=yes`",
                    ));
                }
            }
        }
        Ok(settings)
    }
}

/// As the language writes them, from a millisecond to a century.
fn duration(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let unit = match unit {
        "ms" => Duration::from_millis(1),
        "s" => Duration::from_secs(1),
        "min" => Duration::from_secs(60),
        "h" => Duration::from_secs(3600),
        "d" => DAY,
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?).filter(|time| !time.is_zero() && *time <= DAY * 36_500)
}
