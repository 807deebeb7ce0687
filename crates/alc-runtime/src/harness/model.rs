//! One turn's call of the model: its size, its budget, its retries and its fallbacks.

use alc_ir::{NETWORK_RETRIES, Value};

use super::agent::Session;
use super::control::{Action, Site};
use super::prompt::{labelled, transcript};
use crate::context::Context;
use crate::eval::rejection;
use crate::journal::{Answer, Event, Question, Scope, parent};
use crate::ledger::Reservation;
use crate::machine::{Flow, Machine, Mode, Request, Stop, short_hash};
use crate::ports::{Durability, ModelError, ModelRequest, Ports, Progress, Reply, Throttle};
use crate::{Amount, Code, Failure};

const FIRST_BACKOFF_MILLIS: u64 = 500;
/// A vendor that asks for a longer wait is given up on.
const LONGEST_WAIT_MILLIS: u64 = 120_000;

enum Attempt {
    Replied(Reply),
    Failed { failure: Failure, retry_at: Option<u64> },
}

fn may_pass(code: Code) -> bool {
    matches!(code, Code::ModelUnavailable | Code::ModelTimeout | Code::RateLimited)
}

/// A reservation with the run's ledger, and with the throttle that it shares with other runs.
struct Admission<'a> {
    reservation: Reservation<'a>,
    throttle: Option<&'a dyn Throttle>,
    worst: Amount,
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        if let Some(throttle) = self.throttle {
            throttle.settle(self.worst, self.reservation.spent);
        }
    }
}

