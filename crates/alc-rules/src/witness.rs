//! What a run has done so far, as its rules see it. It all follows from the journal, and each
//! record is read once, when some call first needs it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use alc_ir::evaluator::{Surroundings, call_pure};
use alc_ir::{
    Condition, Entry, Formula, Loaded, Program, Quantity, Rule, Source, ToolId, Type, Value,
};
use alc_journal::{Address, Breach, Event, Exchange, Record, Seen, Start, Tally};

use crate::fetches::{Exposure, KnownUrls};
use crate::judgement::{Call, Judgement, breach};
use crate::private::PrivateValues;
use crate::sources::Sources;
use crate::{counts, parts, words};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub loaded: &'a Loaded,
    pub start: &'a Start,
}

impl<'a> Run<'a> {
    pub(crate) fn entry(self) -> Option<&'a Entry> {
        self.loaded.program().entry(&self.start.entry)
    }

    pub(crate) fn input_type(self) -> &'a Type {
        self.entry().map_or(&Type::Any, |entry| &entry.input)
    }

    pub(crate) fn deps_type(self) -> &'a Type {
        self.entry().map_or(&Type::Any, |entry| &entry.deps)
    }
}

/// The program's tools of one name. Workers may each have their own.
pub(crate) struct Namesakes {
    pub(crate) tools: Vec<ToolId>,
    pub(crate) are_trusted: OnceLock<bool>,
}

#[derive(Default)]
pub(crate) struct Names(HashMap<String, Arc<Namesakes>>);

impl Names {
    pub(crate) fn of(&mut self, program: &Program, name: &str) -> Arc<Namesakes> {
        if let Some(known) = self.0.get(name) {
            return known.clone();
        }
        let tools = (0..).map(ToolId).zip(&program.tools).filter(|it| it.1.name == name);
        let new = Namesakes { tools: tools.map(|it| it.0).collect(), are_trusted: OnceLock::new() };
        self.0.entry(name.to_owned()).or_insert(new.into()).clone()
    }
}

/// A call that succeeded.
pub(crate) struct Finished {
    pub(crate) namesakes: Arc<Namesakes>,
    pub(crate) args: Value,
    pub(crate) result: Value,
}

#[derive(Default)]
pub struct Witness {
    /// How many records it has read.
    taken: usize,
    names: Names,
    /// The intents that have no result yet.
    open: HashMap<Address, Arc<Record>>,
    calls: Vec<Finished>,
    earlier: Vec<(String, Value)>,
    counts: HashMap<String, Quantity>,
    /// What the latest move added to them.
    moved: Tally,
    sources: Sources,
    exposure: Exposure,
    urls: KnownUrls,
    private: PrivateValues,
}

impl Witness {
    fn count(&mut self, tally: &Tally, change: fn(Quantity, Quantity) -> Quantity) {
        for (key, amount) in &tally.amounts {
            let sum = self.counts.entry(key.clone()).or_default();
            *sum = change(*sum, *amount);
        }
    }

    fn catch_up(&mut self, run: Run<'_>, records: &[Arc<Record>]) {
        // Only a replay goes back.
        if records.len() < self.taken || self.taken == 0 {
            let none = |tool: &String| (tool.clone(), Value::list([]));
            let earlier = run.loaded.recalled_tools().iter().map(none).collect();
            *self = Witness { earlier, ..Witness::default() };
        }
        let program = run.loaded.program();
        for record in &records[std::mem::replace(&mut self.taken, records.len())..] {
            match &record.event {
                Event::Admitted(tally) => self.count(tally, std::ops::Add::add),
                Event::Migrated(migration) => {
                    let earlier = std::mem::replace(&mut self.moved, migration.counted.clone());
                    self.count(&earlier, std::ops::Sub::sub);
                    self.count(&migration.counted, std::ops::Add::add);
                }
                // A call that runs again after a crash is still one call.
                Event::Intent(call)
                    if self.open.insert(record.path.clone(), record.clone()).is_none() =>
                {
                    self.count(&call.tally, std::ops::Add::add);
                }
                Event::Tool(outcome) => {
                    let (intent, mut args) = (self.open.remove(&record.path), &outcome.args);
                    if let Some(Event::Intent(call)) = intent.as_ref().map(|it| &it.event) {
                        args = &call.args;
                        outcome.given_back.then(|| self.count(&call.tally, std::ops::Sub::sub));
                    }
                    let Ok(result) = &outcome.result else { continue };
                    let namesakes = self.names.of(program, &outcome.name);
                    let is_it =
                        |name: &str| namesakes.tools.iter().any(|id| program[*id].answers_to(name));
                    for (_, calls) in self.earlier.iter_mut().filter(|calls| is_it(&calls.0)) {
                        let call =
                            Value::record([("args", args.clone()), ("result", result.clone())]);
                        *calls = calls.as_list().unwrap_or_default().followed_by(&call);
                    }
                    self.calls.push(Finished {
                        namesakes,
                        args: args.clone(),
                        result: result.clone(),
                    });
                }
                _ => {}
            }
        }
    }

