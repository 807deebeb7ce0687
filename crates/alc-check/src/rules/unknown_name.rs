//! A name that nothing defines.

use alc_syntax::{Diagnostic, Span};

const CODE: &str = "ERR_UNKNOWN_NAME";

pub(crate) fn unknown(what: &str, name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let diagnostic =
        Diagnostic::new(CODE, at, format!("there is no {what} `{name}`")).label("not defined");
    match meant {
        Some(meant) => diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, meant),
        None => diagnostic,
    }
}
