//! `define-tool`.

use std::rc::Rc;

use alc_ir::{Builtin, Effect, Slot, Tool, ToolBody, ToolId};
use alc_syntax::{Kind, Span};

use super::tool_body::Holes;
use super::{executor, fix, sql};
use crate::diagnostics::{invalid_value, no_effect, type_mismatch};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{Keys, Setting, ToolItem};
use crate::types::{Signature, Target, Ty, Typed, Want};

const BODIES: [&str; 7] = ["command", "http", "body", "sql", "executor", "a2a", "mcp"];
const EFFECTS: [Effect; 4] =
    [Effect::Pure, Effect::Read, Effect::Revertible, Effect::NonRevertible];

impl<'a> Checker<'a> {
    /// A tool with every default.
    pub(super) fn plain_tool(&self, name: &str, input: &Ty, output: &Ty, body: ToolBody) -> Tool {
        let effect = match &body {
            ToolBody::Executor(executor) => executor.effect(),
            ToolBody::Sql { database, query } if sql::only_reads(database, query) => Effect::Read,
            ToolBody::Function(function) if self.has_effect(*function) => Effect::Read,
            ToolBody::Function(_) => Effect::Pure,
            _ => Effect::NonRevertible,
        };
        Tool {
            name: name.to_owned(),
            description: String::new(),
            input: input.lower(),
            output: output.lower(),
            effect,
            body,
            fixed: Vec::new(),
            idempotent: false,
            compensate: None,
            timeout_millis: None,
            untrusted: false,
            private: None,
            nothing_happened: Vec::new(),
            show: false,
        }
    }

    pub(super) fn add_tool(
        &mut self,
        tool: Tool,
        (whole, input_at): (Ty, Span),
        (output, output_at): (Ty, Span),
    ) -> Rc<Signature> {
        let (name, description) = (tool.name.clone(), tool.description.clone());
        let (input, has_fixed) = (fix::offered(&tool, &whole), !tool.fixed.is_empty());
        let id = self.out.program.add_tool(tool);
        self.tools.whole_inputs.extend(has_fixed.then_some((id, whole)));
        let target = Target::Tool(id);
        let signature =
            Rc::new(Signature { name, description, input, output, input_at, output_at, target });
        self.out.tools.push(signature.clone());
        signature
    }

