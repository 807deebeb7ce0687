//! One turn's call of the model: its budget, its retries and its fallbacks.

use alc_ir::NETWORK_RETRIES;

use super::agent_run::AgentRun;
use super::control::{Action, Site};
use crate::context::Context;
use crate::eval::rejection;
use crate::machine::{Flow, Machine, Mode, Request, Stop};
use crate::{Amount, Code, Failure};
use crate::{Ports, Progress};
use alc_conversation::{describe, settings};
use alc_ir::short_hash;
use alc_journal::Address;
use alc_journal::Step;
use alc_journal::ledger::Reservation;
use alc_journal::{Answer, Event, Question, Scope, Setback};
use alc_ports::{Durability, ModelError, ModelRequest, Remedy, Reply, Throttle};

const FIRST_BACKOFF_MILLIS: u64 = 500;
/// A vendor that asks for a longer wait is given up on.
const LONGEST_WAIT_MILLIS: u64 = 120_000;
const LONGEST_BACKOFF_MILLIS: u64 = 60_000;

enum Attempt {
    Replied { reply: Reply, may_repair: bool },
    Failed(Setback),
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

impl AgentRun<'_> {
    /// `at` is the attempt's address, or is within it.
    pub(super) fn setback(
        &self,
        error: &ModelError,
        retries: u32,
        at: &Scope,
        now: u64,
    ) -> Setback {
        let millis =
            |wait: std::time::Duration| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX);
        let (asked, began) = (error.retry_after.map(millis), self.state.outage.unwrap_or(now));
        // A fallback is quicker than a wait, and an agent can do without a summary.
        let is_of_a_turn = |it: Address| it.is(Step::Model) && it.parent().is(Step::Turn);
        let may_wait = self.models.len() == 1 && at.path().outwards().any(is_of_a_turn);
        let is_refused = !error.billed && may_pass(error.failure.code);
        let patience = self.tuning.retry_for_millis.filter(|_| may_wait && is_refused);
        let left = patience.map(|millis| began.saturating_add(millis).saturating_sub(now));
        let (wait, outage) = match left.filter(|left| asked.unwrap_or(0) < *left) {
            Some(left) => {
                let most = (now.saturating_sub(began) / 2)
                    .clamp(FIRST_BACKOFF_MILLIS, LONGEST_BACKOFF_MILLIS);
                (
                    Some(fastrand::u64(most / 2..=most).max(asked.unwrap_or(0)).min(left)),
                    Some(began),
                )
            }
            None => {
                let jitter = fastrand::u64(..FIRST_BACKOFF_MILLIS / 2);
                let wait = asked.unwrap_or((FIRST_BACKOFF_MILLIS << retries) + jitter);
                (Some(wait).filter(|wait| *wait <= LONGEST_WAIT_MILLIS), None)
            }
        };
        let retry_at = wait.map(|wait| now + wait);
        Setback { failure: error.failure.clone(), retry_at, remedy: error.remedy, outage }
    }

    pub(super) async fn ask_model(&mut self, at: &mut Scope) -> Flow<Reply> {
        self.state.outage = None;
        let (mut retries, mut was_sent, mut overflowed, mut detached) = (0, false, false, false);
        loop {
            let here = at.enter(Step::Model);
            self.heed_retry(&here);
            self.heed_move(&here);
            let attempt = match self.fit(retries, &here).await? {
                Ok(()) => {
                    let (attempt, spent) = self.attempt(retries, was_sent, &here).await?;
                    (self.state.spent, was_sent) = (self.state.spent + spent, true);
                    attempt
                }
                Err(setback) => Attempt::Failed(setback),
            };
            let Setback { failure, retry_at, remedy, outage } = match attempt {
                Attempt::Failed(setback) => setback,
                Attempt::Replied { reply, may_repair } => {
                    reply
                        .tokens
                        .into_iter()
                        .for_each(|it| self.state.conversation.set_count(it.input));
                    self.state.may_repair = may_repair;
                    return Ok(reply);
                }
            };
            if let Some((began, retry_at)) = outage.zip(retry_at) {
                self.state.outage = Some(began);
                self.machine.wait_until(retry_at, &self.cx).await?;
                continue;
            }
            let went_on = self.machine.journal.history().is_inherited(at.peek(Step::Model).path());
            match (failure.code, retry_at.filter(|_| retries < NETWORK_RETRIES)) {
                (_, Some(_))
                    if remedy == Some(Remedy::NoAttachments)
                        && self.detach(&failure, detached, &here).await? =>
                {
                    detached = true;
                }
                (Code::RequestTooLarge, Some(_))
                    if !overflowed
                        && self.compress(self.state.conversation.bytes(), &here).await? =>
                {
                    overflowed = true;
                }
                (code, Some(retry_at)) if may_pass(code) => {
                    self.machine.wait_until(retry_at, &self.cx).await?
                }
                // An earlier program had a fallback for this.
                _ if went_on && self.models.len() == 1 => {
                    retries = 0;
                    continue;
                }
                (code, _) => {
                    let another_may_do = may_pass(code) || remedy.is_some();
                    let site =
                        Site::Model { has_fallback: another_may_do && self.models.len() > 1 };
                    let breaker = self.harness.correct.circuit_breaker;
                    if self.state.control.fail(failure.class(), site, breaker) == Action::Halt {
                        return Err(failure.into());
                    }
                    self.fall_back(&failure, &here).await?;
                    (retries, was_sent) = (0, false);
                    continue;
                }
            }
            retries += 1;
        }
    }

    fn heed_retry(&mut self, at: &Scope) {
        let index = self.machine.journal.history().substitute_at(at);
        let substitute = index.and_then(|index| self.machine.substitutes.get(index..=index));
        if let Some(models) = substitute.filter(|models| !std::ptr::eq(*models, self.models)) {
            self.models = models;
            self.state.conversation.forget_counts(&models[0]);
        }
    }

    /// A count of another program's prompt must not decide what a new request reserves.
    fn heed_move(&mut self, at: &Scope) {
        let is_inherited = self.machine.journal.history().is_inherited(at.path());
        if std::mem::replace(&mut self.state.is_inherited, is_inherited) && !is_inherited {
            self.state.conversation.forget_counts(&self.models[0]);
        }
    }

    /// Makes a refusal of a tool's image or file that tool's error.
    async fn detach(&mut self, refusal: &Failure, all: bool, at: &Scope) -> Flow<bool> {
        let error =
            format!("{}: its file cannot be shown to you ({})", Code::ToolFailed, refusal.message);
        let has_changed = self.state.conversation.detach(&error, all);
        if has_changed {
            self.machine
                .note(at.path(), "attachment_refused", refusal.message.as_str().into())
                .await?;
        }
        Ok(has_changed)
    }

    pub(super) fn output_cap(&self) -> u32 {
        self.tuning.output_caps(&self.models[0])[usize::from(self.state.was_cut_off)]
    }

    pub(super) fn request(&self) -> ModelRequest<'_> {
        let prefix = &self.state.conversation.prefix;
        ModelRequest {
            endpoint: &self.models[0],
            tuning: self.tuning,
            output_cap: self.output_cap(),
            agent: &self.agent.name,
            tools: &prefix.tools,
            system: &prefix.system,
            output_schema: prefix.output_schema.as_deref(),
            examples: &prefix.examples,
            earlier: &self.state.conversation.earlier,
            attachments: &self.state.conversation.attachments,
            history: &self.state.conversation.messages,
        }
    }

    async fn attempt(&self, retries: u32, was_sent: bool, at: &Scope) -> Flow<(Attempt, Amount)> {
        let machine = self.machine;
        let sent = self.request();
        let hash = short_hash(format!("{}{}", self.state.conversation.hash(), settings(&sent)));
        let request =
            Request { path: at.path(), hash, describe: &|| describe(&sent), is_prompt: true };
        if let Mode::Replay(replaying) = machine.mode {
            replaying.probe.listener.iter().for_each(|listener| listener(at.path(), &sent));
        }
        let settled = |event: &Event| match event {
            Event::Replied { reply, spent, may_repair } => {
                Some((Attempt::Replied { reply: reply.clone(), may_repair: *may_repair }, *spent))
            }
            Event::ModelFailed { setback, spent, .. } => {
                Some((Attempt::Failed(setback.clone()), *spent))
            }
            _ => None,
        };
        if let Some(attempt) = machine.recorded(&request, settled)? {
            return Ok(attempt);
        }
        let input = self.state.conversation.ceiling().min(self.tuning.most_input(sent.endpoint));
        let output = sent.output_cap.into();
        let worst = Amount::of_call(input, output, sent.endpoint.cost_at_most(input, output));
        let (ports, mut admission) = machine.admit(&request, worst, at, &self.cx).await?;
        let is_resent = machine.journal.history().was_sent(at.path());
        let (agent, model) = (&self.agent.name, sent.endpoint.label());
        let reserved = Event::Reserved {
            agent: agent.clone(),
            model: model.clone(),
            retry: was_sent || is_resent,
            worst,
        };
        machine.append(&request, reserved, Durability::Synced).await?;
        let (path, turn) = (&at.path().parent(), self.state.control.progress);
        machine.notice(Progress::Calling { agent, path, turn, model: &model });

        let event = match self.send(ports, &sent, path).await? {
            Ok(reply) => {
                let charged = |it: alc_ir::Tokens| {
                    Amount::of_call(it.input, it.output, sent.endpoint.cost(it))
                };
                let spent = reply.tokens.map_or(worst, charged);
                Event::Replied { reply, spent, may_repair: true }
            }
            Err(error) => {
                machine.notice(Progress::ModelFailed { agent, failure: &error.failure });
                let setback = self.setback(&error, retries, at, ports.clock.now());
                let spent = match setback.outage {
                    Some(_) => Amount::default(),
                    None if error.billed => worst,
                    None => Amount::of_call(0, 0, Some(alc_ir::Usd(0))),
                };
                let ModelError { id, dialect, .. } = error;
                Event::ModelFailed { setback, spent, id, dialect }
            }
        };
        let (attempt, spent) = settled(&event).ok_or(Stop::Cancelled)?;
        // The sync before the next model call, side effect, pause or end covers this record too.
        machine.append(&request, event, Durability::Written).await?;
        admission.reservation.spent = spent;
        drop(admission);
        if let Attempt::Replied { .. } = attempt {
            machine.notice(Progress::Replied { agent, spent: machine.ledger.spent() });
        }
        Ok((attempt, spent))
    }

    async fn send(
        &self,
        ports: &Ports,
        request: &ModelRequest<'_>,
        path: &Address,
    ) -> Flow<Result<Reply, ModelError>> {
        let (agent, answer) = (request.agent, request.output_schema.map(|_| &self.agent.output));
        let on_text =
            |text: &str| self.machine.notice(Progress::Text { agent, path, text, answer });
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
        match self.ports().filter(|ports| ports.clock.now() < time) {
            Some(ports) => self.sleep_until(time, ports, cx).await,
            None => Ok(()),
        }
    }

    /// Reserves the worst case of a call, or pauses for a larger budget.
    async fn admit<'r>(
        &'r self,
        request: &Request<'_>,
        worst: Amount,
        at: &Scope,
        cx: &'r Context,
    ) -> Flow<(&'a Ports, Admission<'r>)> {
        let asking = |number| at.child(Step::Budget, number);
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
        if self.ports().is_none() && self.journal.history().is_asked(next.path()) {
            return Err(Stop::Paused(vec![next.path().clone()]));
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
                Question::budget(Vec::new(), Default::default(), self.ledger.spent(), worst)
            }
        };
        self.ask(next.path(), question, cx).await.and(Err(Stop::Cancelled))
    }
}
