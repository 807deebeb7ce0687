//! `:rules`, and `(earlier tool)`.

use std::rc::Rc;

use alc_ir::{
    Cap, Condition, Expr, ExprId, FnId, Formula, Per, Prim, Quantity, Rule, Slot, Source, Value,
};
use alc_syntax::{Datum, Span};

use super::harness::Settings;
use super::toolbox::{Toolbox, tool_entries};
use crate::checked::UNNAMED;
use crate::diagnostics::{context_leakage, invalid_rule};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::hash::HashMap;
use crate::tree::{Content, Keys, Setting, ToolEntry};
use crate::types::{Signature, Ty, Typed};

const COUNTS: [&str; 3] = ["max-calls", "max-total", "once-per"];

/// A rule's form, which waits for the tools of the agent that it binds.
#[derive(Clone, Copy)]
pub(crate) struct WrittenRule<'a> {
    tool: &'a str,
    at: Span,
    keys: Keys<'a>,
}

impl WrittenRule<'_> {
    pub(super) fn tool(&self) -> &str {
        self.tool
    }
}

type Tools = Rc<HashMap<String, Rc<Signature>>>;

/// The tool that a rule is about.
struct Subject<'a> {
    name: &'a str,
    /// `dict` for a tool of a server.
    input: Ty,
    /// Those of the agent.
    tools: Tools,
}