    /// The tool, and whether it may go unused. `outer` holds the other tools of its agent.
    pub(super) fn tool(
        &mut self,
        name: &'a str,
        item: &ToolItem<'a>,
        outer: &Env<'a>,
    ) -> (Rc<Signature>, bool) {
        let (keys, at) = (self.open(&item.keys), item.written.span);
        let is_remote = keys.get("a2a").is_some();
        let [written_input, written_output] = [item.input, item.output].map(|shape| {
            let stated = shape.filter(|_| is_remote);
            let why = "a remote agent takes the string `message`, and gives a string";
            stated
                .iter()
                .for_each(|ty| self.report(no_effect::here(ty.datum.span, "this type", why)));
            shape.filter(|_| !is_remote)
        });
        let unstated = if is_remote { Self::remote_input() } else { Ty::record([]) };
        let mut input = written_input.map_or(unstated, |written| match self.ty(written) {
            ty if matches!(ty.bare(), Ty::Record(_) | Ty::Dict | Ty::Map(_) | Ty::Unknown) => ty,
            _ => self
                .invalid(written.datum, "a list of fields: `((name type) …)`")
                .unwrap_or(Ty::Unknown),
        });
        let declared = written_output.map(|ty| self.ty(ty));
        let [input_at, output_at] =
            [written_input, written_output].map(|ty| ty.map_or(at, |ty| ty.datum.span));
        let mut env = Self::input_scope("args", Slot(0), &input, written_input);
        env.tools = outer.tools.clone();
        let mut description = None;
        self.function(name, 1, |c| {
            description =
                c.read(&keys, "description", |c, d| c.static_text(d, &env, "a tool's description"));
            c.broken(at)
        });

        let mut bodies = keys.given.iter().filter(|given| BODIES.contains(&given.key.name));
        let (chosen, second) = (bodies.next(), bodies.next());
        if let (Some(first), Some(second)) = (chosen, second) {
            self.report(invalid_value::two_bodies(second.at, first.at));
        }
        if keys.get("command").is_none() {
            self.ignore(&keys, &["env"], "only a `:command` has an environment");
        }
        if !is_remote {
            self.ignore(
                &keys,
                &["headers"],
                "they are for `:a2a`; others go inside `:http` or `:mcp`",
            );
        }
        if keys.get("sql").is_none() {
            self.ignore(&keys, &["database"], "it is for `:sql`; an executor's goes inside it");
        }
        let mut executor_timeout = 0;
        let mut output = declared.clone().unwrap_or(Ty::Any);
        let holes = Holes { input: Some(&input), secrets: true };
        let body = match chosen.map(|given| (given.key.name, &given.value)) {
            Some(("command", datum)) => self.command(datum, keys.get("env"), &holes),
            Some(("http", datum)) => self.http(name, datum, &holes, &env),
            Some(("sql", datum)) => self.sql(datum, &keys, &holes),
            Some(("mcp", datum)) => self.server_tool(datum),
            Some(("executor", datum)) => {
                self.ignore(&keys, &["input", "effect"], "an executor has its own");
                let found = self.executor(datum, output.lower());
                (input, output) = found.as_ref().map_or((Ty::Unknown, Ty::Unknown), |found| {
                    (Ty::lift(&found.0.input()), Ty::lift(&found.0.result()))
                });
                found.map(|(executor, timeout)| {
                    executor_timeout = timeout;
                    ToolBody::Executor(Box::new(executor))
                })
            }
            Some(("a2a", datum)) => {
                output = Ty::String;
                let holes = Holes { input: Some(&Ty::record([])), secrets: true };
                let headers = keys.get("headers").map(|datum| self.headers(datum, &holes));
                let url = self.remote_url(datum, &Env::default());
                url.map(|url| ToolBody::A2a { url, headers: headers.unwrap_or_default() })
            }
            Some(("body", datum)) => {
                let want = declared.as_ref().map(|ty| Want { ty, by: Some((name, output_at)) });
                let (function, ty) = self.function(name, 1, |c| match want {
                    Some(want) => Typed {
                        id: c.check(datum.expr(), &env, want),
                        ty: want.ty.clone(),
                        from: None,
                    },
                    None => c.infer(datum.expr(), &env),
                });
                output = ty;
                self.note_input(function, &input, input_at);
                Some(ToolBody::Function(function))
            }
            _ => None,
        };
        let is_damaged = keys.damaged || (body.is_none() && chosen.is_some());
        let mut tool = self.plain_tool(name, &input, &output, body.unwrap_or(ToolBody::External));
        tool.description = description.unwrap_or_default();
        tool.fixed = self.fixed_arguments(&keys, &input);
        tool.timeout_millis = self.read(&keys, "timeout", Self::millis);
        let is_foreign = is_remote || keys.get("mcp").is_some();
        tool.untrusted = self.read(&keys, "untrusted", Self::flag).unwrap_or(is_foreign);
        if let ToolBody::Mcp(remote) = &mut tool.body {
            remote.server.timeout_millis = tool.timeout_millis;
        }
        tool.private = self.read(&keys, "private", Self::flag);
        tool.show = self.read(&keys, "show", Self::flag) == Some(true);
        tool.idempotent = self.read(&keys, "idempotent", Self::flag) == Some(true);
        executor::complete(&mut tool, executor_timeout);
        self.tool_effect(&mut tool, &keys, is_damaged);
        let is_a_request = matches!(tool.body, ToolBody::Http(_) | ToolBody::A2a { .. });
        if is_a_request && tool.effect.is_side_effect() {
            tool.nothing_happened =
                self.read(&keys, "nothing-happened", Self::statuses).unwrap_or_default();
        } else if !is_damaged {
            self.ignore(&keys, &["nothing-happened"], "it is for a request with a side effect");
        }
        let id = ToolId(self.out.program.tools.len() as u32);
        match keys.get("compensate") {
            Some(undo) if tool.effect.is_side_effect() => {
                self.tools.compensations.push((id, undo, None))
            }
            _ if is_damaged => {}
            _ => self.ignore(
                &keys,
                &["compensate"],
                "the tool has no side effect of its own to undo",
            ),
        }
        self.tools.descriptions.extend(keys.get("description").map(|datum| (id, datum)));
        let signature = self.add_tool(tool, (input, input_at), (output, output_at));
        (signature, self.read(&keys, "unused-ok", Self::flag) == Some(true))
    }

