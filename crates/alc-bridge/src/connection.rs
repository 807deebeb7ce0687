//! Reads the host's messages, and gives each request a task.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_engine::words::io_error;
use alc_engine::{Code, Error, Value};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::calls::Calls;
use crate::opened::Opened;
use crate::outbox::{Asked, Outbox};
use crate::requests::Request;
use crate::stdio::Input;
use crate::{Defaults, compile, usage};

#[derive(Deserialize)]
struct Message<'a> {
    op: &'a str,
    id: i64,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

#[derive(Clone, Default)]
struct Stops(Arc<Mutex<HashMap<i64, CancellationToken>>>);

impl Stops {
    fn all(&self) -> MutexGuard<'_, HashMap<i64, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Connection {
    defaults: Defaults,
    outbox: Outbox,
    calls: Arc<Calls>,
    /// A host need not wait for the reply to `open`, so its error is that of every later request.
    opened: Result<Arc<Opened>, Error>,
    stops: Stops,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Connection {
    pub(crate) fn new(defaults: Defaults, outbox: Outbox) -> Connection {
        Connection {
            defaults,
            calls: Arc::new(Calls::new(outbox.clone())),
            outbox,
            opened: Err(usage("no program is open")),
            stops: Stops::default(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    pub(crate) async fn read(mut self, input: Input) -> Result<(), Error> {
        let mut input = BufReader::with_capacity(64 << 10, input);
        loop {
            let mut line = Vec::new();
            match input.read_until(b'\n', &mut line).await {
                Ok(_) if line.ends_with(b"\n") => {}
                // A host that dies can leave half a line, or reset its socket.
                Ok(_) => return Ok(()),
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionReset => return Ok(()),
                Err(error) => return Err(io_error("read", "stdin")(error)),
            }
            let Message { op, id, args } = serde_json::from_slice(&line)
                .map_err(|error| usage(format!("this is no message of a host package: {error}")))?;
            let args = args.unwrap_or(RawValue::NULL);
            match op {
                "return" => self.calls.returned(id, args),
                "fail" => self.calls.failed(id, args),
                "stop" => self.stops.all().get(&id).into_iter().for_each(CancellationToken::cancel),
                _ => self.take(id, op, args).await,
            }
        }
    }

    async fn take(&mut self, id: i64, op: &str, args: &RawValue) {
        let asked = Asked { id, outbox: self.outbox.clone(), stop: self.closing.child_token() };
        match (Request::read(op, args), &self.opened) {
            (Err(error), _) => {
                if op == "open" {
                    self.opened = Err(error.clone());
                }
                asked.reply(Err(error));
            }
            (Ok(Request::Compile { file, language }), _) => {
                asked.reply(compile::compile(&file, language));
            }
            (Ok(Request::Open(open)), _) => {
                self.opened = Opened::new(*open, &self.defaults, &self.calls).await.map(Arc::new);
                asked.reply(self.opened.clone().map(|_| Value::Null));
            }
            (Ok(Request::Close {}), _) => {
                self.closing.cancel();
                self.tasks.close();
                let tasks = self.tasks.clone();
                tokio::spawn(async move {
                    tasks.wait().await;
                    asked.reply(Ok(Value::Null));
                });
            }
            (Ok(_), Err(error)) => asked.reply(Err(error.clone())),
            (Ok(request), Ok(opened)) => self.spawn(opened.clone(), request, asked),
        }
    }

    fn spawn(&self, opened: Arc<Opened>, request: Request, asked: Asked) {
        let stops = self.stops.clone();
        stops.all().insert(asked.id, asked.stop.clone());
        // In a task of its own, so that even a panic gets a reply.
        let work = tokio::spawn(opened.answer(request, asked.clone()));
        self.tasks.spawn(async move {
            let broken = |_| Err(Error::new(Code::Io, "the engine failed; its stderr says why"));
            let reply = work.await.unwrap_or_else(broken);
            stops.all().remove(&asked.id);
            asked.reply(reply);
        });
    }
}
