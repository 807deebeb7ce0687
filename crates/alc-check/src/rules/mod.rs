//! One file for each code: its diagnostics and, where it has one, its check of the whole program.
//! The Markdown beside it is what `alc explain` prints.

mod channel_deadlock;
mod concurrent_comparison;
pub(crate) mod context_leakage;
pub(crate) mod duplicate_name;
pub(crate) mod invalid_value;
pub(crate) mod kv_alignment;
pub(crate) mod limit_exceeded;
pub(crate) mod no_effect;
pub(crate) mod non_exhaustive;
mod raced_effect;
mod repeated_effect;
pub(crate) mod retired_model;
pub(crate) mod summary;
pub(crate) mod syntax;
pub(crate) mod type_mismatch;
pub(crate) mod unbound;
pub(crate) mod unbounded;
mod unguarded_tool;
pub(crate) mod unknown_key;
pub(crate) mod unknown_name;
pub(crate) mod unreachable;
mod untrusted_flow;
pub(crate) mod unused;
mod weak_gate;

pub(crate) use context_leakage::Listed;
pub(crate) use unguarded_tool::{GateFacts, Gated};

use crate::checker::Checker;

const PAGES: &[(&str, &str)] = &[
    ("ERR_BUDGET_EXCEEDED", include_str!("budget_exceeded.md")),
    ("ERR_CHANNEL_DEADLOCK", include_str!("channel_deadlock.md")),
    ("ERR_CONCURRENT_COMPARISON", include_str!("concurrent_comparison.md")),
    ("ERR_CONTEXT_LEAKAGE", include_str!("context_leakage.md")),
    ("ERR_DUPLICATE_NAME", include_str!("duplicate_name.md")),
    ("ERR_IMPORT", include_str!("import.md")),
    ("ERR_INVALID_VALUE", include_str!("invalid_value.md")),
    ("ERR_KV_ALIGNMENT_VIOLATION", include_str!("kv_alignment.md")),
    ("ERR_LIMIT_EXCEEDED", include_str!("limit_exceeded.md")),
    ("ERR_MACRO", include_str!("macro.md")),
    ("ERR_NON_EXHAUSTIVE", include_str!("non_exhaustive.md")),
    ("ERR_PATTERN_CONFLICT", include_str!("pattern_conflict.md")),
    ("ERR_RACED_EFFECT", include_str!("raced_effect.md")),
    ("ERR_SYNTAX", include_str!("syntax.md")),
    ("ERR_TYPE_MISMATCH", include_str!("type_mismatch.md")),
    ("ERR_UNBOUNDED", include_str!("unbounded.md")),
    ("ERR_UNGUARDED_TOOL_EXECUTION", include_str!("unguarded_tool.md")),
    ("ERR_UNKNOWN_KEY", include_str!("unknown_key.md")),
    ("ERR_UNKNOWN_NAME", include_str!("unknown_name.md")),
    ("WARN_CONVERTED", include_str!("../front/older/converted.md")),
    ("WARN_NO_EFFECT", include_str!("no_effect.md")),
    ("WARN_REPEATED_EFFECT", include_str!("repeated_effect.md")),
    ("WARN_RETIRED_MODEL", include_str!("retired_model.md")),
    ("WARN_UNBOUND", include_str!("unbound.md")),
    ("WARN_UNREACHABLE", include_str!("unreachable.md")),
    ("WARN_UNTRUSTED_FLOW", include_str!("untrusted_flow.md")),
    ("WARN_UNUSED", include_str!("unused.md")),
    ("WARN_WEAK_GATE", include_str!("weak_gate.md")),
];

/// A code's page, in Markdown. Letter case does not matter.
pub fn explain(code: &str) -> Option<&'static str> {
    PAGES.iter().find(|page| page.0.eq_ignore_ascii_case(code)).map(|page| page.1)
}

/// Every code that the compiler reports.
pub fn codes() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|page| page.0)
}

pub(crate) fn run(checker: &Checker) {
    unguarded_tool::check(checker);
    raced_effect::check(checker);
    repeated_effect::check(checker);
    concurrent_comparison::check(checker);
    unused::check(checker);
    channel_deadlock::check(checker);
    untrusted_flow::check(checker);
}
