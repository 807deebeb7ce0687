//! What a value must satisfy, beyond having its shape.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::Type;
use crate::{Program, Value, pattern};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Refined {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    pub base: Type,
    pub constraints: Vec<Constraint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Constraint {
    /// Both bounds are included.
    Min(Value),
    Max(Value),
    /// The most places after the point, trailing zeros aside.
    Scale(u32),
    /// Of a string, in characters, or of a list.
    MinLength(u64),
    MaxLength(u64),
    /// It must match somewhere in the string.
    Pattern(String),
    /// The program's last function takes the value, and must give true. It is pure, and stands on
    /// its own, so a type can be checked wherever it goes.
    Test {
        #[serde(deserialize_with = "valid_test")]
        program: Arc<Program>,
        message: String,
    },
    /// It is asked of the value as it was given, but of a decimal as a number.
    Schema(JsonSchema),
}

impl Eq for Constraint {}

impl Hash for Constraint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
}

fn valid_test<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Program>, D::Error> {
    let program = Program::deserialize(deserializer)?;
    program.validate().map_err(serde::de::Error::custom)?;
    match program.functions.last() {
        Some(test) if test.params == 1 => Ok(program.into()),
        _ => Err(serde::de::Error::custom("a type's test must take one value")),
    }
}

impl Constraint {
    /// What is wrong with a value, given as it arrived and as its base type holds it.
    pub(super) fn check(&self, given: &Value, value: &Value) -> Result<(), String> {
        let length = || match value {
            Value::Str(text) => text.chars().count() as u64,
            _ => value.as_list().map_or(0, |list| list.len() as u64),
        };
        let unit = if value.as_str().is_some() { "character" } else { "item" };
        let counted = |bound: &str, count: u64| {
            let plural = if count == 1 { "" } else { "s" };
            format!("expected {bound} {count} {unit}{plural}, got {}", length())
        };
        let unfit = |wanted: String| format!("expected {wanted}, got {}", value.preview());
        Err(match self {
            Self::Min(min) if !value.compare(min).is_some_and(Ordering::is_ge) => {
                unfit(format!("at least {min}"))
            }
            Self::Max(max) if !value.compare(max).is_some_and(Ordering::is_le) => {
                unfit(format!("at most {max}"))
            }
            Self::Scale(scale) if value.digits().is_none_or(|it| it.scale() > *scale as usize) => {
                unfit(format!("at most {scale} decimal places"))
            }
            Self::MinLength(min) if length() < *min => counted("at least", *min),
            Self::MaxLength(max) if length() > *max => counted("at most", *max),
            Self::Pattern(it) if !pattern::matches(it, value.as_str().unwrap_or_default())? => {
                unfit(format!("a match of the pattern {it}"))
            }
            Self::Test { program, message } => match crate::evaluator::test(program, value) {
                Ok(true) => return Ok(()),
                Ok(false) => message.clone(),
                Err(failure) => format!("{message} (its test failed: {})", failure.message),
            },
            Self::Schema(schema) => return schema.check(given),
            _ => return Ok(()),
        })
    }
}

/// As it is written in a source.
impl fmt::Display for Refined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.constraints[..], &self.base) {
            ([Constraint::Test { message, .. }], base) => {
                return write!(f, "(where {base} … {message:?})");
            }
            ([Constraint::Schema(_)], base) => return base.fmt(f),
            (_, Type::List(item)) => write!(f, "(list {item}")?,
            (_, base) => write!(f, "({base}")?,
        }
        self.constraints.iter().try_for_each(|constraint| match constraint {
            Constraint::Min(min) => write!(f, " :min {min}"),
            Constraint::Max(max) => write!(f, " :max {max}"),
            Constraint::Scale(scale) => write!(f, " :scale {scale}"),
            Constraint::MinLength(min) => write!(f, " :min-length {min}"),
            Constraint::MaxLength(max) => write!(f, " :max-length {max}"),
            Constraint::Pattern(pattern) => write!(f, " :pattern {pattern:?}"),
            Constraint::Test { .. } | Constraint::Schema(_) => f.write_str(" …"),
        })?;
        f.write_str(")")
    }
}

/// A whole schema of draft 2020-12, as text. It refers only to its own `$defs`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JsonSchema {
    text: Arc<str>,
    #[cfg(feature = "schemas")]
    #[serde(skip)]
    validator: Arc<std::sync::OnceLock<Result<jsonschema::Validator, String>>>,
}

impl PartialEq for JsonSchema {
    fn eq(&self, other: &JsonSchema) -> bool {
        self.text == other.text
    }
}

impl JsonSchema {
    pub fn text(&self) -> &str {
        &self.text
    }

    #[cfg(not(feature = "schemas"))]
    fn check(&self, _: &Value) -> Result<(), String> {
        Err(crate::Feature::Schemas.missing("an imported schema").message)
    }
}

#[cfg(feature = "schemas")]
impl JsonSchema {
    const MOST_FAULTS: usize = 5;

    /// The error says why values cannot be checked against it.
    pub fn new(text: &str) -> Result<JsonSchema, String> {
        let schema = JsonSchema { text: text.into(), validator: Arc::default() };
        schema.validator()?;
        Ok(schema)
    }

    fn validator(&self) -> Result<&jsonschema::Validator, String> {
        let build = || {
            let schema = serde_json::from_str(&self.text).map_err(|error| error.to_string())?;
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            options.build(&schema).map_err(|error| error.to_string())
        };
        self.validator.get_or_init(build).as_ref().map_err(String::clone)
    }

    fn check(&self, value: &Value) -> Result<(), String> {
        let json = serde_json::to_value(value).map_err(|error| error.to_string())?;
        let validator = self.validator()?;
        if validator.is_valid(&json) {
            return Ok(());
        }
        let faults = validator.iter_errors(&json).take(Self::MOST_FAULTS).map(|error| {
            let problem = Value::from(error.to_string()).start_of_text(200);
            match error.instance_path().as_str() {
                "" => problem,
                path => format!("at {path}, {problem}"),
            }
        });
        Err(Vec::from_iter(faults).join("; "))
    }
}
