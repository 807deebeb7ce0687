//! One file for each code that a pass reports, with every diagnostic of that code. The Markdown
//! beside it is what `alc explain` prints. A code that only a rule reports is in that rule's file.

pub(crate) mod concurrent_comparison;
pub(crate) mod context_leakage;
pub(crate) mod converted;
pub(crate) mod duplicate_name;
pub(crate) mod import;
pub(crate) mod invalid_rule;
pub(crate) mod invalid_type;
pub(crate) mod invalid_value;
pub(crate) mod kv_alignment;
pub(crate) mod limit_exceeded;
pub(crate) mod macro_use;
pub(crate) mod no_effect;
pub(crate) mod non_exhaustive;
pub(crate) mod pattern_conflict;
pub(crate) mod retired_model;
pub(crate) mod syntax;
pub(crate) mod type_mismatch;
pub(crate) mod unbound;
pub(crate) mod unbounded;
pub(crate) mod unknown_key;
pub(crate) mod unknown_name;
pub(crate) mod unreachable;
pub(crate) mod unused;

use alc_syntax::Code;

fn page(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::BudgetExceeded => include_str!("budget_exceeded.md"),
        Code::ChannelDeadlock => include_str!("../rules/channel_deadlock.md"),
        Code::ConcurrentComparison => include_str!("concurrent_comparison.md"),
        Code::ContextLeakage => include_str!("context_leakage.md"),
        Code::DuplicateName => include_str!("duplicate_name.md"),
        Code::Import => include_str!("import.md"),
        Code::InvalidValue => include_str!("invalid_value.md"),
        Code::KvAlignmentViolation => include_str!("kv_alignment.md"),
        Code::LimitExceeded => include_str!("limit_exceeded.md"),
        Code::Macro => include_str!("macro.md"),
        Code::NonExhaustive => include_str!("non_exhaustive.md"),
        Code::PatternConflict => include_str!("pattern_conflict.md"),
        Code::RacedEffect => include_str!("../rules/raced_effect.md"),
        Code::Syntax => include_str!("syntax.md"),
        Code::TypeMismatch => include_str!("type_mismatch.md"),
        Code::Unbounded => include_str!("unbounded.md"),
        Code::UnguardedToolExecution => include_str!("../rules/unguarded_tool.md"),
        Code::UnknownKey => include_str!("unknown_key.md"),
        Code::UnknownName => include_str!("unknown_name.md"),
        Code::Converted => include_str!("converted.md"),
        Code::NoEffect => include_str!("no_effect.md"),
        Code::NoTotal => include_str!("../rules/no_total.md"),
        Code::PrivateFlow => include_str!("../rules/private_flow.md"),
        Code::RepeatedEffect => include_str!("../rules/repeated_effect.md"),
        Code::RetiredModel => include_str!("retired_model.md"),
        Code::Unbound => include_str!("unbound.md"),
        Code::Unreachable => include_str!("unreachable.md"),
        Code::UntrustedFlow => include_str!("../rules/untrusted_flow.md"),
        Code::Unused => include_str!("unused.md"),
        Code::WeakGate => include_str!("../rules/weak_gate.md"),
        Code::NoPrompt | Code::NoModel | Code::NoBound | Code::NoEnd | Code::Foreign(_) => {
            return None;
        }
    })
}

/// A code's page, in Markdown. Letter case does not matter.
pub fn explain(name: &str) -> Option<&'static str> {
    page(*Code::ALL.iter().find(|code| code.name().eq_ignore_ascii_case(name))?)
}

/// The name of every code that the compiler reports.
pub fn codes() -> impl Iterator<Item = &'static str> {
    Code::ALL.iter().filter(|code| page(**code).is_some()).map(|code| code.name())
}
