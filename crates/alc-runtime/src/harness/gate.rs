//! The way of every tool call, by a model or by a workflow: type, hooks, gates, then the effect.

use alc_ir::{HookPoint, Tool, ToolBody, ToolId, Value};

use super::admission::{Decision, Leave};

use super::inquiry::Attempt;
use super::intent::{TOO_LARGE, fit_result};
use crate::context::Context;
use crate::eval::{rejection, value_read};
use crate::machine::{Flow, Machine, Mode, Request, Stop, caught};
use crate::{Code, Failure, Ports};
use crate::{Met, Progress};
use alc_journal::Step;
use alc_journal::{Answer, Breach, Event, Intent, Question, Scope, ToolOutcome};
use alc_ports::{Durability, ToolRequest};

/// A program works on a whole result, so its cap is far above a model's.
const PROGRAM_OUTPUT_BYTES: usize = alc_ir::MAX_VALUE_BYTES / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Model,
    Program,
    /// A person asked for the rollback, and that is the approval.
    Rollback,
}

fn outcome(event: &Event) -> Option<ToolOutcome> {
    if let Event::Tool(outcome) = event { Some(outcome.clone()) } else { None }
}

pub(super) fn describe(name: &str, args: &Value) -> String {
    format!("tool: {name}\nargs: {}", args.to_json())
}

fn hook_argument(tool: &Tool, args: &Value, result: Option<Value>) -> Value {
    let call = [("tool", tool.name.as_str().into()), ("args", args.clone())];
    Value::record(call.into_iter().chain(result.map(|result| ("result", result))))
}

