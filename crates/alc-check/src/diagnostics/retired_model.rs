//! A model that its vendor has shut down, or has said that it will.

use alc_ir::Endpoint;
use alc_stdlib::catalog::{self, Listing};
use alc_syntax::{Code, Diagnostic, Span};

pub(crate) fn check(endpoint: &Endpoint, at: Span) -> Option<Diagnostic> {
    let end = Listing::of(endpoint)?.end()?;
    let ends = if end.has_passed { "was retired" } else { "will be retired" };
    let message = format!("{} {ends} on {}", endpoint.label(), end.date);
    let lasts = |other: &Endpoint| {
        Listing::of(other).is_some_and(|it| {
            it.end().is_none_or(|later| !later.has_passed && later.date > end.date)
        })
    };
    let choices = [end.successor, None].map(|name| catalog::endpoint(&endpoint.provider, name));
    let hint = match choices.into_iter().flatten().find(lasts) {
        Some(other) => format!("name a model that lasts longer, such as `{}`", other.name),
        None => "name a model that lasts longer".to_owned(),
    };
    let diagnostic = Diagnostic::new(Code::RetiredModel, at, message);
    Some(diagnostic.label("requests fail from that day").hint(hint))
}
