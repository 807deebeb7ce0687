//! Turns a JSON Schema into a type.

use alc_ir::{Constraint, JsonSchema, Refined, Type};

/// The type, called `name`, that takes the values that the schema takes. The error names the cause.
pub fn import(text: &str, name: &str) -> Result<Type, String> {
    let constraints = vec![Constraint::Schema(JsonSchema::new(text)?)];
    Ok(Type::Refined(Refined { name: Some(name.into()), base: Type::Any, constraints }.into()))
}