impl Session<'_> {
    pub(super) async fn ask_model(&mut self, status: Option<&str>, at: &mut Scope) -> Flow<Reply> {
        let (mut retries, mut overflowed) = (0, false);
        loop {
            let here = at.enter("model");
            self.fit(status, &here).await?;
            let (attempt, spent) = self.attempt(status, retries, &here).await?;
            self.spent = self.spent + spent;
            let (failure, retry_at) = match attempt {
                Attempt::Failed { failure, retry_at } => {
                    (failure, retry_at.filter(|_| retries < NETWORK_RETRIES))
                }
                Attempt::Replied(reply) => {
                    if let Some(tokens) = reply.tokens {
                        self.conversation.set_count(Some(tokens.input));
                    }
                    return Ok(reply);
                }
            };
            match (failure.code, retry_at) {
                (Code::RequestTooLarge, Some(_))
                    if !overflowed
                        && self.compress(self.conversation.size(status), &here).await? =>
                {
                    overflowed = true;
                }
                (code, Some(retry_at)) if may_pass(code) => {
                    self.machine.wait_until(retry_at, &self.cx).await?
                }
                (code, _) => {
                    let site =
                        Site::Model { has_fallback: may_pass(code) && self.models.len() > 1 };
                    if self.control.fail(
                        failure.class(),
                        site,
                        self.harness.correct.circuit_breaker,
                    ) == Action::Halt
                    {
                        return Err(failure.into());
                    }
                    self.fall_back(&failure, &here).await?;
                    retries = 0;
                    continue;
                }
            }
            retries += 1;
        }
    }

    /// No request is sent above the cap: the bound rests on that.
    async fn fit(&mut self, status: Option<&str>, at: &Scope) -> Flow<()> {
        let cap = u64::from(self.tuning.request_cap(&self.models[0]));
        if self.conversation.size(status) > cap {
            self.compress(cap.saturating_sub(status.map_or(0, str::len) as u64), at).await?;
        }
        match self.conversation.size(status) {
            size if size > cap => {
                let message = format!(
                    "a request of `{}` may be {size} tokens (a byte counts as one until the vendor has counted it), \
                     and its cap is {cap}: shorten the input, or raise `:max-history-tokens`",
                    self.agent.name
                );
                Err(Failure::new(Code::RequestTooLarge, message).into())
            }
            _ => Ok(()),
        }
    }

    async fn compress(&mut self, cap: u64, at: &Scope) -> Flow<bool> {
        let before = self.conversation.messages.len() as i64;
        let shrank = self.conversation.compress(cap as usize, usize::MAX).is_some();
        if shrank {
            let after = self.conversation.messages.len() as i64;
            let event = Value::record([
                ("messages_before", before.into()),
                ("messages_after", after.into()),
            ]);
            self.machine.note(at.path(), "compressed", event).await?;
            self.prefix_changed(at, "history", &format!("it was compressed to fit {cap} tokens"))
                .await?;
        }
        Ok(shrank)
    }

    fn request<'r>(&'r self, status: Option<&'r str>) -> ModelRequest<'r> {
        let prefix = &self.conversation.prefix;
        ModelRequest {
            endpoint: &self.models[0],
            tuning: self.tuning,
            agent: &self.agent.name,
            tools: &prefix.tools,
            system: &prefix.system,
            output_schema: prefix.output_schema.as_deref(),
            examples: &prefix.examples,
            earlier: &self.conversation.earlier,
            attachments: &self.conversation.attachments,
            history: &self.conversation.messages,
            status,
        }
    }

    async fn attempt(
        &self,
        status: Option<&str>,
        retries: u32,
        at: &Scope,
    ) -> Flow<(Attempt, Amount)> {
        let machine = self.machine;
        let sent = self.request(status);
        let hash = short_hash(format!(
            "{}{}{}",
            self.conversation.hash(),
            settings(&sent),
            status.unwrap_or("")
        ));
        let request =
            Request { path: at.path(), hash, describe: &|| describe(&sent), is_prompt: true };
        let settled = |event: &Event| match event {
            Event::Replied { reply, spent } => Some((Attempt::Replied(reply.clone()), *spent)),
            Event::ModelFailed { failure, spent, retry_at, .. } => {
                Some((Attempt::Failed { failure: failure.clone(), retry_at: *retry_at }, *spent))
            }
            _ => None,
        };
        if let Some(attempt) = machine.recorded(&request, settled)? {
            return Ok(attempt);
        }
        let (input, output) = (self.conversation.size(status), self.tuning.output_cap().into());
        let price = sent.endpoint.price;
        let worst = Amount::of_call(input, output, price.map(|price| price.at_most(input, output)));
        let (ports, mut admission) = machine.admit(&request, worst, at, &self.cx).await?;
        let is_resent = machine
            .journal
            .history()
            .at(at.path())
            .iter()
            .any(|r| matches!(r.event, Event::Reserved { .. }));
        let (agent, model) = (&self.agent.name, sent.endpoint.label());
        let reserved = Event::Reserved {
            agent: agent.clone(),
            model: model.clone(),
            retry: retries > 0 || is_resent,
            worst,
        };
        machine.append(&request, reserved, Durability::Synced).await?;
        let (path, turn) = (parent(at.path()), self.control.progress);
        machine.notice(Progress::Calling { agent, path, turn, model: &model });

        let (event, durability) = match self.send(ports, &sent, path).await? {
            Ok(reply) => {
                let spent = reply.tokens.map_or(worst, |t| {
                    Amount::of_call(t.input, t.output, price.map(|price| price.of(t)))
                });
                // An intent follows at once, and its sync covers this record too.
                let durability = if self.begins_with_side_effect(&reply) {
                    Durability::Written
                } else {
                    Durability::Synced
                };
                (Event::Replied { reply, spent }, durability)
            }
            Err(ModelError { failure, retry_after, billed, id }) => {
                machine.notice(Progress::ModelFailed { agent, failure: &failure });
                let backoff =
                    (FIRST_BACKOFF_MILLIS << retries) + fastrand::u64(..FIRST_BACKOFF_MILLIS / 2);
                let wait = retry_after
                    .map_or(backoff, |wait| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
                let retry_at = (wait <= LONGEST_WAIT_MILLIS).then(|| ports.clock.now() + wait);
                let spent =
                    if billed { worst } else { Amount::of_call(0, 0, Some(alc_ir::Usd(0))) };
                (Event::ModelFailed { failure, spent, id, retry_at }, Durability::Written)
            }
        };
        let (attempt, spent) = settled(&event).ok_or(Stop::Cancelled)?;
        machine.append(&request, event, durability).await?;
        admission.reservation.spent = spent;
        drop(admission);
        if let Attempt::Replied(_) = attempt {
            machine.notice(Progress::Replied { agent, spent: machine.ledger.spent() });
        }
        Ok((attempt, spent))
    }

    async fn send(
        &self,
        ports: &Ports,
        request: &ModelRequest<'_>,
        path: &str,
    ) -> Flow<Result<Reply, ModelError>> {
        let on_text =
            |text: &str| self.machine.notice(Progress::Text { agent: request.agent, path, text });
        let millis = self.tuning.timeout_millis();
        tokio::select! {
            biased;
            reply = ports.model.complete(request, &on_text) => Ok(reply),
            () = self.cx.cancel.cancelled() => Err(Stop::Cancelled),
            () = ports.clock.sleep(millis) => {
                let message = format!("{} did not finish within {millis} ms", request.endpoint.label());
                Ok(Err(ModelError { billed: true, ..Failure::new(Code::ModelTimeout, message).into() }))
            }
        }
    }
}

