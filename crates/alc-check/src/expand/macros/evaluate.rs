//! Evaluates the pure part of the language at compile time.

use std::rc::Rc;

use alc_syntax::{Datum, Kind};

use super::run::{Function, Outcome, Run, Stop, Value, Variable};
use crate::expand::code::{is_false, is_word, items};
use crate::expand::definitions::{Definition, Space};
use crate::expand::settings::{self, Entry};

/// How deeply expressions and calls may nest while they are evaluated.
const MAX_NESTING: usize = 1000;
/// An expression takes several times as long as a node takes to match or to count.
const EXPRESSION_STEPS: usize = 6;

impl Run<'_, '_> {
    pub(super) fn data(&mut self, expression: &Datum) -> Outcome {
        let value = self.evaluate(expression)?;
        self.as_data(value, expression)
    }

    pub(super) fn as_data(&mut self, value: Value, place: &Datum) -> Outcome {
        match value {
            Value::Data(datum) => Ok(datum),
            Value::Function(_) => Err(self.fail(place, "expected data, got a function")),
        }
    }

    pub(super) fn holds(&mut self, test: &Datum) -> Outcome<bool> {
        Ok(!is_false(&self.data(test)?))
    }

    /// The items of a list. A false value has none, so that `(splice (when …))` works.
    pub(super) fn list(&mut self, expression: &Datum) -> Outcome<Vec<Datum>> {
        let value = self.data(expression)?;
        if value.as_list().is_none() && !is_false(&value) {
            return Err(
                self.fail(expression, format!("expected a list, got `{}`", value.preview()))
            );
        }
        self.spend(items(&value).len())?;
        Ok(items(&value).to_vec())
    }

    pub(super) fn evaluate(&mut self, expression: &Datum) -> Outcome<Value> {
        self.spend(EXPRESSION_STEPS)?;
        if self.depth == MAX_NESTING {
            let span = self.code(expression).span;
            self.cx.exhaust(span, &format!("this computation nests more than {MAX_NESTING} deep"));
            return Err(Stop::Reported);
        }
        self.depth += 1;
        let value = match (&expression.kind, items(expression)) {
            (Kind::Symbol(_), _) => self.variable(expression),
            (Kind::Quote(quoted), _) => self.quoted(quoted).map(Value::Data),
            (_, [head, parts @ ..]) => self.scoped(|run| run.form(expression, head, parts)),
            (kind, _) => Ok(Value::Data(self.code(expression).datum(kind.clone()))),
        };
        self.depth -= 1;
        value
    }

    fn quoted(&mut self, datum: &Datum) -> Outcome {
        let outer = std::mem::take(&mut self.variables);
        let filled = self.fill(datum, false);
        self.variables = outer;
        filled
    }

    fn variable(&mut self, name: &Datum) -> Outcome<Value> {
        if let Some(symbol) = name.as_symbol()
            && let Some(index) = self.lookup(symbol)?
        {
            return Ok(self.variables[index].value.clone());
        }
        let text = name.as_name().unwrap_or_default();
        if text == "null" || text.starts_with("ERR_") || text.starts_with("WARN_") {
            return Ok(Value::Data(self.code(name).symbol(text)));
        }
        self.spend(4)?;
        let Some(Definition::Form(form)) = self.cx.find(Space::Helper, name) else {
            if super::functions::is_built_in(text) {
                return Ok(Value::Function(Rc::new(Function::Named(name.clone()))));
            }
            return Err(self.fail(name, format!("`{name}` has no value at compile time")));
        };
        let (header, body) = (&items(&form)[1], &items(&form)[2..]);
        match items(header) {
            [_, parameters @ ..] => self.closure(parameters, body, Vec::new()),
            [] => self.enter(Vec::new(), body, name),
        }
    }

    fn closure(
        &mut self,
        parameters: &[Datum],
        body: &[Datum],
        captured: Vec<Variable>,
    ) -> Outcome<Value> {
        self.spend(parameters.len() + body.len() + captured.len())?;
        let (parameters, body) = (parameters.to_vec(), body.to_vec());
        Ok(Value::Function(Rc::new(Function::Closure { parameters, body, captured })))
    }

