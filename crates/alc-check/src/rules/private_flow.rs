//! A private value that can reach a tool that sends things out, with no approval on the way.

use alc_syntax::{Code, Diagnostic};

use super::flow;
use super::weak_gate::shown;
use crate::checked::Checked;
use crate::types::Label;

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    for (call, trail) in flow::reached_calls(checked, Label::Private) {
        let name = &checked.program[call.tool].name;
        let message = format!("a private value can reach {}, which sends things out", shown(name));
        let diagnostic = Diagnostic::new(Code::PrivateFlow, call.at, message)
            .label("a run asks if the value appears here, but not if a model rewords it")
            .hint(format!("to see every call, add `:require-human-approval ({name})` to `:constrain`"))
            .hint("or let a worker that sends nothing use the value, and answer with an enum or a bool");
        found.push(checked.in_owner_of(call.node, trail.shown_in(diagnostic)));
    }
}
