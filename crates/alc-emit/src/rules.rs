//! A type's constraints in words, for the docs of a Rust type that cannot say them.

use alc_ir::{Constraint, Type};

use crate::shapes::{layers, named_layer};

/// Those that the docs of a named type do not already give.
pub(crate) fn at_use(ty: &Type) -> String {
    match named_layer(ty) {
        Some(named) => words(layers(ty).take_while(|layer| !std::ptr::eq(*layer, named))),
        None => at_definition(ty),
    }
}

pub(crate) fn at_definition(ty: &Type) -> String {
    let inner = match ty.bare() {
        Type::Optional(inner) => at_use(inner),
        Type::List(item) | Type::Map(item) => match at_use(item) {
            rules if rules.is_empty() => rules,
            rules => format!("Each item: {rules}"),
        },
        _ => String::new(),
    };
    format!("{} {inner}", words(layers(ty))).trim().to_owned()
}

fn words<'a>(layers: impl Iterator<Item = &'a Type>) -> String {
    let constraints = layers.flat_map(|layer| match layer {
        Type::Refined(refined) => &refined.constraints[..],
        _ => &[],
    });
    let sentences = constraints.map(|constraint| match constraint {
        Constraint::Min(min) => format!("At least {min}."),
        Constraint::Max(max) => format!("At most {max}."),
        Constraint::Scale(scale) => format!("At most {scale} decimal places."),
        Constraint::MinLength(min) => format!("Its length is at least {min}."),
        Constraint::MaxLength(max) => format!("Its length is at most {max}."),
        Constraint::Pattern(pattern) => format!("It matches {pattern}."),
        Constraint::Test { message, .. } => format!("Rule: {}.", message.trim_end_matches('.')),
        Constraint::Schema(_) => "It must fit its imported schema.".to_owned(),
    });
    Vec::from_iter(sentences).join(" ")
}
