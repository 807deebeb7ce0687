//! The two protocols of chat pages. Each reads its request into a [`Wish`], and spells what a
//! [`Teller`] tells it. Their clients send the whole conversation each time. It says what they need
//! not be told again, and the model gets none of it but the last message: it has the session.

mod ag_ui;
mod ai_sdk;
mod teller;
mod wish;

use std::convert::Infallible;

use alc_engine::{Code, Error, Value};
use axum::Router;
use axum::body::Body;
use axum::extract::Extension;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures_util::StreamExt;

use super::bodies::{bytes_of, value_of};
use super::routes::{Name, Reply, named};
use crate::following::Heard;
use crate::hub::ALL_RECORDS;
use crate::{EventKind, Following, Refusal, Request, Service};
use teller::{Asked, Called, End, Teller};
use wish::Wish;

trait Protocol: Sized + Send + 'static {
    const HEADERS: &[(&str, &str)];
    /// What ends a stream, after its last frame.
    const FAREWELL: Option<&str>;

    fn read(body: &Value) -> Result<(Self, Wish), Refusal>;

    /// The frames since it was last asked.
    fn take(&mut self) -> Vec<Value>;

    fn begin_run(&mut self, run_id: &str);
    fn begin_text(&mut self, id: &str);
    fn text(&mut self, id: &str, more: &str);
    fn end_text(&mut self, id: &str);
    fn call(&mut self, call: &Called<'_>);
    /// A result that the user may not see is empty. Of a failure there is only the code.
    fn result(&mut self, call_id: &str, result: Result<&str, &str>);
    fn end(&mut self, run_id: &str, end: End);
}

/// Neither protocol takes a null for a field that is left out.
fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::record(fields.into_iter().filter(|(_, value)| !value.is_null()))
}

pub(super) fn routes() -> Router {
    Router::new()
        .route("/ag-ui/{name}", post(chat::<ag_ui::AgUi>))
        .route("/ai-sdk/{name}", post(chat::<ai_sdk::AiSdk>))
}

async fn chat<P: Protocol>(
    Extension(service): Extension<Service>,
    name: Name,
    body: Body,
) -> Reply {
    let bytes = bytes_of(body).await?;
    let agent = service.agent(&named(name)?)?;
    let malformed = |why| Refusal::new(Code::Usage, format!("the body is not JSON: {why}"));
    let (mut protocol, wish) = P::read(&value_of(&bytes).map_err(malformed)?)?;
    let (following, then) = wish.grant(&service, agent).await?;
    protocol.begin_run(following.run_id());
    let teller = Teller::new(following.run_id(), wish.known, protocol);
    Ok(respond(Conversation { service: service.for_clients(), following, then, teller }))
}

struct Conversation<P> {
    service: Service,
    following: Following,
    /// A message that came with the answers to an earlier run, and waits for that run to rest.
    then: Option<Request>,
    teller: Teller<P>,
}

impl<P: Protocol> Conversation<P> {
    /// Tells what comes next. Gives how the stream ends, if it does.
    async fn step(&mut self) -> Result<Option<End>, Error> {
        let last = match self.following.listen().await {
            Some(Heard::Event(event)) => {
                match event.kind {
                    EventKind::Delta(draft) => self.teller.draft(&draft),
                    EventKind::Stalled(error) => return Err(error),
                    _ => {}
                }
                return Ok(None);
            }
            Some(Heard::Records(last)) => Some(last),
            None => None,
        };
        let journal = self.service.journal(self.following.run_id()).await?;
        let end = {
            let history = journal.history();
            self.teller.catch_up(&history, last.unwrap_or(ALL_RECORDS));
            if last.is_some() {
                return Ok(None);
            }
            self.teller.end(&history)
        };
        let Some(end) = end else {
            // Its question was answered as soon as it was asked.
            self.following = Following::new(&self.service, self.following.run_id(), 0);
            return Ok(None);
        };
        let Some(request) = self.then.take() else { return Ok(Some(end)) };
        match self.service.start(request).await {
            Ok(following) => self.following = following,
            Err(refusal) => return Ok(Some(End::Failed(refusal.error))),
        }
        self.teller.turn_to(self.following.run_id());
        Ok(None)
    }

    /// The next frames, and whether they are the last.
    async fn frames(&mut self) -> (Vec<Value>, bool) {
        loop {
            let frames = self.teller.protocol.take();
            if !frames.is_empty() {
                return (frames, false);
            }
            let stalled = |error: Error| {
                let message = "The run cannot be followed now. It is kept: ask again.";
                Some(End::Failed(Error::new(error.code, message)))
            };
            if let Some(end) = self.step().await.unwrap_or_else(stalled) {
                return (self.teller.finish(end), true);
            }
        }
    }
}

fn respond<P: Protocol>(conversation: Conversation<P>) -> Response {
    let batches = futures_util::stream::unfold(Some(conversation), |conversation| async move {
        let mut conversation = conversation?;
        let (frames, is_last) = conversation.frames().await;
        let farewell = P::FAREWELL.filter(|_| is_last).map(str::to_owned);
        // JSON escapes every line break, so no text can end its frame.
        let lines = Vec::from_iter(frames.iter().map(Value::to_json).chain(farewell));
        Some((futures_util::stream::iter(lines), (!is_last).then_some(conversation)))
    });
    let events =
        batches.flatten().map(|line| Ok::<_, Infallible>(sse::Event::default().data(line)));
    let headers = P::HEADERS.iter().copied().chain([("x-accel-buffering", "no")]);
    let headers = axum::response::AppendHeaders(headers);
    (headers, Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}
