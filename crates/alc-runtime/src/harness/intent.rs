//! A side effect: its intent is synced before it runs, and it is never run again on a guess.

use alc_ir::{Tool, Type, Value};

use super::gate::describe;
use super::inquiry::{Attempt, exchange};
use crate::context::Context;
use crate::eval::rejection;
use crate::machine::{Flow, Machine, Request, Stop, caught};
use crate::{Code, Failure};
use crate::{Ports, Progress};
use alc_journal::Address;
use alc_journal::{Answer, Event, Intent, Question, ToolOutcome};
use alc_ports::{Counting, Durability, Reached, Response, ToolError, ToolRequest};

const CONFIRMED: &str = "A person confirmed that this call took effect. Its result was lost.";

pub(super) const TOO_LARGE: &str = "(too large)";

/// The result as the tool's type holds it; else the failure, and what can be kept of the result.
pub(super) fn fit_result(
    tool: &Tool,
    value: Value,
    for_model: bool,
) -> Result<Value, (Failure, Value)> {
    let unfit = |problem: String| {
        Failure::new(
            Code::TypeMismatch,
            format!("`{}` ran, but its result does not fit its type: {problem}", tool.name),
        )
    };
    if !value.within_limits() {
        return Err((unfit("it is too large".to_owned()), TOO_LARGE.into()));
    }
    // `read-file` and `http-get` give text, unless they meet an image or a PDF.
    if tool.builtin().is_some() && value.get(alc_ir::FILE_KEY).is_some() && for_model {
        return Ok(value);
    }
    tool.output.conform(&value).map_err(|mismatch| (unfit(mismatch.to_string()), value))
}