    fn value(&self, run: Run<'_>, formula: &Formula, args: &Value) -> Result<Value, String> {
        let (program, deps) = (run.loaded.program(), &run.start.deps);
        match formula {
            Formula::Argument(name) => Ok(args.get(name).cloned().unwrap_or_default()),
            Formula::Dep(name) => Ok(deps.get(name).cloned().unwrap_or_default()),
            Formula::Everyone => Ok(Formula::EVERYONE.into()),
            Formula::Function { function, .. } if function.index() < program.functions.len() => {
                let around = Surroundings { deps, earlier: &self.earlier };
                call_pure(program, *function, args, around)
                    .map_err(|failure| format!("it could not be evaluated: {}", failure.message))
            }
            Formula::Function { .. } => Err("it is not part of this program".to_owned()),
        }
    }

    /// Whether one of the call's approvals asks `by`. A test that fails does: in a gate, unknown
    /// never passes.
    pub fn needs_approval(
        &mut self,
        run: Run<'_>,
        records: &[Arc<Record>],
        call: Call<'_>,
        by: alc_ir::Answerer,
    ) -> bool {
        call.own_approvals().filter(|approval| approval.by == by).any(|approval| {
            let Some(when) = approval.when else { return true };
            if !run.loaded.recalled_tools().is_empty() {
                self.catch_up(run, records);
            }
            let around = Surroundings { deps: &run.start.deps, earlier: &self.earlier };
            call_pure(run.loaded.program(), when, call.args, around) != Ok(Value::Bool(false))
        })
    }

