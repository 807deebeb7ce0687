//! The tool calls of one turn. Every call gets exactly one result.

use alc_ir::{Builtin, ContextTool, HookPoint, ToolBody, ToolId, Value};
use alc_reader::Reading;

use super::Caller;
use super::agent_run::AgentRun;
use super::answer::unreadable;
use super::control::{Action, Site};
use crate::eval::merge_stops;
use crate::machine::{Flow, caught};
use crate::{Code, Failure};
use alc_conversation::cut;
use alc_ir::short_hash;
use alc_journal::Scope;
use alc_journal::Step;
use alc_ports::{ToolCall, ToolResult};

/// From this many turns with the same calls and the same results, each one is a failure.
const REPEATS_THAT_FAIL: usize = 3;
/// The most of a person's edit that the model is shown.
const EDIT_BYTES: usize = 4096;

type Outcome = Result<Value, Failure>;

/// What the model wrote, as a value even if it is broken.
fn written_args(call: &ToolCall) -> Value {
    Value::from_json(&call.arguments)
        .ok()
        .filter(Value::within_limits)
        .unwrap_or_else(|| call.arguments.as_str().into())
}

impl AgentRun<'_> {
    /// A built-in also answers to its older names.
    fn tool_named(&self, name: &str) -> Option<ToolId> {
        let program = self.machine.program;
        let mut tools = self.agent.tools.iter().copied();
        let alias = |id: &ToolId| name != "*" && program[*id].answers_to(name);
        tools.clone().find(|id| program[*id].name == name).or_else(|| tools.find(alias))
    }

    /// Every agent may call `terminate`, unless a tool of its own has that name.
    pub(super) fn is_terminate(&self, name: &str) -> bool {
        let builtin = self
            .tool_named(name)
            .map_or(Builtin::named(name), |id| self.machine.program[id].builtin());
        builtin == Some(Builtin::Terminate)
    }

    fn only_reads(&self, call: &ToolCall) -> bool {
        // A hook may do anything, so under one the calls run in order.
        let is_hooked = |point| !self.cx.hooks_at(point).is_empty();
        if is_hooked(HookPoint::BeforeTool) || is_hooked(HookPoint::AfterResult) {
            return false;
        }
        self.tool_named(&call.name).is_none_or(|id| !self.machine.loaded.can_change_things(id))
    }

    fn is_context_tool(&self, call: &ToolCall, is_it: fn(&ContextTool) -> bool) -> bool {
        let body = self.tool_named(&call.name).map(|id| &self.machine.program[id].body);
        matches!(body, Some(ToolBody::Context(tool)) if is_it(tool))
    }

    /// The tool, and the arguments as its gates will see them.
    fn resolve(&self, call: &ToolCall) -> Result<(ToolId, Reading), Failure> {
        if self.is_terminate(&call.name) {
            return Err(Failure::new(
                Code::Refused,
                "call `terminate` by itself, once you have seen the other results",
            ));
        }
        let tool = self.tool_named(&call.name).ok_or_else(|| {
            let names: Vec<&str> = self
                .state
                .conversation
                .prefix
                .tools
                .iter()
                .map(|tool| tool.name.as_str())
                .collect();
            let known = if names.is_empty() {
                "you have none".to_owned()
            } else {
                format!("you have {}", names.join(", "))
            };
            Failure::new(Code::UnknownTool, format!("there is no tool `{}`; {known}", call.name))
        })?;
        let callee = &self.machine.program[tool];
        let reading = match &callee.body {
            _ if !self.state.may_repair => match Value::from_json(&call.arguments) {
                Ok(args) if args.within_limits() => Ok(Reading::plain(args)),
                _ => Err(alc_reader::Unreadable::Malformed("they are not JSON".to_owned())),
            },
            ToolBody::Mcp(remote) if !remote.is_typed() => {
                alc_reader::arguments_by_schema(&call.arguments, &callee.offered_schema())
            }
            _ => alc_reader::arguments(&call.arguments, &callee.offered_input()),
        };
        let unfit = || format!("the arguments of `{}` do not fit", callee.name);
        Ok((tool, reading.map_err(|why| unreadable(why, "the arguments", &unfit()))?))
    }

    /// The result tells the model of people's edits. Otherwise it would report what it asked for
    /// as what was done.
    async fn run_call(&self, call: &ToolCall, at: Scope) -> Flow<(Outcome, ToolResult)> {
        let (mut edit, path) = (None, at.path().clone());
        self.carry(|it| drop(it.calls.insert(path.clone(), self.kept(call, &path, None))));
        let outcome = caught(match self.resolve(call) {
            Ok((tool, reading)) => {
                let args = self.note_repairs(&call.name, reading, &at).await?;
                let result =
                    self.machine.call_editable(tool, args, Caller::Model, at, &self.cx, &mut edit);
                let result = result.await;
                edit = edit.map(|args| self.machine.program[tool].without_fixed(&args));
                result
            }
            Err(failure) => {
                self.machine.refuse(&call.name, &written_args(call), failure, &at).await
            }
        })?;
        let shown = |args: &Value| cut(&args.to_json(), EDIT_BYTES);
        let own =
            edit.map(|args| format!("[A person changed the arguments to {}]\n", shown(&args)));
        let inner =
            self.machine.journal.history().edits_within(&path).into_iter().map(|(tool, args)| {
                format!(
                    "[This tool called `{tool}`, and a person changed these arguments: {}]\n",
                    shown(&args)
                )
            });
        let result = self.result(call, &outcome, &String::from_iter(own.into_iter().chain(inner)));
        let kept = || self.kept(call, &path, Some(result.clone()));
        self.carry(|carried| drop(carried.calls.insert(path.clone(), kept())));
        Ok((outcome, result))
    }

    /// The arguments as they ran, if the model did not write them as JSON.
    pub(super) fn repaired(&self, call: &ToolCall) -> Option<Value> {
        let is_loose = written_args(call).as_record().is_none();
        Some(is_loose.then(|| self.resolve(call))?.ok()?.1.value)
    }

    pub(super) async fn refuse_all(
        &self,
        calls: &[ToolCall],
        why: &Failure,
        at: &mut Scope,
    ) -> Flow<Vec<Outcome>> {
        let refusal = Failure::new(Code::Refused, format!("not run: {}", why.message));
        let mut outcomes = Vec::new();
        for call in calls {
            outcomes.push(caught(
                self.machine
                    .refuse(
                        &call.name,
                        &written_args(call),
                        refusal.clone(),
                        &at.enter(Step::Named(&call.name)),
                    )
                    .await,
            )?);
        }
        Ok(outcomes)
    }

    /// The failure, if the handler halts on it.
    fn count_failure(&mut self, failure: &Failure) -> Option<Failure> {
        let action = self.state.control.fail(
            failure.class(),
            Site::Call,
            self.harness.correct.circuit_breaker,
        );
        (action == Action::Halt).then(|| failure.clone())
    }

    /// Neighbouring calls that only read run together; the rest run in order. Arguments that
    /// had to be repaired into JSON are left in `calls` as they ran.
    pub(super) async fn run_calls(
        &mut self,
        calls: &mut [ToolCall],
        at: &mut Scope,
    ) -> Flow<Vec<ToolResult>> {
        let limit = calls.len().min(self.harness.max_tool_calls as usize);
        let was_repeating = self.state.repeats.len() + 1 >= REPEATS_THAT_FAIL;
        let mut outcomes: Vec<Outcome> = Vec::with_capacity(calls.len());
        let (mut results, mut fatal) = (Vec::new(), None);
        while outcomes.len() < limit && !self.state.control.is_halted() {
            let rest = &calls[outcomes.len()..limit];
            let group =
                &rest[..rest.iter().take_while(|call| self.only_reads(call)).count().max(1)];
            let running: Vec<_> = group
                .iter()
                .map(|call| self.run_call(call, at.enter(Step::Named(&call.name))))
                .collect();
            for (outcome, result) in merge_stops(self.machine.stalls.all(running).await)? {
                match &outcome {
                    Ok(_) if was_repeating => {}
                    Ok(_) => self.state.control.succeed(),
                    Err(failure) => fatal = fatal.take().or(self.count_failure(failure)),
                }
                outcomes.push(outcome);
                results.push(result);
            }
        }
        let rest = &calls[outcomes.len()..];
        if !rest.is_empty() {
            let too_many =
                Failure::new(Code::Refused, format!("a turn runs at most {limit} calls"));
            outcomes.extend(self.refuse_all(rest, fatal.as_ref().unwrap_or(&too_many), at).await?);
            fatal = fatal.or_else(|| self.count_failure(&too_many));
        }
        let refused = calls.iter().zip(&outcomes).skip(results.len());
        results.extend(refused.map(|(call, outcome)| self.result(call, outcome, "")));
        for (call, outcome) in calls.iter_mut().zip(&outcomes) {
            let updates_todos =
                outcome.is_ok() && self.is_context_tool(call, |it| *it == ContextTool::UpdateTodos);
            if let Some(Ok((_, reading))) = updates_todos.then(|| self.resolve(call)) {
                self.state.todos = reading.value.get("items").cloned().unwrap_or_default();
            }
            if let Some(args) = self.repaired(call) {
                call.arguments = args.to_json();
            }
        }
        let successes = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
        if self.note_repeat(calls, &results) && successes > 0 {
            let message = format!(
                "`{}` has made the same calls, with the same results, {} turns running",
                self.agent.name,
                self.state.repeats.len()
            );
            self.machine
                .note(at.path(), "repeated", Value::Int(self.state.repeats.len() as i64))
                .await?;
            if let Some(last) = results.last_mut() {
                last.text +=
                    "\n[The same call gave the same result again. Try something else, or answer.]";
            }
            fatal = fatal.or_else(|| self.count_failure(&Failure::new(Code::NoProgress, message)));
        } else if was_repeating {
            (0..successes).for_each(|_| self.state.control.succeed());
        }
        fatal.map_or(Ok(results), |failure| Err(self.halt(failure)))
    }

    /// Whether this turn is one too many of the same.
    fn note_repeat(&mut self, calls: &[ToolCall], results: &[ToolResult]) -> bool {
        let parts = calls
            .iter()
            .zip(results)
            .map(|(call, result)| (&call.name, written_args(call), &result.text));
        let signature =
            short_hash(serde_json::to_string(&parts.collect::<Vec<_>>()).unwrap_or_default());
        if self.state.repeats.last() != Some(&signature) {
            self.state.repeats.clear();
        }
        self.state.repeats.push(signature);
        self.state.repeats.len() >= REPEATS_THAT_FAIL
    }

    fn result(&self, call: &ToolCall, outcome: &Outcome, edits: &str) -> ToolResult {
        let mut text = match outcome {
            Ok(value) => value.to_text(),
            Err(failure) => format!("{}: {}", failure.code, failure.message),
        };
        let attachments = self.machine.journal.history().attachments(&text);
        text.insert_str(0, edits);
        // A skill is instructions, and is wrong with its middle cut out.
        if !self.is_context_tool(call, |it| matches!(it, ContextTool::LoadSkill(_))) {
            text = cut(&text, self.harness.max_output_bytes as usize);
        }
        ToolResult { call_id: call.id.clone(), text, is_error: outcome.is_err(), attachments }
    }
}