impl<'a> Checker<'a> {
    pub(super) fn written_rule(
        &mut self,
        datum: &'a Setting<'a>,
        settings: &mut Settings<'a>,
    ) -> Option<WrittenRule<'a>> {
        let Content::Headed(name, keys) = datum.content else { datum.is_not("a rule") };
        let tool = name.as_name().filter(|name| *name != UNNAMED);
        let tool = tool.or_else(|| self.invalid(name, "the name of one tool"))?;
        self.note_global(tool, name.span);
        let keys = self.open(keys);
        let is_condition = |name: &str| !["per", "window", "otherwise"].contains(&name);
        if !keys.damaged && !keys.given.iter().any(|given| is_condition(given.key.name)) {
            return self.refuse(invalid_rule::no_condition(tool, datum.span));
        }
        settings.named_tools.push((tool.to_owned(), name.span));
        Some(WrittenRule { tool, at: name.span, keys })
    }

    pub(super) fn add_rules(&mut self, settings: &mut Settings<'a>, toolbox: Option<&Toolbox<'a>>) {
        let errors = self.reporter.errors();
        for WrittenRule { tool, at, keys } in settings.rules.clone() {
            let tools = toolbox.map(|toolbox| toolbox.by_name.clone()).unwrap_or_default();
            let Some(signature) = self.tool_for_rule(tool, at, &tools) else {
                settings.named_tools.retain(|named| named.1 != at);
                continue;
            };
            let input = signature.map_or(Ty::Dict, |signature| self.whole_input(&signature));
            let conditions = self.conditions(&Subject { name: tool, input, tools }, &keys, toolbox);
            let choices = [("ask", false), ("refuse", true)];
            let refuses = self.read(&keys, "otherwise", |c, d| c.choice(d, &choices)) == Some(true);
            let rule = |condition| Rule { tool: tool.to_owned(), condition, refuses };
            settings.harness.constrain.rules.extend(conditions.into_iter().map(rule));
        }
        settings.damaged |= self.reporter.errors() > errors;
    }

    /// With no signature if it may be a server's, whose tools only a run can list.
    fn tool_for_rule(
        &mut self,
        name: &str,
        at: Span,
        own: &Tools,
    ) -> Option<Option<Rc<Signature>>> {
        if let Some(signature) = self.gated_tool(name, at, own) {
            return Some(Some(signature));
        } else if let Some((worker, defined)) = self.names.private.get(name).copied() {
            return self.refuse(context_leakage::reference(name, at, worker, defined));
        }
        let mut entries = self.agents.iter().flat_map(|agent| tool_entries(agent.decl.keys));
        if entries.any(|entry| matches!(entry, ToolEntry::Server(..))) {
            return Some(None);
        }
        let known = own.keys().map(String::as_str).chain(self.names.values.names());
        self.refuse(self.undefined("tool", name, at, known))
    }

    fn conditions(
        &mut self,
        subject: &Subject<'a>,
        keys: &Keys<'a>,
        toolbox: Option<&Toolbox<'a>>,
    ) -> Vec<Condition> {
        let (per, mut all) = (self.per(subject, keys), Vec::new());
        for given in keys.given {
            let value = &given.value;
            let cap = match given.key.name {
                "max-calls" => self.limit(value, true).map(|most| Cap::Calls(most.count())),
                "max-total" => self.shaped(value.pair()).and_then(|(of, most)| {
                    let of = self.formula(subject, of, true);
                    Some(Cap::Total(of, self.limit(most, false)?))
                }),
                "once-per" => Some(Cap::Once(self.formula(subject, value, false))),
                _ => None,
            };
            all.extend(cap.map(|cap| Condition::Count { cap, per: per.clone() }));
            match given.key.name {
                "require" => {
                    let function =
                        self.test_of_call(subject.name, &subject.input, &subject.tools, value);
                    self.must_be_pure(function, "the test of a rule");
                    all.push(Condition::Require(Formula::Function {
                        function,
                        text: value.to_string(),
                    }));
                }
                "links" => {
                    let sources = self.items(value);
                    all.push(Condition::Links(self.sources(sources, subject, toolbox)));
                }
                "origin" => {
                    if value.items().is_ok_and(<[_]>::is_empty) {
                        self.invalid::<()>(value, "an argument with its sources: `((to input))`");
                    }
                    for entry in self.items(value) {
                        all.extend(self.origin(entry, subject, toolbox));
                    }
                }
                _ => {}
            }
        }
        all
    }

    fn limit(&mut self, datum: &'a Setting<'a>, is_whole: bool) -> Option<Quantity> {
        let value = if is_whole { Value::Int(self.count(datum)?) } else { self.number(datum)? };
        let most = Quantity::at_least(&value).filter(|most| most.is_limit_for(&value));
        most.or_else(|| self.invalid(datum, Quantity::A_LIMIT))
    }

    fn per(&mut self, subject: &Subject<'a>, keys: &Keys<'a>) -> Option<Per> {
        if !COUNTS.iter().any(|name| keys.get(name).is_some()) && !keys.damaged {
            let why = "the rule has no `:max-calls`, `:max-total` or `:once-per` to count";
            self.ignore(keys, &["per", "window"], why);
            return None;
        }
        let window_millis = self.read(keys, "window", Self::millis);
        let Some(datum) = keys.get("per") else {
            let alone = keys.find("window").filter(|_| !keys.damaged)?;
            return self.refuse(invalid_rule::window_alone(alone.at));
        };
        let function = self.value_of_call(subject, datum, false);
        let mut parts = vec![self.out.program[function].body];
        while let Some(part) = parts.pop() {
            if self.out.program[part].expr == Expr::Local(Slot(0)) {
                return self.refuse(invalid_rule::per_chosen_by_model(self.span(part)));
            }
            parts.extend(self.out.program[part].expr.children());
        }
        Some(Per { of: self.simplest(function, datum), window_millis })
    }

    fn formula(
        &mut self,
        subject: &Subject<'a>,
        datum: &'a Setting<'a>,
        is_number: bool,
    ) -> Formula {
        // The compiler does not know the arguments of a server's tool. A run checks the name.
        if let Some(name) = datum.as_symbol().map(|symbol| &*symbol.name)
            && !subject.input.is_record()
            && !["args", "deps"].contains(&name)
            && self.is_word(datum, &Env::default())
        {
            return Formula::Argument(name.to_owned());
        }
        let function = self.value_of_call(subject, datum, is_number);
        self.simplest(function, datum)
    }

    fn value_of_call(
        &mut self,
        subject: &Subject<'a>,
        datum: &'a Setting<'a>,
        is_number: bool,
    ) -> FnId {
        let (function, _) = self.function(subject.name, 1, |c| {
            let mut env = Self::input_scope("args", Slot(0), &subject.input, None);
            Self::bind_marked(&mut env, datum);
            let value = c.infer(datum.expr(), &env);
            let fits = matches!(
                value.ty.present().bare(),
                Ty::Int | Ty::Number | Ty::Decimal | Ty::Any | Ty::Unknown
            );
            if is_number && !fits {
                c.wrong_kind::<()>(&value, "a number");
            }
            value
        });
        self.must_be_pure(function, "a value in a rule");
        function
    }

    /// The bound understands a plain argument, and a count is the same however it is spelt.
    fn simplest(&self, function: FnId, written: &Datum) -> Formula {
        let program = &self.out.program;
        let field_of = |record: &ExprId, field: &str| match program[*record].expr {
            Expr::Local(Slot(0)) => Some(Formula::Argument(field.to_owned())),
            Expr::Deps => Some(Formula::Dep(field.to_owned())),
            _ => None,
        };
        let plain = match &program[program[function].body].expr {
            Expr::Get { record, field } => field_of(record, field),
            Expr::Prim { op: Prim::Lookup, args, .. }
                if let [record, key] = &args[..]
                    && let Expr::Const(Value::Str(field)) = &program[*key].expr =>
            {
                field_of(record, field)
            }
            _ => None,
        };
        plain.unwrap_or_else(|| Formula::Function { function, text: written.to_string() })
    }

    fn origin(
        &mut self,
        entry: &'a Setting<'a>,
        subject: &Subject<'a>,
        toolbox: Option<&Toolbox<'a>>,
    ) -> Option<Condition> {
        let [argument, sources @ ..] = self.shaped(entry.items())? else {
            return self.invalid(entry, "an argument and its sources: `(to input deps)`");
        };
        let name = self.name(argument)?;
        if subject.input.is_record() && subject.input.field(name).is_none() {
            let known = subject.input.fields().iter().map(|field| &*field.name);
            return self.refuse(self.unknown("argument", name, argument.span, known));
        }
        let sources = self.sources(sources, subject, toolbox);
        Some(Condition::Origin { argument: name.to_owned(), sources })
    }

    fn sources(
        &mut self,
        written: &'a [Setting<'a>],
        subject: &Subject<'a>,
        toolbox: Option<&Toolbox<'a>>,
    ) -> Vec<Source> {
        let source = |datum: &'a Setting<'a>| {
            let source = Source::named(self.name(datum)?);
            let Source::Tool(name) = &source else { return Some(source) };
            self.note_global(name, datum.span);
            let signature = self.tool_for_rule(name, datum.span, &subject.tools)?;
            let program = &self.out.program;
            let why = match signature.map(|signature| signature.tool()) {
                Some(Some(tool)) => program.why_untrusted(&program[tool]),
                Some(None) => Some("a model may write its results".to_owned()),
                None => {
                    let listed =
                        toolbox.iter().flat_map(|it| &it.listed).map(|it| &program[it.tool]);
                    let named = |name: &str| listed.clone().find(|tool| tool.name == name);
                    named(name).or_else(|| named(UNNAMED)).and_then(|it| program.why_untrusted(it))
                }
            };
            match why {
                Some(why) => self.refuse(invalid_rule::untrusted_source(name, datum.span, &why)),
                None => Some(source),
            }
        };
        written.iter().filter_map(source).collect()
    }

    /// A test that sees a call's arguments, and the run's earlier calls.
    pub(super) fn test_of_call(
        &mut self,
        tool: &str,
        input: &Ty,
        tools: &Tools,
        test: &'a Setting<'a>,
    ) -> FnId {
        let built = self.function(tool, 1, |c| {
            let mut env = Self::input_scope("args", Slot(0), input, None);
            env.earlier = Some(tools.clone());
            Self::bind_marked(&mut env, test);
            Typed { id: c.check(test.expr(), &env, &Ty::Bool), ty: Ty::Bool, from: None }
        });
        built.0
    }

    pub(crate) fn earlier(&mut self, tool: &'a Datum, span: Span, env: &Env<'a>) -> Option<Typed> {
        let Some(tools) = &env.earlier else {
            return self.refuse(invalid_rule::misplaced_earlier(span));
        };
        let name = self.reference(tool)?;
        let (args, result) = match self.tool_for_rule(name, tool.span, tools)? {
            Some(signature) => (self.whole_input(&signature), signature.output.clone()),
            None => (Ty::Dict, Ty::Any),
        };
        let call = Ty::record_of([("args", args), ("result", result)]);
        Some(self.typed(Expr::Earlier(name.to_owned()), Ty::list(call), span))
    }
}