impl<'a> Machine<'a> {
    async fn wait_until(&self, time: u64, cx: &Context) -> Flow<()> {
        if let Mode::Live(ports) = self.mode {
            let millis = time.saturating_sub(ports.clock.now());
            if millis > 0 {
                cx.cancel
                    .run_until_cancelled(ports.clock.sleep(millis))
                    .await
                    .ok_or(Stop::Cancelled)?;
            }
        }
        Ok(())
    }

    /// Reserves the worst case of a call, or pauses for a larger budget.
    async fn admit<'r>(
        &'r self,
        request: &Request<'_>,
        worst: Amount,
        at: &Scope,
        cx: &'r Context,
    ) -> Flow<(&'a Ports, Admission<'r>)> {
        let asking = |number| at.child("budget", number);
        let answers: Vec<Answer> = {
            let history = self.journal.history();
            (0..)
                .map_while(|number| Some(history.answer(asking(number).path())?.0.clone()))
                .collect()
        };
        if let Some(answer @ Answer::Reject(_)) = answers.last() {
            return Err(Failure::new(
                Code::BudgetSpent,
                rejection("a larger budget", answer).message,
            )
            .into());
        }
        let next = asking(answers.len() as u64);
        if matches!(self.mode, Mode::Replay(_))
            && self.journal.history().question(next.path()).is_some()
        {
            return Err(Stop::Paused(vec![next.path().to_owned()]));
        }
        let ports = self.live(request, cx)?;
        let reserved =
            cx.cancel.run_until_cancelled(self.ledger.reserve(&cx.accounts, worst)).await;
        let question = match reserved.ok_or(Stop::Cancelled)? {
            Err(question) => question,
            Ok(mut reservation) => {
                let Some(throttle) = ports.throttle.as_deref() else {
                    return Ok((ports, Admission { reservation, throttle: None, worst }));
                };
                reservation.spent = Amount::default();
                if cx
                    .cancel
                    .run_until_cancelled(throttle.admit(worst))
                    .await
                    .ok_or(Stop::Cancelled)?
                {
                    reservation.spent = worst;
                    return Ok((ports, Admission { reservation, throttle: Some(throttle), worst }));
                }
                Question::Budget {
                    accounts: Vec::new(),
                    limit: Default::default(),
                    spent: self.ledger.spent(),
                    needed: worst,
                }
            }
        };
        self.ask(next.path(), question, cx).await.and(Err(Stop::Cancelled))
    }
}

/// The settings that shape a reply. Where the model is served is not among them.
fn settings(request: &ModelRequest<'_>) -> String {
    let ModelRequest { endpoint, tuning, .. } = request;
    let shown = |value: Option<f64>| value.map_or("default".to_owned(), |value| value.to_string());
    format!(
        "model: {}\ntemperature: {}\ntop-p: {}\nmax-tokens: {}\nextra-body: {}\n",
        endpoint.label(),
        shown(tuning.temperature),
        shown(tuning.top_p),
        tuning.output_cap(),
        endpoint.extra_body
    )
}

/// A request as lines, to show where two differ.
fn describe(request: &ModelRequest<'_>) -> String {
    let tools = request.tools.iter().map(|tool| {
        labelled("tool", &format!("{}: {}\n{}", tool.name, tool.description, tool.schema))
    });
    let messages = [request.examples, request.earlier, request.history].map(transcript).concat();
    settings(request)
        + &tools.collect::<String>()
        + &labelled("system", request.system)
        + &messages
        + &labelled("status", request.status.unwrap_or(""))
}
