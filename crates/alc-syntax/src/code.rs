//! The code of a diagnostic. Its name is stable, and `alc explain` has a page for it.

use std::fmt;

use crate::Severity;

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $($variant,)*
            /// Not the compiler's: an error of the command line, shown in the same formats.
            Foreign(&'static str),
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                    Code::Foreign(name) => name,
                }
            }
        }
    };
}

codes! {
    BudgetExceeded = "ERR_BUDGET_EXCEEDED",
    ChannelDeadlock = "ERR_CHANNEL_DEADLOCK",
    ConcurrentComparison = "ERR_CONCURRENT_COMPARISON",
    ContextLeakage = "ERR_CONTEXT_LEAKAGE",
    DuplicateName = "ERR_DUPLICATE_NAME",
    Import = "ERR_IMPORT",
    InvalidValue = "ERR_INVALID_VALUE",
    KvAlignmentViolation = "ERR_KV_ALIGNMENT_VIOLATION",
    LimitExceeded = "ERR_LIMIT_EXCEEDED",
    Macro = "ERR_MACRO",
    NonExhaustive = "ERR_NON_EXHAUSTIVE",
    PatternConflict = "ERR_PATTERN_CONFLICT",
    RacedEffect = "ERR_RACED_EFFECT",
    Syntax = "ERR_SYNTAX",
    TypeMismatch = "ERR_TYPE_MISMATCH",
    Unbounded = "ERR_UNBOUNDED",
    UnguardedToolExecution = "ERR_UNGUARDED_TOOL_EXECUTION",
    UnknownKey = "ERR_UNKNOWN_KEY",
    UnknownName = "ERR_UNKNOWN_NAME",
    Converted = "WARN_CONVERTED",
    NoEffect = "WARN_NO_EFFECT",
    NoTotal = "WARN_NO_TOTAL",
    PrivateFlow = "WARN_PRIVATE_FLOW",
    RepeatedEffect = "WARN_REPEATED_EFFECT",
    RetiredModel = "WARN_RETIRED_MODEL",
    Unbound = "WARN_UNBOUND",
    Unreachable = "WARN_UNREACHABLE",
    UntrustedFlow = "WARN_UNTRUSTED_FLOW",
    Unused = "WARN_UNUSED",
    WeakGate = "WARN_WEAK_GATE",
    NoPrompt = "L001",
    NoModel = "L002",
    NoBound = "L003",
    NoEnd = "L004",
}

impl Code {
    /// What a diagnostic has, unless it says otherwise.
    pub fn severity(self) -> Severity {
        if self.name().starts_with("WARN_") { Severity::Warning } else { Severity::Error }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
