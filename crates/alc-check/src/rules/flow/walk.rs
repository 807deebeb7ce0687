//! Follows marked text through a program, with one summary for each function.

use std::mem::{replace, take};
use std::sync::Arc;

use alc_ir::{
    Condition, Expr, ExprId, FnId, Gate, Harness, HookPoint, Slot, ToolBody, ToolId, Value,
};
use alc_syntax::Span;

use super::taint::{Call, Mailbox, Sink, Taint, Trail};
use crate::checked::Checked;
use crate::hash::{HashMap, HashSet};
use crate::rules::weak_gate::shown;
use crate::types::{Fit, Label, Ty};

/// After this many hops through channels and memory, all of them are taken to hold the text.
const MOST_ROUNDS: usize = 16;

#[derive(Clone, Default)]
struct Summary {
    result: Taint,
    /// All that models and tools within it handle, which an error or a hook may pass on.
    seen: Taint,
    sinks: Vec<(Sink, Taint)>,
}

struct Flow<'c> {
    checked: &'c Checked,
    label: Label,
    /// The names of the tools for which some rule has an `:origin`.
    with_origins: HashSet<&'c str>,
    /// The latest record that was written out, and what each of its fields holds.
    record: Option<(ExprId, Vec<Taint>)>,
    /// All the deps, if one is marked, and where that is declared.
    marked_deps: Option<(Ty, Span)>,
    summaries: Vec<Summary>,
    mailboxes: HashMap<Mailbox, Trail>,
    /// What a mailbox holds if nothing is known of it.
    everywhere: Option<Trail>,
    function: FnId,
    current: Summary,
    /// What hooks tell the agents here.
    notes: Taint,
    slots: HashMap<Slot, Taint>,
    loops: Vec<Vec<Slot>>,
    /// Whether a variable that a loop carries round has gained something.
    grew: bool,
}

/// The tools and the arguments that the harness has an `:origin` for.
fn origins(harness: &Harness) -> impl Iterator<Item = (&str, &str)> {
    harness.constrain.rules.iter().filter_map(|rule| match &rule.condition {
        Condition::Origin { argument, .. } => Some((&*rule.tool, &**argument)),
        _ => None,
    })
}

pub(super) fn reached_calls(checked: &Checked, label: Label) -> Vec<(Call, Trail)> {
    let program = &checked.program;
    let (summaries, mailboxes, everywhere, current, notes, slots, loops, grew) = Default::default();
    let function = FnId(0);
    let deps = || Ty::record(checked.deps.iter().map(|dep| dep.0.clone()));
    let marked_deps =
        checked.deps.iter().find(|dep| dep.0.has_label(label)).map(|dep| (deps(), dep.1));
    let with_origins = program.harnesses.iter().flat_map(origins).map(|origin| origin.0);
    let mut flow = Flow {
        checked,
        label,
        with_origins: with_origins.filter(|_| label == Label::Untrusted).collect(),
        record: None,
        marked_deps,
        summaries,
        mailboxes,
        everywhere,
        function,
        current,
        notes,
        slots,
        loops,
        grew,
    };
    for round in 0.. {
        flow.summaries.clear();
        (0..program.functions.len() as u32).for_each(|index| flow.summarise(FnId(index)));
        let (known, mut calls) = (flow.mailboxes.len(), Vec::new());
        for entry in &program.entries {
            for (sink, taint) in &flow.summaries[entry.function.index()].sinks {
                match (sink.clone(), taint.source.clone()) {
                    (Sink::Call(call), Some(trail)) if call.is_unattended => {
                        calls.push((call, trail))
                    }
                    (Sink::Mailbox(mailbox), Some(trail)) => {
                        if round == MOST_ROUNDS {
                            flow.everywhere.get_or_insert(trail.clone());
                        }
                        flow.mailboxes.entry(mailbox).or_insert(trail);
                    }
                    _ => {}
                }
            }
        }
        if flow.mailboxes.len() == known {
            return calls;
        }
    }
    Vec::new()
}

fn always_asks(harness: &Harness, tool: &alc_ir::Tool) -> bool {
    let mut approvals = harness.constrain.approvals.iter();
    approvals.any(|approval| approval.when.is_none() && tool.answers_to(&approval.tool))
}

