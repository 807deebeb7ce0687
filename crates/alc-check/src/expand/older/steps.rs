//! The step form: tool calls in a row, each of which may use the results before it.

use std::collections::{BTreeSet, HashMap};

use alc_ir::{Builtin, Type};
use alc_syntax::{Datum, Kind};

use crate::diagnostics::{converted, unbounded, unreachable};
use crate::expand::code::{Code, any_part, has_error, is_false, items};
use crate::expand::context::{Context, defined_name};
use crate::expand::settings;

/// The parts of an agent's model and harness that are about its own turns and its own answer.
const AGENT_ONLY: &[&str] = &[
    "system-prompt",
    "examples",
    "max-turns",
    "max-tool-calls",
    "max-output-bytes",
    "verify",
    "correct",
];

struct Step<'d> {
    id: &'d Datum,
    action: &'d Datum,
    next: Option<&'d Datum>,
    when: Option<&'d Datum>,
}

impl Step<'_> {
    fn name(&self) -> &str {
        self.id.as_name().unwrap_or_default()
    }

    fn tool(&self) -> Option<&Datum> {
        self.action.as_form().filter(|(head, _)| *head == "atomic")?.1.get(1)
    }
}

/// The list of parameters that a workflow declares, or else one for each `"$.input.field"`.
pub(super) fn parameters(code: Code, parts: &[Datum]) -> Datum {
    if let Some(declared) =
        parts.first().filter(|first| first.as_list().is_some() && first.as_block().is_none())
    {
        return declared.clone();
    }
    let mut fields = BTreeSet::new();
    if let Some(steps) = settings::value(parts, "steps") {
        any_part(steps, &mut |part| {
            let path = part.as_str().and_then(|text| text.strip_prefix("$.input."));
            fields.extend(path.and_then(|path| path.split('.').next()).map(str::to_owned));
            false
        });
    }
    let plain = Code { mark: Default::default(), ..code };
    code.list(fields.iter().map(|field| code.list([plain.symbol(field), code.symbol("any")])))
}

/// What follows a workflow's name, with `#:steps` made its body. It takes its model, its harness
/// and its tools from `agent`, if it stands in one.
pub(super) fn workflow(
    cx: &mut Context,
    name: &Datum,
    parts: &[Datum],
    agent: Option<&[Datum]>,
) -> Vec<Datum> {
    let code = cx.code(name);
    let mut rewritten = settings::without(parts, &["steps"]);
    let listed = settings::value(parts, "steps");
    if let Some(listed) = listed {
        if parts[0].as_list().is_none() || parts[0].as_block().is_some() {
            rewritten.insert(0, parameters(code, parts));
        }
        let reported = cx.diagnostics.len();
        let body = body(cx, code, listed, agent);
        rewritten
            .push(body.filter(|_| cx.is_sound_since(reported)).unwrap_or(code.datum(Kind::Error)));
    }
    for key in ["harness", "model"].into_iter().filter(|key| settings::block(parts, key).is_none())
    {
        let Some(block) = agent.and_then(|agent| settings::block(agent, key)) else { continue };
        let inside = settings::without(&items(block)[1..], AGENT_ONLY);
        if !inside.is_empty() {
            rewritten.insert(rewritten.len().saturating_sub(1), Code::at(block).block(key, inside));
        }
    }
    rewritten
}

fn body(cx: &mut Context, code: Code, listed: &Datum, agent: Option<&[Datum]>) -> Option<Datum> {
    if items(listed).is_empty() || has_error(listed) {
        cx.misshapen(listed, "a list of one step or more");
        return None;
    }
    let steps: Vec<_> = items(listed).iter().map(|step| read(cx, step)).collect();
    let steps: Vec<_> = steps.into_iter().collect::<Option<_>>()?;
    let mut lowering = Lowering { cx, code, agent, steps: &steps, done: HashMap::new() };
    let mut bindings = Vec::new();
    for step in order(lowering.cx, &steps)? {
        bindings.push([result(code, step), lowering.step(step)]);
        lowering.done.insert(step.name(), step);
    }
    let last = bindings.pop()?;
    Some(code.bind(bindings, last[1].clone()))
}

