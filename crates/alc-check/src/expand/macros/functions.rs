//! The functions that a macro has beyond the primitives.

use alc_ir::Prim;
use alc_syntax::{Datum, Kind, Severity, Symbol};

use super::matching::in_class;
use super::primitives::to_text;
use super::run::{Outcome, Run, Stop, Value};
use crate::diagnostics::macro_use;
use crate::expand::code::{Code, is_false, items};
use crate::expand::context::suggest;
use crate::expand::settings;
use crate::tree::constructs;

/// Each function, with what it takes.
const FUNCTIONS: &[(&str, &str)] = &[
    ("list", "item …"),
    ("pair", "a b"),
    ("fst", "pair"),
    ("snd", "pair"),
    ("map", "function list"),
    ("filter", "function list"),
    ("foldl", "function initial list"),
    ("apply", "function list"),
    ("fresh-name", "base"),
    ("name-append", "part …"),
    ("keyword", "name"),
    ("source-text", "piece"),
    ("defined?", "name"),
    ("definition", "name"),
    ("setting", "form :key …"),
    ("lift", "definition"),
    ("external", "name settings"),
    ("fail", "message"),
    ("syntax-error", "piece message [:code CODE] [:hint text] [:known names]"),
    ("syntax-warning", "piece message [:code CODE] [:hint text] [:known names]"),
];

/// Looking for the nearest name compares it with many others.
const SUGGESTION_STEPS: usize = 1000;

pub(super) fn is_built_in(name: &str) -> bool {
    let any = Code { span: Default::default(), mark: Default::default() }.bool(true);
    Prim::named(name).is_some()
        || FUNCTIONS.iter().any(|function| function.0 == name)
        || name.strip_suffix('?').is_some_and(|class| in_class(class, &any).is_some())
}

impl Run<'_, '_> {
    pub(super) fn built_in(
        &mut self,
        name: &Datum,
        mut arguments: Vec<Value>,
        call: &Datum,
    ) -> Outcome {
        let name = name.as_name().unwrap_or_default();
        let takes_function = matches!(name, "map" | "filter" | "foldl" | "apply");
        let function = (takes_function && !arguments.is_empty()).then(|| arguments.remove(0));
        let arguments: Vec<_> =
            arguments.into_iter().map(|value| self.as_data(value, call)).collect::<Outcome<_>>()?;
        if let Some(prim) = Prim::named(name) {
            return self.primitive(prim, arguments, call);
        }
        let result = match function {
            Some(function) => self.over_list(name, &function, &arguments, call)?,
            None => self.on_syntax(name, &arguments, call)?,
        };
        match result {
            Some(datum) => self.weighed(datum),
            None => {
                let takes = FUNCTIONS.iter().find(|f| f.0 == name).map_or("piece", |f| f.1);
                Err(self.fail(call, format!("expected `({name} {takes})`")))
            }
        }
    }

    /// `None` for the wrong arguments. `:max` and the like may follow, and change nothing here.
    fn over_list(
        &mut self,
        name: &str,
        function: &Value,
        arguments: &[Datum],
        call: &Datum,
    ) -> Outcome<Option<Datum>> {
        let Some(list) = arguments.get(usize::from(name == "foldl")).and_then(Datum::as_list)
        else {
            return Ok(None);
        };
        let code = self.code(call);
        let mut apply = |arguments: &[Datum]| {
            self.spend(arguments.len())?;
            let value =
                self.apply(function, arguments.iter().cloned().map(Value::Data).collect(), call)?;
            self.as_data(value, call)
        };
        Ok(Some(match name {
            "apply" => apply(list)?,
            "foldl" => list
                .iter()
                .try_fold(arguments[0].clone(), |so_far, item| apply(&[item.clone(), so_far]))?,
            _ => {
                let mut kept = Vec::new();
                for item in list {
                    match apply(std::slice::from_ref(item))? {
                        result if name == "map" => kept.push(result),
                        result if is_false(&result) => {}
                        _ => kept.push(item.clone()),
                    }
                }
                code.list(kept)
            }
        }))
    }