    fn statuses(&mut self, datum: &'a Setting<'a>) -> Option<Vec<u16>> {
        let items = self.items(datum);
        let status = |item: &'a Setting<'a>| match item.kind {
            Kind::Int(number) if u16::try_from(number).is_ok_and(Tool::leaves_in_doubt) => {
                u16::try_from(number).ok()
            }
            _ => self.invalid(item, "408, or a status from 500 to 599; any other is known to fail"),
        };
        items.iter().map(status).collect()
    }

    fn tool_effect(&mut self, tool: &mut Tool, keys: &Keys<'a>, is_damaged: bool) {
        let declared = keys
            .get("effect")
            .map(|datum| (self.choice(datum, &EFFECTS.map(|e| (e.name(), e))), datum.span));
        match (declared, &tool.body) {
            (_, ToolBody::Executor(_)) => {}
            (Some((Some(effect), at)), ToolBody::Function(_)) if effect.is_side_effect() => {
                let warning = no_effect::here(
                    at,
                    "this `:effect`",
                    "each call in a `:body` passes its own gate",
                );
                self.report(warning.hint(
                    "to be asked before this tool runs, name it in `:require-human-approval`",
                ));
            }
            (Some((Some(effect), _)), ToolBody::Function(_)) => {
                tool.effect = tool.effect.max(effect)
            }
            (Some((Some(effect), _)), _) => tool.effect = effect,
            // What could not be read must not draw an error about gates as well.
            (Some((None, _)), _) => tool.effect = Effect::Read,
            (None, _) if is_damaged => tool.effect = Effect::Read,
            (None, _) => {}
        }
    }

    /// Last of all, because two tools may undo each other.
    pub(super) fn link_compensations(&mut self) {
        let mut index = 0;
        while let Some((tool, datum, sibling)) = self.tools.compensations.get(index).copied() {
            index += 1;
            let undo = sibling.or_else(|| match self.name(datum)? {
                name if self.names.values.has(name) => {
                    let callee = self.declared(datum, "a tool")?;
                    self.as_tool(callee, datum.span).tool()
                }
                name if Builtin::named(name).is_some() => {
                    self.builtin_tool(name, datum.span)?.tool()
                }
                name => self.refuse(self.undefined("tool", name, datum.span, self.tool_names())),
            });
            let Some(undo) = undo else { continue };
            self.out.program.tools[tool.index()].compensate = Some(undo);
            let [tool, undo] = &[tool, undo].map(|id| self.out.tools[id.index()].clone());
            let input = self.whole_input(tool);
            for field in undo.input.fields() {
                let by_name = input
                    .field(&field.name)
                    .or(tool.output.field(&field.name))
                    .map(|field| &field.ty);
                let whole = (&*field.name == "result").then_some(&tool.output);
                let is_open = [&tool.input, &tool.output]
                    .iter()
                    .any(|ty| !ty.is_record() && ty.fits(&Ty::Dict));
                if !by_name
                    .or(whole)
                    .map_or(is_open || !field.is_required(), |ty| ty.fits(&field.ty))
                {
                    self.report(type_mismatch::compensation(tool, undo, field, datum.span));
                }
            }
        }
    }
}