/// The variable that holds a step's result. Its name cannot hide a tool's.
fn result(code: Code, step: &Step) -> Datum {
    let name = format!("results.{}", step.name());
    let is_name = alc_syntax::is_symbol_name(&name);
    code.symbol(&if is_name { name } else { format!("results@{}", step.id.span.start) })
}

fn read<'d>(cx: &mut Context, form: &'d Datum) -> Option<Step<'d>> {
    match form.as_form() {
        Some(("define-step", [id, action, keys @ ..])) if id.as_name().is_some() => {
            cx.check_keys("a step", keys, &["next", "when"]);
            let when =
                settings::value(keys, "when").filter(|test| !matches!(test.kind, Kind::Bool(true)));
            Some(Step { id, action, next: settings::value(keys, "next"), when })
        }
        _ => {
            cx.misshapen(form, "`(define-step id (atomic label tool key value …) #:next id)`");
            None
        }
    }
}

/// From the first step along `#:next`. A step with no `#:next` is followed by the one below it.
fn order<'s, 'd>(cx: &mut Context, steps: &'s [Step<'d>]) -> Option<Vec<&'s Step<'d>>> {
    let mut index = HashMap::new();
    for (at, step) in steps.iter().enumerate() {
        let first = *index.entry(step.name()).or_insert(at);
        if first != at {
            cx.duplicate("the step", step.id, steps[first].id.span);
        }
    }
    let mut is_sound = index.len() == steps.len();
    let names: Vec<_> = steps.iter().map(Step::name).collect();
    let successor = |(at, step): (usize, &Step)| match step.next {
        None => Some(at + 1).filter(|next| *next < steps.len()),
        Some(next) if is_false(next) => None,
        Some(next) => next.as_name().and_then(|name| index.get(name).copied()).or_else(|| {
            cx.unknown("step", next, &names);
            is_sound = false;
            None
        }),
    };
    let successors: Vec<_> = steps.iter().enumerate().map(successor).collect();
    let (mut order, mut is_reached, mut next) =
        (Vec::<&Step>::new(), vec![false; steps.len()], Some(0));
    while let Some(at) = next.filter(|_| is_sound) {
        if let (true, Some(last)) = (is_reached[at], order.last()) {
            let last = (last.name(), last.next.unwrap_or(last.id).span);
            cx.report(unbounded::step_cycle(last, (names[at], steps[at].id.span)));
            return None;
        }
        is_reached[at] = true;
        order.push(&steps[at]);
        next = successors[at];
    }
    for (step, _) in steps.iter().zip(is_reached).filter(|(_, is_reached)| is_sound && !is_reached)
    {
        cx.report(unreachable::step(step.name(), step.id.span));
    }
    is_sound.then_some(order)
}

struct Lowering<'c, 'a, 's> {
    cx: &'c mut Context<'a>,
    code: Code,
    agent: Option<&'s [Datum]>,
    steps: &'s [Step<'s>],
    done: HashMap<&'s str, &'s Step<'s>>,
}

