//! An agent's turns: ask the model, then run its calls or judge its answer.

use alc_ir::{Agent, AgentId, ContextTool, Endpoint, Harness, HookPoint, OnFailure, Tuning, Value};

use super::answer;
use super::control::{Action, Control, Site};
use crate::Progress;
use crate::context::Context;
use crate::machine::{Flow, Machine, Stop, caught};
use crate::{Amount, Code, Failure};
use alc_conversation::{Conversation, cut};
use alc_conversation::{Prefix, Standing, status_bar, user_text};
use alc_journal::Step;
use alc_journal::{Answer, Event, Question, Scope};
use alc_ports::{Durability, Finish, Message, Reply, Truth, Verdict};

/// The most of a diagnostic that goes back to the model.
const DIAGNOSTIC_BYTES: usize = 4096;

/// One run of one agent.
pub(super) struct AgentRun<'a> {
    pub(super) machine: &'a Machine<'a>,
    pub(super) agent: &'a Agent,
    pub(super) harness: &'a Harness,
    pub(super) cx: Context,
    pub(super) tuning: &'a Tuning,
    /// The model in use, then the fallbacks that are left. It is never empty.
    pub(super) models: &'a [Endpoint],
    pub(super) state: State,
}

/// An agent that waits for a person, amid the calls of a reply.
pub(crate) struct PausedAgent {
    state: State,
    /// How many of its models are left.
    models: usize,
    scope: Scope,
    turn: Scope,
}

pub(super) struct State {
    pub(super) conversation: Conversation,
    pub(super) control: Control,
    /// A hash of the calls and results of the latest turns, while they are all the same.
    pub(super) repeats: Vec<String>,
    pub(super) spent: Amount,
    pub(super) task: Value,
    /// The items of the latest `update-todos`.
    pub(super) todos: Value,
    /// How many calls have gone on summaries.
    pub(super) summaries: u64,
    /// A reply has been cut off, so the model gets the higher of its output caps.
    pub(super) was_cut_off: bool,
    /// Of the latest reply.
    pub(super) may_repair: bool,
    /// The latest reply was to an earlier program's request, and so is its count of tokens.
    pub(super) is_inherited: bool,
    /// As [`alc_journal::Setback::outage`], for the call in progress.
    pub(super) outage: Option<u64>,
    began: Option<u64>,
    max_turns: u32,
    /// The answers of the model in use that were sent back, if they fitted the output type.
    rejected: Vec<Option<Value>>,
    tests: Option<Truth>,
    /// The reply whose calls were running when the run paused.
    unfinished: Option<Reply>,
}

impl Machine<'_> {
    pub(crate) async fn run_agent(
        &self,
        id: AgentId,
        task: Value,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let agent = &self.program[id];
        let mut at = at.enter(Step::Named(&agent.name));
        let cx = cx.within(self, at.path(), agent.model, Some(agent.harness));
        let models = cx.model.endpoints(self.program);
        if models.is_empty() {
            return Err(
                Failure::new(Code::NoModel, format!("`{}` names no model", agent.name)).into()
            );
        }
        if let Some(answer) = self.bookmarks().answers.get(at.path()) {
            return Ok(answer.clone());
        }
        let (harness, tuning) = (&self.program[agent.harness], cx.model.tuning(self.program));
        let agent_run =
            |state, models| AgentRun { machine: self, agent, harness, cx, tuning, models, state };
        let paused = self.bookmarks().agents.remove(at.path());
        let (mut run, mut turn) = match paused.map(|it| *it) {
            Some(PausedAgent { state, models: left, scope, turn }) => {
                at = scope;
                (agent_run(state, &models[models.len() - left..]), turn)
            }
            None => {
                let mut run = agent_run(self.first_state(agent, task, &models[0]), models);
                run.recollect(&mut at).await?;
                (run, at.enter(Step::Turn))
            }
        };
        let answer = loop {
            match run.turn(&mut turn).await {
                Ok(Some(answer)) => break answer,
                Ok(None) => turn = at.enter(Step::Turn),
                Err(stop) => {
                    if run.state.unfinished.is_some() && self.substitutes.is_empty() {
                        let (state, models, path) =
                            (run.state, run.models.len(), at.path().clone());
                        let paused = Box::new(PausedAgent { state, models, scope: at, turn });
                        self.bookmarks().agents.insert(path, paused);
                    }
                    return Err(stop);
                }
            }
        };
        run.learn(&answer, &mut at).await?;
        if self.has_paused {
            self.bookmarks().answers.insert(at.path().clone(), answer.clone());
        }
        Ok(answer)
    }

    fn first_state(&self, agent: &Agent, task: Value, model: &Endpoint) -> State {
        let prefix = Prefix::of(self.program, agent, self.start.skills.get(&agent.name));
        let message = user_text(&task);
        let attachments = self.journal.history().attachments(&message);
        State {
            conversation: Conversation::new(prefix, message, attachments, model),
            todos: Value::Null,
            summaries: 0,
            was_cut_off: false,
            may_repair: true,
            is_inherited: false,
            outage: None,
            began: None,
            control: Control::new(),
            repeats: Vec::new(),
            spent: Amount::default(),
            task,
            max_turns: self.program[agent.harness].max_turns,
            rejected: Vec::new(),
            tests: None,
            unfinished: None,
        }
    }
}

