//! Advances each run in this process, as a task of its own.
//!
//! The store says which runs are due and have no holder. So a wake, a deadline, a store that is
//! back and another server's death are all one case.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_engine::{Code, Error};
use alc_ports::{Clock, SystemClock};
use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::{Job, Rest, Runner};
use crate::Service;

/// How often the store is asked.
const TICK: Duration = Duration::from_millis(250);
/// For whoever cancels a run to take hold of it, or for its store to mend.
const A_MOMENT: Duration = Duration::from_secs(2);
/// For a run that needs what this process lacks. Another server may have it.
const A_WHILE: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub(crate) struct Direct {
    /// Until when each of these runs is left alone, though it is due.
    deferred: Arc<Mutex<HashMap<String, Instant>>>,
}

impl Direct {
    fn deferred(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        self.deferred.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn defer(&self, id: &str, time: Duration) {
        self.deferred().insert(id.to_owned(), Instant::now() + time);
    }

    fn note(&self, id: &str, error: &Error) {
        match error.code {
            Code::RunBusy | Code::UnknownRun | Code::Draining => {}
            Code::Store => self.defer(id, A_MOMENT),
            _ => {
                tracing::warn!("the run {id} cannot go on: {error}");
                self.defer(id, A_WHILE);
            }
        }
    }

    fn spawn(&self, job: Job) {
        let (direct, id) = (self.clone(), job.run_id().to_owned());
        tokio::spawn(async move {
            match job.advance().await {
                Ok(Rest::Interrupted) => direct.defer(&id, A_MOMENT),
                Ok(_) => {}
                Err(error) => direct.note(&id, &error),
            }
        });
    }

    /// Another server may have seen to it since the store was asked.
    async fn take_if_due(&self, service: &Service, id: &str) -> Result<(), Error> {
        match service.rest(id).await? {
            Some(Rest::Interrupted) => {}
            Some(Rest::Paused { deadline: Some(time) }) if time <= SystemClock.now() => {}
            _ => return Ok(()),
        }
        service.take(id).await.map(|job| self.spawn(job))
    }

    async fn take_what_is_due(&self, service: &Service) {
        loop {
            self.deferred().retain(|_, until| *until > Instant::now());
            for id in service.due().await.unwrap_or_default() {
                if !self.deferred().contains_key(&id)
                    && let Err(error) = self.take_if_due(service, &id).await
                {
                    self.note(&id, &error);
                }
            }
            sleep(TICK).await;
        }
    }

    async fn let_go_of_what_is_cancelled(&self, service: &Service) {
        loop {
            for id in service.being_cancelled().await.unwrap_or_default() {
                service.0.hub.interrupt(&id);
            }
            sleep(2 * TICK).await;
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
        tokio::join!(self.take_what_is_due(service), self.let_go_of_what_is_cancelled(service));
    }
}
