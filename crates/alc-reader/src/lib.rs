//! Reads a value that a model wrote, led by the type that the program declared for it.
//!
//! It takes whatever has only one reading, and says what it had to repair. It never guesses. The
//! time that it takes is linear in the text.

mod coerce;
mod locate;
mod number;
mod partial;
mod shape;
mod syntax;

use alc_ir::{MAX_VALUE_BYTES, Type, Value};
use coerce::Coercion;
pub use locate::Caution;
pub use partial::Partials;
use shape::Shape;
use syntax::{Node, Parsed};

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub value: Value,
    /// What was not as it had been asked for. Empty for plain JSON that fits.
    pub repairs: Vec<String>,
    /// The fields that the type lacks, such as `lines[].colour`.
    pub dropped: Vec<String>,
}

/// Each holds what to tell the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// The text holds no value, or more than one, or one that is broken.
    Malformed(String),
    /// The value does not fit its type. Every fault is named.
    Unfit(String),
    TooLarge,
}

impl Reading {
    pub fn plain(value: Value) -> Reading {
        Reading { value, repairs: Vec::new(), dropped: Vec::new() }
    }
}

/// An agent's answer, as `output` holds it.
pub fn answer(text: &str, output: &Type, caution: Caution) -> Result<Reading, Unreadable> {
    let trimmed = within_limit(text)?;
    let (inner, is_optional) = (output.present(), output.is_optional());
    let text_of =
        |text: &str| conforming(output)(text.into()).map(Reading::plain).map_err(Unreadable::Unfit);
    match inner {
        _ if is_optional && matches!(trimmed, "" | "null") => Ok(Reading::plain(Value::Null)),
        _ if trimmed.is_empty() => Err(Unreadable::Malformed("the reply was empty".to_owned())),
        Type::String if *output == Type::String => Ok(Reading::plain(text.into())),
        // Any other text is asked for as JSON.
        Type::String | Type::Date | Type::Datetime => match locate::json(trimmed, caution) {
            Some(parsed @ Parsed { node: Node::Quoted(_), .. }) => {
                Coercion::of(parsed, &Shape::Any).settle(conforming(output))
            }
            Some(parsed @ Parsed { node: Node::Bare("null"), .. }) if is_optional => {
                Coercion::of(parsed, &Shape::Any).settle(Ok)
            }
            _ if matches!(output, Type::Optional(inner) if **inner == Type::String) => {
                text_of(text)
            }
            _ => text_of(trimmed),
        },
        Type::Any if alc_ir::is_too_long(trimmed) => text_of(trimmed),
        Type::Any => match locate::json(trimmed, caution) {
            Some(parsed) => Coercion::of(parsed, &Shape::Any).settle(conforming(output)),
            None => text_of(text),
        },
        _ => {
            let shape = Shape::of_type(output);
            let parsed = locate::value(trimmed, &shape, caution)?;
            Coercion::of_answer(parsed, &shape).settle(conforming(output))
        }
    }
}

/// A call's arguments, as `input` holds them.
pub fn arguments(text: &str, input: &Type) -> Result<Reading, Unreadable> {
    read_arguments(text, &Shape::of_type(input))?.settle(conforming(input))
}

/// The arguments of a tool that has a JSON Schema, which the caller must still check.
pub fn arguments_by_schema(text: &str, schema: &str) -> Result<Reading, Unreadable> {
    let shape = Shape::of_schema(&Value::from_json(schema).unwrap_or_default());
    read_arguments(text, &shape)?.settle(conforming(&Type::Dict))
}

/// The record that `text` starts with: its length, and each key with the text of its value.
pub fn leading_record(text: &str) -> Option<(usize, Vec<(String, &str)>)> {
    let Parsed { node: Node::Record(members), length, .. } = syntax::parse(text).ok()? else {
        return None;
    };
    Some((length, members.into_iter().map(|it| (it.key.into_owned(), it.source)).collect()))
}

/// The string that `text` starts with, in any of the quotes that models use.
pub fn leading_string(text: &str) -> Option<String> {
    match syntax::parse(text.trim_start()).ok()?.node {
        Node::Quoted(string) => Some(string.into_owned()),
        _ => None,
    }
}

fn read_arguments(text: &str, shape: &Shape) -> Result<Coercion, Unreadable> {
    let text = match within_limit(text)? {
        "" | "null" => "{}",
        text => text,
    };
    Ok(Coercion::of(locate::value(text, shape, Caution::Usual)?, shape))
}

fn within_limit(text: &str) -> Result<&str, Unreadable> {
    let trimmed = text.trim_start_matches('\u{feff}').trim();
    if text.len() > MAX_VALUE_BYTES { Err(Unreadable::TooLarge) } else { Ok(trimmed) }
}

fn conforming(ty: &Type) -> impl Fn(Value) -> Result<Value, String> {
    |value| ty.conform(&value).map_err(|mismatch| mismatch.to_string())
}

/// The start of `text`, for a message.
fn brief(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
