//! The MCP client. A server is connected when first needed, and again after it fails.

mod arguments;
mod catalog;
mod child;
mod connection;
mod fault;
mod remote;
mod result;
mod statuses;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use alc_ir::{Piece, Server, ServerTool, Tool, Value};
use alc_ports::{Code, Failure};
use alc_ports::{Confinement, Spawner, ToolError, ToolRequest};

use connection::Connection;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use tokio::time::timeout;

use alc_tools::Config;
use alc_tools::request::{failed, hole};
use alc_tools::room::Room;

/// The largest message: a file of 20 MiB fits, in base64.
const MAX_MESSAGE: usize = 32 << 20;
/// A server's cursors may never end.
const MAX_PAGES: usize = 1000;

/// A server, and what confines its process.
type Identity = (Server, Confinement);
type Slot = tokio::sync::Mutex<Option<Arc<Connection>>>;

/// Dropping it ends every server that it started.
pub struct Servers {
    config: Arc<Config>,
    spawner: Arc<dyn Spawner>,
    slots: Mutex<Vec<(Identity, Arc<Slot>)>>,
}

impl Servers {
    /// It starts no server.
    pub fn new(config: Arc<Config>, spawner: Arc<dyn Spawner>) -> Servers {
        Servers { config, spawner, slots: Mutex::default() }
    }

    /// Refuses arguments that do not fit the tool's schema.
    pub fn screen(&self, tool: &ServerTool, request: &ToolRequest<'_>) -> Result<(), Failure> {
        arguments::screen(tool, request).map_err(|failure| self.config.cleaned(failure))
    }

    /// Sorted by name. The server stays connected, for the calls that follow.
    pub async fn list(
        &self,
        server: &Server,
        confinement: &Confinement,
    ) -> Result<Vec<Tool>, Failure> {
        self.ask_for_tools(server, confinement)
            .await
            .map_err(|failure| self.config.cleaned(failure))
    }

    pub async fn call(
        &self,
        tool: &ServerTool,
        request: &ToolRequest<'_>,
    ) -> Result<Value, ToolError> {
        self.ask_to_run(tool, request).await.map_err(|error| self.config.cleaned_error(error))
    }

    /// Ends the server that was working on this call when its run crashed.
    pub async fn reap(&self, call_key: &str) {
        child::reap(call_key, &self.config, &*self.spawner).await;
    }

    /// Imports that differ only in which tools they take share one server, and so its state.
    /// Those in different sandboxes do not.
    fn slot(&self, server: &Server, confinement: &Confinement) -> Arc<Slot> {
        let Server { url, args, env, headers, .. } = server.clone();
        let mut confined = Confinement::default();
        if confinement.sandbox.is_some() {
            confined.sandbox.clone_from(&confinement.sandbox);
            confined.roots.clone_from(&confinement.roots);
            confined.roots.sort();
            confined.roots.dedup();
        }
        let identity = (Server { url, args, env, headers, ..Server::default() }, confined);
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = slots.iter().find(|known| known.0 == identity) {
            return slot.clone();
        }
        let slot = Arc::<Slot>::default();
        slots.push((identity, slot.clone()));
        slot
    }

    async fn connect(
        &self,
        server: &Server,
        confinement: &Confinement,
    ) -> Result<Arc<Connection>, Failure> {
        let slot = self.slot(server, confinement);
        let mut slot = slot.lock().await;
        if let Some(open) = slot.take().filter(|known| !known.peer().is_transport_closed()) {
            return Ok(slot.insert(open).clone());
        }
        let opened = Connection::open(server, confinement, &self.config, &*self.spawner).await?;
        Ok(slot.insert(Arc::new(opened)).clone())
    }

    /// No new call will use the connection. It ends with the last call in flight on it.
    async fn retire(&self, slot: &Slot, connection: &Arc<Connection>) {
        slot.lock().await.take_if(|current| Arc::ptr_eq(current, connection));
    }

    async fn ask<T>(
        &self,
        server: &Server,
        confinement: &Confinement,
        connection: &Arc<Connection>,
        question: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, ToolError> {
        let redactor = &self.config.redactor;
        let answered = tokio::select! {
            biased;
            fault = connection.statuses.next_fault() => {
                self.retire(&self.slot(server, confinement), connection).await;
                return Err(fault.explain(server, None, redactor).await);
            }
            answered = timeout(patience(server), question) => answered,
        };
        let error = match answered {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => error,
            Err(_) => ServiceError::Timeout { timeout: patience(server) },
        };
        if !fault::is_reply(&error) {
            self.retire(&self.slot(server, confinement), connection).await;
        }
        let fault = fault::of_request(error);
        Err(fault.explain(server, connection.child(), redactor).await)
    }

    async fn ask_for_tools(
        &self,
        server: &Server,
        confinement: &Confinement,
    ) -> Result<Vec<Tool>, Failure> {
        let connection = self.connect(server, confinement).await?;
        let listing = connection.peer().list_all_tools_with_max_pages(MAX_PAGES);
        let listed = self.ask(server, confinement, &connection, listing).await?;
        catalog::tools(server, listed.items, &self.config.redactor)
    }

    async fn ask_to_run(
        &self,
        tool: &ServerTool,
        request: &ToolRequest<'_>,
    ) -> Result<Value, ToolError> {
        let mut params = CallToolRequestParams::new(tool.name.clone());
        params.arguments = arguments::json(request.args).as_object().cloned();
        let connection = self.connect(&tool.server, request.confinement).await?;
        let _note = match connection.child() {
            Some(child) if request.tool.effect.is_side_effect() => {
                child.note_call(request.key, &self.config)?
            }
            _ => None,
        };
        let asking = connection.peer().call_tool_once(params);
        let CallToolResponse::Complete(reply) =
            self.ask(&tool.server, request.confinement, &connection, asking).await?
        else {
            // Such a reply comes in place of the work, so nothing has been done.
            let why = "wants input from a person or a model first, which alc does not give";
            return Err(failed(format!("{} {why}", name(&tool.server))).into());
        };
        Ok(result::value(reply, &tool.name, Room::of(request), &self.config.redactor)?)
    }

    /// Lets the servers end in good order.
    pub async fn close(&self) {
        let slots = std::mem::take(&mut *self.slots.lock().unwrap_or_else(PoisonError::into_inner));
        for (_, slot) in slots {
            if let Some(connection) = slot.lock().await.take().and_then(Arc::into_inner) {
                connection.close().await;
            }
        }
    }
}

fn patience(server: &Server) -> Duration {
    Duration::from_millis(server.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS))
}

/// The server as its author wrote it, which shows no secret.
fn name(server: &Server) -> String {
    format!("the MCP server `{}`", server.url.0.iter().map(hole).collect::<String>())
}

fn fill(piece: &Piece, config: &Config) -> Result<String, Failure> {
    match piece {
        Piece::Text(text) => Ok(text.clone()),
        Piece::Secret(name) => config.secret(name).ok_or_else(|| {
            Failure::new(Code::MissingKey, format!("an MCP server needs `{name}` to be set"))
        }),
        _ => Err(failed(format!("an MCP server outlasts a call, so it has no {}", hole(piece)))),
    }
}
