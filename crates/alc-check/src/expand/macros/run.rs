//! The state of one expansion.

use std::rc::Rc;

use alc_syntax::{Datum, Diagnostic, Expansion, ExpansionId, Kind, Mark, Span, Symbol};

use crate::diagnostics::macro_use;
use crate::expand::code::{Code, has_error};
use crate::expand::context::Context;

/// What starting an expansion costs, in steps.
const START_STEPS: usize = 30;

pub(in crate::expand) enum Stop {
    Reported,
    /// `(recur …)`, on its way to its loop.
    Recur(Vec<Datum>),
}

pub(in crate::expand) type Outcome<T = Datum> = Result<T, Stop>;

/// At compile time all data is syntax, so a piece of the user's text keeps its place and its mark.
#[derive(Clone)]
pub(super) enum Value {
    Data(Datum),
    Function(Rc<Function>),
}

pub(super) enum Function {
    Closure {
        parameters: Vec<Datum>,
        body: Vec<Datum>,
        captured: Vec<Variable>,
    },
    /// A built-in function.
    Named(Datum),
}

#[derive(Clone)]
pub(super) struct Variable {
    pub symbol: Symbol,
    pub value: Value,
    /// How many `...` it was matched under. Each is a level of list around the value.
    pub repeats: usize,
}

pub(in crate::expand) struct Run<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub(super) call: Span,
    expansion: ExpansionId,
    /// For each mark in the macro's own text, the mark that this expansion writes.
    marks: Vec<(Mark, Mark)>,
    /// The innermost last.
    pub(super) variables: Vec<Variable>,
    pub(super) depth: usize,
    /// An error has been raised. The run goes on, to find the others.
    pub(super) has_failed: bool,
}

impl<'c, 'a> Run<'c, 'a> {
    /// The forms that `body` writes for `call`, or `None` after an error.
    pub(in crate::expand) fn expansion(
        cx: &'c mut Context<'a>,
        name: &str,
        call: &Datum,
        body: impl FnOnce(&mut Run) -> Outcome<Vec<Datum>>,
    ) -> Option<Vec<Datum>> {
        cx.budget.allow_for(call.span);
        if !cx.spend_steps(START_STEPS, call.span) {
            return None;
        }
        let taken = cx.weigh(call, call.span).filter(|_| !has_error(call))?;
        let expansion = cx.sources.add_expansion(Expansion { name: name.into(), call: call.span });
        let (marks, variables) = (Vec::new(), Vec::new());
        let mut run =
            Run { cx, call: call.span, expansion, marks, variables, depth: 0, has_failed: false };
        let forms = match body(&mut run) {
            Ok(forms) => Some(forms).filter(|_| !run.has_failed)?,
            Err(Stop::Reported) => return None,
            Err(Stop::Recur(_)) => {
                run.fail(call, "`recur` is outside every loop");
                return None;
            }
        };
        let span = run.call_site().span;
        let written: usize =
            forms.iter().map(|form| run.cx.weigh(form, span)).sum::<Option<_>>()?;
        run.cx.spend_nodes(written.saturating_sub(taken), span).then_some(forms)
    }

    /// Writes data in place of a piece of the macro's text.
    pub(super) fn code(&self, piece: &Datum) -> Code {
        Code { span: Span { expansion: self.expansion, ..piece.span }, mark: Mark::default() }
    }

    fn call_site(&self) -> Code {
        Code { span: Span { expansion: self.expansion, ..self.call }, mark: Mark::default() }
    }

    /// The symbol as this expansion writes it.
    pub(super) fn marked(&mut self, symbol: &Symbol) -> Kind {
        let known = self.marks.iter().find(|pair| pair.0 == symbol.mark).map(|pair| pair.1);
        let mark = known.unwrap_or_else(|| {
            let mark = self.cx.fresh_mark();
            self.marks.push((symbol.mark, mark));
            mark
        });
        Kind::Symbol(Symbol { name: symbol.name.clone(), mark })
    }

    pub(super) fn spend(&mut self, steps: usize) -> Outcome<()> {
        let span = self.call_site().span;
        self.cx.spend_steps(steps, span).then_some(()).ok_or(Stop::Reported)
    }

    /// Pays for a value's size, and checks its depth.
    pub(super) fn weigh(&mut self, datum: &Datum) -> Outcome<usize> {
        let span = self.call_site().span;
        self.cx.weigh(datum, span).ok_or(Stop::Reported)
    }

    pub(super) fn weighed(&mut self, datum: Datum) -> Outcome {
        self.weigh(&datum).map(|_| datum)
    }

    pub(super) fn stop(&mut self, diagnostic: Diagnostic) -> Stop {
        if !std::mem::replace(&mut self.has_failed, true) {
            self.cx.report(diagnostic);
        }
        Stop::Reported
    }

    /// Reports a fault at a piece of the macro's own text.
    pub(in crate::expand) fn fail(&mut self, piece: &Datum, message: impl Into<String>) -> Stop {
        self.stop(macro_use::fails(self.code(piece).span, message.into()))
    }

    pub(in crate::expand) fn bind(&mut self, symbol: Symbol, datum: Datum) {
        self.variables.push(Variable { symbol, value: Value::Data(datum), repeats: 0 });
    }

    pub(super) fn forget_variables(&mut self) {
        self.variables.clear();
    }

    /// The index of a variable.
    pub(super) fn lookup(&mut self, symbol: &Symbol) -> Outcome<Option<usize>> {
        self.spend(1 + self.variables.len() / 32)?;
        Ok(self.variables.iter().rposition(|variable| variable.symbol == *symbol))
    }

    /// Runs `body` one level deeper, and drops the variables that it binds.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.variables.len();
        let outcome = stacker::maybe_grow(256 << 10, 4 << 20, || body(self));
        self.variables.truncate(outer);
        outcome
    }
}
