//! `define-macro`: rules that match a use of the macro and fill a template.

mod budget;
mod evaluate;
mod functions;
mod matching;
mod primitives;
mod run;
mod template;

use alc_syntax::{Datum, Diagnostic, Kind};

pub(super) use budget::Budget;
pub(super) use matching::{Shape, describe};
pub(super) use run::{Outcome, Run};

use super::code::{Code, any_part, has_error, items};
use super::context::{Context, suggest};
use crate::diagnostics::macro_use;

pub(super) struct Macro {
    name: Datum,
    /// None, if the definition has been reported.
    rules: Vec<Rule>,
}

struct Rule {
    /// Starts with the macro's name, or `_`.
    pattern: Datum,
    body: Body,
}

/// The `:when`, `:with` and `:do` clauses of a rule or a pattern, and then its templates.
pub(super) struct Body {
    clauses: Vec<Datum>,
    templates: Vec<Datum>,
}

impl Body {
    pub(super) fn read(parts: &[Datum]) -> Body {
        let is_clause =
            |pair: &&[Datum]| matches!(pair[0].as_keyword(), Some("when" | "with" | "do"));
        let (clauses, templates) =
            parts.split_at(2 * parts.chunks_exact(2).take_while(is_clause).count());
        Body { clauses: clauses.to_vec(), templates: templates.to_vec() }
    }

    /// The filled templates, or `None` if a `:when` does not hold.
    pub(super) fn run(&self, run: &mut Run) -> Outcome<Option<Vec<Datum>>> {
        for clause in self.clauses.chunks_exact(2) {
            let (key, argument) = (clause[0].as_keyword(), &clause[1]);
            if key == Some("with") {
                run.bind_patterns(argument)?;
            } else if !run.holds(argument)? && key == Some("when") {
                return Ok(None);
            }
        }
        run.fill_all(&self.templates, true).map(Some)
    }
}

impl Macro {
    /// `form` has a name.
    pub(super) fn read(cx: &mut Context, form: &Datum) -> Macro {
        let parts = &items(form)[1..];
        let rule = |parts: &[Datum]| match parts {
            [pattern, body @ ..] if pattern.as_form().is_some() && !body.is_empty() => {
                Some(Rule { pattern: pattern.clone(), body: Body::read(body) })
            }
            _ => None,
        };
        let (name, rules) = match items(&parts[0]).first() {
            Some(name) => (name, rule(parts).map(|rule| vec![rule])),
            None => (&parts[0], parts[1..].iter().map(|parts| rule(items(parts))).collect()),
        };
        let rules = rules.filter(|_| !has_error(form)).unwrap_or_default();
        if rules.is_empty() {
            let shapes = "`(define-macro (name pattern …) template)` or \
                          `(define-macro name ((_ pattern …) template) …)`";
            cx.misshapen(form, shapes);
        }
        Macro { name: name.clone(), rules }
    }

    /// One step of expansion. A use that has been reported gives `Kind::Error`.
    pub(super) fn expand(&self, cx: &mut Context, call: &Datum) -> Datum {
        let error = Code::at(call).datum(Kind::Error);
        if self.rules.is_empty() {
            return error;
        }
        let name = self.name.as_name().unwrap_or_default();
        let forms = Run::expansion(cx, name, call, |run| {
            for rule in &self.rules {
                run.forget_variables();
                if run.match_items(&items(&rule.pattern)[1..], &items(call)[1..], call)?
                    && let Some(forms) = rule.body.run(run)?
                {
                    return Ok(forms);
                }
            }
            Err(run.stop(self.no_match(call)))
        });
        let Some(mut forms) = forms else { return error };
        match forms.len() {
            1 => forms.remove(0),
            _ => cx.code(call).form("begin", forms),
        }
    }

    fn no_match(&self, call: &Datum) -> Diagnostic {
        let mut diagnostic = macro_use::no_rule(&self.name, call.span);
        let mut known = Vec::new();
        for rule in &self.rules {
            any_part(&rule.pattern, &mut |part| {
                known.extend(part.as_keyword().map(str::to_owned));
                false
            });
        }
        let known: Vec<_> = known.iter().map(String::as_str).collect();
        let mut keys = items(call).iter().filter_map(|part| Some((part, part.as_keyword()?)));
        if let Some((part, key)) = keys.find(|(_, key)| !known.is_empty() && !known.contains(key)) {
            diagnostic = suggest(macro_use::no_key(&self.name, key, part.span), ":", key, &known);
        }
        self.rules.iter().take(8).fold(diagnostic, |diagnostic, rule| {
            let parts = [self.name.clone()].into_iter().chain(items(&rule.pattern)[1..].to_vec());
            diagnostic.hint(format!("it takes `{}`", describe(&Code::at(call).list(parts))))
        })
    }
}
