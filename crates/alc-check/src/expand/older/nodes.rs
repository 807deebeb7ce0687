//! A graph's nodes and tests, as expressions over its state.

use std::collections::HashSet;

use alc_syntax::{Datum, Kind};

use super::lisp::GIVES_FIELDS;
use super::state::Field;
use crate::diagnostics::{invalid_value, kv_alignment, no_effect};
use crate::expand::code::{Code, any_part, items};
use crate::expand::context::{Context, suggest};
use crate::expand::settings;
use crate::template::{Part, hole_span, parts};

const TYPES: [&str; 4] = ["agent", "subagent", "computation", "evaluator"];
const KEYS: [&str; 7] =
    ["type", "handler", "body", "prompt", "output-fields", "effect", "isolation"];

pub(super) struct Node {
    pub name: Datum,
    /// Each field that it writes, by its index, with the place that says so.
    pub writes: Vec<(usize, Datum)>,
    /// Gives a dict of those fields.
    pub output: Datum,
}

impl Node {
    pub(super) fn text(&self) -> &str {
        self.name.as_name().unwrap_or_default()
    }
}

/// What the nodes of one graph share.
pub(super) struct Graph<'g> {
    pub code: Code,
    pub agent_name: &'g Datum,
    pub agent: &'g [Datum],
    pub fields: &'g [Field],
}

/// `(:static "…" :dynamic "…")`
struct Prompt {
    system: Option<Datum>,
    message: Datum,
}

