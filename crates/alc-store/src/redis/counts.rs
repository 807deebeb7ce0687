//! Writes limits and calls as `counts.lua` reads them.

use alc_ports::{CountLimit, Failure};

use super::lease::Caller;
use crate::counts::{Addition, fresh_secret, stamp, window_start};

pub(super) struct Encoder {
    secret: String,
}

fn or_empty(number: Option<impl ToString>) -> String {
    number.map(|it| it.to_string()).unwrap_or_default()
}

impl Encoder {
    /// The secret is read each time, so a store that was emptied never has two in use.
    pub(super) async fn of(caller: &Caller) -> Result<Encoder, Failure> {
        Ok(Encoder { secret: caller.run("secret", fresh_secret()).await? })
    }

    pub(super) fn hash(&self, text: &str) -> String {
        crate::remote::keyed_name(&self.secret, text)
    }

    pub(super) fn limits(&self, limits: &[CountLimit], now_millis: u64) -> String {
        let encode = |limit: &CountLimit| {
            let (count, start) = (self.hash(&limit.key), window_start(limit, now_millis));
            format!("{count} {start} {} {},", limit.amount.0, or_empty(limit.most.map(|it| it.0)))
        };
        limits.iter().map(encode).collect()
    }

    pub(super) fn additions(&self, additions: &[Addition<'_>], now_millis: u64) -> String {
        let encode = |Addition { key, amount, expires }: &Addition<'_>| {
            format!("{} {} {} {},", self.hash(key), stamp(now_millis), amount.0, or_empty(*expires))
        };
        additions.iter().map(encode).collect()
    }

    pub(super) fn keys(&self, keys: &[String]) -> String {
        keys.iter().map(|key| self.hash(key) + ",").collect()
    }
}
