//! The type of a record.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use alc_ir::{Others, Presence, Type, Value};

use super::{Extent, Ty};

/// What is asked of a type at every node is worked out once, when it is made.
#[derive(Debug)]
pub(crate) struct Record {
    pub name: Option<Arc<str>>,
    pub fields: Vec<Field>,
    pub others: Others,
    pub(super) extent: Extent,
    /// For each [`Label`].
    pub(super) has_label: [bool; 2],
    pub(super) is_narrow: bool,
    pub(super) lowered: Type,
}

/// What a field may be marked as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Label {
    Untrusted,
    Private,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: Arc<str>,
    /// Of what reading it gives, which is null if it is left out.
    pub ty: Ty,
    pub doc: String,
    pub untrusted: bool,
    pub private: bool,
    pub default: Option<Value>,
    pub presence: Presence,
    /// It may be left out, but not given as null.
    pub refuses_null: bool,
}

impl Record {
    pub(crate) fn new(name: Option<Arc<str>>, fields: Vec<Field>, others: Others) -> Record {
        Record {
            extent: Extent::around(fields.iter().map(|field| &field.ty)),
            has_label: [Label::Untrusted, Label::Private]
                .map(|label| fields.iter().any(|field| field.has_label(label))),
            is_narrow: others != Others::Kept && fields.iter().all(|field| field.ty.is_narrow()),
            lowered: Type::Record {
                name: name.clone(),
                fields: fields.iter().map(Field::lower).collect(),
                others,
            },
            name,
            fields,
            others,
        }
    }

    pub(crate) fn with_fields(&self, fields: impl Iterator<Item = Field>) -> Ty {
        Ty::Record(Record::new(self.name.clone(), fields.collect(), self.others).into())
    }

    /// Whether a value has just the fields that it names, and all of them.
    pub(crate) fn is_exact(&self) -> bool {
        self.others != Others::Kept && !self.fields.iter().any(Field::may_be_absent)
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        self.name == other.name && self.fields == other.fields && self.others == other.others
    }
}

impl Eq for Record {}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
        self.fields.iter().for_each(|field| (&field.name, &field.ty).hash(state));
    }
}

impl Field {
    pub(crate) fn new(name: impl Into<Arc<str>>, ty: Ty) -> Field {
        let (doc, untrusted, private, default, presence, refuses_null) = Default::default();
        Field { name: name.into(), ty, doc, untrusted, private, default, presence, refuses_null }
    }

    /// The type of what may be given for it.
    pub(crate) fn takes(&self) -> &Ty {
        // Not `present`, which would unfold a type that holds itself while it is being unfolded.
        match &self.ty {
            Ty::Optional(given) if self.refuses_null => given,
            ty => ty,
        }
    }

    /// Whether a value of its record may lack it.
    pub(crate) fn may_be_absent(&self) -> bool {
        self.presence == Presence::Omissible && self.default.is_none()
    }

    pub(crate) fn has_label(&self, label: Label) -> bool {
        let own = if label == Label::Untrusted { self.untrusted } else { self.private };
        own || self.ty.has_label(label)
    }

    pub(crate) fn is_required(&self) -> bool {
        let is_optional = matches!(self.ty.bare(), Ty::Optional(_) | Ty::Unknown);
        self.presence == Presence::Required || (self.default.is_none() && !is_optional)
    }

    /// With no default, and there in every value.
    pub(crate) fn plain(&self) -> Field {
        Field { default: None, presence: Presence::Usual, refuses_null: false, ..self.clone() }
    }
}
