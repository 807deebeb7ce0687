//! Seeded values, written sloppily or damaged.

use alc_ir::{Type, Value};
use alc_reader::{Caution, answer};
use fastrand::Rng;

use crate::laws;

const PIECES: &[&str] = &[
    "{", "}", "[", "]", "(", ")", ",", ":", "\"", "'", "\\", "\n", " ", "```", "json", "//", "/*",
    "a", "b", "small", "true", "null", "1", "0", ".", "-", "e", "é", "“", "”", "\\u", "d83d",
];

fn piece(rng: &mut Rng) -> &'static str {
    PIECES[rng.usize(..PIECES.len())]
}

fn value_of(ty: &Type, rng: &mut Rng) -> Value {
    match ty {
        Type::Bool => rng.bool().into(),
        Type::Int => rng.i64(..).into(),
        Type::Number => Value::Number(rng.f64() * 1e6 - 5e5),
        Type::Enum { cases, .. } => cases[rng.usize(..cases.len())].as_str().into(),
        Type::Optional(_) if rng.bool() => Value::Null,
        Type::Optional(inner) => value_of(inner, rng),
        Type::List(item) => Value::list((0..rng.u8(1..4)).map(|_| value_of(item, rng))),
        Type::Tuple(items) => Value::list(items.iter().map(|item| value_of(item, rng))),
        Type::Record { fields, .. } => {
            Value::record(fields.iter().map(|field| (&*field.name, value_of(&field.ty, rng))))
        }
        Type::Dict => Value::record([("k", value_of(&Type::String, rng))]),
        _ => (0..rng.u8(..8)).map(|_| piece(rng)).collect::<String>().into(),
    }
}

fn sloppily(value: &Value, rng: &mut Rng) -> String {
    let join = |parts: Vec<String>, rng: &mut Rng| {
        parts.join([",", ", ", ", // so\n"][rng.usize(..3)]) + ["", ",", "\n"][rng.usize(..3)]
    };
    match value {
        Value::List(items) => {
            format!("[{}]", join(items.iter().map(|item| sloppily(item, rng)).collect(), rng))
        }
        Value::Record(fields) => {
            let member = |(key, value): (&str, _)| {
                let quote = ["\"", "'", ""][rng.usize(..3)];
                format!("{quote}{key}{quote}: {}", sloppily(value, rng))
            };
            format!("{{{}}}", join(fields.iter().map(member).collect(), rng))
        }
        Value::Bool(_) | Value::Int(_) | Value::Number(_) if rng.bool() => format!("\"{value}\""),
        _ => value.to_json(),
    }
}

fn typed() -> impl Iterator<Item = (Type, Value, Rng)> {
    (0..300).flat_map(|seed| {
        laws::types().into_iter().filter(|ty| *ty != Type::Any).map(move |ty| {
            let mut rng = Rng::with_seed(seed);
            let value = ty.conform(&value_of(&ty, &mut rng)).unwrap();
            (ty, value, rng)
        })
    })
}

#[test]
fn a_value_written_sloppily_is_read_as_itself() {
    let frames = [("", ""), ("Here:\n```json\n", "\n```\nBye."), ("So:\n", "")];
    for (ty, value, mut rng) in typed() {
        let (before, after) = frames[rng.usize(..3)];
        let text = format!("{before}{}{after}", sloppily(&value, &mut rng));
        assert_eq!(answer(&text, &ty, Caution::Usual).map(|it| it.value), Ok(value), "{text}");
    }
}

#[test]
fn a_list_or_a_record_that_is_cut_off_anywhere_is_refused() {
    for (ty, value, mut rng) in typed().filter(|it| it.1.depth() > 0) {
        let text = sloppily(&value, &mut rng);
        let cut = &text[..text.floor_char_boundary(rng.usize(..text.len()))];
        let read = answer(cut, &ty, Caution::Usual);
        assert!(read.is_err(), "{cut}: {read:?}");
    }
}

#[test]
fn the_laws_hold_for_damaged_values_and_for_noise() {
    laws::hold_for("99999999999999999999999\t");
    for (_, value, mut rng) in typed().step_by(2) {
        let mut text = if rng.bool() { value.to_json() } else { String::new() };
        for _ in 0..rng.u8(..if text.is_empty() { 14 } else { 3 }) {
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), piece(&mut rng));
        }
        laws::hold_for(&text);
    }
}
