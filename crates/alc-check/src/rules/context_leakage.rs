//! A worker's own tool that is seen from outside the worker.

use std::collections::HashMap;

use alc_ir::ToolId;
use alc_syntax::{Diagnostic, Span};

use crate::checker::Checker;

const CODE: &str = "ERR_CONTEXT_LEAKAGE";

/// One of an agent's tools.
#[derive(Clone)]
pub(crate) struct Listed<'a> {
    pub name: &'a str,
    pub tool: ToolId,
    pub at: Span,
    /// Defined right there, in its `:tools`.
    pub is_own: bool,
}

/// An agent's name and its tools.
type Holder<'h> = (&'h str, &'h [Listed<'h>]);

pub(crate) fn check(checker: &Checker, parent: Holder, workers: &[Holder]) {
    let mut first: HashMap<&str, (&str, Span, bool)> = HashMap::new();
    first.extend(parent.1.iter().map(|tool| (tool.name, (parent.0, tool.at, false))));
    for (worker, tool) in
        workers.iter().flat_map(|(name, tools)| tools.iter().map(move |tool| (name, tool)))
    {
        let (other, at, is_private) =
            *first.entry(tool.name).or_insert((worker, tool.at, tool.is_own));
        if at != tool.at && (tool.is_own || is_private) {
            let message =
                format!("`{worker}` and `{other}` both have a tool named `{}`", tool.name);
            checker.report(
                Diagnostic::new(CODE, tool.at, message)
                    .label(format!("`{worker}` has it here"))
                    .related(at, format!("`{other}` has it here"))
                    .hint("rename one of them; to share one tool, define it at the top level"),
            );
        }
    }
}

pub(crate) fn reference(name: &str, at: Span, worker: &str, defined: Span) -> Diagnostic {
    Diagnostic::new(CODE, at, format!("`{name}` belongs to the worker `{worker}`"))
        .label("it is named here, outside the worker")
        .related(defined, "only the worker sees it")
        .hint("leave it to the worker and its harness, or define the tool at the top level")
}
