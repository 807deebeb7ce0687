//! A worker's own tool that is seen from outside the worker.

use alc_syntax::{Code, Diagnostic, Span};

const CODE: Code = Code::ContextLeakage;

pub(crate) fn shared_name(
    tool: &str,
    (worker, at): (&str, Span),
    (other, first): (&str, Span),
) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{worker}` and `{other}` both have a tool named `{tool}`"))
        .label(format!("`{worker}` has it here"))
        .related(first, format!("`{other}` has it here"))
        .hint("rename one of them; to share one tool, define it at the top level")
}

pub(crate) fn reference(name: &str, at: Span, worker: &str, defined: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` belongs to the worker `{worker}`"))
        .label("it is named here, outside the worker")
        .related(defined, "only the worker sees it")
        .hint("leave it to the worker and its harness, or define the tool at the top level")
}
