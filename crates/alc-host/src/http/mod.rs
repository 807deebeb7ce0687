//! The HTTP gateway.

mod a2a;
mod bodies;
mod chat;
mod console;
mod guard;
mod mcp;
mod memory;
mod mending;
mod openapi;
mod origins;
mod replies;
mod routes;
mod sessions;
mod upkeep;
mod users;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use alc_engine::{Code, Error};
use axum::serve::ListenerExt;
use tokio::net::{TcpListener, TcpSocket};

use crate::Service;
pub use bodies::approval;
use guard::Guard;
pub use mending::Sweep;
pub use replies::{event_as_json, segment as path_segment};
pub use users::Users;

/// How long a client that does not read may keep a drained server from ending.
const LAST_WORDS: Duration = Duration::from_secs(2);
const BACKLOG: u32 = 4096;

#[must_use]
pub struct Gateway {
    service: Service,
    guard: Guard,
    users: Users,
    grace: Duration,
}

/// A gateway that has its port.
#[must_use]
pub struct Listening {
    gateway: Gateway,
    listener: TcpListener,
    address: SocketAddr,
    made_token: Option<String>,
}

impl Gateway {
    pub fn new(service: Service) -> Gateway {
        Gateway {
            service,
            guard: Guard::default(),
            users: Users::new(),
            grace: Duration::from_secs(20),
        }
    }

    /// Asks every caller for a bearer token. `run` is for clients. `approve` is the operator's: it
    /// answers a run's questions, and sees what [`Service::for_clients`] leaves out.
    pub fn tokens(mut self, run: &str, approve: &str) -> Result<Gateway, Error> {
        self.guard.set_tokens(Some(run), approve)?;
        Ok(self)
    }

    /// For loopback, where clients need no token. By default, see [`Listening::made_token`].
    pub fn operator_token(mut self, token: &str) -> Result<Gateway, Error> {
        self.guard.set_tokens(None, token)?;
        Ok(self)
    }

    /// Whichever of the two tokens are set.
    #[doc(hidden)]
    pub fn any_tokens(
        self,
        run: Option<String>,
        approve: Option<String>,
    ) -> Result<Gateway, Error> {
        match (run, approve) {
            (Some(run), Some(approve)) => self.tokens(&run, &approve),
            (None, Some(approve)) => self.operator_token(&approve),
            (None, None) => Ok(self),
            (Some(_), None) => {
                Err(Error::new(Code::Usage, "with ALC_RUN_TOKEN, set ALC_APPROVE_TOKEN too"))
            }
        }
    }

    /// A name by which clients reach the server, other than `localhost` and its IP addresses.
    pub fn allow_host(mut self, name: &str) -> Result<Gateway, Error> {
        self.guard.allow_host(name)?;
        Ok(self)
    }

    /// Lets the pages of another origin call, such as `https://shop.example`.
    pub fn allow_origin(mut self, origin: &str) -> Result<Gateway, Error> {
        self.guard.origins.allow(origin)?;
        Ok(self)
    }

    /// Takes its callers' own signed tokens, and fills deps from them.
    pub fn users(self, users: Users) -> Gateway {
        Gateway { users, ..self }
    }

    /// How long runs get to finish once the server is told to stop. By default, 20 seconds.
    pub fn grace(self, grace: Duration) -> Gateway {
        Gateway { grace, ..self }
    }

    /// Any address but loopback needs [`Gateway::tokens`] or [`Users::jwks`]. Port 0 takes any
    /// that is free.
    pub async fn bind(mut self, address: SocketAddr) -> Result<Listening, Error> {
        let users = std::mem::take(&mut self.users);
        self.guard.identities = users::Identities::open(users, self.service.agents()).await?;
        self.guard.listen_on(address.ip())?;
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows it would let a second server take the same port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            let listener = socket.listen(BACKLOG)?;
            std::io::Result::Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = listen().map_err(|error| {
            Error::new(Code::Io, format!("cannot listen on {address}: {error}"))
        })?;
        let made_token = self.guard.ensure_operator()?;
        Ok(Listening { gateway: self, listener, address, made_token })
    }
}

impl Listening {
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The operator's token, if none was given. The console takes it as `/#token=TOKEN`.
    pub fn made_token(&self) -> Option<&str> {
        self.made_token.as_deref()
    }

    /// Says which deps a user with a token could choose, such as whose orders a tool looks at.
    pub fn warning(&self) -> Option<String> {
        let open = self.gateway.guard.identities.open_deps(self.gateway.service.agents());
        (!open.is_empty()).then(|| {
            format!("each user chooses these deps, which no claim fills: {}", open.join(", "))
        })
    }

    /// Takes up unfinished runs, and serves until `stop` is ready. Then it drains.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Gateway { service, guard, grace, .. } = self.gateway;
        service.tend();
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        // Given the router itself, axum would copy all its routes for each connection.
        let routes = routes::router(service.clone(), Arc::new(guard)).into_make_service();
        let serving = axum::serve(listener, routes)
            .with_graceful_shutdown(service.0.closed.clone().cancelled_owned());
        let draining = async {
            stop.await;
            service.drain(grace).await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        tokio::select! {
            _ = serving => {}
            () = draining => {}
        }
    }
}
