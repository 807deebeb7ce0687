//! Key-value memory in Redis.

use alc_ir::Value;
use alc_ports::{Failure, Memory, MemoryEntry, MemoryLimits, Replacement, Span};
use async_trait::async_trait;

use super::{MOST_AT_ONCE, RedisStore};
use crate::refusal;

fn entry<'k>(key: &'k str, value: &Value, limits: MemoryLimits) -> (&'k str, String, u64, u64) {
    let [expires_at, capacity] =
        [limits.expires_at, limits.capacity].map(|limit| limit.unwrap_or(u64::MAX));
    (key, value.to_json(), expires_at, capacity)
}

/// The next part of a span, of which so many have been found, and the last name looked at.
fn part(span: Span<'_>, found: usize, last: Option<&str>) -> (String, Vec<u8>, usize) {
    let first = Span { after: last.or(span.after), ..span }.first();
    (first, span.end(), (span.limit - found).min(MOST_AT_ONCE))
}

impl RedisStore {
    fn value(&self, json: &str) -> Result<Value, Failure> {
        alc_ir::from_stored_json(json)
            .map_err(|it| refusal::damaged(&self.server.settings.name, it))
    }
}

#[async_trait]
impl Memory for RedisStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let json: Option<String> = self.server.run("recall", space, "", (key, now)).await?;
        json.map(|json| self.value(&json)).transpose()
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        self.server.run("remember", space, "", entry(key, value, limits)).await
    }

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let expected = expected.map(Value::to_json).unwrap_or_default();
        let receipt = (Replacement::RECEIPTS, receipt.unwrap_or_default());
        self.server.run("replace", space, "", (entry(key, value, limits), expected, receipt)).await
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        self.server.run("forget", space, "", key).await
    }

    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Failure> {
        let mut found: Vec<String> = Vec::new();
        loop {
            let part = part(names, found.len(), found.last().map(String::as_str));
            let more: Vec<String> = self.server.run("spaces", "", "", part).await?;
            if more.is_empty() {
                return Ok(found);
            }
            found.extend(more);
        }
    }

    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now: u64,
    ) -> Result<Vec<MemoryEntry>, Failure> {
        let (mut found, mut last) = (Vec::new(), None::<String>);
        loop {
            let part = part(keys, found.len(), last.as_deref());
            let more: Vec<(String, Option<String>, Option<f64>)> =
                self.server.run("entries", space, "", part).await?;
            let Some((key, ..)) = more.last() else { return Ok(found) };
            last = Some(key.clone());
            for (key, json, expiry) in more {
                let expires_at = expiry.map(|time| time as u64).filter(|time| *time < u64::MAX);
                if let Some(json) = json.filter(|_| expires_at.is_none_or(|end| end > now)) {
                    found.push(MemoryEntry { key, value: self.value(&json)?, expires_at });
                }
            }
        }
    }

    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Failure> {
        let (part, mut gone) = (part(Span::starting(prefix), 0, None), 0);
        while let more @ 1.. = self.server.run::<u64>("forget_all", space, "", &part).await? {
            gone += more;
        }
        Ok(gone)
    }
}