impl AgentRun<'_> {
    /// The answer, once one is accepted.
    async fn turn(&mut self, at: &mut Scope) -> Flow<Option<Value>> {
        if let Some(reply) = self.state.unfinished.take() {
            return self.act(reply, at).await.map(|()| None);
        }
        self.state.control.progress += 1;
        if let Some(status) = self.status(at).await? {
            self.state.conversation.push(Message::Status(status));
        }
        self.roll(at).await?;
        let reply = self.ask_model(at).await?;
        let only_terminates = matches!(&reply.calls[..], [call] if self.is_terminate(&call.name));
        if reply.finish == Finish::Complete && !reply.calls.is_empty() && !only_terminates {
            return self.act(reply, at).await.map(|()| None);
        }
        let (proposed, cap) = (self.proposal(&reply, at).await?, self.output_cap());
        self.state.was_cut_off |= matches!(reply.finish, Finish::CutOff | Finish::CutOffReasoning);
        // To ask the same model again would only buy the same reply.
        let is_final = match reply.finish {
            Finish::Declined => self.state.may_repair,
            Finish::CutOffReasoning => self.output_cap() == cap,
            _ => false,
        };
        self.judge(proposed, is_final, at).await
    }

    async fn status(&mut self, at: &mut Scope) -> Flow<Option<String>> {
        let mut notes = Vec::new();
        for hook in self.cx.hooks_at(HookPoint::BeforeTurn) {
            let turn = Value::Int(self.state.control.progress.into());
            let argument =
                Value::record([("agent", self.agent.name.as_str().into()), ("turn", turn)]);
            let note = self.machine.run_hook(&hook, argument, at, &self.cx).await?;
            notes.extend(note.as_str().filter(|note| !note.is_empty()).map(str::to_owned));
        }
        let (bar, mut branch, mut elapsed_millis) = (&self.agent.status_bar, None, None);
        if bar.current_branch {
            branch = Some(
                self.machine
                    .ask_host(
                        ContextTool::CurrentBranch,
                        &Value::empty_record(),
                        &at.enter(Step::BranchName),
                        &self.cx,
                    )
                    .await?,
            );
        }
        if bar.time_tracker {
            let now = self.machine.now(at.enter(Step::Now).path(), &self.cx).await?;
            elapsed_millis = Some(now.saturating_sub(*self.state.began.get_or_insert(now)));
        }
        let standing = Standing {
            branch,
            elapsed_millis,
            todos: &self.state.todos,
            turn: self.state.control.progress,
            max_turns: self.state.max_turns,
            tests: self.state.tests,
            spent: self.state.spent,
        };
        Ok(status_bar(bar, &standing, notes))
    }

    async fn act(&mut self, mut reply: Reply, at: &mut Scope) -> Flow<()> {
        // No model would see the results of the last turn's calls, so they do not run.
        if self.is_last_turn() {
            let failure = self.out_of_turns("");
            self.refuse_all(&reply.calls, &failure, at).await?;
            return Err(failure.into());
        }
        self.carry(|carried| drop(carried.said.insert(at.path().clone(), reply.text.clone())));
        let before = (self.state.control, at.clone());
        let results = self.run_calls(&mut reply.calls, at).await;
        if let Err(stop @ Stop::Paused(_)) = results {
            ((self.state.control, *at), self.state.unfinished) = (before, Some(reply));
            return Err(stop);
        }
        let results = results?;
        self.state.conversation.push(Message::Assistant(reply));
        self.state.conversation.push(Message::Results(results));
        Ok(())
    }

    fn is_last_turn(&self) -> bool {
        self.state.control.progress >= self.state.max_turns
    }

    fn out_of_turns(&self, detail: &str) -> Failure {
        let message = format!(
            "`{}` used its {} turns without an accepted answer{detail}",
            self.agent.name, self.state.max_turns
        );
        Failure::new(Code::MaxTurns, message)
    }

    /// Why the agent ends, once the handler has said `Halt`.
    pub(super) fn halt(&self, last: Failure) -> Stop {
        let breaker = self.harness.correct.circuit_breaker;
        if !self.state.control.is_tripped(breaker) || last.code == Code::NoProgress {
            return last.into();
        }
        let message = format!(
            "`{}` halted at its circuit breaker of {breaker}. The last failure: {}",
            self.agent.name, last.message
        );
        Failure::new(Code::CircuitOpen, message).into()
    }

    pub(super) async fn fall_back(&mut self, reason: &Failure, at: &Scope) -> Flow<()> {
        self.models = &self.models[1..];
        self.state.rejected.clear();
        self.state.conversation.forget_counts(&self.models[0]);
        let event = Value::record([
            ("to", self.models[0].label().into()),
            ("because", reason.code.name().into()),
        ]);
        self.machine.note(at.path(), "fallback", event).await?;
        self.prefix_changed(at, "model", "a fallback has a cache of its own").await
    }

    /// The answer as the hooks leave it, whether or not it then passes its checks.
    async fn examine(
        &mut self,
        mut answer: Value,
        at: &mut Scope,
    ) -> Flow<(Option<Value>, Result<Value, Failure>)> {
        for hook in self.cx.hooks_at(HookPoint::BeforeAnswer) {
            let hooked = caught(self.machine.run_hook(&hook, answer, at, &self.cx).await)?;
            let hooked =
                hooked.map_err(|failure| Failure::new(Code::VerifyFailed, failure.message));
            match hooked.and_then(|value| answer::fit(&value, &self.agent.output)) {
                Ok(value) => answer = value,
                Err(failure) => return Ok((None, Err(failure))),
            }
        }
        let report = self
            .machine
            .run_checks(&self.harness.verify, &self.state.task, &answer, at, &self.cx)
            .await?;
        self.state.tests = report.tests.or(self.state.tests);
        Ok((Some(answer.clone()), report.failure.map_or(Ok(answer), Err)))
    }

    async fn judge(
        &mut self,
        proposed: Result<Value, Failure>,
        is_final: bool,
        at: &mut Scope,
    ) -> Flow<Option<Value>> {
        let (candidate, verdict) = match proposed {
            Ok(answer) => self.examine(answer, at).await?,
            Err(failure) => (None, Err(failure)),
        };
        self.machine.meet(at.path(), || crate::Met::Ending(verdict.clone()));
        if self.verdict_on_record(at).is_none() {
            self.machine
                .append_at(at.path(), "", Event::Judged(verdict.clone()), Durability::Written)
                .await?;
            // An answer that got as far as the checks has been reported by them.
            if let (None, Err(failure)) = (&candidate, &verdict) {
                let verdict = Verdict { truth: Truth::False, detail: failure.message.clone() };
                self.machine.notice(Progress::Checked { check: "answer", verdict: &verdict });
            }
        }
        match verdict {
            Ok(answer) => Ok(Some(answer)),
            Err(failure) => {
                self.state.rejected.push(candidate);
                self.correct(failure, is_final, at).await
            }
        }
    }

    /// Only the diagnostic goes into the history: the rejected answer would steer the next one.
    async fn correct(
        &mut self,
        failure: Failure,
        is_final: bool,
        at: &mut Scope,
    ) -> Flow<Option<Value>> {
        let correct = self.harness.correct;
        let site = Site::Answer {
            may_retry: !is_final && self.state.rejected.len() <= correct.max_retries as usize,
            on_failure: correct.on_failure,
            has_fallback: self.models.len() > 1,
        };
        let mut diagnostic =
            format!("Your answer was not accepted: {}", cut(&failure.message, DIAGNOSTIC_BYTES));
        match (
            self.state.control.fail(failure.class(), site, correct.circuit_breaker),
            correct.on_failure,
        ) {
            (Action::Halt, _) | (Action::Switch, OnFailure::Abort) => {
                return Err(self.halt(failure));
            }
            (Action::Retry, _) => {}
            (Action::Switch, OnFailure::FallbackModel) => self.fall_back(&failure, at).await?,
            (Action::Switch, OnFailure::Last) => {
                let last = self
                    .state
                    .rejected
                    .drain(..)
                    .flatten()
                    .last()
                    .ok_or_else(|| failure.clone())?;
                let event = Value::record([
                    ("agent", self.agent.name.as_str().into()),
                    ("because", failure.message.into()),
                ]);
                self.machine.note(at.path(), "unverified", event).await?;
                return Ok(Some(last));
            }
            (Action::Switch, OnFailure::AskHuman) => {
                let question = Question::stuck(self.agent.name.clone(), failure.clone());
                match self.machine.ask(at.enter(Step::Stuck).path(), question, &self.cx).await? {
                    Answer::Reject(_) => return Err(failure.into()),
                    Answer::Reply(advice) => diagnostic += &format!("\nA person advises: {advice}"),
                    _ => {}
                }
                self.state.rejected.clear();
                self.state.control.forgive();
                self.state.max_turns =
                    self.state.control.progress.saturating_add(self.harness.max_turns);
            }
        }
        if self.is_last_turn() {
            return Err(self
                .out_of_turns(&format!(". The last was turned down: {}", failure.message))
                .into());
        }
        // The schema is far back by now, and a small model that is told to try again calls again.
        let is_of_form = matches!(failure.code, Code::MalformedReply | Code::TypeMismatch);
        diagnostic += &match self
            .state
            .conversation
            .prefix
            .output_schema
            .as_ref()
            .filter(|_| is_of_form)
        {
            Some(schema) => format!(
                "\nThe calls that have run need not be made again. Your final answer must be only JSON that fits this schema:\n{schema}"
            ),
            None => "\nPut that right, then answer again.".to_owned(),
        };
        self.state.conversation.push(Message::User(diagnostic));
        Ok(None)
    }
}
