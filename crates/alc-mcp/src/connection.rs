//! One session with a server, from its handshake to its end.

use std::sync::Arc;
use std::time::Duration;

use alc_ir::Server;
use alc_ports::Failure;
use alc_ports::{Confinement, Spawner};
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient, ServiceError};

use super::child::Child;
use super::fault::{self, Fault};
use super::inbox::Inbox;
use super::{fill, patience, remote};
use alc_tools::Config;

/// How long a server may take to hear that the session is over.
const FAREWELL: Duration = Duration::from_secs(2);

type Client = RunningService<RoleClient, Inbox>;

pub(crate) struct Connection {
    client: Client,
    child: Option<Child>,
    pub(crate) inbox: Inbox,
}

impl Connection {
    pub(crate) async fn open(
        server: &Server,
        confinement: &Confinement,
        config: &Config,
        spawner: &Arc<dyn Spawner>,
    ) -> Result<Connection, Failure> {
        let url: String =
            server.url.0.iter().map(|piece| fill(piece, config)).collect::<Result<_, _>>()?;
        // The older handshake comes first, because some older servers die of the newer.
        let newer = vec![ProtocolVersion::LATEST];
        let newer = ClientLifecycleMode::Discover { preferred_versions: newer };
        let (mut mode, mut fallback) = match server.stateless {
            true => (newer, None),
            false => (ClientLifecycleMode::Initialize, Some(newer)),
        };
        let mut first_failure = None;
        loop {
            let (child, greeted) = match url.strip_prefix("stdio://") {
                Some(program) => {
                    let (child, transport) =
                        Child::start(program, server, confinement, config, spawner).await?;
                    (Some(child), greet(transport, mode, server).await)
                }
                None => {
                    let transport = remote::transport(server, config)?;
                    (None, greet(transport, mode, server).await)
                }
            };
            let fault = match greeted {
                Ok(client) => {
                    return Ok(Connection { inbox: client.service().clone(), client, child });
                }
                Err(fault) => fault,
            };
            let was_declined = matches!(fault, Fault::Declined(_));
            let failure = fault.explain(server, child.as_ref(), &config.redactor).await;
            let failure = first_failure.take().unwrap_or(failure);
            match fallback.take().filter(|_| was_declined) {
                Some(next) => (mode, first_failure) = (next, Some(failure)),
                None => return Err(failure.into()),
            }
        }
    }

    pub(crate) fn peer(&self) -> &Peer<RoleClient> {
        self.client.peer()
    }

    pub(crate) fn child(&self) -> Option<&Child> {
        self.child.as_ref()
    }

    /// A process sees its input close, and has a moment to save its work before it is ended.
    pub(crate) async fn close(mut self) {
        self.client.close_with_timeout(FAREWELL).await.ok();
        if let Some(child) = &self.child {
            child.exit().await;
        }
    }
}

async fn greet(
    transport: impl Transport<RoleClient> + 'static,
    mode: ClientLifecycleMode,
    server: &Server,
) -> Result<Client, Fault> {
    let timeout = patience(server);
    let greeting = Box::pin(serve_client_with_lifecycle(Inbox::default(), transport, mode));
    let greeted: Result<_, ClientInitializeError> =
        tokio::time::timeout(timeout, greeting)
            .await
            .map_err(|_| fault::of_request(ServiceError::Timeout { timeout }))?;
    greeted.map_err(fault::of_handshake)
}