impl Flow<'_> {
    fn summarise(&mut self, id: FnId) {
        let function = &self.checked.program[id];
        let param = |slot: u32| (Slot(slot), Taint::of_params(Taint::bit(slot as usize)));
        (self.function, self.notes) = (id, Taint::of_params(Taint::NOTES));
        self.slots = (0..function.params).map(param).collect();
        let mut result = self.walk(function.body);
        while take(&mut self.grew) {
            self.current = Summary::default();
            result = self.walk(function.body);
        }
        let mut summary = Summary { result, ..take(&mut self.current) };
        let mut kept = HashSet::default();
        summary.sinks.retain(|(sink, taint)| {
            let place = match sink {
                Sink::Call(call) => {
                    Ok((call.tool, call.argument.clone(), call.is_unattended, call.is_strict))
                }
                Sink::Mailbox(mailbox) => Err(mailbox.clone()),
            };
            taint.rank() != (false, 0) && kept.insert((place, taint.rank()))
        });
        self.summaries.push(summary);
    }

    /// Gives whether that told anything new.
    fn assign(&mut self, slot: Slot, taint: &Taint) -> bool {
        let known = self.slots.entry(slot).or_default();
        replace(known, known.and(taint)).rank() != known.rank()
    }

    fn see(&mut self, taint: &Taint) {
        self.current.seen = self.current.seen.and(taint);
    }

    /// The value of a node, and all that is seen within it.
    fn watch(&mut self, id: ExprId) -> (Taint, Taint) {
        let outer = take(&mut self.current.seen);
        let (value, seen) = (self.walk(id), replace(&mut self.current.seen, outer));
        self.see(&seen);
        (value, seen)
    }

    fn write(&mut self, mailbox: Mailbox, taint: Taint) {
        self.current.sinks.push((Sink::Mailbox(mailbox), taint));
    }

    fn read(&self, mailbox: &Mailbox, at: Span, what: &str) -> Taint {
        let earliest = |trail: &&Trail| trail.steps().last().map(|step| step.0.start);
        let found = match mailbox {
            Mailbox::Key(None) => {
                let keys =
                    self.mailboxes.iter().filter(|mailbox| matches!(mailbox.0, Mailbox::Key(_)));
                keys.map(|mailbox| mailbox.1).min_by_key(earliest)
            }
            Mailbox::Key(_) => {
                self.mailboxes.get(mailbox).or(self.mailboxes.get(&Mailbox::Key(None)))
            }
            _ => self.mailboxes.get(mailbox),
        };
        let source =
            found.or(self.everywhere.as_ref()).map(|trail| trail.then(at, what.to_owned()));
        Taint { source, ..Taint::default() }
    }

    fn key(&self, id: ExprId) -> Mailbox {
        match &self.checked.program[id].expr {
            Expr::Const(Value::Str(key)) => Mailbox::Key(Some(key.clone())),
            _ => Mailbox::Key(None),
        }
    }

    fn call(&mut self, function: FnId, args: &[Taint]) -> Taint {
        let Summary { result, seen, sinks } = self.summaries[function.index()].clone();
        let sinks = sinks.into_iter().map(|(sink, taint)| (sink, taint.given(args, &self.notes)));
        self.current.sinks.extend(sinks);
        self.see(&seen.given(args, &self.notes));
        result.given(args, &self.notes)
    }

    /// What each argument of a call holds, or all of them together.
    fn arguments(&self, id: ToolId, args: &Taint, node: ExprId) -> Vec<(Option<Arc<str>>, Taint)> {
        let (program, input) = (&self.checked.program, &self.checked.tools[id.index()].input);
        if !input.is_record() || !self.with_origins.iter().any(|name| program[id].answers_to(name))
        {
            return vec![(None, args.clone())];
        }
        let inward = |id: &ExprId| match program[*id].expr {
            Expr::Tool { args: inner, .. } | Expr::Cast { value: inner, .. } => Some(inner),
            _ => None,
        };
        let given = std::iter::successors(Some(node), inward).last();
        let held = |name: &str| match self.record.as_ref().filter(|it| Some(it.0) == given) {
            Some((record, taints)) if let Expr::Record(fields) = &program[*record].expr => {
                Taint::all(fields.iter().zip(taints).filter(|it| it.0.0 == name).map(|it| it.1))
            }
            _ => args.clone(),
        };
        let wide = input.fields().iter().filter(|field| !field.ty.is_narrow());
        wide.map(|field| (Some(field.name.clone()), held(&field.name))).collect()
    }

    /// What a tool's result holds.
    fn call_tool(&mut self, id: ToolId, args: &Taint, node: ExprId, at: Span) -> Taint {
        let (tool, output) = (&self.checked.program[id], &self.checked.tools[id.index()].output);
        if self.label.must_not_reach(tool) {
            let is_unattended = !tool.effect.is_side_effect();
            for (argument, taint) in self.arguments(id, args, node) {
                let call = Call { tool: id, argument, node, at, is_unattended, is_strict: false };
                self.current.sinks.push((Sink::Call(call), taint));
            }
        }
        let name = shown(&tool.name);
        let mut result = match tool.body {
            ToolBody::Function(function) => {
                let given = args.then(at, format!("it is handed to {name}"));
                self.call(function, &[given]).then(at, format!("{name} can answer with it"))
            }
            _ => args.clone(),
        };
        if self.label.is_on(tool) || output.has_label(self.label) {
            result =
                Taint::from(at, format!("{name} gives {} text", self.label.word())).and(&result);
        }
        self.see(&result);
        if output.is_narrow() { Taint::default() } else { result }
    }

    /// Takes the calls from `first` on through the harness of `node`.
    fn gate(&mut self, first: usize, node: ExprId, harness: &Harness) {
        let checked = self.checked;
        let is_strict = checked.harness_sites.get(&node).is_some_and(|site| site.is_strict);
        let mut within = self.current.sinks.split_off(first);
        within.retain_mut(|(sink, _)| {
            let Sink::Call(call) = sink else { return true };
            let tool = &checked.program[call.tool];
            call.is_strict |= is_strict;
            let is_innermost = !replace(&mut call.is_unattended, true);
            let is_tied = origins(harness).any(|(name, argument)| {
                tool.answers_to(name) && call.argument.as_deref() == Some(argument)
            });
            !(is_tied
                || always_asks(harness, tool)
                || is_innermost && harness.gate(tool) == Gate::LastResort)
        });
        self.current.sinks.extend(within);
    }

    fn agent(&mut self, node: ExprId, agent: &alc_ir::Agent, message: &Taint) -> Taint {
        let (checked, first) = (self.checked, self.current.sinks.len());
        let (at, harness) = (checked.span(node), &checked.program[agent.harness]);
        let memory = agent.context.memory.as_ref();
        let notebook = memory.map(|memory| Mailbox::Notebook(memory.path.clone()));
        let recalled =
            notebook.as_ref().map(|mailbox| self.read(mailbox, at, "a later run recalls it"));
        let spans = checked.harness_sites.get(&node).map_or(&[][..], |site| &site.tool_spans);
        let mut read = message.and(&self.notes).and(&recalled.unwrap_or_default());
        // The first round finds all that the model reads, and the second what it can do with that.
        let mut said = Taint::default();
        for _ in 0..2 {
            self.current.sinks.truncate(first);
            for (tool, at) in agent.tools.iter().zip(spans) {
                let is_seen = always_asks(harness, &checked.program[*tool]);
                let args = if is_seen { &Taint::default() } else { &said };
                read = read.and(&self.call_tool(*tool, args, node, *at));
            }
            if let Some(reviewer) = harness.verify.reviewer {
                read = read.and(&self.call(reviewer, &[said.clone(), said.clone()]));
            }
            said = read.then(at, format!("the model of `{}` reads it", agent.name));
        }
        self.gate(first, node, harness);
        self.see(&said);
        let answer = if checked.ty(node).is_narrow() { Taint::default() } else { said };
        if let Some(mailbox) = notebook.filter(|_| memory.is_some_and(|memory| memory.auto_append))
        {
            self.write(mailbox, answer.and(message).then(at, "it is added to memory".to_owned()));
        }
        answer
    }

    /// What the function's input, or the deps, hold by their own marks: all, or one field.
    fn marked(&self, whole: &Expr, field: Option<&str>) -> Option<Taint> {
        let (ty, at) = match whole {
            Expr::Local(Slot(0)) => self
                .checked
                .inputs
                .get(&self.function)
                .filter(|it| it.0.has_label(self.label))?
                .clone(),
            Expr::Deps => self.marked_deps.clone()?,
            _ => return None,
        };
        let mut fields =
            ty.fields().iter().filter(|own| field.is_none_or(|name| *own.name == *name));
        let name = match (fields.find(|own| own.has_label(self.label)), ty.bare()) {
            (Some(field), _) => format!("`{}`", field.name),
            (None, Ty::Record(_)) => return Some(Taint::default()),
            (None, _) => "this".to_owned(),
        };
        Some(Taint::from(at, format!("{name} is marked as {}", self.label.word())))
    }

    fn walk(&mut self, id: ExprId) -> Taint {
        let taint = crate::deeper(|| self.value(id));
        let ty = self.checked.ty(id);
        if ty.is_narrow() {
            Taint::default()
        } else if ty.has_label(self.label) && self.is_arrival(id) {
            taint.and(&Taint::from(
                self.checked.span(id),
                format!("this gives a field marked as {}", self.label.word()),
            ))
        } else {
            taint
        }
    }

    /// Whether the value takes its type here, rather than being built by the program or passed on.
    fn is_arrival(&self, id: ExprId) -> bool {
        match self.checked.program[id].expr {
            Expr::Agent { .. } | Expr::AskHuman { .. } | Expr::Scoped { .. } => true,
            // A cast that only adds or drops fields brings nothing in.
            Expr::Cast { value, .. } => {
                let from = self.checked.ty(value);
                from.is_any() || from.fit(self.checked.ty(id)) != Fit::ByCast
            }
            _ => false,
        }
    }

    fn value(&mut self, id: ExprId) -> Taint {
        let (checked, first) = (self.checked, self.current.sinks.len());
        let (expr, at) = (&checked.program[id].expr, checked.span(id));
        match expr {
            Expr::Get { record, field } => {
                let whole = &checked.program[*record].expr;
                if let Some(own) = self.marked(whole, Some(field)) {
                    let slot = self.slots.get(&Slot(0)).filter(|_| *whole != Expr::Deps);
                    return own.and(&slot.cloned().unwrap_or_default());
                }
            }
            Expr::Try { body, catches } => {
                let (value, seen) = self.watch(*body);
                return catches.iter().fold(value, |value, catch| {
                    self.assign(catch.error, &seen);
                    value.and(&self.walk(catch.body))
                });
            }
            Expr::WithHooks { hooks, body } => {
                let (turns, others): (Vec<_>, Vec<_>) =
                    hooks.iter().partition(|hook| hook.point == HookPoint::BeforeTurn);
                let outer = self.notes.clone();
                self.notes =
                    turns.iter().fold(outer.clone(), |all, hook| all.and(&self.walk(hook.body)));
                let (value, seen) = self.watch(*body);
                self.notes = outer;
                return others.iter().fold(value, |value, hook| {
                    self.assign(hook.param, &seen);
                    value.and(&self.walk(hook.body))
                });
            }
            Expr::Update { key, old, .. } => {
                self.assign(*old, &self.read(&self.key(*key), at, "it is recalled here"));
            }
            Expr::Loop { vars, .. } => self.loops.push(vars.iter().map(|var| var.0).collect()),
            _ => {}
        }
        let mut below = Vec::new();
        for (index, child) in expr.children().into_iter().enumerate() {
            let taint = self.walk(child);
            let is_new =
                crate::children::receiver(expr, index).is_some_and(|s| self.assign(s, &taint));
            self.grew |= is_new && matches!((expr, index), (Expr::Fold { .. }, 2));
            below.push(taint);
        }
        let channel = || Mailbox::Channel(checked.maker(id).unwrap_or(id));
        match expr {
            Expr::Local(slot) => {
                let held = self.slots.get(slot).cloned().unwrap_or_default();
                held.and(&self.marked(expr, None).unwrap_or_default())
            }
            Expr::Deps => self.marked(expr, None).unwrap_or_default(),
            Expr::Record(_) => Taint::all(&self.record.insert((id, below)).1),
            Expr::Let { .. } | Expr::Seq(_) | Expr::Map(_) => below.pop().unwrap_or_default(),
            Expr::If { .. } | Expr::Route { .. } => Taint::all(&below[1..]),
            Expr::Loop { vars, .. } => {
                self.loops.pop();
                Taint::all(&below[vars.len()..])
            }
            Expr::Recur(_) => {
                for (slot, taint) in self.loops.last().cloned().into_iter().flatten().zip(below) {
                    self.grew |= self.assign(slot, &taint);
                }
                Taint::default()
            }
            Expr::Call { function, .. } => self.call(*function, &below),
            Expr::Tool { tool, .. } => self.call_tool(*tool, &below[0], id, at),
            Expr::Agent { agent, .. } => self.agent(id, &checked.program[*agent], &below[0]),
            Expr::Scoped { harness: Some(harness), .. } => {
                let harness = &checked.program[*harness];
                if let Some(reviewer) = harness.verify.reviewer {
                    let input = self.slots.get(&Slot(0)).cloned().unwrap_or_default();
                    self.call(reviewer, &[input, below[0].clone()]);
                }
                self.gate(first, id, harness);
                below.swap_remove(0)
            }
            Expr::Send { .. } => {
                self.write(channel(), below[1].then(at, "it is sent on a channel".to_owned()));
                Taint::default()
            }
            Expr::Receive(_) => self.read(&channel(), at, "it is received here"),
            Expr::Remember { key, .. } | Expr::Update { key, .. } => {
                self.write(self.key(*key), below[1].then(at, "it is remembered".to_owned()));
                below.swap_remove(1)
            }
            Expr::Recall(key) => self.read(&self.key(*key), at, "it is recalled here"),
            Expr::Fail(_) => {
                self.see(&below[0]);
                Taint::default()
            }
            // A person's answer is their own.
            Expr::AskHuman { .. } | Expr::Emit { .. } => Taint::default(),
            _ => Taint::all(&below),
        }
    }
}