impl Lowering<'_, '_, '_> {
    fn step(&mut self, step: &Step) -> Datum {
        let code = self.code.moved_to(step.action);
        let action = match step.action.as_form() {
            Some(("atomic", [_, tool, arguments @ ..]))
                if tool.as_name().is_some() && arguments.len() % 2 == 0 =>
            {
                self.check_tool(tool);
                let name = tool.as_name().unwrap_or_default();
                let fields: Vec<_> = arguments
                    .chunks(2)
                    .map(|pair| self.argument(name, &pair[0], &pair[1]))
                    .collect();
                code.form("apply", [code.moved_to(tool).symbol(name), code.record(fields)])
            }
            Some(("atomic", _)) => {
                self.cx.misshapen(step.action, "`(atomic label tool key value …)`");
                code.datum(Kind::Error)
            }
            _ => self.expression(step.action),
        };
        match step.when {
            Some(test) => code.form(
                "if",
                [
                    self.expression(test),
                    code.form("cast", [code.symbol("any"), action]),
                    code.null(),
                ],
            ),
            None => action,
        }
    }

    fn check_tool(&mut self, tool: &Datum) {
        let Some(agent) = self.agent else { return };
        let mut known = Vec::new();
        for item in settings::inside(agent, "tools") {
            match item.as_form() {
                Some(("import-builtin", names)) => {
                    known.extend(names.iter().filter_map(Datum::as_name))
                }
                _ => known.extend(item.as_name().or(defined_name(item))),
            }
        }
        if tool.as_name().is_some_and(|name| !known.contains(&name)) {
            self.cx.unknown("tool of this agent", tool, &known);
        }
    }

    fn argument(&mut self, tool: &str, key: &Datum, value: &Datum) -> [Datum; 2] {
        let code = self.code.moved_to(value);
        let typed = self.cx.sources.slice(key.span).trim_start_matches(['#', ':']);
        let key =
            if key.as_keyword().is_some() { Code::at(key).symbol(typed) } else { key.clone() };
        let lowered = self.expression(value);
        let Some(path) = value.as_str().and_then(|text| text.strip_prefix("$.results.")) else {
            return [key, lowered];
        };
        if self.is_text(tool, "input", key.as_name()) != Some(true) {
            return [key, lowered];
        }
        let (step, field) =
            path.split_once('.').map_or((path, None), |(step, field)| (step, Some(field)));
        let source = self.done.get(step).and_then(|step| step.tool()?.as_name());
        if source.and_then(|source| self.is_text(source, "output", field)) == Some(false) {
            self.cx.report(converted::to_json(path, tool, &key, value.span));
        }
        [key, code.form("string-append", [lowered])]
    }

    /// Whether a tool's input or output, or a field of it, is a string. `None` if that is not known.
    fn is_text(&self, tool: &str, side: &str, field: Option<&str>) -> Option<bool> {
        let Some(definition) = self.cx.global(tool) else {
            let tool = Builtin::named(tool)?.tool(tool);
            let whole = if side == "input" { &tool.input } else { &tool.output };
            let ty = field.map_or(Some(whole), |field| Some(&whole.field(field)?.ty))?;
            return Some(*ty == Type::String || *ty == Type::optional(Type::String));
        };
        let parts = items(definition);
        let short =
            parts.get(if side == "input" { 2 } else { 3 }).filter(|_| parts[2].as_list().is_some());
        let mut ty = super::field_list(settings::value(parts, side).or(short)?);
        if let Some(field) = field {
            let entry = items(&ty)
                .iter()
                .find(|entry| items(entry).first().and_then(Datum::as_name) == Some(field));
            ty = items(entry?).get(1)?.clone();
        }
        Some(matches!(ty.as_name(), Some("string" | "string?" | "str")))
    }

    /// With each `"$.results…"` and `"$.input…"` replaced by the value that it names.
    fn expression(&mut self, datum: &Datum) -> Datum {
        let code = self.code.moved_to(datum);
        if let Some(parts) = datum.as_list() {
            return code.list(parts.iter().map(|part| self.expression(part)).collect::<Vec<_>>());
        }
        let mut path = datum.as_str().unwrap_or_default().split('.');
        let start = match (path.next(), path.next(), path.next()) {
            (Some("$"), Some("input"), Some(field)) => Code::at(datum).symbol(field),
            (Some("$"), Some("results"), Some(step)) if self.done.contains_key(step) => {
                result(code, self.done[step])
            }
            (Some("$"), Some("results"), Some(step)) => {
                let earlier: Vec<_> = self
                    .steps
                    .iter()
                    .map(Step::name)
                    .filter(|id| self.done.contains_key(id))
                    .take(24)
                    .collect();
                self.cx.unknown("earlier step", &code.string(step), &earlier);
                return code.datum(Kind::Error);
            }
            _ => return datum.clone(),
        };
        let fields: Vec<_> = path.map(|field| code.symbol(field)).collect();
        if fields.is_empty() { start } else { code.form("get", [start].into_iter().chain(fields)) }
    }
}
