//! `guard`: what an answer must satisfy, and what follows when it does not.

use alc_syntax::{Code, Diagnostic, Span};

use super::tools::Caution;
use super::validator;
use crate::code::at;
use crate::section::Section;

const KEYS: &str =
    "validator maxOutputLength retry fallback dangerousCommandBlock highRiskConfirmation";

pub(super) struct Guard {
    pub span: Span,
    pub caution: Caution,
    /// A test of the answer `x`.
    pub test: Option<String>,
    pub retries: u32,
    /// What is made of the last answer `x`, if it fails the test. Without it, the run fails.
    pub otherwise: Option<String>,
}

impl Guard {
    pub(super) fn read(owner: Section, inherited: Caution) -> Guard {
        let guard = owner.section("guard", KEYS);
        let caution = Caution {
            blocks_dangerous: guard
                .flag("dangerousCommandBlock")
                .unwrap_or(inherited.blocks_dangerous),
            confirms: guard.flag("highRiskConfirmation").unwrap_or(inherited.confirms),
        };
        let span = guard.span("validator");
        let valid = guard.text("validator").and_then(|source| {
            let refuse = |why| {
                let message = format!("cannot read this validator: {why}");
                let hint =
                    "it is an expression over `x`, such as `len(x) > 10 and 'TODO' not in x`";
                guard.log.report(Diagnostic::new(Code::InvalidValue, span, message).hint(hint));
            };
            validator::translate(source).map_err(refuse).ok().map(|test| at(span, test))
        });
        let most = guard.count("maxOutputLength").filter(|most| *most > 0);
        let test = match (most.map(|most| format!("(<= (length x) {most})")), valid) {
            (Some(short), Some(valid)) => Some(format!("(and {short} {valid})")),
            (short, valid) => short.or(valid),
        };
        let otherwise = match (guard.choice("fallback", "error last empty"), most) {
            (Some("last"), Some(most)) => Some(format!("(substring x 0 (min (length x) {most}))")),
            (Some("last"), None) => Some("x".to_owned()),
            (Some("empty"), _) => Some("\"\"".to_owned()),
            _ => None,
        };
        if guard.node.get("validator").is_none() && most.is_none() {
            for key in ["retry", "fallback"] {
                guard.idle(key, "the guard has no `validator` or `maxOutputLength` to fail");
            }
        }
        let retries = guard.count("retry").unwrap_or(0);
        Guard { span: guard.node.span, caution, test, retries, otherwise }
    }

    /// For a workflow, which is run again as a whole.
    pub(super) fn around(&self, body: String) -> String {
        let Some(test) = &self.test else { return body };
        let otherwise = self.otherwise.as_ref().map(|last| format!("\n:else (lambda (x) {last})"));
        let keys = format!(":check (lambda (x) {test})\n:retries {}", self.retries);
        at(self.span, format!("(guard {body}\n{keys}{})", otherwise.unwrap_or_default()))
    }
}
