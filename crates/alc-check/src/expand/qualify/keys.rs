//! The names within a definition's keys and blocks.

use alc_ir::Builtin;
use alc_syntax::{Datum, Symbol};

use super::types::is_fields;
use super::{Qualifier, Sort, edit};
use crate::expand::code::{Code, items};
use crate::expand::settings;
use crate::hash::HashSet;

impl Qualifier<'_> {
    /// Keys with their values, blocks, and expressions that follow no key.
    pub(super) fn keys(&mut self, parts: &mut [Datum]) {
        let input = settings::value(parts, "input").map(|ty| self.fields_of(ty));
        self.keys_with_input(parts, &input.unwrap_or_default(), |q, other| q.expr(other));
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
        let plain = |name: &str| Symbol { name: name.into(), mark: Default::default() };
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
            "reviewer-agent" | "compensate" | "tool" | "agent" => self.rename(Sort::Value, value),
            "allow" => {
                edit(value, |all| all.iter_mut().for_each(|one| self.rename(Sort::Value, one)))
            }
            "require-human-approval" => {
                edit(value, |all| all.iter_mut().for_each(|one| self.approval(one)))
            }
            "workers" => edit(value, |all| all.iter_mut().for_each(|one| self.member(one))),
            "stubs" | "headers" | "env" | "custom" if value.as_list().is_some() => {
                edit(value, |pairs| pairs.iter_mut().for_each(|pair| self.pair(key, pair)));
            }
            "price" | "layers" | "skills" | "only" | "read-only" | "tables" | "advisory"
            | "imports" | "inputs" | "fallback" | "forbidden-commands" | "command"
                if value.as_list().is_some() =>
            {
                edit(value, |words| words.iter_mut().for_each(|word| self.word(word)));
            }
            "executor" if value.as_list().is_some() => edit(value, |parts| {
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

    /// An entry of `:tools` or of `:workers`.
    fn member(&mut self, member: &mut Datum) {
        let written = member.clone();
        self.rename(Sort::Value, member);
        edit(member, |parts| match (written.as_form().map(|(head, _)| head), parts) {
            (Some("define-tool"), [_, _, rest @ ..]) => self.tool(rest),
            (Some("scoped-worker"), [_, _, rest @ ..]) => self.keys(rest),
            (Some("import-builtin"), [_, names @ ..]) => {
                for name in names {
                    // Only a tool can shadow a built-in that is asked for as one.
                    let head = self.find(Sort::Value, name).and_then(|found| found.form.as_form());
                    let is_tool = matches!(head, Some(("define-tool", _)));
                    if is_tool || name.as_name().and_then(Builtin::named).is_none() {
                        self.rename(Sort::Value, name);
                    }
                }
            }
            (_, [_, rest @ ..]) => self.keys_with_input(rest, &[], Self::word),
            _ => {}
        });
    }

    /// `tool`, or `(tool :when test)`, where the test sees the tool's arguments.
    fn approval(&mut self, approval: &mut Datum) {
        self.rename(Sort::Value, approval);
        edit(approval, |parts| {
            let [tool, keys @ ..] = parts else { return };
            let name = tool.as_name().unwrap_or_default();
            let defined = self.find(Sort::Value, tool).map(|found| found.form);
            let defined = self.inner.get(name).copied().or(defined);
            let input =
                defined.map(|form| self.tool_input(items(form).get(2..).unwrap_or_default()));
            let built_in = Builtin::named(name).map(|builtin| builtin.tool(name).input);
            let mut names: HashSet<&str> =
                input.iter().flatten().map(|field| &*field.name).collect();
            let fields = built_in.iter().flat_map(|input| input.fields());
            names.extend(fields.map(|field| &*field.name).chain(["args"]));
            for part in keys {
                self.scoped(|q| {
                    q.bind_names(&names, part);
                    q.expr(part);
                });
            }
            self.rename(Sort::Value, tool);
        });
    }

    /// `(name value)`, in the list of `key`.
    fn pair(&mut self, key: &str, pair: &mut Datum) {
        if pair.as_list().is_none() {
            return self.expr(pair);
        }
        edit(pair, |parts| {
            let [name, values @ ..] = parts else { return };
            if key == "stubs" {
                self.rename(Sort::Value, name)
            } else {
                self.word(name)
            }
            self.body(values);
        });
    }
}
