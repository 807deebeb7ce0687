//! What runs an artifact that a model wrote: the contract that it states, and the result it gives.

use serde::{Deserialize, Serialize};

use crate::agent::is_default;
use crate::{Database, Effect, Field, Sandbox, Type};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Executor {
    pub language: Language,
    /// Of an artifact's value. One that does not fit it has the status `type_error`.
    pub output: Type,
    /// Where its program runs. The sandbox of a harness around the call can only tighten it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sandbox: Option<Sandbox>,
}

/// Paths are relative to the program's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Calculator,
    Sql {
        database: Database,
        tables: Vec<String>,
        max_rows: u32,
        max_steps: u64,
    },
    Smt {
        #[serde(default, skip_serializing_if = "is_default")]
        prelude: String,
    },
    Python {
        #[serde(default, skip_serializing_if = "is_default")]
        inputs: Vec<String>,
    },
    Lean {
        #[serde(default, skip_serializing_if = "is_default")]
        imports: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        prelude: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    ParseError,
    TypeError,
    PolicyViolation,
    RuntimeError,
    Timeout,
}

impl Status {
    const ALL: [Status; 6] = {
        use Status::*;
        [Ok, ParseError, TypeError, PolicyViolation, RuntimeError, Timeout]
    };

    pub fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::ParseError => "parse_error",
            Status::TypeError => "type_error",
            Status::PolicyViolation => "policy_violation",
            Status::RuntimeError => "runtime_error",
            Status::Timeout => "timeout",
        }
    }
}

impl Executor {
    pub fn effect(&self) -> Effect {
        match self.language {
            Language::Sql { .. } | Language::Python { .. } => Effect::Read,
            _ => Effect::Pure,
        }
    }

    pub fn default_timeout_millis(&self) -> u64 {
        if matches!(self.language, Language::Lean { .. }) { 60_000 } else { 10_000 }
    }

    /// The arguments of its tool.
    pub fn input(&self) -> Type {
        let statement = matches!(self.language, Language::Lean { .. })
            .then(|| Field::new("statement", Type::String, "The proposition to prove"));
        Type::record(statement.into_iter().chain([Field::new("artifact", Type::String, "")]))
    }

    /// The result of its tool, whatever the status.
    pub fn result(&self) -> Type {
        let cases = Status::ALL.iter().map(|status| status.name().to_owned()).collect();
        let fields = [
            ("status", Type::Enum { name: None, cases }),
            ("output", Type::optional(self.output.clone())),
            ("diagnostic", Type::String),
            ("trace", Type::String),
            ("usage", Type::Dict),
            ("executor", Type::String),
            ("data_sha256", Type::optional(Type::String)),
        ];
        Type::record(fields.map(|(name, ty)| Field::new(name, ty, "")))
    }

    /// What a model is told that an artifact must be.
    pub fn contract(&self) -> String {
        let given = |prelude: &str| match prelude.trim() {
            "" => String::new(),
            prelude => format!("\nThis comes before it, so do not repeat it:\n{prelude}"),
        };
        let rules = match &self.language {
            Language::Calculator => {
                return "The artifact is one arithmetic expression, of numbers, + - * / % ^ and \
                    brackets. It has no words, no units and no `=`."
                    .to_owned();
            }
            Language::Sql { database, tables, max_rows, .. } => format!(
                "The artifact is one {} SELECT statement. It may read only these tables: {}. \
                It may give at most {max_rows} rows.",
                database.dialect(),
                tables.join(", ")
            ),
            Language::Smt { prelude } => format!(
                "The artifact is SMT-LIB 2 for z3: declarations, definitions and assertions, and \
                perhaps `minimize` or `maximize`. Its value is the model that z3 finds, by the \
                names of the constants.{}",
                given(prelude)
            ),
            Language::Python { inputs } => format!(
                "The artifact is a Python 3 program, which prints its value as JSON on the last \
                line. It has the standard library and no network, and may write only in /tmp.{}",
                match &inputs[..] {
                    [] => String::new(),
                    _ => format!(" It may read these files: {}.", inputs.join(", ")),
                }
            ),
            Language::Lean { imports, prelude } => {
                let imports: String =
                    imports.iter().map(|name| format!("import {name}\n")).collect();
                return format!(
                    "The artifact is a Lean 4 proof of the statement: only the term that follows \
                    `:=`, such as `by omega`. It may not use `sorry` or a new axiom.{}",
                    given(&(imports + prelude))
                );
            }
        };
        match self.output {
            Type::Any => rules,
            _ => format!("{rules}\nIts value must fit this schema: {}", self.output.json_schema()),
        }
    }
}
