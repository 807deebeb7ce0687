//! A side effect with no gate of its own, which therefore asks for approval.

use alc_ir::{Builtin, Tool};
use alc_syntax::{Code, Diagnostic, Span};

use crate::checked::UNNAMED;

/// A tool's name, for a message.
pub(super) fn shown(tool: &str) -> String {
    if tool == UNNAMED { "a tool of this server".to_owned() } else { format!("`{tool}`") }
}

pub(super) fn asks(owner: &str, tool: &str, at: Span) -> Diagnostic {
    let tool = shown(tool);
    let message = format!("{tool} has no gate in `{owner}`, so each call will wait for approval");
    Diagnostic::new(Code::WeakGate, at, message)
}

/// The gate that lets this tool run with nobody watching.
pub(super) fn fitting_gate(tool: &Tool) -> String {
    match tool.builtin() {
        Some(Builtin::Bash) => {
            "`:forbidden-commands (\"rm -rf\" …)` to refuse some commands".to_owned()
        }
        Some(builtin) if builtin.is_file_tool() => {
            "`:workspace-root \".\"` to keep it in one folder".to_owned()
        }
        _ if tool.name == UNNAMED => {
            "list the tools that you need in `:only`, and each in `:read-only` or `:allow`"
                .to_owned()
        }
        _ => format!("`:allow ({})` to let it run unattended", tool.name),
    }
}
