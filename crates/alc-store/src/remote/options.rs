//! The options that any server's URL takes.

use std::time::Duration;

const DAY: Duration = Duration::from_secs(86_400);

pub(crate) struct Options {
    pub(crate) lease: Duration,
    pub(crate) timeout: Duration,
    /// Side effects run although the server may forget their intents.
    pub(crate) accepts_loss: bool,
}

impl Default for Options {
    fn default() -> Options {
        let (lease, timeout) = (Duration::from_secs(10), Duration::from_secs(5));
        Options { lease, timeout, accepts_loss: false }
    }
}

impl Options {
    /// False for an option that is not one of these.
    pub(crate) fn set(&mut self, option: &str, value: &str) -> Result<bool, String> {
        match option {
            "lease" => self.lease = duration(option, value)?,
            "timeout" => self.timeout = duration(option, value)?,
            "accept-loss" if value == "yes" => self.accepts_loss = true,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// As the language writes them, from a millisecond to a century.
pub(crate) fn duration(option: &str, text: &str) -> Result<Duration, String> {
    let parsed = || {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let unit = match unit {
            "ms" => Duration::from_millis(1),
            "s" => Duration::from_secs(1),
            "min" => Duration::from_secs(60),
            "h" => Duration::from_secs(3600),
            "d" => DAY,
            _ => return None,
        };
        unit.checked_mul(count.parse().ok()?).filter(|it| !it.is_zero() && *it <= DAY * 36_500)
    };
    parsed().ok_or_else(|| format!("`{option}` takes a duration, such as 500ms, 30s, 2h or 7d"))
}