impl Machine<'_> {
    pub(crate) fn tool_request<'r>(&'r self, call: &'r Intent) -> ToolRequest<'r> {
        ToolRequest {
            tool: &self.program[call.tool],
            args: &call.args,
            deps: &self.start.deps,
            body: call.body.as_ref(),
            key: &call.key,
            confinement: &call.confinement,
            max_output_bytes: call.max_output_bytes,
            for_model: call.for_model,
        }
    }

    pub(super) async fn perform(
        &self,
        call: &Intent,
        response: Option<&Response>,
        ports: &Ports,
    ) -> Result<Reached, ToolError> {
        let (args, body) = {
            let history = self.journal.history();
            (
                history.with_content(&call.args),
                call.body.as_ref().map(|body| history.with_content(body)),
            )
        };
        let request = self.tool_request(call);
        let timed = (call.timeout_millis)
            .map(|millis| alc_ir::Tool { timeout_millis: Some(millis), ..request.tool.clone() });
        let tool = timed.as_ref().unwrap_or(request.tool);
        let request = ToolRequest { tool, args: &args, body: body.as_ref(), ..request };
        ports.tools.converse(&request, response).await
    }

    pub(super) async fn note_intent(&self, request: &Request<'_>, call: &Intent) -> Flow<()> {
        self.append(request, Event::Intent(Box::new(call.clone())), Durability::BeforeEffect).await
    }

    /// Runs a call whose intent is on record. It cannot be cancelled: a side effect in flight is
    /// waited for. `is_in_doubt` if an earlier attempt may have taken effect.
    pub(super) async fn commit(
        &self,
        request: &Request<'_>,
        call: &Intent,
        attempt: Attempt,
        mut is_in_doubt: bool,
        ports: &Ports,
    ) -> Flow {
        self.notice(Progress::ToolStarted { tool: &call.name, args: &call.args });
        let began = ports.clock.now();
        let mut reached = self.attempt(request.path, call, attempt, ports).await;
        if matches!(reached, Err(ToolError::Unknown(_))) && self.program[call.tool].idempotent {
            reached = self.attempt(request.path, call, Attempt::Again, ports).await;
            is_in_doubt = true;
        }
        let result = match reached {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(inquiry)) => {
                let asking = self.journal.history().outcome_path(request.path);
                return Err(Box::pin(self.inquire(&asking, inquiry, &self.unwithdrawn())).await);
            }
            Err(ToolError::Failed(failure)) => Err(failure),
            Err(ToolError::Unknown(failure)) => {
                return Err(self.ask_outcome(request.path, call, failure.message).await);
            }
        };
        let millis = ports.clock.now().saturating_sub(began);
        self.conclude(request, call, result, millis, !is_in_doubt).await?.map_err(Stop::Failed)
    }

    /// Checks a result against the tool's type, and journals it. With `may_give_back`, a call that
    /// did nothing no longer counts.
    pub(super) async fn conclude(
        &self,
        request: &Request<'_>,
        call: &Intent,
        result: Result<Value, Failure>,
        millis: u64,
        may_give_back: bool,
    ) -> Flow<Result<Value, Failure>> {
        let result = match result {
            Ok(value) if value.within_limits() => {
                let (value, files) = self.journal.history().without_content(&value);
                for file in files {
                    self.append_at(&Address::files(), "", file, Durability::Written).await?;
                }
                Ok(value)
            }
            other => other,
        };
        let (result, unfit) =
            match result.map(|value| fit_result(&self.program[call.tool], value, call.for_model)) {
                Ok(Ok(value)) => (Ok(value), None),
                Ok(Err((failure, value))) => (Err(failure), Some(value)),
                Err(failure) => (Err(failure), None),
            };
        let outcome = ToolOutcome { unfit, millis, ..ToolOutcome::new(&call.name, true, result) };
        let given_back = may_give_back && !outcome.may_have_acted();
        self.close(request, call, ToolOutcome { given_back, ..outcome }).await
    }

    async fn close(
        &self,
        request: &Request<'_>,
        call: &Intent,
        mut outcome: ToolOutcome,
    ) -> Flow<Result<Value, Failure>> {
        let has_intent = self.program[call.tool].effect.is_side_effect();
        if !has_intent {
            outcome.args = call.args.clone();
        }
        let result = outcome.result.clone();
        // In an agent, the sync of the next intent or model call covers this record too.
        let durability =
            if has_intent && !call.for_model { Durability::Synced } else { Durability::Written };
        outcome.given_back &= !call.tally.is_empty();
        let stored =
            call.tally.stored.as_ref().filter(|it| outcome.given_back && self.is_own_call(&it.0));
        let keys = &Vec::from_iter(stored.iter().flat_map(|it| &it.1).map(|it| it.key.clone()));
        let counting = stored.map(|(call, _)| Counting::GiveBack { call, keys });
        let event = Event::Tool(outcome);
        drop(self.append_counting(request.path, &request.hash, event, durability, counting).await?);
        self.notice(Progress::ToolFinished { tool: &call.name, outcome: &result });
        Ok(result)
    }

    async fn ask_outcome(&self, path: &Address, call: &Intent, reason: String) -> Stop {
        let question = Question::outcome(call, self.program[call.tool].output.clone(), reason);
        let asking = self.journal.history().outcome_path(path);
        self.ask(&asking, question, &self.unwithdrawn()).await.err().unwrap_or(Stop::Cancelled)
    }

    /// Pauses the call at `path` while it lacks a secret dep. It goes on unanswered once it has it.
    pub(super) async fn wait_for_secrets(
        &self,
        path: &Address,
        tool: &Tool,
        cx: &Context,
    ) -> Flow<()> {
        let lacking = self.ports().map(|it| it.tools.lacking(tool)).unwrap_or_default();
        if self.program.secret_deps.is_empty() {
            return Ok(());
        }
        let asking = self.journal.history().secret_path(path);
        let refusal = self.journal.history().answer(&asking).map(|it| it.0.clone());
        match refusal {
            Some(it) => Err(rejection(&format!("giving `{}` its secret", tool.name), &it).into()),
            None if lacking.is_empty() => Ok(()),
            None => {
                let question = Question::secret(tool.name.clone(), lacking);
                Box::pin(self.ask(&asking, question, cx)).await.and(Err(Stop::Cancelled))
            }
        }
    }

    /// No timeout or cancellation withdraws a question about an open intent.
    fn unwithdrawn(&self) -> Context {
        Context { cancel: Default::default(), ..Context::outermost(self) }
    }

    /// Settles the intents that a crash or a lost connection left open, as far as it can. This
    /// comes before evaluation, which may never return to a branch that lost a race.
    pub(crate) async fn recover(&self, ports: &Ports) -> Flow<()> {
        let open: Vec<(Address, Intent)> = self
            .journal
            .history()
            .open_intents(Address::root())
            .map(|(path, call)| (path.clone(), call.clone()))
            .collect();
        for (path, call) in open {
            match self.settle(&path, &call, ports).await {
                Err(stop @ Stop::Aborted(_)) => return Err(stop),
                _ => continue,
            }
        }
        Ok(())
    }

    async fn settle(&self, path: &Address, call: &Intent, ports: &Ports) -> Flow<()> {
        let describe = || describe(&call.name, &call.args);
        let request = Request::new(path, &describe);
        let (asked, answer, exchange) = {
            let history = self.journal.history();
            let asking = history.outcome_path(path);
            let answer = history.answer(&asking).map(|answer| answer.0.clone());
            (history.is_asked(&asking), answer, exchange(&history, &asking))
        };
        let continued = exchange.map(|(_, response)| response);
        // What a person told the tool says nothing of the call's outcome.
        let answer = answer.filter(|_| continued.is_none());
        if continued.is_none() {
            ports.tools.reap(&call.key).await;
        }
        let tool = &self.program[call.tool];
        let (ran, result) = match answer {
            None if continued.is_none() && asked => return Ok(()),
            None if continued.is_none() && !tool.idempotent => {
                return Err(self
                    .ask_outcome(path, call, "the process stopped while it ran".to_owned())
                    .await);
            }
            None | Some(Answer::RunAgain) => {
                let is_in_doubt = answer.is_none();
                let secrets = caught(self.wait_for_secrets(path, tool, &self.unwithdrawn()).await)?;
                if secrets.is_ok()
                    && let Some(call) = self.readmit(&request, call, ports.clock.now()).await?
                {
                    let attempt = continued.map_or(Attempt::Again, Attempt::Continued);
                    return self
                        .commit(&request, &call, attempt, is_in_doubt, ports)
                        .await
                        .map(drop);
                }
                let over = || format!("to run `{}` again would pass a rule's limit", call.name);
                let why = secrets.err().map_or_else(over, |refusal| refusal.message);
                if is_in_doubt {
                    return Err(self.ask_outcome(path, call, why).await);
                }
                (false, Err(Failure::new(Code::Refused, why)))
            }
            Some(Answer::Happened(Some(result))) => (true, Ok(result)),
            Some(Answer::Happened(None)) if call.for_model || tool.output == Type::String => {
                (true, Ok(CONFIRMED.into()))
            }
            Some(Answer::Happened(None)) => (true, Ok(Value::Null)),
            Some(other) => (
                false,
                Err(rejection(
                    &format!("running `{}` again, which did not take effect", call.name),
                    &other,
                )),
            ),
        };
        let outcome = ToolOutcome { given_back: !ran, ..ToolOutcome::new(&call.name, ran, result) };
        self.close(&request, call, outcome).await.map(drop)
    }
}
