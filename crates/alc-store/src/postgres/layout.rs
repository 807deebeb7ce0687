//! Finds a store in its schema, or lays one out.

use alc_ports::Failure;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error};

use super::pool::Pool;
use crate::{FORMAT_VERSION, refusal};

const DEFINITIONS: &str = concat!(
    include_str!("tables.sql"),
    include_str!("runs.sql"),
    include_str!("counts.sql"),
    include_str!("memory.sql"),
);

/// The functions that statements call. The others run within them, and so with their settings.
const CALLED: &str = "create_run acquire_run append_record renew_leases release_run delete_run touch \
                      used recall remember replace_entry forget spaces";

/// A function keeps its plans, and one that was made for an empty table must not scan it when full.
const SETTINGS: &str = "SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off";

/// `None` if there is no store.
async fn version(pool: &Pool, client: &Client) -> Result<Option<i32>, Error> {
    match client.query_typed_one(&pool.in_schema("SELECT version FROM alc.store"), &[]).await {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => Ok(None),
        row => row?.try_get(0).map(Some),
    }
}

/// It is one transaction. A role that owns the schema needs no right to create one.
fn script(schema: &str) -> String {
    let tuned = CALLED.split(' ').map(|name| format!("ALTER FUNCTION {name} {SETTINGS};"));
    format!(
        "SELECT pg_advisory_xact_lock(hashtext('alc'), hashtext('{schema}'));
         DO $$ BEGIN
             IF current_setting('server_version_num')::integer < 130000 THEN
                 RAISE 'alc needs Postgres 13 or later';
             ELSIF current_setting('server_encoding') <> 'UTF8' THEN
                 RAISE 'alc needs a database whose encoding is UTF8';
             ELSIF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{schema}') THEN
                 CREATE SCHEMA \"{schema}\";
             END IF;
         END $$;
         SET LOCAL search_path = \"{schema}\", pg_temp;
         {DEFINITIONS}
         {}
         INSERT INTO store VALUES ({FORMAT_VERSION}, '{}')",
        String::from_iter(tuned),
        crate::counts::fresh_secret()
    )
}

/// False if there is no store, and `create` is false.
pub(super) async fn open(pool: &Pool, create: bool) -> Result<bool, Failure> {
    let (connection, settings) = (pool.take().await?, &pool.settings);
    let client = &connection.client;
    let found = async {
        match version(pool, client).await? {
            None if create => {
                let laid_out = client.batch_execute(&script(&settings.schema)).await;
                // Another process may have got here first.
                match version(pool, client).await? {
                    None => laid_out.map(|()| None),
                    found => Ok(found),
                }
            }
            found => Ok::<_, Error>(found),
        }
    };
    let found = async { found.await.map_err(|error| pool.coded(&error)) };
    let found = pool.within(2 * settings.options.timeout, found).await?;
    pool.give_back(connection);
    match found.map(i64::from) {
        None => Ok(false),
        Some(FORMAT_VERSION) => Ok(true),
        Some(version) if version > FORMAT_VERSION => Err(refusal::newer(&settings.name, version)),
        Some(_) => Err(refusal::damaged(&settings.name, "its table `store` holds no version")),
    }
}
