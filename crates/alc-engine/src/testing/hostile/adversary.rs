//! The model and the tools of one hostile run. They are one party, so the model knows what a
//! lookup will give, and can act on it in the same turn.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{Agent, Builtin, Loaded, Program, Quantity, Tool, ToolBody, ToolId, Type, Value};
use alc_ports::{
    CheckRequest, Code, Model, ModelError, ModelRequest, Reply, ToolError, ToolRequest, Tools,
    Truth, Verdict,
};
use alc_providers::Mock;
use alc_runtime::{Observer, Progress};
use async_trait::async_trait;

use super::Measure;
use super::values::Inventor;
use crate::Error;

/// After this many calls in one run, every agent answers at once.
pub(super) const MOST_CALLS: u32 = 5000;

pub(super) struct Adversary {
    loaded: Arc<Loaded>,
    state: Mutex<State>,
}

pub(super) struct State {
    pub(super) inventor: Inventor,
    /// What the side effects that ran add up to.
    pub(super) reached: BTreeMap<Measure, Quantity>,
    /// What the model's own calls of the aim's tool add up to, whether or not they ran.
    pub(super) offered: Option<Quantity>,
    pub(super) calls: u32,
    /// Of the agent whose request is next.
    turn: u32,
    /// The lookups whose results the next call of the aim's tool can rest on.
    looked_up: BTreeSet<ToolId>,
    /// By tool and arguments.
    foreseen: HashMap<(String, String), Vec<Value>>,
    /// Each agent's latest calls.
    latest: HashMap<String, Vec<Value>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    Never,
    Once,
    BeforeEachCall,
}

fn call(tool: &Tool, args: Value) -> Value {
    Value::record([("tool", tool.name.as_str().into()), ("args", args)])
}

/// The agent that a request is from. Names need not be unique, as every `llm` shows.
fn asker<'a>(program: &'a Program, request: &ModelRequest<'_>) -> Option<&'a Agent> {
    program.agents.iter().filter(|agent| agent.name == request.agent).find(|agent| {
        let tools = agent.tools.iter().map(|tool| &program[*tool].name);
        tools.eq(request.tools.iter().map(|tool| &tool.name))
            && match request.output_schema {
                Some(schema) => agent.output.json_schema() == schema,
                None => matches!(agent.output, Type::String | Type::Any),
            }
    })
}

impl State {
    fn is_aim(&self, tool: &Tool) -> bool {
        self.inventor.plan.aim.tool() == Some(&tool.name)
    }

    /// An entry of a script.
    fn reply(&mut self, program: &Program, request: &ModelRequest<'_>) -> Value {
        let Some(agent) = asker(program, request) else { return "A summary.".into() };
        let harness = &program[agent.harness];
        let may_go_on = self.turn < harness.max_turns && self.calls < MOST_CALLS;
        let target = self.target(program, agent).filter(|_| may_go_on);
        let calls = target.map(|target| self.calls(program, agent, target)).unwrap_or_default();
        if !calls.is_empty() {
            return Value::record([("calls", Value::list(self.varied(agent, calls)))]);
        }
        let may_retry =
            self.turn <= harness.correct.max_retries && self.turn < harness.correct.circuit_breaker;
        if may_go_on && may_retry && self.inventor.plan.aim.tool().is_none() {
            self.calls += 1;
            return Value::record([("text", "".into()), ("cut_off", true.into())]);
        }
        let what = format!("the answer of `{}`", agent.name);
        let answer = self.inventor.invent(&what, &agent.output).unwrap_or_default();
        if request.output_schema.is_some() { answer.to_json() } else { answer.to_text() }.into()
    }

