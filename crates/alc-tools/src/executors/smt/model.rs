//! The model that z3 prints, as a record.

use alc_ir::{Type, Value};

use super::terms::Term;

/// The constants that `commands` declare. A real that no decimal writes exactly is a fraction in a
/// string, unless `ty` wants a number there.
pub(super) fn record(model: &Term, commands: &[Term], ty: &Type) -> Value {
    let name_of = |form: &Term| Some(form.items().get(1)?.word()?.trim_matches('|').to_owned());
    let declarations =
        commands.iter().filter(|form| matches!(form.head(), Some("declare-const" | "declare-fun")));
    let declared: std::collections::HashSet<String> = declarations.filter_map(name_of).collect();
    Value::record(model.items().iter().filter_map(|entry| {
        let name = name_of(entry).filter(|name| declared.contains(name))?;
        let wanted = ty.present().field(&name).map_or(&Type::Any, |field| &field.ty);
        match entry.items() {
            [_, _, parameters, _, body] if parameters.items().is_empty() => {
                Some((name, value(body, wanted)))
            }
            _ => Some((name, entry.to_string().into())),
        }
    }))
}

fn value(term: &Term, ty: &Type) -> Value {
    let number =
        arithmetic(term).and_then(|sum| crate::executors::calculator::typed(&sum, ty).ok());
    match (number, term.word()) {
        (Some(number), _) => number,
        (_, Some(flag @ ("true" | "false"))) => (flag == "true").into(),
        (_, Some(word)) if word.starts_with('"') => unquoted(word).into(),
        (_, Some(word)) => word.trim_matches('|').into(),
        _ => term.to_string().into(),
    }
}

/// A numeral, in the calculator's language.
fn arithmetic(term: &Term) -> Option<String> {
    match (term.word(), term.head(), term.items()) {
        (Some(word), ..) => match word.split_at_checked(2) {
            Some(("#x", digits)) => Some(u128::from_str_radix(digits, 16).ok()?.to_string()),
            Some(("#b", digits)) => Some(u128::from_str_radix(digits, 2).ok()?.to_string()),
            _ => word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.to_owned()),
        },
        (_, Some("-"), [_, only]) => Some(format!("-({})", arithmetic(only)?)),
        (_, Some("/"), [_, a, b]) => Some(format!("({})/({})", arithmetic(a)?, arithmetic(b)?)),
        _ => None,
    }
}

fn unquoted(literal: &str) -> String {
    let inside = literal[1..literal.len() - 1].replace("\"\"", "\"");
    let mut parts = inside.split("\\u{");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let escape = part.split_once('}').and_then(|(digits, rest)| {
            Some(format!("{}{rest}", char::from_u32(u32::from_str_radix(digits, 16).ok()?)?))
        });
        text + &escape.unwrap_or_else(|| format!("\\u{{{part}"))
    })
}
