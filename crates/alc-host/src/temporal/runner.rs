//! The gateway's side: tells workflows that their runs have something to do.

use std::collections::HashMap;
use std::time::Duration;

use alc_engine::{Code, Error, Status};
use async_trait::async_trait;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{WorkflowSignalOptions, WorkflowStartOptions};

use super::workflow::RunWorkflow;
use super::{Temporal, root_cause};
use crate::{Job, Runner, Service};

/// How long a request waits for Temporal.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long a run waits whose gateway died between the store and Temporal.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(60);
const AFTER_A_MISS: Duration = Duration::from_secs(2);

impl Temporal {
    /// Ids are unique within a namespace, where two stores may each have a run of one name.
    fn workflow_id(&self, id: &str) -> String {
        format!("{}/{id}", self.task_queue)
    }

    /// Starts the run's workflow if there is none. An execution takes only 10,000 signals, so one
    /// is sent only with news.
    async fn tell(&self, id: &str, has_news: bool) -> Result<(), Error> {
        let options = WorkflowStartOptions::new(&self.task_queue, self.workflow_id(id)).build();
        let (run, wake, input) = (RunWorkflow::run, RunWorkflow::wake, id.to_owned());
        let told = async {
            if has_news {
                return self
                    .client
                    .signal_with_start_workflow(run, input, wake, (), options)
                    .await
                    .map(drop);
            }
            match self.client.start_workflow(run, input, options).await {
                Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
                started => started.map(drop),
            }
        };
        let why = match tokio::time::timeout(PATIENCE, told).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => root_cause(&error),
            Err(_) => "it does not answer".to_owned(),
        };
        Err(Error::new(Code::Io, format!("the run {id} waits for Temporal: {why}")))
    }

    /// `told` holds how often each run had paused when a sweep last signalled it.
    async fn sweep(
        &self,
        service: &Service,
        paused_too: bool,
        told: &mut HashMap<String, usize>,
    ) -> Result<(), Error> {
        let ids = if paused_too {
            let mut runs = service.unfinished().await?;
            runs.sort_by_key(|run| (run.status != Status::Pending, run.started_at));
            runs.into_iter().map(|run| run.id).collect()
        } else {
            service.due().await?
        };
        let (earlier, mut swept) = (std::mem::take(told), Ok(()));
        for id in ids {
            let read = service.0.journals.read(&id).await.map(|journal| {
                journal.with_feed(|feed, history| {
                    let is_due =
                        history.start().request().is_some() && !history.status().is_finished();
                    is_due.then(|| feed.pauses())
                })
            });
            // One run that is damaged, or that Temporal refuses, does not hold up the others.
            match read {
                Ok(None) => {}
                Ok(Some(pauses)) => match self.tell(&id, earlier.get(&id) != Some(&pauses)).await {
                    Ok(()) => drop(told.insert(id, pauses)),
                    Err(error) => swept = Err(error),
                },
                Err(error) if error.code == Code::Store => return Err(error),
                Err(_) => {}
            }
        }
        swept
    }
}

#[async_trait]
impl Runner for Temporal {
    /// The run is on record and will go on, so an error would only make its client start another.
    fn advances_here(&self) -> bool {
        false
    }

    async fn wake(&self, job: Job) -> Result<(), Error> {
        let id = job.run_id().to_owned();
        job.release().await;
        if let Err(error) = self.tell(&id, true).await {
            tracing::warn!("{error}");
            self.missed.notify_one();
        }
        Ok(())
    }

    /// Without Temporal a run that no worker holds can still be cancelled.
    async fn halt(&self, id: &str) -> Result<(), Error> {
        let workflow = self.client.get_workflow_handle::<RunWorkflow>(self.workflow_id(id));
        let signal = workflow.signal(RunWorkflow::halt, (), WorkflowSignalOptions::default());
        let _ = tokio::time::timeout(PATIENCE, signal).await;
        Ok(())
    }

    /// The first sweep includes paused runs, whose deadlines another runner may have kept so far.
    async fn tend(&self, service: &Service) {
        let (mut is_first, mut told) = (true, HashMap::new());
        loop {
            while self.sweep(service, is_first, &mut told).await.is_err() {
                tokio::time::sleep(AFTER_A_MISS).await;
            }
            is_first = false;
            let _ = tokio::time::timeout(BETWEEN_SWEEPS, self.missed.notified()).await;
        }
    }
}
