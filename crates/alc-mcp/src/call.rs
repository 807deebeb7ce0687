//! One call of a tool, through any questions that its server has for a person.
//!
//! A server asks in one of two ways. Since protocol 2026-07-28 it replies with its questions, and
//! the call is sent again with the answers, from any process. Before that it asks while the call is
//! open, so only the process that made the call can answer.

use std::sync::Arc;

use alc_ir::ServerTool;
use alc_ports::{Failure, Reached, Response, ToolError, ToolRequest};
use alc_tools::request::{failed, refused, timeout};
use futures_util::future::BoxFuture;
use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ElicitResult, ErrorCode, InputRequest,
    InputRequiredResult, InputResponses, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::connection::Connection;
use super::elicitation::Form;
use super::inbox::{Asked, Seat};
use super::{Route, Servers, arguments, name, result};

/// Replies in a row that ask for the call to be sent again, and have no question.
const MAX_ROUNDS: usize = 10;

/// Where a call stands while a person is asked. The journal stores it: add to it, never change it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Open { ticket: String, form: Form },
    Returned(Round),
}

/// The questions of one reply, which are asked one at a time.
#[derive(Default, Serialize, Deserialize)]
struct Round {
    request_state: Option<String>,
    /// By the server's keys. The last is asked first.
    forms: Vec<(String, Form)>,
    answers: InputResponses,
}

pub(crate) struct InFlight {
    pub(crate) connection: Arc<Connection>,
    seat: Seat,
    reply: BoxFuture<'static, Result<ServerResult, ServiceError>>,
    /// For the question that the server waits on.
    answer: Option<oneshot::Sender<ElicitResult>>,
}

enum Heard {
    Reply(ServerResult),
    Question(Asked),
    /// The server would not take its own `requestState` back.
    Refusal(String),
}

struct Call<'a> {
    servers: &'a Servers,
    route: Route<'a>,
    tool: &'a ServerTool,
    request: &'a ToolRequest<'a>,
}

pub(crate) async fn advance(
    servers: &Servers,
    tool: &ServerTool,
    request: &ToolRequest<'_>,
    response: Option<&Response>,
) -> Result<Reached, ToolError> {
    let route = servers.route(&tool.server, request.confinement, request.deps)?;
    let call = Call { servers, route, tool, request };
    let Some(Response { state, answer }) = response else {
        return call.go_on(Round::default(), None).await;
    };
    match alc_ir::from_stored_json(state) {
        Ok(State::Returned(mut round)) => {
            let answered = round.forms.pop().map(|(key, form)| (key, form.result(answer.as_ref())));
            round.answers.extend(answered.map(|(key, result)| (key, serde_json::json!(result))));
            call.go_on(round, None).await
        }
        Ok(State::Open { ticket, form }) if let Some(mut open) = servers.pool.claim(&ticket) => {
            // A server that has stopped waiting says so in its reply.
            open.answer.take().and_then(|it| it.send(form.result(answer.as_ref())).ok());
            call.route.slot.lock().await.get_or_insert_with(|| open.connection.clone());
            call.go_on(Round::default(), Some(open)).await
        }
        _ => Err(call.in_doubt(failed(
            "its server asked a question in the middle of the call, and that connection has ended",
        ))),
    }
}