impl Graph<'_> {
    /// The variable that holds the state.
    pub(super) fn state(&self) -> Datum {
        self.code.symbol("graph.state")
    }

    fn field_names(&self) -> Vec<&str> {
        self.fields.iter().map(Field::text).collect()
    }

    pub(super) fn node(&self, cx: &mut Context, entry: &Datum) -> Option<Node> {
        let Some((name, keys)) =
            items(entry).split_first().filter(|(name, _)| name.as_name().is_some())
        else {
            cx.misshapen(entry, "`(name :type T …)`");
            return None;
        };
        cx.check_keys("a node", keys, &KEYS);
        let mut writes: Vec<(usize, Datum)> = Vec::new();
        let listed = settings::value(keys, "output-fields");
        for field in listed
            .map_or(&[][..], |listed| listed.as_list().unwrap_or(std::slice::from_ref(listed)))
        {
            match self.fields.iter().position(|known| Some(known.text()) == field.as_name()) {
                Some(index) => match writes.iter().find(|first| first.0 == index) {
                    Some(first) => cx.duplicate("the output", field, first.1.span),
                    None => writes.push((index, field.clone())),
                },
                None => cx.unknown("state field", field, &self.field_names()),
            }
        }
        let written: Vec<_> = writes.iter().map(|(index, _)| &self.fields[*index]).collect();
        let code = self.code.moved_to(name);
        let output = self.output(cx, name, keys, &written).unwrap_or(code.datum(Kind::Error));
        Some(Node {
            name: name.clone(),
            output: code.form("cast", [code.symbol("dict"), output]),
            writes,
        })
    }

    fn output(
        &self,
        cx: &mut Context,
        name: &Datum,
        keys: &[Datum],
        written: &[&Field],
    ) -> Option<Datum> {
        let code = self.code.moved_to(name);
        let given = |key| settings::value(keys, key);
        let kind = given("type").and_then(Datum::as_name).unwrap_or_default();
        let mut used = vec!["type", "output-fields"];
        let output = match (kind, given("handler"), given("body")) {
            ("agent" | "subagent", handler, _) => {
                used.extend(["prompt", "handler", "isolation"]);
                let prompt = self.prompt(cx, given("prompt"));
                let named = handler.and_then(|handler| cx.global(handler.as_name()?)).cloned();
                match (handler, named.as_ref().and_then(plain_agent)) {
                    (None, _) => self.ask(cx, name, self.agent, prompt, written),
                    (_, Some(base)) => self.ask(cx, name, &base, prompt, written),
                    (Some(handler), None) => {
                        used.push("effect");
                        let call = self.call(cx, handler, Some(prompt), given("effect"), "any")?;
                        loosely(code, call, written)
                    }
                }
            }
            ("computation" | "evaluator", None, Some(body))
                if let Some((GIVES_FIELDS, [body])) = body.as_form() =>
            {
                used.push("body");
                hash_of_fields(code, self.over_state(body), written)
            }
            ("computation" | "evaluator", None, Some(body)) => {
                used.push("body");
                let is_record = body.as_form().is_some_and(|(head, _)| head == "record");
                match written {
                    [only] if !is_record && only.reducer.is_none() => {
                        let value = code
                            .moved_to(body)
                            .form("cast", [only.ty.clone(), self.over_state(body)]);
                        loosely(code, value, written)
                    }
                    _ => loosely(code, self.over_state(body), written),
                }
            }
            ("computation" | "evaluator", Some(handler), None) => {
                used.extend(["handler", "effect"]);
                loosely(code, self.call(cx, handler, None, given("effect"), "any")?, written)
            }
            ("computation" | "evaluator", ..) => {
                cx.report(invalid_value::node_needs(
                    name,
                    "either a `:body` or a `:handler`",
                    name.span,
                ));
                return None;
            }
            _ => {
                let span = given("type").unwrap_or(name).span;
                let diagnostic = invalid_value::node_needs(name, "a node's `:type`", span);
                cx.report(suggest(diagnostic, "", kind, &TYPES));
                return None;
            }
        };
        for entry in settings::entries(keys) {
            if let Some(key) = entry.name().filter(|key| KEYS.contains(key) && !used.contains(key))
            {
                cx.report(no_effect::ignored(
                    entry.first().span,
                    format!("`:{key}` has no effect on this node"),
                ));
            }
        }
        Some(output)
    }

    /// An expression that sees the state's fields by name, and all of it as `state`.
    fn over_state(&self, expression: &Datum) -> Datum {
        let mut mentioned = HashSet::new();
        any_part(expression, &mut |part| {
            mentioned.extend(part.as_symbol().map(|symbol| symbol.name.to_string()));
            for part in parts(part.as_str().unwrap_or_default()) {
                if let Part::Hole(path) = part {
                    mentioned.extend(path.split('.').next().map(str::to_owned));
                }
            }
            false
        });
        let code = self.code.moved_to(expression);
        let mark =
            self.fields.first().and_then(|field| field.name.as_symbol()).map(|name| name.mark);
        let users = Code { mark: mark.unwrap_or_default(), ..code };
        let whole = mentioned.contains("state").then(|| [users.symbol("state"), self.state()]);
        let fields = self.fields.iter().filter(|field| mentioned.contains(field.text()));
        let fields = fields.map(|field| {
            [users.symbol(field.text()), code.form("get", [self.state(), field.name.clone()])]
        });
        code.bind(whole.into_iter().chain(fields), expression.clone())
    }

    /// A string names an external test, and an expression is the test itself.
    pub(super) fn test(&self, cx: &mut Context, test: &Datum) -> Datum {
        match test.as_str() {
            Some(_) => {
                self.call(cx, test, None, None, "bool").unwrap_or(Code::at(test).datum(Kind::Error))
            }
            None => self.over_state(test),
        }
    }

    /// Calls what `handler` names with the state. If nothing defines it, it is an external.
    fn call(
        &self,
        cx: &mut Context,
        handler: &Datum,
        prompt: Option<Prompt>,
        effect: Option<&Datum>,
        output: &str,
    ) -> Option<Datum> {
        let code = self.code.moved_to(handler);
        let Some(name) = handler.as_name().filter(|name| alc_syntax::is_symbol_name(name)) else {
            cx.report(invalid_value::handler(handler));
            return None;
        };
        let defines = &mut |part: &Datum| matches!(part.as_form(), Some(("scoped-worker" | "define-tool", [own, ..])) if own.as_name() == Some(name));
        let mut blocks =
            ["tools", "multiagent"].into_iter().filter_map(|key| settings::block(self.agent, key));
        let is_agents_own = blocks.any(|block| any_part(block, defines));
        let texts: Vec<_> = (prompt.into_iter())
            .flat_map(|prompt| {
                let system = prompt.system.unwrap_or(code.string(""));
                [
                    [code.symbol("system_prompt"), system],
                    [code.symbol("user_message"), code.form("string-append", [prompt.message])],
                ]
            })
            .collect();
        if !is_agents_own {
            let fields =
                self.fields.iter().map(|field| code.list([field.name.clone(), field.ty.clone()]));
            let more =
                texts.iter().map(|[name, _]| code.list([name.clone(), code.symbol("string")]));
            let effect = effect.map_or(code.symbol("read"), |effect| {
                Code::at(effect).symbol(&effect.as_name().unwrap_or("?").replace('_', "-"))
            });
            let settings = [
                ("input", code.list(fields.chain(more))),
                ("output", code.symbol(output)),
                ("effect", effect),
            ];
            cx.external(
                handler,
                settings.into_iter().flat_map(|(key, value)| [code.key(key), value]).collect(),
            );
        }
        let input = if texts.is_empty() {
            self.state()
        } else {
            code.form("merge", [self.state(), code.record(texts)])
        };
        Some(code.form("apply", [code.symbol(name), input]))
    }

    fn prompt(&self, cx: &mut Context, prompt: Option<&Datum>) -> Prompt {
        if let Some(prompt) = prompt.filter(|prompt| prompt.as_list().is_none()) {
            cx.misshapen(prompt, "`(:static \"…\" :dynamic \"…\")`");
        }
        let keys = prompt.map_or(&[][..], items);
        cx.check_keys("a node's prompt", keys, &["static", "dynamic"]);
        let field = |path: &str| {
            self.fields.iter().find(|field| path.split('.').next() == Some(field.text()))
        };
        let system = settings::value(keys, "static");
        for part in parts(system.and_then(Datum::as_str).unwrap_or_default()) {
            if let (Part::Hole(path), Some(system)) = (part, system)
                && let Some(field) = field(path)
            {
                cx.report(kv_alignment::state_field(
                    path,
                    hole_span(cx.sources, system, path),
                    field.name.span,
                ));
            }
        }
        let message = settings::value(keys, "dynamic").map_or(self.state(), |dynamic| {
            let mark =
                self.fields.first().and_then(|field| field.name.as_symbol()).map(|name| name.mark);
            let users = Code { mark: mark.unwrap_or_default(), ..Code::at(dynamic) };
            let is_template = dynamic.as_str().is_some();
            self.over_state(&if is_template {
                users.form("format", [dynamic.clone()])
            } else {
                dynamic.clone()
            })
        });
        Prompt { system: system.cloned(), message }
    }

    /// Asks a copy of `base` whose system prompt goes on with the node's, for the node's fields.
    fn ask(
        &self,
        cx: &mut Context,
        node: &Datum,
        base: &[Datum],
        prompt: Prompt,
        written: &[&Field],
    ) -> Datum {
        let code = self.code.moved_to(node);
        let (agent, node) =
            (self.agent_name.as_name().unwrap_or_default(), node.as_name().unwrap_or_default());
        let name = cx.unused_name(
            &format!("{agent}-{node}").replace(|c: char| !c.is_alphanumeric() && c != '_', "-"),
        );
        let output = match written {
            [] => code.symbol("string"),
            [only] => only.ty.clone(),
            _ => code.record(written.iter().map(|field| [field.name.clone(), field.ty.clone()])),
        };
        let mut copy = vec![
            code.symbol(&name),
            code.key("internal"),
            code.bool(true),
            code.key("output"),
            output,
        ];
        copy.extend(settings::without(
            base,
            &[
                "input",
                "output",
                "user-prompt",
                "description",
                "internal",
                "wrap",
                "state",
                "workflow",
            ],
        ));
        let system =
            prompt.system.map(|system| code.block("model", [code.key("system-prompt"), system]));
        settings::merge(&mut copy, system.as_slice());
        cx.lift(code.form("define-agent", copy));
        let answer = code.form(&name, [prompt.message]);
        match written {
            [only] => code.record([[only.name.clone(), answer]]),
            _ => loosely(code, answer, written),
        }
    }
}