    /// `None` for the wrong arguments.
    fn on_syntax(
        &mut self,
        name: &str,
        arguments: &[Datum],
        call: &Datum,
    ) -> Outcome<Option<Datum>> {
        let code = self.code(call);
        for argument in arguments {
            self.weigh(argument)?;
        }
        Ok(Some(match (name, arguments) {
            ("list", _) | ("pair", [_, _]) => code.list(arguments.to_vec()),
            ("fst" | "snd", [pair]) => {
                return Ok(items(pair).get(usize::from(name == "snd")).cloned());
            }
            ("fresh-name", [base]) => {
                let name = format!("{}--{}", to_text(base), self.cx.fresh_mark().0);
                let name = self.cx.unused_name(&name);
                self.new_symbol(&name, code, call)?
            }
            ("name-append", parts) => {
                let model = parts.iter().find_map(|part| Some((part.span, part.as_symbol()?)));
                let code =
                    model.map_or(code, |(span, Symbol { mark, .. })| Code { span, mark: *mark });
                self.new_symbol(&parts.iter().map(to_text).collect::<String>(), code, call)?
            }
            ("keyword", [name]) => {
                let symbol = self.new_symbol(&to_text(name), code, call)?;
                code.key(&to_text(&symbol).replace('_', "-"))
            }
            ("source-text", [piece]) => code.string(&piece.to_string()),
            ("defined?", [name]) => code.bool(self.cx.is_defined(&to_text(name))),
            ("definition", [name]) => {
                self.cx.global(&to_text(name)).cloned().unwrap_or(code.null())
            }
            ("setting", [form, path @ ..]) => {
                let step = |inside: &Datum, key: &Datum| {
                    let (parts, key) = (items(inside), key.as_keyword()?);
                    let block = settings::block(parts, key)
                        .map(|block| code.list(items(block)[1..].to_vec()));
                    settings::value(parts, key).cloned().or(block)
                };
                path.iter()
                    .try_fold(form.clone(), |inside, key| step(&inside, key))
                    .unwrap_or(code.null())
            }
            ("lift", [definition]) => {
                let nodes = self.weigh(definition)?;
                if !self.cx.spend_nodes(nodes, code.span) {
                    return Err(Stop::Reported);
                }
                self.cx.lift(definition.clone());
                code.null()
            }
            ("external", [name, Datum { kind: Kind::List(settings), .. }]) => {
                let symbol = self.new_symbol(&to_text(name), Code::at(name), name)?;
                if !self.cx.is_defined(&to_text(name)) {
                    self.spend(SUGGESTION_STEPS)?;
                    self.cx.external(&symbol, settings.to_vec());
                }
                // A mark keeps variables from capturing the name, but would also make an agent
                // named `merge` mean the built-in.
                let text = to_text(name);
                match is_built_in(&text) || constructs::all().any(|c| c.name == text) {
                    true => symbol,
                    false => Code { mark: self.cx.fresh_mark(), ..Code::at(name) }.symbol(&text),
                }
            }
            ("fail", [message]) => return Err(self.fail(call, to_text(message))),
            ("syntax-error" | "syntax-warning", [piece, message, options @ ..]) => {
                self.raise(
                    if name == "syntax-error" { Severity::Error } else { Severity::Warning },
                    piece,
                    message,
                    options,
                )?;
                code.null()
            }
            (_, [piece]) => {
                let class = name.strip_suffix('?').unwrap_or_default();
                return Ok(in_class(class, piece).map(|fits| code.bool(fits)));
            }
            _ => return Ok(None),
        }))
    }

    fn new_symbol(&mut self, name: &str, code: Code, place: &Datum) -> Outcome {
        match alc_syntax::is_symbol_name(name) {
            true => Ok(code.symbol(name)),
            false => Err(self.fail(place, format!("`{name}` cannot be a name"))),
        }
    }

    fn raise(
        &mut self,
        severity: Severity,
        piece: &Datum,
        message: &Datum,
        options: &[Datum],
    ) -> Outcome<()> {
        self.spend(SUGGESTION_STEPS)?;
        let codes =
            || macro_use::RAISABLE.iter().copied().filter(|code| code.severity() == severity);
        let wanted = settings::value(options, "code");
        let Some(code) =
            codes().find(|code| wanted.is_none_or(|wanted| wanted.as_name() == Some(code.name())))
        else {
            let all: Vec<_> = codes().map(|code| code.name()).collect();
            return Err(self.fail(
                wanted.unwrap_or(message),
                format!("the code is one of {}", all.join(", ")),
            ));
        };
        let mut diagnostic = macro_use::raised(code, piece.span, to_text(message));
        if let Some(known) = settings::value(options, "known") {
            let known: Vec<_> = items(known).iter().filter_map(Datum::as_name).collect();
            diagnostic = suggest(diagnostic, "", &to_text(piece), &known);
        }
        diagnostic.hints.extend(settings::value(options, "hint").map(to_text));
        self.has_failed |= diagnostic.is_error();
        self.cx.report(diagnostic);
        Ok(())
    }
}
