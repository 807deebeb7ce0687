//! The type of a record.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use alc_ir::Type;

use super::{Extent, Ty};

/// What is asked of a type at every node is worked out once, when it is made.
#[derive(Debug)]
pub(crate) struct Record {
    pub name: Option<Arc<str>>,
    pub fields: Vec<Field>,
    pub(super) extent: Extent,
    pub(super) has_mark: bool,
    pub(super) is_narrow: bool,
    pub(super) lowered: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: Arc<str>,
    pub ty: Ty,
    pub doc: String,
    pub untrusted: bool,
}

impl Record {
    pub(crate) fn new(name: Option<Arc<str>>, fields: Vec<Field>) -> Record {
        let lower = |f: &Field| alc_ir::Field::new(&*f.name, f.ty.lower(), &*f.doc);
        Record {
            extent: Extent::around(fields.iter().map(|field| &field.ty)),
            has_mark: fields.iter().any(Field::has_mark),
            is_narrow: fields.iter().all(|field| field.ty.is_narrow()),
            lowered: Type::Record {
                name: name.clone(),
                fields: fields.iter().map(lower).collect(),
            },
            name,
            fields,
        }
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        self.name == other.name && self.fields == other.fields
    }
}

impl Eq for Record {}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.fields).hash(state);
    }
}

impl Field {
    pub(crate) fn new(name: impl Into<Arc<str>>, ty: Ty) -> Field {
        Field { name: name.into(), ty, doc: String::new(), untrusted: false }
    }

    pub(crate) fn has_mark(&self) -> bool {
        self.untrusted || self.ty.has_mark()
    }

    pub(crate) fn is_required(&self) -> bool {
        !matches!(self.ty, Ty::Optional(_) | Ty::Unknown)
    }
}
