//! The plain values within a value, and how its type marks each.

use alc_ir::{Type, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub(crate) untrusted: bool,
    pub(crate) private: bool,
}

/// Visits each string, number and bool, and each key that the type does not name.
pub(crate) fn visit(value: &Value, ty: &Type, marks: Marks, see: &mut impl FnMut(&Value, Marks)) {
    let ty = match ty.present() {
        Type::Union(union) => union.case_of(value).map_or(&Type::Any, |case| case.ty.present()),
        other => other,
    };
    match value {
        Value::Null => {}
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                let own = match ty {
                    Type::List(own) => own,
                    Type::Tuple(all) => all.get(index).unwrap_or(&Type::Any),
                    _ => &Type::Any,
                };
                visit(item, own, marks, see);
            }
        }
        Value::Record(fields) => {
            for (name, part) in fields.iter() {
                if let Some(field) = ty.field(name) {
                    let untrusted = marks.untrusted || field.untrusted;
                    let marks = Marks { untrusted, private: marks.private || field.private };
                    visit(part, &field.ty, marks, see);
                    continue;
                }
                // In an `any`, a key is mostly the name of a field, which is no secret.
                let is_map = matches!(ty, Type::Map(_));
                see(&name.into(), Marks { private: marks.private && is_map, ..marks });
                visit(part, if let Type::Map(own) = ty { own } else { &Type::Any }, marks, see);
            }
        }
        _ => see(value, marks),
    }
}

/// All of them, whatever their marks.
pub(crate) fn all(value: &Value, ty: &Type) -> Vec<Value> {
    let mut parts = Vec::new();
    visit(value, ty, Marks::default(), &mut |part, _| parts.push(part.clone()));
    parts
}
