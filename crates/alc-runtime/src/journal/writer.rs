//! Appends to a run that this process holds.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Event, History, Record};
use crate::{Code, Failure};
use alc_ports::{Durability, Lease, Status};

pub(crate) struct Journal {
    history: Mutex<History>,
    /// After one append fails none is tried again, so that the journal has no gap.
    lease: tokio::sync::Mutex<Result<Box<dyn Lease>, Failure>>,
}

impl Journal {
    pub(crate) fn new(history: History, lease: Option<Box<dyn Lease>>) -> Journal {
        let lease =
            lease.ok_or_else(|| Failure::new(Code::Store, "this journal is open only for reading"));
        Journal { history: Mutex::new(history), lease: tokio::sync::Mutex::new(lease) }
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn append(
        &self,
        record: Record,
        durability: Durability,
    ) -> Result<(), Failure> {
        let mut held = self.lease.lock().await;
        let lease = held.as_mut().map_err(|failure| failure.clone())?;
        let (stored, status) = {
            let history = self.history();
            (
                record.stored(history.records.len() as u64, lease.fence()),
                new_status(&history, &record.event),
            )
        };
        if let Err(failure) = lease.append(&stored, status, durability).await {
            if let Ok(lease) = std::mem::replace(&mut *held, Err(failure.clone())) {
                lease.release().await;
            }
            return Err(failure);
        }
        self.history().push(Arc::new(record));
        Ok(())
    }

    pub(crate) async fn release(self) {
        if let Ok(lease) = self.lease.into_inner() {
            lease.release().await;
        }
    }
}

fn new_status(history: &History, event: &Event) -> Option<Status> {
    let of = |result: &Result<_, _>| if result.is_ok() { Status::Success } else { Status::Failed };
    let was_paused =
        history.records.last().is_some_and(|last| matches!(last.event, Event::Paused(_)));
    match event {
        Event::Paused(_) => Some(Status::HumanRequired),
        Event::Finished(result) if history.rolling_back().is_none() => Some(of(result)),
        Event::RolledBack(_) => history.result().map(of),
        Event::RollbackBegan | Event::Retried(_) => Some(Status::Pending),
        _ => was_paused.then_some(Status::Pending),
    }
}
