//! Runs transactions off the async threads: reads beside one another, and writes in a queue.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use alc_ports::{Durability, Failure, FileId};
use rusqlite::Connection;
use tokio::sync::Semaphore;

use super::fault::{Fault, patiently};
use super::link::Link;
use super::queue::{self, Write};
use super::writer::Writer;
use super::{layout, setup};
use crate::location::Local;
use crate::{FORMAT_VERSION, refusal};

const READERS: usize = 4;

#[derive(Clone)]
pub(super) struct Database(Arc<Shared>);

struct Shared {
    name: String,
    local: Local,
    /// Those that are idle. They close first, so that the writer folds the log.
    readers: Mutex<Vec<Link>>,
    reading: Semaphore,
    writer: Mutex<Writer>,
    queue: Mutex<Queue>,
    queued: Condvar,
    /// Each run that is held has a clone.
    held: Arc<()>,
}

#[derive(Default)]
struct Queue {
    writes: Vec<Write>,
    /// A thread is committing them.
    is_served: bool,
    /// The file that the writer has open, once it has one.
    file: Option<FileId>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Database {
    pub(super) fn new(local: Local) -> Database {
        Database(Arc::new(Shared {
            name: format!("`{}`", local.database.display()),
            writer: Mutex::new(Writer::new(local.clone())),
            local,
            readers: Mutex::default(),
            reading: Semaphore::new(READERS),
            queue: Mutex::default(),
            queued: Condvar::new(),
            held: Arc::default(),
        }))
    }

    pub(super) fn name(&self) -> &str {
        &self.0.name
    }

    /// Tells the writer, for as long as it is kept, that one more run may write at any time.
    pub(super) fn expect_writes(&self) -> Arc<()> {
        self.0.held.clone()
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        let shared = self.0.clone();
        match tokio::task::spawn_blocking(move || work(&shared)).await {
            Ok(result) => result.map_err(|fault| fault.coded(self.name())),
            Err(error) => Err(refusal::unavailable(self.name(), error)),
        }
    }

    /// Whether the file holds a store. It is refused if it is not ours to use.
    pub(super) async fn is_laid_out(&self) -> Result<bool, Failure> {
        self.off_thread(|shared| {
            Ok(shared.local.database.try_exists()? && shared.read(layout::version)? > 0)
        })
        .await
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        let own = lock(&self.0.queue).file;
        // Only the writer can still reach a file that has been deleted.
        if own.is_some() && own != FileId::at(&self.0.local.database) {
            return self.write(Durability::Written, work).await;
        }
        let _turn = self.0.reading.acquire().await;
        self.off_thread(move |shared| shared.read(work)).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        durability: Durability,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Failure> {
        let (write, reply) = Write::new(durability != Durability::Written, work);
        let is_served = {
            let mut queue = lock(&self.0.queue);
            queue.writes.push(write);
            if queue.writes.len() + 1 >= Arc::strong_count(&self.0.held) {
                self.0.queued.notify_one();
            }
            std::mem::replace(&mut queue.is_served, true)
        };
        if !is_served {
            let shared = self.0.clone();
            tokio::task::spawn_blocking(move || serve(shared));
        }
        match reply.await {
            Ok(result) => result.map_err(|fault| fault.coded(self.name())),
            Err(_) => Err(refusal::unavailable(self.name(), "the process is ending")),
        }
    }

    /// For work that is more than one transaction.
    pub(super) async fn with_writer(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<(), Fault> + Send + 'static,
    ) -> Result<(), Failure> {
        self.off_thread(|shared| shared.with_writer(work)).await
    }
}

/// Commits what is queued, until nothing is.
fn serve(shared: Arc<Shared>) {
    loop {
        let mut writes = shared.gather();
        shared.with_writer(|writer| queue::commit(&mut writes, writer));
        let mut queue = lock(&shared.queue);
        queue.is_served = !queue.writes.is_empty();
        let is_done = !queue.is_served;
        drop(queue);
        if is_done {
            // Whoever hears last may end the process, and is to close the database first.
            drop(shared);
            return writes.into_iter().for_each(Write::reply);
        }
        writes.into_iter().for_each(Write::reply);
    }
}

impl Shared {
    fn gather(&self) -> Vec<Write> {
        let (mut queue, mut seen) = (lock(&self.queue), 0);
        let runs = || Arc::strong_count(&self.held) - 1;
        while queue.writes.len() > seen && queue::may_gain_company(&queue.writes, runs()) {
            seen = queue.writes.len();
            queue = self
                .queued
                .wait_timeout(queue, queue::LULL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        std::mem::take(&mut queue.writes)
    }

    fn with_writer<T>(&self, work: impl FnOnce(&mut Writer) -> T) -> T {
        let mut writer = lock(&self.writer);
        let result = work(&mut writer);
        lock(&self.queue).file = writer.link().and_then(|link| link.file);
        result
    }

    fn read<T>(&self, work: impl Fn(&Connection) -> Result<T, Fault>) -> Result<T, Fault> {
        let snapshot = |connection: &Connection| {
            patiently(Instant::now(), || work(&*connection.unchecked_transaction()?))
        };
        let once = |(connection, version): (Connection, i64)| {
            if version == 1 {
                layout::stand_in_for_new_tables(&connection)?;
            }
            snapshot(&connection)
        };
        let idle = lock(&self.readers).pop().filter(|link| !link.is_deleted());
        let link = match idle.ok_or(()).map_err(|()| setup::connect(&self.local)) {
            Ok(link) => link,
            Err(Ok((connection, FORMAT_VERSION))) => Link::new(connection, &self.local),
            Err(Ok(older)) => return once(older),
            Err(Err(fault)) if fault.is_of_the_disk() => {
                return self.with_writer(|writer| match writer.link() {
                    Some(_) => snapshot(&writer.connect()?.0.connection),
                    None => once(setup::connect_read_only(&self.local)?),
                });
            }
            Err(Err(fault)) => return Err(fault),
        };
        let result = snapshot(&link.connection);
        lock(&self.readers).push(link);
        result
    }
}
