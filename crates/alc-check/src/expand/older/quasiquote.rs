//! Reads an entry of `(:macro …)` as one of today's macros.
//!
//! To the reader a backquote and a comma are letters, so `,x` is a symbol. It becomes the name of
//! the pattern's variable, which leaves a bare `x` in the template as it is.

use alc_syntax::{Datum, Kind};

use crate::expand::code::{Code, is_word, items};
use crate::expand::context::Context;
use crate::expand::macros::Macro;

const SHAPE: &str = "``(name (parameter …) `template)``";

pub(super) fn as_macro(cx: &mut Context, entry: &Datum) -> Option<Macro> {
    let Some((name, parameters, template)) = parts(entry) else {
        cx.misshapen(entry, SHAPE);
        return None;
    };
    let (code, reported) = (Code::at(entry), cx.diagnostics.len());
    let names: Vec<_> = parameters.iter().filter_map(Datum::as_name).collect();
    for (index, parameter) in parameters.iter().enumerate() {
        if let Some(first) = names[..index].iter().position(|name| *name == names[index]) {
            cx.duplicate("the parameter", parameter, parameters[first].span);
        }
    }
    let variables = names.iter().map(|name| code.symbol(&format!(",{name}")));
    let template = unquoted(cx, &template, &names);
    let template = if cx.is_sound_since(reported) { template } else { code.datum(Kind::Error) };
    let pattern = code.list([name.clone()].into_iter().chain(variables));
    Some(Macro::read(cx, &code.form("define-macro", [pattern, template])))
}

fn parts(entry: &Datum) -> Option<(&Datum, &[Datum], Datum)> {
    let [name, parameters, body @ ..] = items(entry) else { return None };
    let template = match body {
        [quote, template] if is_word(quote, "`") => template.clone(),
        [word] => Code::at(word).symbol(word.as_symbol()?.name.strip_prefix('`')?),
        _ => return None,
    };
    let parameters = parameters.as_list()?;
    let are_names = parameters.iter().chain([name]).all(|one| one.as_symbol().is_some());
    are_names.then_some((name, parameters, template))
}

fn unquoted(cx: &mut Context, template: &Datum, parameters: &[&str]) -> Datum {
    let code = Code::at(template);
    match &template.kind {
        Kind::List(parts) => {
            let mut inner = |part| crate::deeper(|| unquoted(cx, part, parameters));
            let mut parts: Vec<_> = parts.iter().map(&mut inner).collect();
            // These two are plain calls here.
            if let Some(("compute" | "splice", _)) = template.as_form() {
                parts[0] = code.form("...", [parts[0].clone()]);
            }
            code.list(parts)
        }
        Kind::Quote(quoted) => code.datum(Kind::Quote(unquoted(cx, quoted, parameters).into())),
        Kind::Symbol(symbol) if let Some(rest) = symbol.name.strip_prefix(',') => {
            let name = rest.strip_prefix('@').unwrap_or(rest);
            if name.is_empty() {
                cx.misshapen(template, "a parameter's name right after the comma");
            } else if !parameters.contains(&name) {
                cx.unknown("parameter", &code.symbol(name), parameters);
            }
            let variable = code.symbol(&format!(",{name}"));
            if name == rest { variable } else { code.form("splice", [variable]) }
        }
        _ => template.clone(),
    }
}
