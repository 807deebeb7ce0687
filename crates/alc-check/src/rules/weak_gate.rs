//! A side effect with no gate of its own, which therefore asks for approval.

use alc_ir::{Builtin, Tool};
use alc_syntax::{Diagnostic, Span};

pub(super) fn asks(owner: &str, tool: &str, at: Span) -> Diagnostic {
    let message = format!("`{tool}` has no gate in `{owner}`, so each call will wait for approval");
    Diagnostic::new("WARN_WEAK_GATE", at, message)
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
        _ => format!("`:allow ({})` to let it run unattended", tool.name),
    }
}