    /// Evaluates a body that sees only these variables.
    fn enter(&mut self, variables: Vec<Variable>, body: &[Datum], place: &Datum) -> Outcome<Value> {
        let outer = std::mem::replace(&mut self.variables, variables);
        let value = stacker::maybe_grow(256 << 10, 4 << 20, || self.sequence(body, place));
        self.variables = outer;
        value
    }

    fn sequence<'d>(
        &mut self,
        body: impl IntoIterator<Item = &'d Datum>,
        place: &Datum,
    ) -> Outcome<Value> {
        let mut last = None;
        for expression in body {
            last = Some(self.evaluate(expression)?);
        }
        Ok(last.unwrap_or_else(|| Value::Data(self.code(place).null())))
    }

    /// The variable that `name` or `(name type)` declares.
    fn declared(&mut self, binder: &Datum, value: Value) -> Outcome<Variable> {
        match items(binder).first().unwrap_or(binder).as_symbol() {
            Some(symbol) => Ok(Variable { symbol: symbol.clone(), value, repeats: 0 }),
            None => Err(self.fail(binder, "expected the name of a variable")),
        }
    }

    pub(super) fn apply(
        &mut self,
        function: &Value,
        arguments: Vec<Value>,
        call: &Datum,
    ) -> Outcome<Value> {
        let Value::Function(function) = function else {
            return Err(self.fail(call, "this calls something that is not a function"));
        };
        match &**function {
            Function::Named(name) => self.built_in(name, arguments, call).map(Value::Data),
            Function::Closure { parameters, .. } if parameters.len() != arguments.len() => {
                let (wanted, given) = (parameters.len(), arguments.len());
                Err(self.fail(call, format!("the function takes {wanted} arguments, not {given}")))
            }
            Function::Closure { parameters, body, captured } => {
                self.spend(1 + captured.len() / 4)?;
                let mut variables = captured.clone();
                for (parameter, argument) in parameters.iter().zip(arguments) {
                    variables.push(self.declared(parameter, argument)?);
                }
                self.enter(variables, body, call)
            }
        }
    }

    fn form(&mut self, whole: &Datum, head: &Datum, parts: &[Datum]) -> Outcome<Value> {
        let special = match head.as_symbol() {
            Some(symbol) if self.lookup(symbol)?.is_none() => &*symbol.name,
            _ => "",
        };
        let code = self.code(whole);
        let datum = match (special, parts) {
            ("template", [template]) => {
                let filled = self.fill(template, true)?;
                self.weighed(filled)?
            }
            ("if", [test, then, otherwise]) => {
                let branch = if self.holds(test)? { then } else { otherwise };
                return self.evaluate(branch);
            }
            ("when" | "unless", [test, body @ ..]) => {
                let runs = self.holds(test)? == (special == "when");
                return self.sequence(body.iter().filter(|_| runs), whole);
            }
            ("begin", body) => return self.sequence(body, whole),
            ("and" | "or" | "or-else", tests) => {
                let mut last = code.bool(special == "and");
                for test in tests {
                    last = self.data(test)?;
                    let is_settled = match special {
                        "or-else" => !is_word(&last, "null"),
                        _ => is_false(&last) == (special == "and"),
                    };
                    if is_settled {
                        break;
                    }
                }
                last
            }
            ("cond", clauses) => return self.choose(whole, clauses, |run, test| run.holds(test)),
            ("match", [value, clauses @ ..]) => {
                let value = self.data(value)?;
                return self.choose(whole, clauses, |run, pattern| run.matches(pattern, &value));
            }
            ("route", [value, clauses @ ..]) => {
                let value = self.data(value)?;
                return self.choose(whole, clauses, |run, case| {
                    let cases = case.as_list().unwrap_or(std::slice::from_ref(case));
                    cases.iter().try_fold(false, |is, case| Ok(is || run.are_equal(case, &value)?))
                });
            }
            ("let" | "let*", [bindings, body @ ..]) if bindings.as_list().is_some() => {
                self.bind_all(items(bindings), special == "let*")?;
                return self.sequence(body, whole);
            }
            ("lambda", [parameters, body @ ..]) if parameters.as_list().is_some() => {
                return self.closure(items(parameters), body, self.variables.clone());
            }
            ("loop", [bindings, rest @ ..]) => return self.repeat(whole, items(bindings), rest),
            ("recur", values) => {
                return Err(Stop::Recur(
                    values.iter().map(|v| self.data(v)).collect::<Outcome<_>>()?,
                ));
            }
            ("record", fields) => {
                let entry = |field: &Datum| match items(field) {
                    [name, value] if name.as_name().is_some() => {
                        Ok((name.clone(), self.data(value)?))
                    }
                    _ => Err(self.fail(field, "expected `(field expression)`")),
                };
                let entries = fields.iter().map(entry).collect::<Outcome<_>>()?;
                self.weighed(code.datum(Kind::Hash(entries)))?
            }
            ("get", [record, path @ ..]) => self.get(record, path)?,
            ("format", [template, values @ ..]) => self.format(head, template, values)?,
            ("template" | "if" | "let" | "let*" | "lambda" | "loop" | "match" | "get", _) => {
                return Err(self.fail(whole, format!("this `{special}` has the wrong parts")));
            }
            _ => {
                let function = self.evaluate(head)?;
                let arguments =
                    parts.iter().map(|part| self.evaluate(part)).collect::<Outcome<_>>()?;
                return self.apply(&function, arguments, whole);
            }
        };
        Ok(Value::Data(datum))
    }

    fn choose(
        &mut self,
        whole: &Datum,
        clauses: &[Datum],
        mut is_chosen: impl FnMut(&mut Self, &Datum) -> Outcome<bool>,
    ) -> Outcome<Value> {
        for clause in clauses {
            let [test, body @ ..] = items(clause) else {
                return Err(self.fail(clause, "expected `(test expression)`"));
            };
            if is_word(test, "else") || is_chosen(self, test)? {
                return self.sequence(body, clause);
            }
        }
        Err(self.fail(whole, "no clause applies"))
    }

    fn bind_all(&mut self, bindings: &[Datum], in_order: bool) -> Outcome<()> {
        let mut together = Vec::new();
        for binding in bindings {
            let [name, .., expression] = items(binding) else {
                return Err(self.fail(binding, "expected `(name expression)`"));
            };
            let value = self.evaluate(expression)?;
            let variable = self.declared(name, value)?;
            if in_order { &mut self.variables } else { &mut together }.push(variable);
        }
        self.variables.extend(together);
        Ok(())
    }

    fn repeat(&mut self, whole: &Datum, bindings: &[Datum], rest: &[Datum]) -> Outcome<Value> {
        let max = settings::value(rest, "max").map(|max| self.data(max)).transpose()?;
        let Some(Datum { kind: Kind::Int(max), .. }) = max else {
            return Err(self.fail(whole, "a loop needs `:max`, a whole number"));
        };
        let body = settings::entries(rest).filter(|entry| matches!(entry, Entry::Other(_)));
        let body: Vec<_> = body.map(Entry::first).collect();
        let start = self.variables.len();
        self.bind_all(bindings, false)?;
        for _ in 0..max {
            match self.sequence(body.iter().copied(), whole) {
                Err(Stop::Recur(values)) if values.len() == bindings.len() => {
                    for (variable, value) in self.variables[start..].iter_mut().zip(values) {
                        variable.value = Value::Data(value);
                    }
                }
                Err(Stop::Recur(_)) => {
                    return Err(
                        self.fail(whole, "`recur` takes a value for each of the loop's variables")
                    );
                }
                outcome => return outcome,
            }
        }
        match settings::value(rest, "else") {
            Some(otherwise) => self.evaluate(otherwise),
            None => Err(self.fail(whole, format!("the loop has not ended after {max} rounds"))),
        }
    }
}
