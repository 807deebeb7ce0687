//! Advances runs on Temporal's workers.
//!
//! Temporal knows a run's id and when it next has something to do. All else is in the journal,
//! so waking a run too often does no harm, and a wake that was lost can be made up for.

mod activities;
mod runner;
mod worker;
mod workflow;

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use alc_engine::{Code, Error};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{Client, ClientOptions, Connection, NamespacedClient};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use tokio::sync::Notify;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// A [`Runner`](crate::Runner) that leaves runs to the workers of a task queue, and such a worker.
#[derive(Clone)]
pub struct Temporal {
    client: Client,
    task_queue: String,
    /// A run is on record that Temporal may not have heard of.
    missed: Arc<Notify>,
}

impl Temporal {
    /// Connects as Temporal's own tools do: by `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE` and their
    /// like, or by `temporal.toml`. All who share `task_queue` must share a store.
    pub async fn connect(task_queue: &str) -> Result<Temporal, Error> {
        let (connection, options) = ClientOptions::load_from_config(
            LoadClientConfigProfileOptions::default(),
        )
        .map_err(|error| Error::new(Code::Usage, format!("Temporal's settings: {error}")))?;
        let target = &connection.target;
        let port = target.port_or_known_default().unwrap_or_default();
        let address = format!("{}:{port}", target.host_str().unwrap_or_default());
        let unreachable = |why: &dyn Display| {
            let message = format!("cannot reach Temporal at {address} (TEMPORAL_ADDRESS): {why}");
            Error::new(Code::Io, message)
        };
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, Connection::connect(connection))
            .await
            .map_err(|_| unreachable(&"it does not answer"))?
            .map_err(|error| unreachable(&root_cause(&error)))?;
        let mut client = Client::new(connection, options).map_err(|error| unreachable(&error))?;

        let namespace = client.namespace();
        let request =
            DescribeNamespaceRequest { namespace: namespace.clone(), ..Default::default() };
        client.describe_namespace(request.into_request()).await.map_err(|status| {
            let why = status.message();
            let message = format!("cannot use the namespace `{namespace}` (TEMPORAL_NAMESPACE)");
            Error::new(Code::Io, format!("{message}: {why}"))
        })?;
        Ok(Temporal { client, task_queue: task_queue.to_owned(), missed: Arc::default() })
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
