//! Which connection serves whom, and what outlives a run.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_ir::Server;
use alc_ports::Confinement;
use alc_tools::Config;
use futures_util::future::join_all;

use super::call::InFlight;
use super::child::fresh_key;
use super::connection::Connection;

/// Each customer's headers make a session of their own, so there is no end to them.
const MAX_SESSIONS: usize = 256;
/// Each may keep a process alive.
const MAX_WAITING: usize = 64;
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

pub(crate) type Slot = tokio::sync::Mutex<Option<Arc<Connection>>>;

/// All that a server is told or can reach. Calls share a connection only if they agree in it.
#[derive(PartialEq)]
pub(crate) struct Identity {
    server: Server,
    secrets: Vec<Option<String>>,
    confinement: Confinement,
    paths: Vec<PathBuf>,
}

impl Identity {
    /// Imports that differ only in which tools they take share one server, and so its state.
    /// Those in different sandboxes do not.
    pub(crate) fn of(server: &Server, confinement: &Confinement, config: &Config) -> Identity {
        let Server { url, args, env, headers, stateless, .. } = server.clone();
        let mut paths = vec![config.workspace.clone(), config.program_dir.clone()];
        paths.extend(alc_tools::logins_folder(&*config.env));
        let mut confined = Confinement::default();
        if confinement.sandbox.is_some() {
            confined.sandbox.clone_from(&confinement.sandbox);
            confined.roots.clone_from(&confinement.roots);
            confined.roots.sort();
            confined.roots.dedup();
            paths.extend(config.protected.iter().chain(&config.hidden).cloned());
        }
        Identity {
            secrets: server.secrets().map(|name| config.secret(name)).collect(),
            server: Server { url, args, env, headers, stateless, ..Server::default() },
            confinement: confined,
            paths,
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The one that was used last is last.
#[derive(Default)]
pub(crate) struct Slots(Mutex<Vec<(Identity, Arc<Slot>)>>);

impl Slots {
    pub(crate) fn slot(&self, identity: Identity) -> Arc<Slot> {
        let mut slots = locked(&self.0);
        let known = slots.iter().rposition(|known| known.0 == identity);
        let slot = known.map(|index| slots.remove(index).1).unwrap_or_default();
        if slots.len() >= MAX_SESSIONS
            && let Some(oldest) = slots.iter().position(|it| !it.0.server.headers.is_empty())
        {
            slots.remove(oldest);
        }
        slots.push((identity, slot.clone()));
        slot
    }

    pub(crate) async fn close(&self) {
        let slots = std::mem::take(&mut *locked(&self.0));
        join_all(
            slots
                .into_iter()
                .map(|(_, slot)| async move { let_go(slot.lock().await.take()).await }),
        )
        .await;
    }
}

async fn let_go(connection: Option<Arc<Connection>>) {
    if let Some(connection) = connection.and_then(Arc::into_inner) {
        connection.close().await;
    }
}

/// What the runs of one engine have in common. Dropping it ends its servers at once.
#[derive(Default)]
pub struct Pool {
    pub(crate) shared: Slots,
    /// The calls whose servers wait for a person's answer, the oldest first.
    waiting: Mutex<Vec<(String, InFlight)>>,
}

impl Pool {
    /// Keeps a call open while its run is paused, and gives the ticket that gets it back.
    pub(crate) fn park(self: &Arc<Pool>, call: InFlight) -> String {
        let ticket = fresh_key();
        let mut waiting = locked(&self.waiting);
        if waiting.len() == MAX_WAITING {
            waiting.remove(0);
        }
        waiting.push((ticket.clone(), call));
        let (pool, expired) = (Arc::downgrade(self), ticket.clone());
        tokio::spawn(async move {
            tokio::time::sleep(LONGEST_WAIT).await;
            drop(pool.upgrade().and_then(|pool| pool.claim(&expired)));
        });
        ticket
    }

    pub(crate) fn claim(&self, ticket: &str) -> Option<InFlight> {
        let mut waiting = locked(&self.waiting);
        let index = waiting.iter().position(|it| it.0 == ticket)?;
        Some(waiting.remove(index).1)
    }

    /// Lets its servers end in good order.
    pub async fn close(&self) {
        let waiting = std::mem::take(&mut *locked(&self.waiting));
        let connections = Vec::from_iter(waiting.into_iter().map(|it| it.1.connection));
        join_all(connections.into_iter().map(Some).map(let_go)).await;
        self.shared.close().await;
    }
}
