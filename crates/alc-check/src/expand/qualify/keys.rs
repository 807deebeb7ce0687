//! The names within a definition's keys and blocks.

use alc_ir::{Builtin, Source};
use alc_syntax::{Datum, Symbol};

use super::types::is_fields;
use super::{Qualifier, Sort, edit, plain};
use crate::expand::code::{Code, items};
use crate::expand::settings;
use crate::hash::HashSet;

impl Qualifier<'_> {
    /// Keys with their values, blocks, and expressions that follow no key.
    pub(super) fn keys(&mut self, parts: &mut [Datum]) {
        let input = settings::value(parts, "input").map(|ty| self.fields_of(ty));
        self.keys_with_input(parts, &input.unwrap_or_default(), Self::expr);
    }

    fn keys_with_input(
        &mut self,
        mut parts: &mut [Datum],
        input: &[Symbol],
        mut other: impl FnMut(&mut Self, &mut Datum),
    ) {
        while let Some(first) = parts.split_off_first_mut() {
            match first.as_keyword() {
                Some(key) if let Some(value) = parts.split_off_first_mut() => {
                    self.scoped(|q| q.value(key, value, input));
                }
                _ => other(self, first),
            }
        }
    }

    fn value(&mut self, key: &str, value: &mut Datum, input: &[Symbol]) {
        match key {
            "input" | "output" | "deps" | "case" => self.ty(value),
            "user-prompt" => {
                self.bind_fields(input.iter().cloned().chain([plain("input")]));
                let (code, written) = (Code::at(value), value.clone());
                let holes = self.holes(&written, &written);
                self.expr(value);
                if written.as_str().is_some() && !holes.is_empty() {
                    *value = code.bind(holes, code.form("format", [written]));
                }
            }
            "body" | "http" => {
                self.bind_fields(input.iter().cloned().chain([plain("args")]));
                self.expr(value);
            }
            "run" | "expect" | "score" | "check" | "default" => self.expr(value),
            "reviewer-agent" | "agent" => self.rename(Sort::Value, value),
            "compensate" | "tool" => self.tool_name(value),
            "allow" => edit(value, |all| all.iter_mut().for_each(|one| self.tool_name(one))),
            "require-human-approval" | "rules" => {
                edit(value, |all| all.iter_mut().for_each(|one| self.gate(one)))
            }
            "workers" => edit(value, |all| all.iter_mut().for_each(|one| self.member(one))),
            "stubs" | "headers" | "env" | "custom" | "fix" | "query"
                if value.as_list().is_some() =>
            {
                edit(value, |pairs| pairs.iter_mut().for_each(|pair| self.pair(key, pair)));
            }
            "price" | "layers" | "skills" | "only" | "read-only" | "tables" | "advisory"
            | "imports" | "inputs" | "fallback" | "forbidden-commands" | "command"
                if value.as_list().is_some() =>
            {
                edit(value, |words| words.iter_mut().for_each(|word| self.word(word)));
            }
            "parameters" => edit(value, |all| {
                all.iter_mut()
                    .for_each(|one| edit(one, |parts| self.keys_with_input(parts, &[], |_, _| {})));
            }),
            "executor" | "mcp" if value.as_list().is_some() => edit(value, |parts| {
                self.keys_with_input(parts, &[], Self::word);
            }),
            _ => self.word(value),
        }
    }

    /// `(:name …)`: a block, or a list of keys.
    pub(super) fn block(&mut self, block: &mut Datum) {
        let written = block.clone();
        edit(block, |parts| match written.as_block().map_or("", |(name, _)| name) {
            "tools" => parts[1..].iter_mut().for_each(|tool| self.member(tool)),
            "harness" => self.harness(&mut parts[1..]),
            "model" | "context" | "multiagent" | "wrap" | "constrain" | "verify" | "correct" => {
                self.keys(&mut parts[1..]);
            }
            "before-turn" | "before-tool" | "after-result" | "before-answer" => self.body(parts),
            _ => self.keys(parts),
        });
    }

    pub(super) fn harness(&mut self, parts: &mut [Datum]) {
        let has_base = parts.first().is_some_and(|base| base.as_name().is_some());
        let (base, keys) = parts.split_at_mut(usize::from(has_base));
        base.iter_mut().for_each(|base| self.rename(Sort::Harness, base));
        self.keys(keys);
    }

    /// What follows a tool's name.
    pub(super) fn tool(&mut self, parts: &mut [Datum]) {
        let input = self.tool_input(parts);
        self.keys_with_input(parts, &input, Self::ty);
    }

    fn tool_input(&self, parts: &[Datum]) -> Vec<Symbol> {
        let short = || settings::entries(parts).find(|entry| entry.name().is_none());
        let input = settings::value(parts, "input").or_else(|| short().map(|entry| entry.first()));
        input.map(|ty| self.fields_of(ty)).unwrap_or_default()
    }

    /// The arguments of the tool `name`, which `form` defines or imports.
    fn arguments_of(&self, name: &str, form: &Datum) -> Vec<Symbol> {
        let Some(imported) = self.apis.of(form) else {
            return self.tool_input(items(form).get(2..).unwrap_or_default());
        };
        let meant = imported.iter().filter(|it| alc_ir::is_name_of(it.name(), name));
        let operations = meant.map(|it| &it.operation);
        let names = operations.flat_map(|it| {
            it.input.fields().iter().map(|field| &field.name).chain(&it.fields_within_body)
        });
        names.map(|name| plain(name)).collect()
    }

    /// What follows the path of an `import-openapi`. An operation's name is the document's.
    pub(super) fn api(&mut self, keys: &mut [Datum]) {
        for pair in keys.chunks_mut(2) {
            if !matches!(pair[0].as_keyword(), Some("only" | "except" | "read-only" | "idempotent"))
            {
                self.keys_with_input(pair, &[], Self::word);
            }
        }
    }

    /// What follows a workflow's name.
    pub(super) fn workflow(&mut self, parts: &mut [Datum]) {
        let [parameters, rest @ ..] = parts else { return };
        let fields = if is_fields(parameters) { self.fields_of(parameters) } else { Vec::new() };
        edit(parameters, |fields| self.fields(fields));
        let rest = self.arrow(rest);
        self.keys_with_input(rest, &[], |q, part| {
            q.scoped(|q| {
                q.bind_fields(fields.iter().filter(|_| part.as_block().is_none()).cloned());
                q.expr(part);
            });
        });
    }

    /// What follows a test's name. Its `:deps` is a value, where any other is a type.
    pub(super) fn test(&mut self, parts: &mut [Datum]) {
        for pair in parts.chunks_mut(2) {
            match pair {
                [key, value] if key.as_keyword() == Some("deps") => self.expr(value),
                _ => self.keys(pair),
            }
        }
    }

    /// Where a tool is meant. A function never takes the name from a built-in's or a server's tool,
    /// nor an agent from a built-in, or the tool would lose its gate.
    pub(super) fn tool_name(&self, name: &mut Datum) {
        let is_built_in = name.as_name().and_then(Builtin::named).is_some();
        match self.find(Sort::Value, name).and_then(|found| found.form.as_form()) {
            Some(("define", _)) => {}
            Some(("define-agent" | "define-workflow", _)) if is_built_in => {}
            _ => self.rename(Sort::Value, name),
        }
    }

    /// An entry of `:tools` or of `:workers`.
    fn member(&mut self, member: &mut Datum) {
        let written = member.clone();
        self.rename(Sort::Value, member);
        edit(member, |parts| match (written.as_form().map(|(head, _)| head), parts) {
            (Some("define-tool"), [_, _, rest @ ..]) => self.tool(rest),
            (Some("import-openapi"), [_, _, rest @ ..]) => self.api(rest),
            (Some("scoped-worker"), [_, _, rest @ ..]) => {
                let input = settings::value(rest, "input").map(|ty| self.fields_of(ty));
                self.keys_with_input(rest, &input.unwrap_or(vec![plain("task")]), Self::expr);
            }
            (Some("import-builtin"), [_, names @ ..]) => {
                names.iter_mut().for_each(|name| self.tool_name(name));
            }
            (_, [_, rest @ ..]) => self.keys_with_input(rest, &[], Self::word),
            _ => {}
        });
    }

    fn sources(&self, sources: &mut [Datum]) {
        let is_tool = |name: &str| matches!(Source::named(name), Source::Tool(_));
        let tools = sources.iter_mut().filter(|source| source.as_name().is_some_and(is_tool));
        tools.for_each(|tool| self.tool_name(tool));
    }

    /// An approval or a rule: `tool`, or `(tool key …)`, whose values see the tool's arguments.
    fn gate(&mut self, gate: &mut Datum) {
        self.tool_name(gate);
        edit(gate, |parts| {
            let [tool, keys @ ..] = parts else { return };
            let name = tool.as_name().unwrap_or_default();
            let defined = self.find(Sort::Value, tool).map(|found| found.form);
            let defined = self.inner.get(name).copied().or(defined);
            let input = defined.map(|form| self.arguments_of(name, form));
            let built_in = Builtin::named(name).map(|builtin| builtin.tool(name).input);
            let mut names: HashSet<&str> =
                input.iter().flatten().map(|field| &*field.name).collect();
            let fields = built_in.iter().flat_map(|input| input.fields());
            names.extend(fields.map(|field| &*field.name).chain(["args"]));
            for pair in keys.chunks_mut(2) {
                let [key, value] = pair else { continue };
                self.scoped(|q| {
                    q.bind_names(&names, value);
                    match key.as_keyword() {
                        Some("links") => edit(value, |sources| q.sources(sources)),
                        Some("origin") => edit(value, |all| {
                            for one in all {
                                edit(one, |parts| {
                                    q.sources(parts.get_mut(1..).unwrap_or_default())
                                });
                            }
                        }),
                        Some("max-total") => edit(value, |parts| q.body(parts)),
                        Some("otherwise") => q.word(value),
                        _ => q.expr(value),
                    }
                });
            }
            self.tool_name(tool);
        });
    }

    /// `(name value)`, in the list of `key`.
    fn pair(&mut self, key: &str, pair: &mut Datum) {
        if pair.as_list().is_none() {
            return self.expr(pair);
        }
        edit(pair, |parts| {
            let [name, values @ ..] = parts else { return };
            match key {
                "stubs" => self.tool_name(name),
                "fix" => {}
                _ => self.word(name),
            }
            self.body(values);
        });
    }
}
