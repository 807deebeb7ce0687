//! The MCP client. A server is connected when first needed, and again after it fails.

mod arguments;
mod call;
mod catalog;
mod child;
mod connection;
mod elicitation;
mod fault;
mod http;
mod inbox;
pub mod login;
mod pool;
mod remote;
mod result;

use std::sync::Arc;
use std::time::Duration;

use alc_ir::{Piece, Server, ServerTool, Template, Tool, Value};
use alc_ports::{Code, Failure, Reached, Response};
use alc_ports::{Confinement, Spawner, ToolError, ToolRequest};
use alc_tools::Config;
use alc_tools::request::{failed, hole};
use rmcp::ServiceError;
use tokio::time::timeout;

use connection::Connection;
pub use pool::Pool;
use pool::{Identity, Slot, Slots};

/// The largest message: a file of 20 MiB fits, in base64.
const MAX_MESSAGE: usize = 32 << 20;
/// A server's cursors may never end.
const MAX_PAGES: usize = 1000;

/// The servers of one run. Dropping it ends those that are the run's own.
pub struct Servers {
    config: Arc<Config>,
    spawner: Arc<dyn Spawner>,
    own: Slots,
    pool: Arc<Pool>,
}

/// A server as one run reaches it.
struct Route<'a> {
    /// With the run's deps in its headers.
    server: Server,
    confinement: &'a Confinement,
    slot: Arc<Slot>,
}

impl Servers {
    /// It starts no server.
    pub fn new(config: Arc<Config>, spawner: Arc<dyn Spawner>, pool: Arc<Pool>) -> Servers {
        Servers { config, spawner, own: Slots::default(), pool }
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
        deps: &Value,
    ) -> Result<Vec<Tool>, Failure> {
        let listing = async {
            let route = self.route(server, confinement, deps)?;
            let connection = self.connect(&route).await?;
            let listing = connection.peer().list_all_tools_with_max_pages(MAX_PAGES);
            let listed = self.ask(&route, &connection, patience(server), listing).await?;
            catalog::tools(server, listed.items, &self.config.redactor)
        };
        listing.await.map_err(|failure| self.config.cleaned(failure))
    }

    /// As [`alc_ports::Tools::converse`].
    pub async fn call(
        &self,
        tool: &ServerTool,
        request: &ToolRequest<'_>,
        response: Option<&Response>,
    ) -> Result<Reached, ToolError> {
        let reached = call::advance(self, tool, request, response).await;
        reached.map_err(|error| self.config.cleaned_error(error))
    }

    /// From now on, the run's redactor masks the tokens that `alc login` holds at this moment.
    pub fn mask_logins(&self) {
        login::mask(&self.config);
    }

    /// Ends the server that was working on this call when its run crashed.
    pub async fn reap(&self, call_key: &str) {
        child::reap(call_key, &self.config, &*self.spawner).await;
    }

    /// Lets the run's own servers end in good order.
    pub async fn close(&self) {
        self.own.close().await;
    }

    fn route<'a>(
        &self,
        server: &Server,
        confinement: &'a Confinement,
        deps: &Value,
    ) -> Result<Route<'a>, Failure> {
        let server = with_deps(server, deps)?;
        let slots = if server.shared { &self.pool.shared } else { &self.own };
        let slot = slots.slot(Identity::of(&server, confinement, &self.config));
        Ok(Route { server, confinement, slot })
    }

    async fn connect(&self, route: &Route<'_>) -> Result<Arc<Connection>, Failure> {
        let mut slot = route.slot.lock().await;
        if let Some(open) = slot.take().filter(|known| !known.peer().is_transport_closed()) {
            return Ok(slot.insert(open).clone());
        }
        let opened =
            Connection::open(&route.server, route.confinement, &self.config, &self.spawner).await;
        self.mask_logins();
        Ok(slot.insert(Arc::new(opened?)).clone())
    }

    async fn ask<T>(
        &self,
        route: &Route<'_>,
        connection: &Arc<Connection>,
        patience: Duration,
        question: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, ToolError> {
        let answered = timeout(patience, question).await;
        self.mask_logins();
        let error = match answered {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => error,
            Err(_) => ServiceError::Timeout { timeout: patience },
        };
        if !fault::is_reply(&error) {
            // No new call will use the connection. It ends with the last call in flight on it.
            route.slot.lock().await.take_if(|current| Arc::ptr_eq(current, connection));
        }
        // What a shared server has logged may be about another run.
        let child = connection.child().filter(|_| !route.server.shared);
        Err(fault::of_request(error).explain(&route.server, child, &self.config.redactor).await)
    }
}

/// A header is never sent without its dep, since the server might then answer for every customer.
fn with_deps(server: &Server, deps: &Value) -> Result<Server, Failure> {
    let fill = |piece: &Piece| match piece {
        Piece::Dep(dep) => {
            let text = deps.get(dep).filter(|it| !it.is_null()).map(Value::to_text);
            text.filter(|it| !it.trim().is_empty()).map(Piece::Text).ok_or_else(|| {
                let message = format!("{} needs the dep `{dep}`, which is empty", name(server));
                Failure::new(Code::InvalidInput, message)
            })
        }
        other => Ok(other.clone()),
    };
    let mut filled = server.clone();
    for (_, value) in &mut filled.headers {
        *value = Template(value.0.iter().map(fill).collect::<Result<_, _>>()?);
    }
    Ok(filled)
}

fn patience(server: &Server) -> Duration {
    Duration::from_millis(server.timeout_millis.unwrap_or(Tool::DEFAULT_TIMEOUT_MILLIS))
}

/// As its author wrote it, which shows no secret.
fn address(server: &Server) -> String {
    server.url.0.iter().map(hole).collect()
}

fn name(server: &Server) -> String {
    format!("the MCP server `{}`", address(server))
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