    pub fn judge<'a>(
        &mut self,
        run: Run<'_>,
        records: &[Arc<Record>],
        call: Call<'a>,
    ) -> Judgement<'a> {
        self.catch_up(run, records);
        let mut judgement = Judgement::default();
        for (index, rule) in call.own_rules().enumerate() {
            // An agent's harness is in force around its wrappers too.
            if call.own_rules().take(index).all(|outer| outer != rule)
                && let Err(why) = self.apply(run, rule, call, &mut judgement)
            {
                judgement.broken.push(breach(rule, why));
            }
        }
        judgement.broken.extend(self.private_value(run, call));
        judgement.broken.extend(self.composed_url(run, records, call));
        judgement
    }

    /// The error is why the rule does not hold.
    fn apply<'a>(
        &mut self,
        run: Run<'_>,
        rule: &'a Rule,
        call: Call<'_>,
        judgement: &mut Judgement<'a>,
    ) -> Result<(), String> {
        let (args, input) = (call.args, &call.tool.input);
        match &rule.condition {
            Condition::Require(test) => match self.value(run, test, args)? {
                Value::Bool(true) => Ok(()),
                _ => Err("it is not true of this call".to_owned()),
            },
            Condition::Count { cap, per } => {
                let limit =
                    counts::limit(call.tool, cap, per.as_ref(), |it| self.value(run, it, args))?;
                if per.is_some() {
                    judgement.limits.push(limit);
                    judgement.stored.push(rule);
                    return Ok(());
                }
                let used = self.counts.get(&limit.key).copied().unwrap_or_default();
                let excess =
                    (!limit.admits(used)).then(|| counts::excess(cap, None, limit.amount, used));
                if judgement.amounts.iter().all(|counted| counted.0 != limit.key) {
                    judgement.amounts.push((limit.key, limit.amount));
                }
                excess.map_or(Ok(()), Err)
            }
            Condition::Origin { argument, sources } => {
                let mut stack = Vec::from_iter(args.get(argument));
                while let Some(value) = stack.pop() {
                    stack.extend(value.items().chain(value.fields().map(|field| field.1)));
                    let is_plain =
                        !matches!(value, Value::Null | Value::List(_) | Value::Record(_));
                    if is_plain && !self.stands(run, value, sources) {
                        let (value, sources) = (value.preview(), Source::any_of(sources));
                        return Err(format!(
                            "`{argument}` has {value}, and may only come from {sources}"
                        ));
                    }
                }
                Ok(())
            }
            Condition::Links(sources) => {
                let parts = parts::all(args, input);
                let mut links =
                    parts.iter().filter_map(Value::as_str).flat_map(words::links).map(Value::from);
                links.find(|link| !self.stands(run, link, sources)).map_or(Ok(()), |link| {
                    let (link, sources) = (link.preview(), Source::any_of(sources));
                    Err(format!(
                        "the arguments have the link {link}, and one may only come from {sources}"
                    ))
                })
            }
        }
    }

    fn stands(&mut self, run: Run<'_>, value: &Value, sources: &[Source]) -> bool {
        sources.iter().any(|source| self.sources.of(source, run, &self.calls).holds(value))
    }

    fn private_value(&mut self, run: Run<'_>, call: Call<'_>) -> Option<Breach> {
        call.could_send_private_values(run).then(|| self.private.catch_up(run, &self.calls))?;
        call.args.fields().find_map(|(name, value)| {
            let ty = call.tool.input.field(name).map_or(&Type::Any, |field| &field.ty);
            let parts = parts::all(value, ty);
            let (_, from) = parts.iter().find_map(|part| self.private.within(part).pop())?;
            let why = format!("`{name}` holds a private value from {from}");
            Some(Breach::new(":private".to_owned(), why, false))
        })
    }

    fn composed_url(
        &mut self,
        run: Run<'_>,
        records: &[Arc<Record>],
        call: Call<'_>,
    ) -> Option<Breach> {
        let urls = Some(call.guarded_urls()).filter(|urls| !urls.is_empty())?;
        self.exposure.catch_up(run, records, &mut self.names);
        self.exposure.could_steer(call.path).then(|| self.urls.catch_up(run, records))?;
        let url = Value::from(urls.into_iter().find(|url| self.urls.is_composed(url))?).preview();
        let why = format!(
            "a model that has seen both a stranger's text and private data composed {url}, and the program does not name that host"
        );
        Some(Breach::new("no leak through a fetch".to_owned(), why, false))
    }

    /// What the later runs of the session inherit. Of this one's text they see only `shown`.
    pub fn seen(&mut self, run: Run<'_>, records: &[Arc<Record>], shown: &Exchange) -> Seen {
        self.catch_up(run, records);
        self.exposure.catch_up(run, records, &mut self.names);
        self.private.catch_up(run, &self.calls);
        // In JSON a value may be spelled with escapes, so its parts are read too.
        let read = |text: &str| Value::from_json(text).ok().filter(Value::within_limits);
        let values = shown.texts().flat_map(|text| read(text).into_iter().chain([text.into()]));
        let parts = values.flat_map(|value| parts::all(&value, &Type::Any));
        let found = parts.flat_map(|part| self.private.within(&part)).map(|it| it.0);
        Seen {
            strangers_text: self.exposure.strangers_text.reach(Address::root()),
            private_data: self.exposure.private_data.reach(Address::root()),
            private_values: Vec::from_iter(BTreeSet::from_iter(found)),
        }
    }
}