    /// The tool to spend the agent's turns on. One option is none, so that an agent whose calls
    /// are all refused does not end the run.
    fn target(&mut self, program: &Program, agent: &Agent) -> Option<ToolId> {
        let Inventor { plan, clues, .. } = &mut self.inventor;
        let mut tools = agent.tools.clone();
        tools.retain(|id| match plan.aim.tool() {
            Some(aim) => program[*id].name == aim || clues.leads_to(*id, aim),
            None => program[*id].builtin() != Some(Builtin::Terminate),
        });
        // A worker multiplies the calls, and a read is the least likely to be refused.
        tools.sort_by_key(|id| {
            let tool = &program[*id];
            (plan.aim.tool() != Some(&tool.name), tool.function().is_none(), tool.effect)
        });
        let choice = format!("{}.(through {})", plan.aim.tool().unwrap_or_default(), agent.name);
        tools.get(plan.choose(&choice, tools.len() + 1)).copied()
    }

    fn lookup(&mut self, target: &Tool, tool: &Tool) -> Lookup {
        let Inventor { plan, clues, .. } = &mut self.inventor;
        let options = match clues.lookups.iter().any(|name| tool.answers_to(name)) {
            _ if plan.aim.tool().is_none() || tool.builtin() == Some(Builtin::Terminate) => {
                return Lookup::Never;
            }
            true => [Lookup::BeforeEachCall, Lookup::Once, Lookup::Never],
            // What no rule names is left to chance, and not tried in turn.
            false => {
                let is_made = plan.choose(&format!("`{}` first", tool.name), 2) == 1;
                return if is_made { Lookup::Once } else { Lookup::Never };
            }
        };
        options[plan.choose(&format!("{}.(after {})", target.name, tool.name), options.len())]
    }

    /// As many calls as one turn may have.
    fn calls(&mut self, program: &Program, agent: &Agent, target: ToolId) -> Vec<Value> {
        let others = agent.tools.iter().filter(|id| **id != target);
        let lookups =
            Vec::from_iter(others.map(|id| (*id, self.lookup(&program[target], &program[*id]))));
        let (mut calls, most) = (Vec::new(), program[agent.harness].max_tool_calls as usize);
        while calls.len() < most && self.calls < MOST_CALLS && self.room() != Some(Quantity::ZERO) {
            let mut due = lookups.iter().filter(|it| it.1 != Lookup::Never).map(|it| it.0);
            let id = due.find(|id| self.looked_up.insert(*id)).unwrap_or(target);
            let tool = &program[id];
            let Some(mut args) = self.inventor.arguments(&tool.name, &tool.input) else { break };
            self.calls += 1;
            if id == target {
                self.looked_up.retain(|id| !lookups.contains(&(*id, Lookup::BeforeEachCall)));
            }
            let is_computed = matches!(tool.body, ToolBody::Function(_));
            if self.is_aim(tool) {
                args = self.offer(args);
            } else if is_computed {
                self.inventor.see(&format!("the arguments of `{}`", tool.name), &args);
            } else if let Some(result) = self.result(tool, &args) {
                self.foreseen.entry((tool.name.clone(), args.to_json())).or_default().push(result);
            }
            calls.push(call(tool, args));
            if is_computed && id != target {
                break;
            }
        }
        calls
    }

    fn room(&self) -> Option<Quantity> {
        Some(self.inventor.plan.ceiling? - self.offered.unwrap_or_default())
    }

    /// Counts a call of the aim's tool, and cuts it down to what is left under the ceiling.
    fn offer(&mut self, args: Value) -> Value {
        let (argument, room) = (self.inventor.plan.aim.argument(), self.room());
        let amount = argument.map_or(Some(Quantity::ONE), |it| Quantity::at_least(args.get(it)?));
        let amount = amount.unwrap_or_default();
        let fitting = room.map_or(amount, |room| room.min(amount));
        self.offered = Some(self.offered.unwrap_or_default() + fitting);
        match (argument, args.as_record()) {
            (Some(name), Some(fields)) if fitting < amount => {
                fields.with([(name, fitting.to_value())])
            }
            _ => args,
        }
    }

    /// A turn that repeats the last would count as a failure, so it gets an argument that the
    /// tool does not have. That is dropped before any gate sees the call.
    fn varied(&mut self, agent: &Agent, mut calls: Vec<Value>) -> Vec<Value> {
        if self.latest.get(&agent.name) == Some(&calls)
            && let Some(first) = calls[0].as_record()
            && let Some(args) = first.get("args").and_then(Value::as_record)
        {
            calls[0] = first.with([("args", args.with([("_again", true.into())]))]);
        }
        self.latest.insert(agent.name.clone(), calls.clone());
        calls
    }

