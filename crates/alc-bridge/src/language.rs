//! How a value is written so that the host's JSON parser loses no digit of it.

use alc_engine::{Code, Error};
use alc_ir::{Type, Value};
use serde::Deserialize;

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const LARGEST_SAFE: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    /// An exact number ends in `E0`, which no other does.
    Python,
    /// An exact number is a string.
    JavaScript,
}

fn item_type(list: &Type, index: usize) -> &Type {
    match list.present() {
        Type::List(item) => item,
        Type::Tuple(items) => items.get(index).unwrap_or(&Type::Any),
        _ => &Type::Any,
    }
}

fn field_type<'a>(ty: &'a Type, record: &Value, name: &str) -> &'a Type {
    match ty.present() {
        Type::Map(item) => Some(&**item),
        Type::Union(union) => union.case_of(record).map(|it| field_type(&it.ty, record, name)),
        other => other.field(name).map(|field| &field.ty),
    }
    .unwrap_or(&Type::Any)
}

/// The path to an `int` that a double may not hold.
fn unsafe_int(ty: &Type, value: &Value) -> Option<String> {
    if *ty.present() == Type::Int {
        return value
            .as_int()
            .filter(|int| int.unsigned_abs() > LARGEST_SAFE)
            .map(|_| String::new());
    }
    let in_item = |(i, item)| Some(format!("[{i}]{}", unsafe_int(item_type(ty, i), item)?));
    let in_field =
        |(name, it)| Some(format!(".{name}{}", unsafe_int(field_type(ty, value, name), it)?));
    value.items().enumerate().find_map(in_item).or_else(|| value.fields().find_map(in_field))
}

impl Language {
    /// A `decimal` is exact, and so is any other number that a double would change.
    pub(crate) fn spell(self, ty: &Type, value: &Value) -> Value {
        let exact = || match (self, value.digits()) {
            (Language::Python, Some(digits)) => Value::Decimal(format!("{digits}E0").into()),
            (Language::JavaScript, Some(digits)) => digits.to_string().into(),
            (_, None) => value.clone(),
        };
        match (ty.present(), value) {
            (Type::Decimal, _) => exact(),
            (Type::Number, _) => value.clone(),
            (_, Value::Decimal(_)) => match value.with_doubles() {
                Value::Decimal(_) => exact(),
                double => double,
            },
            (_, Value::Int(int))
                if self == Language::JavaScript && int.unsigned_abs() > LARGEST_SAFE =>
            {
                exact()
            }
            (Type::Any, _) => value.map_parts(|part| self.spell(&Type::Any, part)),
            (_, Value::List(_)) => Value::list(
                value.items().enumerate().map(|(i, item)| self.spell(item_type(ty, i), item)),
            ),
            (_, Value::Record(_)) => Value::record(
                value
                    .fields()
                    .map(|(name, it)| (name, self.spell(field_type(ty, value, name), it))),
            ),
            _ => value.clone(),
        }
    }

    /// Refuses an `int` that the host cannot hold, or may already have rounded. `what` names the value.
    pub(crate) fn check(self, what: &str, ty: &Type, value: &Value) -> Result<(), String> {
        match (self == Language::JavaScript).then(|| unsafe_int(ty, value)).flatten() {
            Some(path) => Err(format!(
                "`{what}{path}` is an integer that a JavaScript number cannot hold: declare it as a `string` or a `decimal`"
            )),
            None => Ok(()),
        }
    }

    /// A library names its options as Rust does.
    pub(crate) fn reword(self, mut error: Error) -> Error {
        let option = |quoted: &str| match quoted.split_once("::") {
            Some(("Contest", "eval")) => "name".to_owned(),
            Some(("Options" | "Contest", call)) => {
                self.spell_name(call.split('(').next().unwrap_or(call))
            }
            _ => quoted.to_owned(),
        };
        error.message = match error.message.split_once(": give the tool a command") {
            Some((missing, _)) if error.code == Code::UnboundTool => {
                format!("{missing}: give each in `tools`")
            }
            _ => Vec::from_iter(error.message.split('`').map(option)).join("`"),
        };
        error
    }

    fn spell_name(self, snake: &str) -> String {
        match (self, snake.split_once('_')) {
            (Language::JavaScript, Some((first, rest))) if rest.is_char_boundary(1) => {
                format!("{first}{}{}", rest[..1].to_uppercase(), &rest[1..])
            }
            _ => snake.to_owned(),
        }
    }
}
