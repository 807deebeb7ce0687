//! Key-value memory, which `memory.sql` keeps.

use alc_ir::Value;
use alc_ports::{Failure, Memory, MemoryEntry, MemoryLimits, Replacement, Span};
use async_trait::async_trait;

use super::PostgresStore;
use super::statement::{Cells, Statement, Unreadable, unescaped};

/// The entries of the space `$1` whose keys are from `$2` on, and start with `$3`. The highest
/// character, repeated, comes after any start of a key that has the prefix.
const SPANNED: &str = "space_start = left($1, 300) AND space = $1
    AND key_start BETWEEN left($2, 300) AND rpad($3, 300, chr(1114111))
    AND key >= $2 AND starts_with(key, $3)";

fn parsed(json: &str) -> Result<Value, Unreadable> {
    alc_ir::from_stored_json(json).map_err(|error| Unreadable(error.to_string()))
}

fn writing(sql: &str, space: &str, key: &str, value: &Value, limits: MemoryLimits) -> Statement {
    let entry = Statement::new(sql).with(space).with(key).with(&*value.to_json());
    entry.with(limits.expires_at).with(limits.capacity)
}

#[async_trait]
impl Memory for PostgresStore {
    async fn recall(&self, space: &str, key: &str, now: u64) -> Result<Option<Value>, Failure> {
        let recall =
            Statement::new("SELECT alc.recall($1, $2, $3)").with(space).with(key).with(now);
        self.pool.row(&recall, |cells| cells.maybe_text()?.as_deref().map(parsed).transpose()).await
    }

    async fn remember(
        &self,
        space: &str,
        key: &str,
        value: &Value,
        limits: MemoryLimits,
    ) -> Result<(), Failure> {
        let sql = "SELECT alc.remember($1, $2, $3, $4, $5)";
        self.pool.execute(&writing(sql, space, key, value, limits)).await
    }

    async fn replace(&self, replacement: Replacement<'_>) -> Result<bool, Failure> {
        let Replacement { space, key, expected, value, limits, receipt } = replacement;
        let sql = "SELECT alc.replace_entry($1, $2, $3, $4, $5, $6, $7, $8)";
        let mut replace = writing(sql, space, key, value, limits)
            .with(expected.map(Value::to_json).as_deref())
            .with(Replacement::RECEIPTS)
            .with(receipt);
        replace.is_sent_once = true;
        self.pool.row(&replace, |cells| cells.take()).await
    }

    async fn forget(&self, space: &str, key: &str) -> Result<(), Failure> {
        self.pool.execute(&Statement::new("SELECT alc.forget($1, $2)").with(space).with(key)).await
    }

    async fn spaces(&self, names: Span<'_>) -> Result<Vec<String>, Failure> {
        let mut spaces = Statement::new("SELECT unnest(alc.spaces($1, $2, $3))")
            .with(&*names.first())
            .with(names.prefix)
            .with(names.limit as u64);
        spaces.is_long = true;
        self.pool.rows(&spaces, |cells| cells.take().map(unescaped)).await
    }

    async fn entries(
        &self,
        space: &str,
        keys: Span<'_>,
        now_millis: u64,
    ) -> Result<Vec<MemoryEntry>, Failure> {
        let mut entries = Statement::new(format!(
            "SELECT key, value, expires_at FROM alc.memory
             WHERE {SPANNED} AND ($4 = 0 OR coalesce(expires_at > $4, true))
             ORDER BY key_start, key LIMIT $5"
        ))
        .with(space)
        .with(&*keys.first())
        .with(keys.prefix)
        .with(now_millis)
        .with(keys.limit as u64);
        entries.is_long = keys.limit == usize::MAX;
        let read = |cells: &mut Cells<'_>| {
            let (key, value) = (cells.text()?, parsed(&cells.text()?)?);
            let expires_at = cells.take::<Option<i64>>()?.map(|time| time as u64);
            Ok(MemoryEntry { key, value, expires_at })
        };
        self.pool.rows(&entries, read).await
    }

    async fn forget_all(&self, space: &str, prefix: &str) -> Result<u64, Failure> {
        let sql = format!(
            "WITH gone AS (DELETE FROM alc.memory WHERE {SPANNED} RETURNING 1) SELECT count(*) FROM gone"
        );
        let mut forget = Statement::new(sql).with(space).with(prefix).with(prefix);
        forget.is_long = true;
        self.pool.row(&forget, |cells| cells.number()).await
    }
}
