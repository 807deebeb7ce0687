//! `import`, as the checker calls it.

mod bad_input;
mod dialects;
mod keywords;
mod programs;
mod properties;
mod sample;
mod writers;

use alc_ir::{Constraint, Type, Value};

fn import(schema: &str) -> Type {
    alc_schema::import(schema, "it").unwrap_or_else(|cause| panic!("{cause}: {schema}"))
}

fn value(json: &str) -> Value {
    Value::from_json(json).unwrap()
}

/// `taken` and `refused` are JSON lists of values.
#[track_caller]
fn judges(schema: &str, taken: &str, refused: &str) -> Type {
    let ty = import(schema);
    for it in value(taken).items() {
        assert_eq!(ty.conform(it).err(), None, "{it:?} for {schema}");
    }
    for it in value(refused).items() {
        assert!(ty.conform(it).is_err(), "{it:?} passes {schema}");
    }
    ty
}

/// Whether a schema checks it, as opposed to one of its parts.
fn is_checked_whole(ty: &Type) -> bool {
    let is_schema = |it: &Constraint| matches!(it, Constraint::Schema(_));
    matches!(ty, Type::Refined(refined) if refined.constraints.iter().any(is_schema))
}

fn shape(record: &Type) -> Vec<String> {
    record.fields().iter().map(|field| format!("{} {}", field.name, field.ty)).collect()
}
