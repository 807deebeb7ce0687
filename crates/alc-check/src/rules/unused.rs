//! A definition that nothing uses, and a gate for a tool that is never in reach.

use alc_syntax::{Diagnostic, Span};

use super::summary::reachable_tools;
use crate::checker::Checker;

const CODE: &str = "WARN_UNUSED";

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

pub(super) fn check(checker: &Checker) {
    let program = &checker.program;
    if checker.notes.named_tools.is_empty() {
        return;
    }
    let reach = reachable_tools(program, |_| true);
    for (body, owner, named) in &checker.notes.named_tools {
        let reach = &reach[body.index()];
        let tools = || reach.keys().map(|tool| &program[tool]);
        for (name, at) in named {
            if !reach.is_full()
                && name != "*"
                && !tools().any(|tool| tool.answers_to(name) || tool.name == crate::decl::UNNAMED)
            {
                let mut diagnostic =
                    Diagnostic::new(CODE, *at, format!("`{owner}` has no tool `{name}`"))
                        .label("this gates nothing");
                diagnostic.agent = Some((*owner).to_owned());
                checker.report(match checker.suggest(name, tools().map(|tool| &*tool.name)) {
                    Some(meant) => {
                        diagnostic.hint(format!("did you mean `{meant}`?")).fix(*at, meant)
                    }
                    None => diagnostic.hint("add the tool, or remove its name"),
                });
            }
        }
    }
}
