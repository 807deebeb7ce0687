//! Arguments that the program sets, and that no caller sees or chooses.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::evaluator::{Surroundings, call_pure};
use crate::{Expr, Failure, Field, FnId, Presence, Program, Tool, ToolBody, Type, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed {
    pub name: String,
    /// Its last function ignores its argument, and computes the value from the deps. It stands alone,
    /// so it can go with a tool that only a run adds, or that moves to another program.
    #[serde(deserialize_with = "valid_value")]
    pub value: Arc<Program>,
}

fn valid_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Program>, D::Error> {
    let program = Program::deserialize(deserializer)?;
    program.validate().map_err(serde::de::Error::custom)?;
    match program.functions.last() {
        Some(value) if value.params == 1 => Ok(program.into()),
        _ => Err(serde::de::Error::custom("a fixed argument's function must take one value")),
    }
}

impl Fixed {
    /// The fields of the deps that it reads.
    pub fn deps(&self) -> impl Iterator<Item = &str> {
        self.value.nodes.iter().filter_map(|node| match &node.expr {
            Expr::Get { record, field } if self.value[*record].expr == Expr::Deps => Some(&**field),
            _ => None,
        })
    }
}

impl Tool {
    pub fn is_fixed(&self, name: &str) -> bool {
        self.fixed.iter().any(|fixed| fixed.name == name)
    }

    /// `args`, with each fixed argument in the place of any that the caller gave.
    pub fn with_fixed(&self, args: &Value, deps: &Value) -> Result<Value, Failure> {
        let Some(given) = args.as_record().filter(|_| !self.fixed.is_empty()) else {
            return Ok(args.clone());
        };
        let fixed = self.fixed.iter().map(|Fixed { name, value }| {
            let last = FnId(value.functions.len() as u32 - 1);
            let around = Surroundings { deps, earlier: &[] };
            let value = call_pure(value, last, &Value::Null, around).map_err(|mut failure| {
                failure.message = format!("`:fix` of `{name}` failed: {}", failure.message);
                failure
            });
            Ok((name.as_str(), value?))
        });
        Ok(given.with(fixed.collect::<Result<Vec<_>, Failure>>()?))
    }

    /// What a model may be told of `args`.
    pub fn without_fixed(&self, args: &Value) -> Value {
        let unfixed = |given: &crate::Record| {
            Value::record(given.cloned().filter(|field| !self.is_fixed(&field.0)))
        };
        args.as_record().map_or_else(|| args.clone(), unfixed)
    }

    /// The arguments that a model chooses.
    pub fn offered_input(&self) -> Cow<'_, Type> {
        self.input_with(|_| None)
    }

    /// What a person's edit must fit. It may repeat a fixed argument, to no effect, or leave it out.
    pub fn editable_input(&self) -> Cow<'_, Type> {
        const DOC: &str = "The program sets this. An edit does not change it.";
        self.input_with(|field| {
            Some(Field {
                presence: Presence::Omissible,
                default: None,
                doc: DOC.to_owned(),
                ..field.clone()
            })
        })
    }

    /// A constraint on the whole record is left out: it is checked once the arguments are complete.
    fn input_with(&self, for_fixed: impl Fn(&Field) -> Option<Field>) -> Cow<'_, Type> {
        match self.input.bare() {
            Type::Record { fields, others, .. } if !self.fixed.is_empty() => {
                let fields = fields.iter().filter_map(|field| match self.is_fixed(&field.name) {
                    true => for_fixed(field),
                    false => Some(field.clone()),
                });
                Cow::Owned(Type::Record { name: None, fields: fields.collect(), others: *others })
            }
            _ => Cow::Borrowed(&self.input),
        }
    }

    /// The JSON Schema of the arguments that a model chooses.
    pub fn offered_schema(&self) -> Cow<'_, str> {
        match &self.body {
            ToolBody::Mcp(remote) if remote.is_typed() => self.offered_input().json_schema().into(),
            ToolBody::Mcp(remote) if self.fixed.is_empty() => Cow::Borrowed(&remote.schema),
            ToolBody::Mcp(remote) => {
                let schema = Value::from_json(&remote.schema).unwrap_or_default();
                let is_offered = |name: &&Value| !name.as_str().is_some_and(|it| self.is_fixed(it));
                let parts = schema.fields().map(|(key, part)| match key {
                    "properties" => (key, self.without_fixed(part)),
                    "required" => (key, Value::list(part.items().filter(is_offered).cloned())),
                    _ => (key, part.clone()),
                });
                Value::record(parts).to_json().into()
            }
            _ => self.offered_input().json_schema().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_schema_is_offered_without_a_fixed_argument() {
        let schema =
            r#"{"properties":{"id":{},"user":{}},"required":["user","id"],"type":"object"}"#;
        let mut tool = crate::Server::default().tool("find", String::new(), schema.to_owned());
        tool.fixed.push(Fixed { name: "user".to_owned(), value: Arc::default() });
        assert_eq!(
            tool.offered_schema(),
            r#"{"properties":{"id":{}},"required":["id"],"type":"object"}"#
        );
    }
}
