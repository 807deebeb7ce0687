//! A tool or a worker that nothing defines, which is taken to be external.

use alc_syntax::{Code, Diagnostic, Span};

pub(crate) fn external(name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(
        Code::Unbound,
        at,
        format!("nothing defines `{name}`, so it is an external tool"),
    )
    .label("a run needs a body for it");
    if let Some(meant) = meant {
        diagnostic = diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, meant);
    }
    diagnostic.hint(format!(
        "define it, pass `--bind {name}=COMMAND`, or implement it in the generated Rust"
    ))
}

/// One that a pattern or an older form names.
pub(crate) fn implied(name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(
        Code::Unbound,
        at,
        format!("nothing defines `{name}`, so it is an external tool"),
    );
    diagnostic.hints.extend(meant.map(|meant| format!("did you mean `{meant}`?")));
    diagnostic.hint(format!("define it, or run with `--bind {name}=COMMAND`"))
}
