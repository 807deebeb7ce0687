//! Runs on an `alc serve`, through its HTTP API.

use std::time::Duration;

use alc_engine::{Code, Error, Value};
use alc_host::path_segment;
use alc_net::header::{HeaderMap, HeaderName, HeaderValue};
use alc_net::{Client, Method, Response, Url};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::opened::event;
use crate::requests::{Address, Named, Start, Step};
use crate::{usage, value_of};

/// For a server to take a request, and between two pieces of a stream, which it keeps alive every
/// 15 seconds. Taking an answer or a cancellation may itself take it 30.
const PATIENCE: Duration = Duration::from_secs(90);

pub(crate) const RETRY_FAILED: &str = "/v1/retry";
pub(crate) const MIGRATE_ALL: &str = "/v1/migrate";

pub(crate) struct Remote {
    client: Client,
    /// With no `/` at its end.
    base: String,
    /// For messages: it has no password.
    origin: String,
    headers: HeaderMap,
}

fn header(name: &'static str, value: &str, what: &str) -> Result<HeaderMap, Error> {
    let value =
        HeaderValue::from_str(value).map_err(|_| usage(format!("{what} is not printable")))?;
    Ok(HeaderMap::from_iter([(HeaderName::from_static(name), value)]))
}

fn of_run(id: &str, rest: &str) -> String {
    format!("/v1/runs/{}{rest}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}

fn query(search: &Value) -> String {
    let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let given = search.fields().filter(|(_, value)| !value.is_null());
    let pairs = given.map(|(name, it)| format!("{}={}", encoded(name), encoded(&it.to_text())));
    Vec::from_iter(pairs).join("&")
}

fn of_session(Named { session, user }: &Named) -> String {
    let owner = query(&Value::record([("user", user.as_deref().into())]));
    format!("/v1/sessions/{}?{owner}", utf8_percent_encode(session, NON_ALPHANUMERIC))
}

/// The path, the body and the headers of a start.
fn starting(start: Start) -> Result<(String, Value, HeaderMap), Error> {
    if start.run_id.is_some() {
        return Err(usage("a server names its own runs: give an idempotency key"));
    }
    let key = start.idempotency_key.map(|key| header("idempotency-key", &key, "the key"));
    let mut headers = key.transpose()?.unwrap_or_default();
    headers.extend(
        start.user.map(|it| header("alc-user", &it, "the user")).transpose()?.unwrap_or_default(),
    );
    let body = Value::record([
        ("inputs", start.input),
        ("deps", start.deps.unwrap_or_default()),
        ("session_id", start.session.into()),
        ("history", start.history.unwrap_or_default()),
    ]);
    let path = format!("/v1/agents/{}/run", path_segment(&start.entry));
    Ok((path, body, headers))
}

impl Remote {
    pub(crate) fn new(Address { url, token }: Address) -> Result<Remote, Error> {
        let parsed =
            Url::parse(&url).map_err(|error| usage(format!("the server's URL: {error}")))?;
        let bearer = |token: String| format!("Bearer {}", token.trim());
        let headers = token.map(|token| header("authorization", &bearer(token), "the token"));
        Ok(Remote {
            client: Client::for_apis(),
            base: url.trim().trim_end_matches('/').to_owned(),
            origin: parsed.origin(),
            headers: headers.transpose()?.unwrap_or_default(),
        })
    }

    fn lost(&self, reason: impl std::fmt::Display) -> Error {
        Error::new(Code::Io, format!("the server at {}: {reason}", self.origin))
    }

    async fn patiently<T>(
        &self,
        work: impl Future<Output = Result<T, alc_net::Error>>,
    ) -> Result<T, Error> {
        let done = tokio::time::timeout(PATIENCE, work).await;
        done.map_err(|_| self.lost("it does not answer"))?
            .map_err(|error| self.lost(error.reason()))
    }

    /// A POST if it has a body. A refusal is its error.
    async fn send(
        &self,
        path: &str,
        body: Option<&Value>,
        headers: HeaderMap,
    ) -> Result<Response, Error> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        self.send_as(method, path, body, headers).await
    }

    async fn send_as(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        headers: HeaderMap,
    ) -> Result<Response, Error> {
        let mut request = self.client.request_to(method, &format!("{}{path}", self.base));
        request = request.headers(self.headers.clone()).headers(headers);
        if let Some(body) = body {
            request = request.header("content-type", "application/json").body(body.to_json());
            request = request.header("prefer", "respond-async");
        }
        // A server takes as long over many runs as they take.
        let response = match path {
            RETRY_FAILED | MIGRATE_ALL => {
                request.send().await.map_err(|it| self.lost(it.reason()))?
            }
            _ => self.patiently(request.send()).await?,
        };
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let refusal = self.json(response).await.ok().and_then(|it| it.get("error")?.parse().ok());
        Err(refusal.unwrap_or_else(|| self.lost(format!("it answered {status}"))))
    }

    async fn json(&self, response: Response) -> Result<Value, Error> {
        value_of(&String::from_utf8_lossy(&self.patiently(response.bytes()).await?))
    }

    /// Fails unless the reply has `field`, as another kind of server's would not.
    async fn fetch(
        &self,
        path: &str,
        body: Option<&Value>,
        headers: HeaderMap,
        field: &str,
    ) -> Result<Value, Error> {
        let reply = self.json(self.send(path, body, headers).await?).await?;
        reply.get(field).ok_or_else(|| self.lost("its reply is not that of `alc serve`"))?;
        Ok(reply)
    }

    pub(crate) async fn advance(
        &self,
        step: Step,
        on_record: Option<impl FnOnce(Value)>,
    ) -> Result<Value, Error> {
        let (path, body, headers) = match step {
            Step::Start(start) => starting(start)?,
            Step::Approve { run, body } => (of_run(&run, "/approve"), body, HeaderMap::new()),
            Step::Reject { run, body } => (of_run(&run, "/reject"), body, HeaderMap::new()),
            Step::Retry { run, model } => {
                (of_run(&run, "/retry"), Value::record([("model", model.into())]), HeaderMap::new())
            }
            Step::Migrate { run, body } => (of_run(&run, "/migrate"), body, HeaderMap::new()),
            // A server takes up its unfinished runs by itself.
            Step::Resume { run } => return self.settled(&run, on_record).await,
            Step::Rollback { .. } => return Err(usage("a server does not roll a run back")),
        };
        let accepted = self.fetch(&path, Some(&body), headers, "run_id").await?;
        let id = accepted.get("run_id").map(Value::to_text).unwrap_or_default();
        self.settled(&id, on_record).await.map_err(|mut error| {
            error.message += &format!("; it has the run {id}");
            error
        })
    }

    /// The trace, once the run has finished or waits for a person.
    async fn settled(
        &self,
        id: &str,
        on_record: Option<impl FnOnce(Value)>,
    ) -> Result<Value, Error> {
        if let Some(on_record) = on_record {
            on_record(self.trace(id).await?);
        }
        loop {
            let mut stalled = None;
            let is_pending =
                |it: &Value| it.get("status").and_then(Value::as_str) == Some("pending");
            let hear = |event: Value| {
                let data = event.get("data").filter(|data| is_pending(data));
                stalled = data.and_then(|data| data.get("error")?.parse::<Error>().ok());
            };
            self.events(id, 0, hear).await?;
            stalled.map_or(Ok(()), Err)?;
            let trace = self.trace(id).await?;
            if !is_pending(&trace) {
                return Ok(trace);
            }
            // Someone answered its question in between.
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    pub(crate) async fn trace(&self, id: &str) -> Result<Value, Error> {
        self.fetch(&of_run(id, ""), None, HeaderMap::new(), "turns").await
    }

    pub(crate) async fn delete_memory(&self, which: &Value) -> Result<Value, Error> {
        let path = format!("/v1/memory?{}", query(which));
        let reply = self.json(self.send_as(Method::DELETE, &path, None, HeaderMap::new()).await?);
        let deleted = reply.await?.get("deleted").cloned();
        deleted.ok_or_else(|| self.lost("its reply is not that of `alc serve`"))
    }

    pub(crate) async fn erase(
        &self,
        user: Option<String>,
        session: Option<String>,
    ) -> Result<Value, Error> {
        let body = Value::record([("user", user.into()), ("session", session.into())]);
        self.fetch("/v1/erase", Some(&body), HeaderMap::new(), "stays").await
    }

    pub(crate) async fn sweep(&self, path: &str, body: &Value) -> Result<Value, Error> {
        let reply = self.fetch(path, Some(body), HeaderMap::new(), "runs").await?;
        Ok(reply.get("runs").cloned().unwrap_or_default())
    }

    pub(crate) async fn sent(&self, id: &str, turn: usize) -> Result<Value, Error> {
        self.fetch(&of_run(id, &format!("/requests/{turn}")), None, HeaderMap::new(), "body").await
    }

    pub(crate) async fn cancel(&self, id: &str, by: Option<String>) -> Result<Value, Error> {
        let body = Value::record([("by", by.into())]);
        self.fetch(&of_run(id, "/cancel"), Some(&body), HeaderMap::new(), "turns").await
    }

    pub(crate) async fn search(
        &self,
        path: &str,
        search: &Value,
        field: &str,
    ) -> Result<Value, Error> {
        self.fetch(&format!("{path}?{}", query(search)), None, HeaderMap::new(), field).await
    }

    pub(crate) async fn session(&self, named: &Named) -> Result<Value, Error> {
        self.fetch(&of_session(named), None, HeaderMap::new(), "exchanges").await
    }

    pub(crate) async fn delete_session(&self, named: &Named) -> Result<Value, Error> {
        self.send_as(Method::DELETE, &of_session(named), None, HeaderMap::new()).await?;
        Ok(Value::Null)
    }

    /// The gateway writes each field of an event on one line, and ends the event with an empty one.
    pub(crate) async fn events(
        &self,
        id: &str,
        after: u64,
        mut hear: impl FnMut(Value),
    ) -> Result<(), Error> {
        let last = header("last-event-id", &after.to_string(), "the id")?;
        let mut response = self.send(&of_run(id, "/events"), None, last).await?;
        let mut frame = Vec::new();
        while let Some(chunk) = self.patiently(response.chunk()).await? {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                frame.extend_from_slice(piece);
                if frame.ends_with(b"\n\n") {
                    let text = String::from_utf8_lossy(&frame);
                    let field =
                        |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
                    if let (Some(kind), Some(data)) = (field("event:"), field("data:")) {
                        hear(event(kind, field("id:").and_then(|id| id.parse().ok()), data)?);
                    }
                    frame.clear();
                }
            }
        }
        Ok(())
    }
}
