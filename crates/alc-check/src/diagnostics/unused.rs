//! A definition that nothing uses, and a gate for a tool that is never in reach.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::Unused;

pub(crate) fn definition(name: &str, at: Span, is_tool: bool) -> Diagnostic {
    let repair = if is_tool {
        "list it in an agent's `:tools`, or add `:unused-ok #t`"
    } else {
        "use it or remove it"
    };
    Diagnostic::new(CODE, at, format!("nothing uses `{name}`"))
        .label("it is only defined")
        .hint(repair)
}

pub(crate) fn gate(owner: &str, name: &str, at: Span, meant: Option<&str>) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(CODE, at, format!("`{owner}` has no tool `{name}`"))
        .label("this gates nothing");
    diagnostic.agent = Some(owner.to_owned());
    match meant {
        Some(meant) => diagnostic.hint(format!("did you mean `{meant}`?")).fix(at, meant),
        None => diagnostic.hint("add the tool, or remove its name"),
    }
}