impl Machine<'_> {
    pub(crate) async fn call_tool(
        &self,
        id: ToolId,
        args: Value,
        caller: Caller,
        at: Scope,
        cx: &Context,
    ) -> Flow {
        self.call_editable(id, args, caller, at, cx, &mut None).await
    }

    /// `edit` gets the arguments that a person put in place of `args`, however the call ends.
    pub(super) async fn call_editable(
        &self,
        id: ToolId,
        args: Value,
        caller: Caller,
        mut at: Scope,
        cx: &Context,
        edit: &mut Option<Value>,
    ) -> Flow {
        let tool = &self.program[id];
        let (call, is_admitted) =
            match caught(self.constrain(id, &args, caller, &mut at, cx, edit).await)? {
                Ok((_, Decision::Refuse(broken))) => {
                    let why = Vec::from_iter(broken.iter().map(Breach::to_string)).join("; ");
                    let failure =
                        Failure::new(Code::Refused, format!("`{}` was not run: {why}", tool.name));
                    return self.refuse_by(&tool.name, &args, failure, broken, &at).await;
                }
                Ok((call, decision)) => (call, matches!(decision, Decision::Admitted)),
                Err(failure) => return self.refuse(&tool.name, &args, failure, &at).await,
            };
        let args = call.args.clone();
        let mut result = match caught(self.execute(call, is_admitted, &mut at, cx).await)? {
            Err(failure) if caller == Caller::Model => Err(self.for_parent(tool, failure)),
            other => other,
        }?;
        for hook in cx.hooks_at(HookPoint::AfterResult) {
            let hooked = caught(
                self.run_hook(&hook, hook_argument(tool, &args, Some(result)), &mut at, cx).await,
            )?;
            let withheld = |why| {
                Failure::new(
                    Code::Refused,
                    format!("`{}` ran, and its result is withheld: {why}", tool.name),
                )
            };
            result = hooked.map_err(|failure| withheld(failure.message))?;
            if caller != Caller::Model {
                result = tool.output.conform(&result).map_err(|m| {
                    Failure::new(Code::TypeMismatch, format!("a hook's result: {m}"))
                })?;
            }
        }
        Ok(result)
    }

    /// A worker's failure quotes its answers and its tools, and its parent may see only an answer.
    /// The journal keeps the whole message.
    fn for_parent(&self, tool: &Tool, mut failure: Failure) -> Failure {
        let ToolBody::Function(function) = tool.body else { return failure };
        if failure.code == Code::Failed || self.program.reach(function).agents.is_empty() {
            return failure;
        }
        let message = format!("`{}` gave no answer. {}", tool.name, failure.code.explanation());
        failure.message = message;
        failure
    }

    /// Puts a refusal on record as the call's result.
    pub(super) async fn refuse(
        &self,
        name: &str,
        args: &Value,
        failure: Failure,
        at: &Scope,
    ) -> Flow {
        self.refuse_by(name, args, failure, Vec::new(), at).await
    }

    async fn refuse_by(
        &self,
        name: &str,
        args: &Value,
        failure: Failure,
        broken: Vec<Breach>,
        at: &Scope,
    ) -> Flow {
        let describe = || describe(name, args);
        let request = Request::new(at.path(), &describe);
        if let Some(outcome) = self.recorded(&request, outcome)? {
            return match (&self.mode, outcome.ran) {
                (Mode::Replay(replaying), true) => {
                    Err(replaying.differs(at.path(), format!("a refusal: {}", failure.message)))
                }
                _ => Ok(outcome.result?),
            };
        }
        let result = Err(failure);
        self.notice(Progress::ToolFinished { tool: name, outcome: &result });
        let refused = ToolOutcome {
            args: args.clone(),
            broken,
            ..ToolOutcome::new(name, false, result.clone())
        };
        self.append(&request, Event::Tool(refused), Durability::Written).await?;
        Ok(result?)
    }

    /// The call after any edit by the person who approved it, and what is to become of it.
    async fn constrain(
        &self,
        id: ToolId,
        args: &Value,
        caller: Caller,
        at: &mut Scope,
        cx: &Context,
        edit: &mut Option<Value>,
    ) -> Flow<(Intent, Decision)> {
        let tool = &self.program[id];
        let args = self.as_resolved(id, args, &at.child(Step::Path, 0), cx).await?;
        let mut call = self.prepare(id, &args, caller, at, cx).await?;
        let (mut leave, mut edits) = (Leave::default(), 0);
        // The rules are checked again after an approval. Each round waives another, so this ends.
        loop {
            let decision = match caller {
                Caller::Rollback => Decision::Run,
                _ => self.decide(&mut call, &leave, at, cx).await?,
            };
            let Decision::Ask(broken, by) = decision else {
                self.repeat_refusal(&call, at)?;
                return Ok((call, decision));
            };
            let asking = at.enter(Step::Approval);
            if !self.journal.history().is_asked(asking.path()) {
                // Nobody is asked about a call that would be refused anyway.
                let earlier = self.journal.history().find(at.path(), outcome);
                match (earlier, self.ports()) {
                    (Some(ToolOutcome { ran: false, result: Err(failure), broken, .. }), _)
                        if broken.is_empty() =>
                    {
                        return Err(failure.into());
                    }
                    (_, Some(ports)) => ports.tools.screen(&self.tool_request(&call))?,
                    (_, None) => {}
                }
            }
            let within = cx.body_of.filter(|_| caller == Caller::Program);
            let within = within.map(|outer| self.program[outer].name.clone());
            let question = Question::approval(tool, call.args.clone(), within, broken.clone(), by);
            match self.ask(asking.path(), question, cx).await? {
                Answer::Approve => {}
                Answer::Edit(args) => {
                    edits += 1;
                    let resolving = at.child(Step::Path, edits);
                    let args = self.as_resolved(id, edit.insert(args), &resolving, cx).await?;
                    call = self.prepare(id, &args, caller, at, cx).await?;
                }
                other => {
                    return Err(rejection(&format!("this call of `{}`", tool.name), &other).into());
                }
            }
            match by.is_operator() {
                true => leave.of_operator.get_or_insert_default().extend(broken),
                false => leave.of_user = true,
            }
        }
    }

    /// A refusal on the way through the gates is on record with the arguments as they were given,
    /// so a later pass must meet it there too.
    fn repeat_refusal(&self, call: &Intent, at: &Scope) -> Flow<()> {
        let history = self.journal.history();
        match history.outcome(at.path()) {
            Some(ToolOutcome { ran: false, result: Err(failure), args, broken, .. })
                if broken.is_empty()
                    && !args.is_null()
                    && args.to_json() != call.args.to_json() =>
            {
                Err(failure.clone().into())
            }
            _ => Ok(()),
        }
    }

    /// A gate that looks at a file tool's path sees where it leads, and that is what then runs.
    async fn as_resolved(&self, id: ToolId, args: &Value, at: &Scope, cx: &Context) -> Flow {
        let tool = &self.program[id];
        let is_watched = cx.approvals.iter().any(|approval| tool.answers_to(&approval.tool))
            || cx.rules.iter().any(|rule| tool.answers_to(&rule.tool))
            || !cx.hooks_at(HookPoint::BeforeTool).is_empty();
        let (Some(fields), Some(written), true) =
            (args.as_record(), args.get("path"), is_watched && tool.builtin().is_some())
        else {
            return Ok(args.clone());
        };
        let describe = || format!("the path {written}");
        let request = Request::new(at.path(), &describe);
        // Only a path that changes is put on record. One that has passed a gate stays as it was.
        let is_past = || self.journal.history().has_gone_past(at);
        let is_recorded = !self.journal.history().at(at.path()).is_empty();
        let path = match &self.mode {
            _ if is_recorded => self.recorded(&request, value_read)?,
            Mode::Live(ports, _) => {
                let call = ToolRequest {
                    tool,
                    args,
                    deps: &self.start.deps,
                    body: None,
                    key: "",
                    confinement: &cx.confinement,
                    max_output_bytes: 0,
                    for_model: false,
                };
                let path = ports.tools.resolve_path(&call).map(Value::from);
                let path = path.filter(|path| path != written && !is_past());
                if let Some(path) = &path {
                    self.append(&request, Event::Read(path.clone()), Durability::Written).await?;
                }
                path
            }
            _ => None,
        };
        let path = path.map(|path| ("path".to_owned(), path));
        Ok(path.map_or_else(|| args.clone(), |path| fields.with([path])))
    }

    async fn prepare(
        &self,
        id: ToolId,
        args: &Value,
        caller: Caller,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow<Intent> {
        let tool = &self.program[id];
        let unfit = |mismatch| {
            Failure::new(
                Code::TypeMismatch,
                format!("the arguments of `{}` do not fit: {mismatch}", tool.name),
            )
        };
        let args = tool.input.conform(&tool.with_fixed(args, &self.start.deps)?).map_err(unfit)?;
        for hook in cx.hooks_at(HookPoint::BeforeTool) {
            match caught(self.run_hook(&hook, hook_argument(tool, &args, None), at, cx).await)? {
                Ok(Value::Bool(false)) => {
                    return Err(Failure::new(
                        Code::Refused,
                        format!("a hook refused `{}`", tool.name),
                    )
                    .into());
                }
                Err(failure) => return Err(Failure::new(Code::Refused, failure.message).into()),
                Ok(_) => {}
            }
        }
        let body = match (&tool.body, tool.function()) {
            (ToolBody::Http(_), Some(body)) => {
                Some(self.call(body, vec![args.clone()], &mut Scope::default(), cx).await?)
            }
            _ => None,
        };
        let for_model = caller == Caller::Model;
        let cap = cx
            .harness
            .filter(|_| for_model)
            .map(|harness| self.program[harness].max_output_bytes as usize);
        // A server that has seen a key with one call would refuse it for another.
        let withdrawn = self.journal.history().withdrawn_call(at.path()).map(str::to_owned);
        let own = withdrawn.as_ref().map(|_| alc_ir::short_hash(describe(&tool.name, &args)));
        let apart = own.filter(|own| Some(own) != withdrawn.as_ref());
        let keyed = apart.map(|own| at.path().child(Step::Named(&own), 0));
        Ok(Intent {
            tool: id,
            name: tool.name.clone(),
            args,
            body,
            key: self.key(keyed.as_ref().unwrap_or(at.path())),
            confinement: cx.confinement.clone(),
            timeout_millis: cx.tool_timeout_millis.filter(|_| tool.timeout_millis.is_none()),
            max_output_bytes: cap.unwrap_or(PROGRAM_OUTPUT_BYTES),
            for_model,
            snapshot: None,
            tally: Default::default(),
        })
    }

    /// The last steps before a call goes on record: it fails if the call is refused after all.
    pub(super) async fn make_ready(
        &self,
        call: &mut Intent,
        request: &Request<'_>,
        cx: &Context,
    ) -> Flow<&Ports> {
        let tool = &self.program[call.tool];
        self.wait_for_outcomes(request.path)?;
        self.wait_for_secrets(request.path, tool, cx).await?;
        let ports = self.live(request, cx)?;
        if !matches!(tool.body, ToolBody::Function(_)) {
            ports.tools.screen(&self.tool_request(call))?;
        }
        if tool.effect.is_side_effect() {
            call.snapshot = ports.tools.snapshot(&self.tool_request(call)).await?;
        }
        self.live(request, cx)
    }

    /// A result on record. After a move, its tool may have another type than it was checked against.
    fn refit(&self, outcome: ToolOutcome, call: &Intent, at: &Scope) -> Flow {
        let unfit = outcome.unfit.as_ref().filter(|it| it.as_str() != Some(TOO_LARGE));
        let has_moved = self.journal.history().moved_to().is_some();
        let given = outcome.result.as_ref().ok().or(unfit).filter(|_| has_moved).cloned();
        match (given.map(|it| fit_result(&self.program[call.tool], it, call.for_model)), &self.mode)
        {
            (Some(Ok(value)), _) => Ok(value),
            (Some(Err((why, _))), Mode::Replay(it))
                if outcome.result.is_ok() && !call.for_model =>
            {
                Err(it.differs(at.path(), why.message))
            }
            _ => Ok(outcome.result?),
        }
    }

    async fn execute(
        &self,
        mut call: Intent,
        is_admitted: bool,
        at: &mut Scope,
        cx: &Context,
    ) -> Flow {
        let tool = &self.program[call.tool];
        let (path, args) = (at.path().clone(), call.args.clone());
        let describe = || describe(&tool.name, &args);
        let request = Request::new(&path, &describe);
        let recorded = self.recorded(&request, outcome)?;
        self.meet(&path, || Met::Tool(call.tool));
        if let ToolBody::Function(function) = tool.body {
            if recorded.is_none() {
                self.notice(Progress::ToolStarted { tool: &tool.name, args: &args });
            }
            let mut inner = cx.delegated();
            inner.tool_timeout_millis = tool.timeout_millis.or(cx.tool_timeout_millis);
            inner.body_of = Some(call.tool);
            let result = caught(self.call(function, vec![args.clone()], at, &inner).await)?;
            let result = match recorded {
                None => self.conclude(&request, &call, result, 0, false).await?,
                Some(_) => {
                    result.and_then(|it| fit_result(tool, it, call.for_model).map_err(|it| it.0))
                }
            };
            self.meet(&path, || Met::Ending(result.clone()));
            return Ok(result?);
        }
        if let Some(outcome) = recorded {
            return self.refit(outcome, &call, at);
        }
        let ready = match self.ports().filter(|_| is_admitted) {
            Some(ports) => Ok(ports),
            None => self.make_ready(&mut call, &request, cx).await,
        };
        let ports = match ready {
            Err(Stop::Failed(failure)) => return self.refuse(&tool.name, &args, failure, at).await,
            other => other?,
        };
        if tool.effect.is_side_effect() {
            if !is_admitted {
                self.note_intent(&request, &call).await?;
            }
            return self.commit(&request, &call, Attempt::First, false, ports).await;
        }
        let began = ports.clock.now();
        let result = self.read(&path, &call, ports, cx).await?;
        let millis = ports.clock.now().saturating_sub(began);
        self.conclude(&request, &call, result, millis, false).await?.map_err(Stop::Failed)
    }
}