/// The settings of an agent that takes any message and is nothing but a model in a harness.
fn plain_agent(form: &Datum) -> Option<Vec<Datum>> {
    let Some(("define-agent" | "defagent", [_, parts @ ..])) = form.as_form() else { return None };
    let is_more = |name| {
        ["input", "output", "user-prompt", "wrap", "workflow", "workflows", "purpose"]
            .contains(&name)
    };
    let is_plain = !settings::entries(parts).any(|entry| entry.name().is_some_and(is_more));
    is_plain.then(|| parts.to_vec())
}

/// A hash holds fields, even if it lacks the only one. Anything else is that field's value.
fn hash_of_fields(code: Code, result: Datum, written: &[&Field]) -> Datum {
    let [only] = written else { return loosely(code, result, written) };
    let (value, cast) =
        (code.symbol("graph.result"), |ty, e| code.form("cast", [code.symbol(ty), e]));
    let bare = cast("dict", code.record([[only.name.clone(), value.clone()]]));
    code.bind(
        [[value.clone(), cast("any", result)]],
        code.unless_mistyped(cast("dict", value), bare),
    )
}

/// A result as a record of the fields. For one field, the bare value will do as well.
fn loosely(code: Code, result: Datum, written: &[&Field]) -> Datum {
    let [only] = written else {
        return if written.is_empty() {
            code.form("begin", [result, code.record([])])
        } else {
            result
        };
    };
    let value = code.symbol("graph.result");
    let dict = code
        .unless_mistyped(code.form("cast", [code.symbol("dict"), value.clone()]), code.record([]));
    let is_record = code.form(
        "contains?",
        [code.form("cast", [code.symbol("dict"), dict]), code.string(only.text())],
    );
    let bare =
        code.form("cast", [code.symbol("any"), code.record([[only.name.clone(), value.clone()]])]);
    code.bind(
        [[value.clone(), code.form("cast", [code.symbol("any"), result])]],
        code.form("if", [is_record, value, bare]),
    )
}
