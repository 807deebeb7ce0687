//! Advances each run in this process, as a task of its own.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_engine::{Code, Error, Status};
use alc_ports::{Clock, SystemClock};
use async_trait::async_trait;
use tokio::sync::Notify;

use super::{Job, Rest, Runner};
use crate::Service;

/// How long until a run is tried again, whose store was away or which another process held.
const RETRY_MILLIS: u64 = 2000;

/// The wall clock can jump, as when a machine wakes from sleep.
const LONGEST_SLEEP_MILLIS: u64 = 60_000;

/// When to look at a run again. A paused run with no deadline is not here.
#[derive(Default)]
struct Alarms {
    by_time: BTreeSet<(u64, String)>,
    by_run: HashMap<String, u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Direct {
    alarms: Arc<Mutex<Alarms>>,
    changed: Arc<Notify>,
}

impl Direct {
    fn alarms(&self) -> MutexGuard<'_, Alarms> {
        self.alarms.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_alarm(&self, id: &str, time: Option<u64>) {
        let mut alarms = self.alarms();
        if let Some((id, time)) = alarms.by_run.remove_entry(id) {
            alarms.by_time.remove(&(time, id));
        }
        if let Some(time) = time {
            alarms.by_run.insert(id.to_owned(), time);
            alarms.by_time.insert((time, id.to_owned()));
            self.changed.notify_one();
        }
    }

    fn note(&self, id: &str, rest: Result<Rest, Error>) {
        match rest {
            Ok(Rest::Paused { deadline: Some(deadline) }) => self.set_alarm(id, Some(deadline)),
            Ok(Rest::Finished) => self.set_alarm(id, None),
            // A cancellation that is refused must not leave the run stopped.
            Ok(Rest::Interrupted) => self.set_alarm(id, Some(SystemClock.now() + RETRY_MILLIS)),
            Ok(_) => {}
            Err(error) if matches!(error.code, Code::Store | Code::RunBusy) => {
                self.set_alarm(id, Some(SystemClock.now() + RETRY_MILLIS));
            }
            Err(error) if matches!(error.code, Code::UnknownRun | Code::Draining) => {}
            Err(error) => tracing::warn!("the run {id} cannot go on: {error}"),
        }
    }

    fn spawn(&self, job: Job) {
        let (direct, id) = (self.clone(), job.run_id().to_owned());
        tokio::spawn(async move { direct.note(&id, job.advance().await) });
    }

    async fn look_at(&self, service: &Service, id: &str) {
        match service.rest(id).await {
            Ok(Some(Rest::Interrupted)) => {}
            Ok(Some(Rest::Paused { deadline: Some(time) })) if time <= SystemClock.now() => {}
            Ok(Some(rest)) => return self.note(id, Ok(rest)),
            Ok(None) => return,
            Err(error) => return self.note(id, Err(error)),
        }
        match service.take(id).await {
            Ok(job) => self.spawn(job),
            Err(error) => self.note(id, Err(error)),
        }
    }

    async fn take_up(&self, service: &Service) {
        let mut runs = loop {
            match service.unfinished().await {
                Ok(runs) => break runs,
                Err(_) => SystemClock.sleep(RETRY_MILLIS).await,
            }
        };
        runs.sort_by_key(|run| (run.status != Status::Pending, run.started_at));
        for run in runs {
            self.look_at(service, &run.id).await;
        }
    }

    async fn ring(&self, service: &Service) {
        loop {
            let (next, now) = (self.alarms().by_time.first().cloned(), SystemClock.now());
            match next {
                Some((time, id)) if time <= now => {
                    self.set_alarm(&id, None);
                    self.look_at(service, &id).await;
                }
                _ => {
                    let millis = next.map_or(u64::MAX, |next| next.0 - now);
                    let sleep = Duration::from_millis(millis.min(LONGEST_SLEEP_MILLIS));
                    let _ = tokio::time::timeout(sleep, self.changed.notified()).await;
                }
            }
        }
    }
}

#[async_trait]
impl Runner for Direct {
    async fn wake(&self, job: Job) -> Result<(), Error> {
        self.spawn(job);
        Ok(())
    }

    async fn tend(&self, service: &Service) {
        tokio::join!(self.take_up(service), self.ring(service));
    }
}
