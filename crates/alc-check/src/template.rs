//! Splits text at its `{holes}`. Braces around anything but a name are text, so JSON needs no care.

use alc_syntax::{Datum, Sources, Span};

#[derive(Debug, PartialEq)]
pub(crate) enum Part<'t> {
    Text(String),
    /// Empty for `{}`.
    Hole(&'t str),
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || "-_.?!~".contains(c)
}

/// `{{` is a brace, and so is the `}}` that closes it.
pub(crate) fn parts(text: &str) -> Vec<Part<'_>> {
    let (mut parts, mut plain, mut rest, mut doubled) = (Vec::new(), String::new(), text, 0);
    while let Some(next) = rest.chars().next() {
        let hole = rest.strip_prefix('{').and_then(|inside| {
            let (name, after) = inside.split_at(inside.find(|c| !is_name_char(c))?);
            let is_name = name.chars().next().is_none_or(|c| c.is_alphabetic() || c == '_');
            Some((name, after.strip_prefix('}')?)).filter(|_| is_name)
        });
        if let Some((name, after)) = hole {
            parts.extend((!plain.is_empty()).then(|| Part::Text(std::mem::take(&mut plain))));
            parts.push(Part::Hole(name));
            rest = after;
            continue;
        }
        let escape = rest.starts_with("{{") || (doubled > 0 && rest.starts_with("}}"));
        if escape {
            doubled += if next == '{' { 1 } else { -1 };
        }
        plain.push(next);
        rest = &rest[if escape { 2 } else { next.len_utf8() }..];
    }
    parts.extend((!plain.is_empty()).then_some(Part::Text(plain)));
    parts
}

/// Where the name of a hole stands in the string `datum`; all of it, if a macro made the string.
pub(crate) fn hole_span(sources: &Sources, datum: &Datum, name: &str) -> Span {
    let span = datum.span;
    let source = sources.text(span.file).get(span.start as usize..span.end as usize);
    source.and_then(|source| source.find(&format!("{{{name}}}"))).map_or(span, |offset| {
        let start = span.start + offset as u32 + 1;
        Span { start, end: start + name.len() as u32, ..span }
    })
}
