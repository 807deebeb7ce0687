//! A key that its block does not have.

use alc_syntax::{Code, Datum, Diagnostic, Span};

use super::no_effect;
use crate::suggest::nearest;
use crate::tree::{Table, tables};
use crate::types::Signature;

const CODE: Code = Code::UnknownKey;

/// Where a key that is out of place is most likely to belong.
const HOMES: &[&Table] = &[
    &tables::AGENT,
    &tables::MODEL,
    &tables::HARNESS,
    &tables::CONSTRAIN,
    &tables::VERIFY,
    &tables::CORRECT,
    &tables::CONTEXT,
];

fn with_repair(diagnostic: Diagnostic, table: &Table, name: &str, at: Span) -> Diagnostic {
    let home = HOMES.iter().find(|home| home.find(name).is_some() && table.find(name).is_none());
    match (home, nearest(name, table.keys.iter().map(|key| key.name))) {
        (Some(home), _) => diagnostic.hint(format!("`:{name}` belongs in {}", home.title)),
        (_, Some(meant)) => {
            diagnostic.hint(format!("did you mean `:{meant}`?")).fix(at, format!(":{meant}"))
        }
        _ => {
            let keys: Vec<String> = table.keys.iter().map(|key| format!(":{}", key.name)).collect();
            diagnostic.hint(format!("it takes {}", keys.join(" ")))
        }
    }
}

pub(crate) fn unknown(table: &Table, name: &str, at: Span) -> Diagnostic {
    let code = if table.open { no_effect::CODE } else { CODE };
    let title = if table.title.contains([' ', '`']) {
        table.title.to_owned()
    } else {
        format!("`{}`", table.title)
    };
    let diagnostic = Diagnostic::new(code, at, format!("{title} has no key `:{name}`"));
    with_repair(
        diagnostic.label(if table.open { "this is ignored" } else { "unknown key" }),
        table,
        name,
        at,
    )
}

/// A value that follows no key.
pub(crate) fn stray(table: &Table, item: &Datum) -> Diagnostic {
    let word = item.as_list().and_then(<[_]>::first).unwrap_or(item);
    let diagnostic = Diagnostic::new(CODE, word.span, format!("{} needs a key here", table.title));
    let name = word.as_symbol().map_or("", |symbol| &symbol.name);
    with_repair(
        diagnostic.label("a key starts with `:`, and takes one value"),
        table,
        name,
        word.span,
    )
}

pub(crate) fn argument(callee: &Signature, name: &str, at: Span) -> Diagnostic {
    let diagnostic =
        Diagnostic::new(CODE, at, format!("`{}` has no argument `{name}`", callee.name))
            .label("unknown argument")
            .related(callee.input_at, format!("it takes {}", callee.input));
    match nearest(name, callee.input.fields().iter().map(|field| &*field.name)) {
        Some(meant) => {
            diagnostic.hint(format!("did you mean `:{meant}`?")).fix(at, format!(":{meant}"))
        }
        None => diagnostic,
    }
}

pub(crate) fn setting(owner: &str, name: &str, at: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("{owner} has no key `:{name}`"))
}
