//! What decides a type's form in Rust: its name, its parts, and whether it holds itself.

use std::collections::{HashMap, HashSet};

use alc_ir::{Others, Type};

use crate::names::Namespace;

/// The type, and each that it refines or unfolds to, down to the bare one.
pub(crate) fn layers(ty: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(Some(ty), |ty| match ty {
        Type::Refined(refined) => Some(&refined.base),
        Type::Recursive(knot) => Some(knot.unfolded()),
        _ => None,
    })
}

pub(crate) fn is_recursive(ty: &Type) -> bool {
    layers(ty).any(|layer| matches!(layer, Type::Recursive(_)))
}

fn is_struct_or_enum(ty: &Type) -> bool {
    matches!(ty.bare(), Type::Record { .. } | Type::Enum { .. } | Type::Union(_))
}

/// The layer whose name the Rust type has. It is the innermost, so that a refinement of a named
/// record shares that record's struct.
pub(crate) fn named_layer(ty: &Type) -> Option<&Type> {
    let needs_a_newtype = is_recursive(ty) && !is_struct_or_enum(ty);
    let fits = |layer: &&Type| !needs_a_newtype || matches!(layer, Type::Recursive(_));
    layers(ty).filter(|layer| layer.name().is_some()).filter(fits).last()
}

/// An identifier for each type within `roots` that the source names. None is defined yet.
pub(crate) fn source_names<'a>(
    roots: impl Iterator<Item = &'a Type>,
    names: &mut Namespace,
) -> HashMap<&'a Type, (String, bool)> {
    let mut pending: Vec<&Type> = roots.collect();
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(ty) = pending.pop() {
        if let Some(layer) = named_layer(ty) {
            if !seen.insert(layer) {
                continue;
            }
            found.push(layer);
        }
        pending.extend(parts(ty));
    }
    let idents = names.claim_all(found.iter().map(|layer| layer.name().unwrap_or_default()));
    found.into_iter().zip(idents).map(|(ty, ident)| (ty, (ident, false))).collect()
}

/// One with no name, that can hold nothing.
pub(crate) fn is_empty_record(ty: &Type) -> bool {
    matches!(ty, Type::Record { name: None, fields, others } if fields.is_empty() && *others != Others::Kept)
}

pub(crate) fn parts(ty: &Type) -> Vec<&Type> {
    match ty.bare() {
        Type::List(inner) | Type::Optional(inner) | Type::Map(inner) => vec![inner],
        Type::Tuple(items) => items.iter().collect(),
        Type::Union(union) => union.cases.iter().map(|case| &case.ty).collect(),
        bare => bare.fields().iter().map(|field| &field.ty).collect(),
    }
}

/// Whether a `ty` may hold an `owner` with no list or map between them.
pub(crate) fn holds_in_place(ty: &Type, owner: &Type) -> bool {
    let (mut pending, mut seen) = (vec![ty], Vec::new());
    while let Some(ty) = pending.pop().map(Type::bare) {
        if ty == owner.bare() {
            return true;
        }
        if !matches!(ty, Type::List(_) | Type::Map(_)) && !seen.contains(&ty) {
            seen.push(ty);
            pending.extend(parts(ty));
        }
    }
    false
}