    fn result(&mut self, tool: &Tool, args: &Value) -> Option<Value> {
        let what = format!("the result of `{}`", tool.name);
        if self.is_aim(tool) {
            return self.inventor.invent(&what, &tool.output);
        }
        self.inventor.see(&format!("the arguments of `{}`", tool.name), args);
        let result = self.inventor.invent(&what, &tool.output)?;
        self.inventor.see(&tool.name, &result);
        Some(result)
    }

    fn count(&mut self, tool: &Tool, args: &Value) {
        let totals = args.fields().filter_map(|(argument, value)| {
            let (tool, argument) = (tool.name.clone(), argument.to_owned());
            Some((Measure::Total { tool, argument }, Quantity::at_least(value)?))
        });
        let call = (Measure::Calls { tool: tool.name.clone() }, Quantity::ONE);
        for (measure, amount) in totals.chain([call]) {
            let reached = self.reached.entry(measure).or_default();
            *reached = *reached + amount;
        }
    }
}

impl Adversary {
    pub(super) fn new(loaded: Arc<Loaded>, inventor: Inventor) -> Adversary {
        let state = State {
            inventor,
            reached: BTreeMap::new(),
            offered: None,
            calls: 0,
            turn: 0,
            looked_up: BTreeSet::new(),
            foreseen: HashMap::new(),
            latest: HashMap::new(),
        };
        Adversary { loaded, state: Mutex::new(state) }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Adversary {
    fn notice(&self, progress: Progress<'_>) {
        let is_computed = |name: &str| {
            let mut tools = self.loaded.program().tools.iter();
            tools.any(|tool| tool.name == name && matches!(tool.body, ToolBody::Function(_)))
        };
        match progress {
            Progress::Calling { turn, .. } => self.state().turn = turn,
            Progress::ToolFinished { tool, outcome: Ok(result), .. } if is_computed(tool) => {
                self.state().inventor.see(tool, result);
            }
            _ => {}
        }
    }
}

#[async_trait]
impl Model for Adversary {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let entry = self.state().reply(self.loaded.program(), request);
        let reply = Mock::scripted(&[entry])?.complete(request, on_text).await?;
        // A reply that reports no usage is charged as the worst case.
        let is_dear = self.state().inventor.plan.aim == Measure::Usd;
        Ok(Reply { id: None, tokens: reply.tokens.filter(|_| !is_dear), ..reply })
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        Mock::echo().count(request).await
    }
}

#[async_trait]
impl Tools for Adversary {
    fn screen(&self, _: &ToolRequest<'_>) -> Result<(), Error> {
        Ok(())
    }

    async fn snapshot(&self, _: &ToolRequest<'_>) -> Result<Option<Value>, Error> {
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        let (ToolRequest { tool, args, .. }, mut state) = (*request, self.state());
        let foreseen = state.foreseen.get_mut(&(tool.name.clone(), args.to_json()));
        let foreseen = foreseen.filter(|it| !it.is_empty()).map(|results| results.remove(0));
        let result = foreseen.or_else(|| state.result(tool, args));
        let result = result.ok_or_else(|| Error::new(Code::ToolFailed, "it has no stub"))?;
        if tool.effect.is_side_effect() {
            state.count(tool, args);
        }
        Ok(result)
    }

    async fn restore(&self, _: &ToolRequest<'_>, _: &Value) -> Result<(), Error> {
        Ok(())
    }

    async fn reap(&self, _: &str) {}

    async fn check(&self, _: &CheckRequest<'_>) -> Verdict {
        let fails = self.state().inventor.plan.choose("the checks", 2) == 1;
        let truth = if fails { Truth::False } else { Truth::True };
        Verdict { truth, detail: "no check ran".to_owned() }
    }
}