impl Call<'_> {
    fn in_doubt(&self, why: Failure) -> ToolError {
        ToolError::Unknown(failed(format!("{}: {}", name(&self.route.server), why.message)))
    }

    async fn go_on(
        &self,
        mut round: Round,
        mut open: Option<InFlight>,
    ) -> Result<Reached, ToolError> {
        for _ in 0..MAX_ROUNDS {
            if let Some((_, form)) = round.forms.last().cloned() {
                return Ok(Reached::Inquiry(form.inquiry(stored(&State::Returned(round)))));
            }
            let (flight, heard) = self.listen(round, open.take()).await?;
            round = match heard {
                Heard::Question(asked) => return self.park(flight, asked),
                Heard::Refusal(why) => {
                    let why = format!("{} refused the answers: {why}", name(&self.route.server));
                    return Ok(Reached::Lapsed(self.servers.config.cleaned(failed(why))));
                }
                Heard::Reply(ServerResult::InputRequiredResult(wanted)) => self.round(wanted)?,
                Heard::Reply(reply) => return self.result(reply).map(Reached::Result),
            };
        }
        let why = format!("put the call off {MAX_ROUNDS} times");
        Err(failed(format!("{} {why}", name(&self.route.server))).into())
    }

    /// Sends the call, unless it is open, and waits for what the server says next.
    async fn listen(
        &self,
        round: Round,
        open: Option<InFlight>,
    ) -> Result<(InFlight, Heard), ToolError> {
        let Call { servers, route, request, .. } = self;
        let connection = match &open {
            Some(open) => open.connection.clone(),
            None => servers.connect(route).await?,
        };
        let _note = match connection.child() {
            Some(child) if request.tool.effect.is_side_effect() => {
                child.note_call(request.key, &servers.config)?
            }
            _ => None,
        };
        let has_state = round.request_state.is_some();
        let listening = async {
            let mut flight = match open {
                Some(open) => open,
                None => self.send(&connection, round).await?,
            };
            let heard = tokio::select! {
                biased;
                reply = &mut flight.reply => {
                    flight.seat.finish();
                    match reply {
                        Err(ServiceError::McpError(error))
                            if has_state && error.code == ErrorCode::INVALID_PARAMS =>
                        {
                            Heard::Refusal(error.message.into())
                        }
                        reply => Heard::Reply(reply?),
                    }
                }
                Some(asked) = flight.seat.questions.recv() => Heard::Question(asked),
            };
            Ok((flight, heard))
        };
        servers.ask(route, &connection, timeout(request), listening).await
    }

    async fn send(
        &self,
        connection: &Arc<Connection>,
        round: Round,
    ) -> Result<InFlight, ServiceError> {
        let mut params = CallToolRequestParams::new(self.tool.name.clone());
        let args = arguments::json(self.request.args, &self.request.tool.input);
        params.arguments = args.as_object().cloned();
        params.request_state = round.request_state;
        params.input_responses = Some(round.answers).filter(|answers| !answers.is_empty());
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let (peer, mut seat) = (connection.peer(), connection.inbox.seat());
        let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
        seat.sent(peer, &sent.id);
        let reply = Box::pin(sent.await_response());
        Ok(InFlight { connection: connection.clone(), seat, reply, answer: None })
    }

    fn park(&self, mut flight: InFlight, (params, answer): Asked) -> Result<Reached, ToolError> {
        let form = Form::of(params, &self.request.tool.name, &self.servers.config);
        let form = form.map_err(|why| self.in_doubt(why))?;
        flight.answer = Some(answer);
        let state = State::Open { ticket: self.servers.pool.park(flight), form: form.clone() };
        Ok(Reached::Inquiry(form.inquiry(stored(&state))))
    }

    /// Such a reply comes in place of the work, so nothing has been done.
    fn round(&self, wanted: InputRequiredResult) -> Result<Round, Failure> {
        let (config, server) = (&self.servers.config, name(&self.route.server));
        let requests = wanted.input_requests.unwrap_or_default();
        let mut kept = requests.keys().chain(&wanted.request_state);
        if kept.any(|text| config.redactor.text(text) != **text) {
            return Err(refused(format!(
                "{server} wants a secret kept, which the run would store"
            )));
        }
        let forms = requests.into_iter().rev().map(|(key, request)| match request {
            InputRequest::Elicitation(asked) => {
                Ok((key, Form::of(asked.params, &self.request.tool.name, config)?))
            }
            _ => {
                Err(failed(format!("{server} wants a model or a folder, which alc does not give")))
            }
        });
        let forms = forms.collect::<Result<_, _>>()?;
        Ok(Round { request_state: wanted.request_state, forms, ..Round::default() })
    }

    fn result(&self, reply: ServerResult) -> Result<alc_ir::Value, ToolError> {
        let unusable = || self.in_doubt(failed("its reply is not the result of a call"));
        let reply = match reply {
            ServerResult::CallToolResult(reply) => reply,
            // `rmcp` tells replies apart by their fields, and a result may have none.
            other @ (ServerResult::EmptyResult(_) | ServerResult::CustomResult(_)) => {
                let mut fields = serde_json::json!(other);
                fields
                    .as_object_mut()
                    .ok_or_else(unusable)?
                    .entry("content")
                    .or_insert(serde_json::json!([]));
                serde_json::from_value(fields).map_err(|_| unusable())?
            }
            _ => return Err(unusable()),
        };
        Ok(result::value(reply, self.tool, self.request, &self.servers.config.redactor)?)
    }
}

fn stored(state: &State) -> String {
    serde_json::to_string(state).expect("a call's state has only string keys")
}
