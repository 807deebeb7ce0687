//! Takes workflows and activities from the task queue.

use std::fmt::Display;
use std::pin::pin;
use std::time::Duration;

use alc_engine::{Code, Error};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::Temporal;
use super::activities::{Activities, HEARTBEAT};
use super::workflow::RunWorkflow;
use crate::Service;

const WORKFLOW_TASKS: usize = 100;
/// How long a drained worker waits for Temporal to hear its results. The journal has them.
const LAST_WORDS: Duration = Duration::from_secs(5);

fn failed(error: impl Display) -> Error {
    Error::new(Code::Io, format!("the Temporal worker failed: {error:#}"))
}

impl Temporal {
    /// Advances the task queue's runs with `service` until `stop` is ready. The runs that it then
    /// holds get `grace` to finish or pause, and the rest go to other workers. The future is not
    /// `Send`.
    pub async fn work(
        &self,
        service: Service,
        grace: Duration,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        service.0.is_tended.store(true, std::sync::atomic::Ordering::Relaxed);
        let places = service.0.places.available_permits();
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS))
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(places))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
        let options = WorkerOptions::new(&self.task_queue)
            .register_activities(Activities(service.clone()))
            .register_workflow::<RunWorkflow>()
            .map_err(failed)?
            .tuner(tuner.build())
            // Histories are short. With no cache a paused run takes no memory, and waits for no
            // worker in particular.
            .max_cached_workflows(0)
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .build();
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(failed)?;
        let mut worker = Worker::new(&runtime, self.client.clone(), options).map_err(failed)?;
        let stop_polling = worker.shutdown_handle();
        let mut working = pin!(worker.run());
        let draining = async {
            stop.await;
            stop_polling();
            service.drain(grace).await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        let ended = tokio::select! {
            ended = &mut working => ended.map_err(failed),
            () = draining => Ok(()),
        };
        service.drain(Duration::ZERO).await;
        ended
    }
}
