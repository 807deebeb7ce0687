//! The one connection of a process that writes.

use std::time::Instant;

use rusqlite::{Connection, TransactionBehavior};

use super::fault::{Fault, patiently};
use super::late_sync::LateSync;
use super::link::Link;
use super::reserve::Reserve;
use super::{layout, setup, tables};
use crate::FORMAT_VERSION;
use crate::location::Local;

pub(super) struct Writer {
    local: Local,
    /// Made when it is first needed. It closes before the reserve shrinks.
    link: Option<Link>,
    reserve: Reserve,
    late_sync: LateSync,
}

fn immediately<T>(
    connection: &mut Connection,
    since: Instant,
    mut work: impl FnMut(&Connection) -> Result<T, Fault>,
) -> Result<T, Fault> {
    patiently(since, || {
        let tables = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = work(&tables)?;
        tables.commit().map(|()| result).map_err(Fault::from)
    })
}

fn number(tables: &Connection, pragma: &str) -> rusqlite::Result<u64> {
    tables.prepare_cached(pragma)?.query_row([], |row| row.get::<_, i64>(0)).map(|it| it as u64)
}

/// Gives so many free pages back to the disk; with 0, all. Gives how many went.
fn give_back(tables: &Connection, pages: u32) -> Result<usize, Fault> {
    let mut vacuum = tables.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
    Ok(vacuum.query_map([], |_| Ok(()))?.try_fold(0, |gone, page| page.map(|()| gone + 1))?)
}

impl Writer {
    pub(super) fn new(local: Local) -> Writer {
        Writer {
            reserve: Reserve::beside(&local),
            local,
            link: None,
            late_sync: LateSync::default(),
        }
    }

    /// `None` until it has connected.
    pub(super) fn link(&self) -> Option<&Link> {
        self.link.as_ref()
    }

    pub(super) fn connect(&mut self) -> Result<(&mut Link, &mut Reserve), Fault> {
        let link = match self.link.take_if(|link| !link.is_deleted()) {
            Some(link) => link,
            None => {
                let (local, deleted) = (&self.local, self.link.as_ref());
                let fresh =
                    deleted.map_or_else(|| Link::for_writing(local), |it| it.rescue(local))?;
                self.reserve = Reserve::beside(local);
                fresh
            }
        };
        Ok((self.link.insert(link), &mut self.reserve))
    }

    /// One transaction. Another process's lock is waited for from `since`.
    pub(super) fn transact(
        &mut self,
        syncs: bool,
        since: Instant,
        mut work: impl FnMut(&Connection) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (link, reserve) = self.connect()?;
        link.set_syncing(syncs)?;
        immediately(&mut link.connection, since, |tables| {
            work(tables)?;
            Ok(reserve.cover(
                number(tables, "PRAGMA page_count")? * number(tables, "PRAGMA page_size")?,
            )?)
        })?;
        self.late_sync.after_commit(syncs, &self.local);
        Ok(())
    }

    pub(super) fn probe(&mut self) -> Result<(), Fault> {
        self.transact(false, Instant::now(), |_| Ok(()))?;
        Ok(self.reserve.probe()?)
    }

    pub(super) fn delete(&mut self, id: &str) -> Result<(), Fault> {
        let whole =
            |tables: &Connection| tables::delete(tables, id).and(give_back(tables, 0)).map(drop);
        match self.transact(false, Instant::now(), whole) {
            Err(fault) if fault.is_of_the_disk() => self.delete_in_little_room(id),
            deleted => deleted,
        }
    }

    /// A deleted row is zeroed, but a copy of it stays in the log, and in the unused part of any
    /// page that it was ever moved within or from. Only a database that is written anew has none.
    pub(super) fn scrub(&mut self) -> Result<(), Fault> {
        let (link, _) = self.connect()?;
        link.set_syncing(true)?;
        patiently(Instant::now(), || Ok(link.connection.execute_batch("VACUUM")?))?;
        patiently(Instant::now(), || {
            let is_busy = number(&link.connection, "PRAGMA wal_checkpoint(TRUNCATE)")? > 0;
            let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
            if is_busy { Err(rusqlite::Error::SqliteFailure(busy, None).into()) } else { Ok(()) }
        })
    }

    /// In many small transactions, each of which is folded into the database at once.
    fn delete_in_little_room(&mut self, id: &str) -> Result<(), Fault> {
        // There may be no room to migrate, so this connection does without.
        let is_shut_out = setup::connect(&self.local).is_err_and(|it| matches!(it, Fault::Io(_)));
        if !is_shut_out {
            self.reserve.release();
        }
        let (mut connection, version) = setup::connect(&self.local)?;
        if version < FORMAT_VERSION {
            layout::stand_in_for_new_tables(&connection)?;
        }
        // To zero a long record's pages would put each in the log.
        connection.execute_batch("PRAGMA secure_delete = FAST")?;
        let mut step = |work: &dyn Fn(&Connection) -> Result<usize, Fault>| {
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").ok();
            immediately(&mut connection, Instant::now(), work)
        };
        while step(&|tables| tables::delete_records(tables, id, 8))? > 0 {}
        step(&|tables| tables::delete(tables, id).map(|()| 0))?;
        while step(&|tables| give_back(tables, 8)).is_ok_and(|pages| pages > 0) {}
        Ok(())
    }
}
