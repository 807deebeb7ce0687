//! Untrusted text that can steer a tool that cannot be undone, with no approval on the way.

use alc_syntax::{Code, Diagnostic, Severity};

use super::flow::{self, Call};
use super::weak_gate::shown;
use crate::checked::Checked;
use crate::types::Label;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let calls = flow::reached_calls(checked, Label::Untrusted);
    let is_same = |a: &Call, b: &Call| {
        (a.tool, a.node) == (b.tool, b.node) && a.argument.is_some() && b.argument.is_some()
    };
    for group in calls.chunk_by(|a, b| is_same(&a.0, &b.0)) {
        let arguments = Vec::from_iter(group.iter().filter_map(|it| it.0.argument.as_deref()));
        let (call, trail) = &group[0];
        let diagnostic = trail.shown_in(steered(checked, call, &arguments));
        found.push(checked.in_owner_of(call.node, diagnostic));
    }
}

/// `arguments` are those that no `:origin` names, if some rule has one for the tool.
fn steered(checked: &Checked, call: &Call, arguments: &[&str]) -> Diagnostic {
    let name = &checked.program[call.tool].name;
    let what = match arguments {
        [] => shown(name),
        _ => format!("`{}` of {}", arguments.join("`, `"), shown(name)),
    };
    let message = format!("untrusted text can steer {what}, and nobody approves the call");
    let mut diagnostic = Diagnostic::new(Code::UntrustedFlow, call.at, message)
        .label("this cannot be undone")
        .hint(format!("in `:constrain`, add `:require-human-approval ({name})`, or a rule with `:origin` for each argument"))
        .hint("or let a worker with no dangerous tools read the text, and answer with an enum or a bool");
    if call.is_strict {
        diagnostic.severity = Severity::Error;
    }
    diagnostic
}
