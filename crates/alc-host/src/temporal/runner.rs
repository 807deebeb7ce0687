//! The gateway's side: tells workflows that their runs have something to do.

use std::time::Duration;

use alc_agent::{Code, Error, Status};
use async_trait::async_trait;
use temporalio_client::{WorkflowSignalOptions, WorkflowStartOptions};

use super::workflow::RunWorkflow;
use super::{Temporal, root_cause};
use crate::{Job, Rest, Runner, Service};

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

    /// Starts the run's workflow if there is none.
    async fn signal(&self, id: &str) -> Result<(), Error> {
        let options = WorkflowStartOptions::new(&self.task_queue, self.workflow_id(id)).build();
        let (run, wake) = (RunWorkflow::run, RunWorkflow::wake);
        let signal = self.client.signal_with_start_workflow(run, id.to_owned(), wake, (), options);
        let why = match tokio::time::timeout(PATIENCE, signal).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => root_cause(&error),
            Err(_) => "it does not answer".to_owned(),
        };
        Err(Error::new(Code::Io, format!("the run {id} waits for Temporal: {why}")))
    }

    async fn sweep(&self, service: &Service, paused_too: bool) -> Result<(), Error> {
        let mut runs = service.unfinished().await?;
        runs.retain(|run| paused_too || run.status == Status::Pending);
        runs.sort_by_key(|run| (run.status != Status::Pending, run.started_at));
        for run in runs {
            match service.rest(&run.id).await {
                Ok(Some(Rest::Finished)) => {}
                Ok(Some(_)) => self.signal(&run.id).await?,
                Err(error) if error.code == Code::Store => return Err(error),
                // One damaged run does not hold up the others.
                Ok(None) | Err(_) => {}
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Runner for Temporal {
    /// The run is on record and will go on, so an error would only make its client start another.
    async fn wake(&self, job: Job) -> Result<(), Error> {
        let id = job.run_id().to_owned();
        job.release().await;
        if let Err(error) = self.signal(&id).await {
            eprintln!("{error}");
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
        let mut is_first = true;
        loop {
            while self.sweep(service, is_first).await.is_err() {
                tokio::time::sleep(AFTER_A_MISS).await;
            }
            is_first = false;
            let _ = tokio::time::timeout(BETWEEN_SWEEPS, self.missed.notified()).await;
        }
    }
}
