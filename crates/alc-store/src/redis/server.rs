//! One connection to Redis, made again whenever it breaks, and the codes for what Redis refuses.

use std::collections::HashMap;
use std::sync::LazyLock;

use alc_net::tls::{self, Socket};
use alc_ports::Failure;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, ErrorKind, FromRedisValue, RedisError, RedisResult, Script, ToRedisArgs,
};
use tokio::sync::Mutex;

use super::settings::Settings;
use crate::refusal;

/// A script cannot load another, so `counts.lua` and `memory.lua` become functions of this one.
static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let (counts, memory) = (include_str!("counts.lua"), include_str!("memory.lua"));
    Script::new(&format!(
        "local function load_counts(...)\n{counts}end\nlocal function load_memory(...)\n{memory}end\n{}",
        include_str!("store.lua")
    ))
});

pub(super) const NO_ARGUMENTS: Option<u8> = None;

pub(super) struct Server {
    pub(super) settings: Settings,
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Server {
    pub(super) fn new(settings: Settings) -> Server {
        Server { settings, connection: Mutex::default() }
    }

    pub(super) async fn run<T: FromRedisValue>(
        &self,
        operation: &str,
        id: &str,
        token: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, Failure> {
        let Settings { prefix, options, expiry, .. } = &self.settings;
        let expiry = expiry.unwrap_or_default().as_millis() as u64;
        let mut call = SCRIPT.arg((
            operation,
            crate::FORMAT_VERSION,
            prefix,
            options.lease.as_millis() as u64,
            expiry,
            id,
            token,
        ));
        call.arg(arguments);
        let send = |mut connection: MultiplexedConnection| {
            let call = &call;
            async move { call.invoke_async(&mut connection).await }
        };
        self.ask(send).await?.map_err(|error| self.coded(&error, id))
    }

    /// The settings that match. `None` from a server that keeps them to itself, as hosted ones do.
    pub(super) async fn configuration(
        &self,
        patterns: &[&str],
    ) -> Result<Option<HashMap<String, String>>, Failure> {
        let mut commands = redis::pipe();
        for pattern in patterns {
            commands.cmd("CONFIG").arg("GET").arg(pattern);
        }
        let send = |mut connection: MultiplexedConnection| {
            let commands = &commands;
            async move { commands.query_async::<Vec<HashMap<_, _>>>(&mut connection).await }
        };
        match self.ask(send).await? {
            Ok(found) => Ok(Some(found.into_iter().flatten().collect())),
            Err(error) if error.is_io_error() => Err(self.coded(&error, "")),
            Err(_) => Ok(None),
        }
    }

    async fn ask<T, F: Future<Output = RedisResult<T>>>(
        &self,
        send: impl Fn(MultiplexedConnection) -> F,
    ) -> Result<RedisResult<T>, Failure> {
        let (name, timeout) = (&self.settings.name, self.settings.options.timeout);
        let sent_at_most_twice = async {
            match self.send(&send).await {
                // The connection may have died long ago, with a server that is back by now.
                Err(error) if error.is_io_error() => self.send(&send).await,
                result => result,
            }
        };
        tokio::time::timeout(timeout, sent_at_most_twice).await.map_err(|_| {
            self.disconnect();
            crate::remote::silent(name, timeout)
        })
    }

    async fn send<T, F: Future<Output = RedisResult<T>>>(
        &self,
        send: impl Fn(MultiplexedConnection) -> F,
    ) -> RedisResult<T> {
        let result = send(self.connect().await?).await;
        // After a failover, the old connection leads to a replica.
        let is_stale = |error: &RedisError| {
            error.is_io_error()
                || error.is_unrecoverable_error()
                || error.code() == Some("READONLY")
        };
        if result.as_ref().is_err_and(is_stale) {
            self.disconnect();
        }
        result
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let mut current = self.connection.lock().await;
        if let Some(connection) = &*current {
            return Ok(connection.clone());
        }
        // `run` has one deadline for the whole operation.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let Settings { host, port, login, tls, .. } = &self.settings;
        let plain = tls::tcp(host, *port).await?;
        let socket: Box<dyn Socket> = match tls {
            Some(trusted) => tls::secure(plain, host, trusted.clone()).await?,
            None => Box::new(plain),
        };
        let (connection, driver) =
            MultiplexedConnection::new_with_config(login, socket, config).await?;
        // It ends with the connection's last clone.
        tokio::spawn(driver);
        Ok(current.insert(connection).clone())
    }

    fn disconnect(&self) {
        // Whoever holds the lock for longer than a moment is already connecting afresh.
        if let Ok(mut current) = self.connection.try_lock() {
            *current = None;
        }
    }

    fn coded(&self, error: &RedisError, id: &str) -> Failure {
        let name = &self.settings.name;
        let detail = error.detail().unwrap_or_default();
        match error.code() {
            Some("UNKNOWN") => refusal::unknown(id),
            Some("EXISTS") => refusal::exists(id),
            Some("HELD") => refusal::busy(id),
            Some("LOST") => refusal::lost(id),
            Some("ORDER") => refusal::out_of_order(id, detail),
            Some("INCOMPLETE") => refusal::incomplete(name, id),
            Some("NEWER") => refusal::newer(name, detail),
            Some("WRONGTYPE") => refusal::damaged(name, detail),
            _ if error.kind() == ErrorKind::Parse => refusal::damaged(name, "a reply is malformed"),
            _ => refusal::unavailable(name, error),
        }
    }
}
