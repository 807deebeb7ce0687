//! Keeps a type within what the checker takes.

use alc_ir::Type;

use super::Stop;

pub(super) const MOST_LEVELS: usize = 24;
const MOST_PARTS: usize = 5000;
/// Each case of an enum is a part, so a longer list is left to a schema.
pub(super) const MOST_CASES: usize = 1000;
/// Each schema in a type has its own copy of the definitions that it needs.
const MOST_SCHEMA_BYTES: usize = 4 << 20;

/// Ends an attempt early, since references can make a small schema stand for a huge type.
#[derive(Default)]
pub(super) struct Budget {
    parts: usize,
    bytes: usize,
}

impl Budget {
    /// In parts, of which a schema's text makes one for every 16 bytes.
    pub(super) fn spent(&self) -> usize {
        self.parts + self.bytes / 16
    }

    pub(super) fn spend_part(&mut self) -> Result<(), Stop> {
        self.parts += 1;
        // A reference is spent too, though it is no part of the type.
        if self.parts > 2 * MOST_PARTS { Err(Stop::TooLarge) } else { Ok(()) }
    }

    pub(super) fn spend_text(&mut self, text: &str) -> Result<(), Stop> {
        self.bytes += text.len();
        if self.bytes > MOST_SCHEMA_BYTES { Err(Stop::TooLarge) } else { Ok(()) }
    }
}

pub(super) fn fits(ty: &Type) -> bool {
    fits_within(ty, MOST_LEVELS, &mut 0)
}

fn fits_within(ty: &Type, levels: usize, parts: &mut usize) -> bool {
    *parts += if let Type::Enum { cases, .. } = ty { cases.len() } else { 1 };
    if levels == 0 || *parts > MOST_PARTS {
        return false;
    }
    let mut fits = |inner: &Type| fits_within(inner, levels - 1, parts);
    match ty {
        Type::List(inner) | Type::Optional(inner) | Type::Map(inner) => fits(inner),
        Type::Tuple(items) => items.iter().all(fits),
        Type::Record { fields, .. } => fields.iter().all(|field| fits(&field.ty)),
        Type::Union(union) => union.cases.iter().all(|case| fits(&case.ty)),
        Type::Refined(refined) => fits(&refined.base),
        Type::Recursive(knot) => knot.definitions().iter().all(|it| fits(&it.ty)),
        _ => true,
    }
}
