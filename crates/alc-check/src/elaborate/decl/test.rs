//! `define-test`.

use alc_ir::{ErrorClass, Expr, FnId, Slot, Test, Value};
use alc_syntax::Span;

use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::elaborate::expr::Arg;
use crate::hash::HashMap;
use crate::tree::{Item, Keys, Setting};
use crate::types::{Ty, Typed, Want};

const KINDS: [&str; 5] = ["text", "answer", "tool", "calls", "error"];

impl<'a> Checker<'a> {
    pub(super) fn test(&mut self, item: &Item<'a>, keys: &Keys<'a>) -> Option<()> {
        let (keys, env) = (self.open(keys), Env::default());
        let body = self.require(&keys, "run", item.written.span)?;
        let (run, result) = self.function(item.name, 0, |c| c.infer(body.expr(), &env));
        let list = |c: &mut Self, key| keys.get(key).map_or(&[][..], |datum| c.items(datum));
        let script = list(self, "script").iter().filter_map(|reply| self.reply(reply)).collect();
        let answers =
            list(self, "answers").iter().filter_map(|answer| self.plain_value(answer)).collect();
        let mut seen = HashMap::default();
        let stubs = keys.get("stubs").map(|datum| self.pairs(datum)).unwrap_or_default();
        let stubs =
            stubs.into_iter().filter_map(|(name, stub)| self.stub(name, stub, &mut seen)).collect();
        let recording = self.read(&keys, "recording", |c, datum| {
            c.ignore(&keys, &["script", "stubs", "answers"], "the recording plays instead");
            let path = c.text(datum)?;
            c.read_beside(&path, datum)
        });
        let expect_error = self.read(&keys, "expect-error", |c, datum| match datum.as_name() {
            Some(code) if code.starts_with("ERR_") => Some(code.to_owned()),
            _ => {
                let classes: Vec<_> =
                    ErrorClass::ALL.iter().map(|class| (class.name(), class.name())).collect();
                c.choice(datum, &classes).map(str::to_owned)
            }
        });
        let result = if keys.get("expect-error").is_some() { Ty::Any } else { result };
        let test = Test {
            name: item.name.to_owned(),
            at: Default::default(),
            // Null stands for deps that have been reported.
            deps: keys
                .get("deps")
                .map_or(Value::empty_record(), |d| self.record_value(d).unwrap_or_default()),
            expect: keys.get("expect").map(|datum| self.expectation(item.name, datum, result)),
            run,
            script,
            recording,
            stubs,
            answers,
            expect_error,
        };
        self.out.program.tests.push(test);
        self.out.test_spans.push(item.written.span);
        Some(())
    }

    fn plain_value(&mut self, datum: &'a Setting<'a>) -> Option<Value> {
        let env = Env::default();
        if self.is_word(datum, &env) {
            self.quoted(datum)
        } else {
            self.constant(datum.expr(), &env)
        }
    }

    fn record_value(&mut self, datum: &'a Setting<'a>) -> Option<Value> {
        let value = self.plain_value(datum)?;
        if value.as_record().is_some() {
            Some(value)
        } else {
            self.invalid(datum, "a record: `(record (field e) …)`")
        }
    }

    fn expectation(&mut self, name: &str, datum: &'a Setting<'a>, result: Ty) -> FnId {
        let (function, _) = self.function(name, 2, |c| {
            let callable = c.callable(datum.expr(), &Env::default());
            let params =
                [(0, result), (1, Ty::Any)].into_iter().take(callable.arity().unwrap_or(1).max(1));
            let args: Vec<_> =
                params.map(|(slot, ty)| c.typed(Expr::Local(Slot(slot)), ty, datum.span)).collect();
            let verdict = c.apply_to(&callable, args, datum.span, Some((&Ty::Bool).into()));
            Typed { id: c.coerce(verdict, &Ty::Bool), ty: Ty::Bool, from: None }
        });
        self.must_be_pure(function, "`:expect`");
        function
    }

    fn stub(
        &mut self,
        name: &'a Setting<'a>,
        stub: &'a Setting<'a>,
        seen: &mut HashMap<&'a str, Span>,
    ) -> Option<(String, FnId)> {
        let text = self.fresh_name("stub", name, seen)?;
        self.note_global(text, name.span);
        let tool = self.out.tools.iter().find(|tool| tool.name == text).cloned();
        let tool = tool.or_else(|| {
            self.refuse(self.undefined(
                "tool",
                text,
                name.span,
                self.out.tools.iter().map(|tool| &*tool.name),
            ))
        })?;
        let want = Want { ty: &tool.output, by: Some((text, tool.output_at)) };
        let (function, _) = self.function(text, 1, |c| {
            let result = match c.argument(stub.expr(), &Env::default(), Some(want)) {
                Arg::Value(value) => value,
                Arg::Function(callable, at) => {
                    let args = c.typed(Expr::Local(Slot(0)), c.whole_input(&tool), at);
                    c.apply_to(&callable, [args], at, Some(want))
                }
            };
            Typed { id: c.coerce(result, want), ty: tool.output.clone(), from: None }
        });
        self.must_be_pure(function, "a stub");
        Some((text.to_owned(), function))
    }

    fn scripted_call(&mut self, keys: &Keys<'a>, span: Span) -> Option<Vec<(&'static str, Value)>> {
        let tool = self.require(keys, "tool", span).and_then(|name| self.reference(name))?;
        let args =
            keys.get("args").map_or(Some(Value::empty_record()), |args| self.record_value(args))?;
        Some(vec![("tool", tool.into()), ("args", args)])
    }

    fn reply(&mut self, datum: &'a Setting<'a>) -> Option<Value> {
        if datum.as_block().is_none() {
            return Some(Value::record([("text", self.text(datum)?.into())]));
        }
        let keys = self.nested(datum)?;
        let kinds: Vec<_> = KINDS.iter().filter_map(|kind| keys.find(kind)).collect();
        let [kind] = kinds[..] else {
            let wanted = "just one of `:text`, `:answer`, `:tool`, `:calls` and `:error`";
            return if keys.damaged { None } else { self.invalid(datum, wanted) };
        };
        if kind.key.name != "tool" {
            self.ignore(&keys, &["args"], "the reply has no `:tool`");
        }
        let mut fields = match kind.key.name {
            "text" => vec![("text", self.text(&kind.value)?.into())],
            "answer" => vec![("text", self.plain_value(&kind.value)?.to_json().into())],
            "tool" => self.scripted_call(&keys, datum.span)?,
            "error" => match self.count(&kind.value)? {
                status @ 400..=599 => vec![("error", Value::Int(status))],
                _ => return self.invalid(&kind.value, "an HTTP status from 400 to 599"),
            },
            _ => {
                let calls = self.items(&kind.value).iter().filter_map(|call| {
                    let keys = self.nested(call)?;
                    self.scripted_call(&keys, call.span).map(Value::record)
                });
                vec![("calls", Value::list(calls.collect::<Vec<_>>()))]
            }
        };
        fields.extend(
            self.read(&keys, "agent", |c, datum| Some(("agent", c.reference(datum)?.into()))),
        );
        fields.extend(self.read(&keys, "match", |c, datum| Some(("match", c.text(datum)?.into()))));
        fields
            .extend(self.read(&keys, "repeat", |c, datum| Some(("repeat", c.flag(datum)?.into()))));
        Some(Value::record(fields))
    }
}
