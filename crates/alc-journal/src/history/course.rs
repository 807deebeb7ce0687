//! Where a run stands: finished, paused, retried or being rolled back, and within what bound.

use std::sync::Arc;

use alc_ir::{Bound, Endpoint, Failure, Value};
use alc_ports::{RunSummary, Status};

use crate::{Event, History, Record, Retry};

#[derive(Clone, Default)]
pub(super) struct Course {
    pub(super) finished: Option<Arc<Record>>,
    bounds: Option<(Bound, Bound)>,
    /// Since the latest move.
    retries: Vec<Retry>,
    revisions: usize,
    pub(super) rollbacks_begun: u64,
    rollbacks_ended: u64,
}

impl Course {
    pub(super) fn add(&mut self, record: &Arc<Record>) {
        match &record.event {
            Event::Finished(_) => drop(self.finished.get_or_insert_with(|| record.clone())),
            Event::Bounded { bound, with_retries } => self.bounds = Some((*bound, *with_retries)),
            Event::Retried(retry) => {
                self.finished = None;
                self.retries.push((**retry).clone());
                self.revisions += 1;
            }
            Event::Migrated(_) => {
                (self.finished, self.retries) = (None, Vec::new());
                self.revisions += 1;
            }
            Event::RollbackBegan => self.rollbacks_begun += 1,
            Event::RolledBack(_) => self.rollbacks_ended += 1,
            _ => {}
        }
    }
}

impl Event {
    fn wake(&self) -> Option<u64> {
        if let Event::Parked(time) = self { Some(*time) } else { None }
    }

    pub(crate) fn is_pause(&self) -> bool {
        matches!(self, Event::Paused(_) | Event::PausedAgain { .. })
    }
}

fn status_of(result: &Result<Value, Failure>) -> Status {
    if result.is_ok() { Status::Success } else { Status::Failed }
}

impl History {
    pub fn result(&self) -> Option<&Result<Value, Failure>> {
        match &self.course.finished.as_ref()?.event {
            Event::Finished(result) => Some(result),
            _ => None,
        }
    }

    pub(crate) fn finished_at(&self) -> Option<u64> {
        self.course.finished.as_ref().map(|record| record.at)
    }

    /// The number of the rollback that has begun and not ended.
    pub fn rolling_back(&self) -> Option<u64> {
        Some(self.course.rollbacks_begun).filter(|begun| *begun > self.course.rollbacks_ended)
    }

    pub fn is_rolling_back(&self) -> bool {
        self.rolling_back().is_some()
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.records.last().is_some_and(|last| last.event.is_pause())
    }

    /// The time until which the run is parked.
    pub fn wakes_at(&self) -> Option<u64> {
        self.records.last()?.event.wake()
    }

    pub fn status(&self) -> Status {
        match self.result().filter(|_| !self.is_rolling_back()) {
            Some(result) => status_of(result),
            None if self.is_paused() => Status::HumanRequired,
            None => Status::Pending,
        }
    }

    /// The status that `next` would give the run, unless it leaves that as it is.
    pub(crate) fn status_after(&self, next: &Event) -> Option<Status> {
        match next {
            _ if next.is_pause() => Some(Status::HumanRequired),
            Event::Finished(result) if !self.is_rolling_back() => Some(status_of(result)),
            Event::Migrated(_) => Some(Status::Pending),
            Event::RolledBack(_) => self.result().map(status_of),
            Event::RollbackBegan | Event::Retried(_) | Event::Parked(_) => Some(Status::Pending),
            _ => (self.is_paused() || self.wakes_at().is_some()).then_some(Status::Pending),
        }
    }

    /// From when a server should advance the run. One that no server began is left to whoever did.
    pub fn due(&self) -> Option<u64> {
        self.due_with(self.status(), self.wakes_at(), || self.deadline())
    }

    /// The same, once `next` has given the run this status.
    pub(crate) fn due_after(&self, next: &Record, status: Status) -> Option<u64> {
        self.due_with(status, next.event.wake(), || self.deadline_after(next))
    }

    fn due_with(
        &self,
        status: Status,
        wake: Option<u64>,
        deadline: impl FnOnce() -> Option<u64>,
    ) -> Option<u64> {
        self.start.request()?;
        match status {
            Status::Pending => wake.or(Some(self.started_at())),
            Status::HumanRequired => deadline(),
            _ => None,
        }
    }

    pub fn started_at(&self) -> u64 {
        self.records[0].at
    }

    pub fn summary(&self) -> RunSummary {
        let (id, agent) = (self.start.run_id.clone(), self.start.entry.clone());
        let [user, session] =
            [self.start.user(), self.start.session()].map(|it| it.map(Into::into));
        RunSummary::new(id, agent, self.status(), self.started_at()).owned(user, session)
    }

    /// The latest bound, and the same with every network retry spent.
    pub fn bounds(&self) -> Option<(Bound, Bound)> {
        self.course.bounds
    }

    /// How many retries and moves it has had.
    pub fn revisions(&self) -> usize {
        self.course.revisions
    }

    pub(super) fn retries(&self) -> &[Retry] {
        &self.course.retries
    }

    /// The models that retries have put in the place of the program's, in order.
    pub fn substitutes(&self) -> impl Iterator<Item = &Endpoint> {
        self.retries().iter().filter_map(|retry| retry.model.as_ref())
    }
}
