//! The checker's types: those of the IR, and a few that only inference needs.

mod fit;
mod knot;
mod lowering;
mod record;
mod signature;
mod union;

use std::fmt;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{Constraint, ExprId, Others, Type, Value};

pub(crate) use fit::Fit;
pub(crate) use knot::Knot;
pub(crate) use record::{Field, Label, Record};
pub(crate) use signature::{Signature, Target, Typed, Want};
pub(crate) use union::Union;

/// The primitive types, each by its usual name.
pub(crate) const NAMES: &[&str] = &[
    "string", "int", "number", "decimal", "bool", "date", "datetime", "any", "dict", "list",
    "image", "file",
];

/// A record takes four levels of a bundle's JSON, which may have 128.
pub(crate) const MAX_DEPTH: usize = 24;
/// How many parts a type may have, written out in full.
pub(crate) const MAX_SIZE: usize = 5_000;

/// A value of a record type has exactly its fields, because a wider record is cast on the way in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    /// Of something that has been reported. It fits everywhere, so that errors do not cascade.
    Unknown,
    /// Of `fail`, `recur` and the items of an empty list.
    Never,
    Null,
    Any,
    Bool,
    Int,
    Number,
    Decimal,
    String,
    Date,
    Datetime,
    Dict,
    Image,
    File,
    /// With the node that makes it. No source can write this type, so no value can be forged.
    Channel(Rc<Ty>, ExprId),
    /// A shared memory, likewise.
    Memory(Rc<Ty>, ExprId),
    List(Rc<Ty>),
    Tuple(Rc<[Ty]>),
    Optional(Rc<Ty>),
    Record(Rc<Record>),
    Enum(Rc<Cases>),
    Map(Rc<Ty>),
    Union(Rc<Union>),
    /// Match on [`Ty::bare`] to see past this and the next.
    Refined(Rc<Refined>),
    Recursive(Rc<Knot>),
    /// A type whose definition is not finished.
    Itself(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Refined {
    pub name: Option<Arc<str>>,
    pub base: Ty,
    pub constraints: Vec<Constraint>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cases {
    pub name: Option<Arc<str>>,
    pub cases: Vec<Arc<str>>,
    /// Gathered from quoted symbols rather than declared, so another case is no misspelling.
    pub inferred: bool,
}

impl Cases {
    pub(crate) fn has(&self, case: &str) -> bool {
        self.cases.iter().any(|own| &**own == case)
    }
}

impl Ty {
    pub(crate) fn list(item: Ty) -> Ty {
        Ty::List(Rc::new(item))
    }

    pub(crate) fn optional(inner: Ty) -> Ty {
        match inner {
            Ty::Optional(_) | Ty::Null | Ty::Unknown => inner,
            Ty::Never => Ty::Null,
            _ => Ty::Optional(Rc::new(inner)),
        }
    }

    pub(crate) fn record(fields: impl IntoIterator<Item = Field>) -> Ty {
        Ty::Record(Rc::new(Record::new(None, fields.into_iter().collect(), Others::Dropped)))
    }

    pub(crate) fn refined(self, constraints: Vec<Constraint>) -> Ty {
        if constraints.is_empty() || self == Ty::Unknown {
            return self;
        }
        Ty::Refined(Rc::new(Refined { name: None, base: self, constraints }))
    }

    /// With this name, if it is of a kind that has one, and has none yet.
    pub(crate) fn named(&self, own: &Arc<str>) -> Ty {
        let name = Some(own.clone());
        match self {
            Ty::Record(it) if it.name.is_none() => {
                Ty::Record(Record::new(name, it.fields.clone(), it.others).into())
            }
            Ty::Enum(it) if it.name.is_none() => {
                Ty::Enum(Cases { name, cases: it.cases.clone(), inferred: false }.into())
            }
            Ty::Union(it) if it.name.is_none() => {
                Ty::Union(Union { name, ..(**it).clone() }.into())
            }
            Ty::Refined(it) if it.name.is_none() => {
                Ty::Refined(Refined { name, base: it.base.named(own), ..(**it).clone() }.into())
            }
            _ => self.clone(),
        }
    }

    /// The shape of its values, with no constraint and no knot around it.
    pub(crate) fn bare(&self) -> &Ty {
        match self {
            Ty::Refined(refined) => refined.base.bare(),
            Ty::Recursive(knot) => knot.unfolded().bare(),
            _ => self,
        }
    }

    /// Bare, once null is ruled out.
    pub(crate) fn shape(&self) -> &Ty {
        self.present().bare()
    }

    pub(crate) fn is_record(&self) -> bool {
        matches!(self.bare(), Ty::Record(_))
    }

    /// The most items that a list of this type may have.
    pub(crate) fn max_length(&self) -> Option<u64> {
        match self {
            Ty::Refined(refined) => {
                let own = refined.constraints.iter().filter_map(|constraint| match constraint {
                    Constraint::MaxLength(max) => Some(*max),
                    _ => None,
                });
                own.chain(refined.base.max_length()).min()
            }
            Ty::Recursive(knot) => knot.unfolded().max_length(),
            _ => None,
        }
    }

    pub(crate) fn record_of<const N: usize>(fields: [(&str, Ty); N]) -> Ty {
        Ty::record(fields.map(|(name, ty)| Field::new(name, ty)))
    }

    /// The type of `'case`.
    pub(crate) fn case(case: Arc<str>) -> Ty {
        Ty::Enum(Rc::new(Cases { name: None, cases: vec![case], inferred: true }))
    }

    pub(crate) fn fields(&self) -> &[Field] {
        if let Ty::Record(record) = self.bare() { &record.fields } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| &*field.name == name)
    }

    /// What is left once null is ruled out.
    pub(crate) fn present(&self) -> &Ty {
        match self.bare() {
            Ty::Optional(inner) => inner.present(),
            Ty::Null => &Ty::Never,
            _ => self,
        }
    }

    /// Whether there is no value to say anything about.
    pub(crate) fn is_void(&self) -> bool {
        matches!(self, Ty::Unknown | Ty::Never)
    }

    pub(crate) fn is_any(&self) -> bool {
        *self.shape() == Ty::Any
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.bare(), Ty::String | Ty::Enum(_) | Ty::Date | Ty::Datetime)
    }

    /// Whether it holds a field that is so marked.
    pub(crate) fn has_label(&self, label: Label) -> bool {
        match self {
            Ty::List(inner) | Ty::Optional(inner) | Ty::Map(inner) => inner.has_label(label),
            Ty::Union(union) => union.cases.iter().any(|case| case.1.has_label(label)),
            Ty::Refined(refined) => refined.base.has_label(label),
            Ty::Recursive(knot) => knot.has_label(label),
            Ty::Tuple(items) => items.iter().any(|item| item.has_label(label)),
            Ty::Record(record) => record.has_label[label as usize],
            _ => false,
        }
    }

    /// Whether it holds only enums and bools, and so no text of a stranger's choosing.
    pub(crate) fn is_narrow(&self) -> bool {
        match self {
            Ty::Bool | Ty::Enum(_) | Ty::Null => true,
            Ty::List(inner) | Ty::Optional(inner) => inner.is_narrow(),
            Ty::Tuple(items) => items.iter().all(Ty::is_narrow),
            Ty::Record(record) => record.is_narrow,
            Ty::Union(union) => union.cases.iter().all(|case| case.1.is_narrow()),
            Ty::Refined(refined) => refined.base.is_narrow(),
            _ => false,
        }
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        let Extent { parts, depth } = self.extent();
        parts <= MAX_SIZE && depth <= MAX_DEPTH
    }

    fn extent(&self) -> Extent {
        match self {
            Ty::List(inner) | Ty::Optional(inner) | Ty::Map(inner) => Extent::around([&**inner]),
            Ty::Union(union) => Extent::around(union.cases.iter().map(|case| &case.1)),
            Ty::Refined(refined) => Extent::around([&refined.base]),
            Ty::Recursive(knot) => knot.extent(),
            Ty::Tuple(items) => Extent::around(items.iter()),
            Ty::Record(record) => record.extent,
            Ty::Enum(cases) => Extent { parts: cases.cases.len(), depth: 0 },
            _ => Extent { parts: 1, depth: 0 },
        }
    }

    /// With every unknown part taken as absent, so that it cannot hide the error behind it.
    pub(crate) fn known(&self) -> Ty {
        match self {
            Ty::Unknown => Ty::Never,
            Ty::List(item) => Ty::list(item.known()),
            Ty::Optional(inner) => Ty::optional(inner.known()),
            Ty::Tuple(items) => Ty::Tuple(items.iter().map(Ty::known).collect()),
            Ty::Record(record) => record
                .with_fields(record.fields.iter().map(|f| Field { ty: f.ty.known(), ..f.clone() })),
            _ => self.clone(),
        }
    }

    /// Its definition, rather than its name.
    pub(crate) fn spelled_out(&self) -> String {
        match self.lower() {
            Type::Record { fields, others, .. } => Type::Record { name: None, fields, others },
            Type::Enum { cases, .. } => Type::Enum { name: None, cases },
            Type::Union(it) => Type::Union(alc_ir::Union { name: None, ..(*it).clone() }.into()),
            _ if let Ty::Recursive(knot) = self => return knot.unfolded().spelled_out(),
            _ if self.is_record() => return self.bare().spelled_out(),
            Type::Refined(it) => {
                Type::Refined(alc_ir::Refined { name: None, ..(*it).clone() }.into())
            }
            other => other,
        }
        .to_string()
    }

    /// The type of quoted data, in which every string may serve as an enum's case.
    pub(crate) fn of_quoted(value: &Value) -> Ty {
        match value {
            Value::Null => Ty::Null,
            Value::Bool(_) => Ty::Bool,
            Value::Int(_) => Ty::Int,
            Value::Number(_) => Ty::Number,
            Value::Decimal(_) => Ty::Decimal,
            Value::Str(text) => Ty::case(text.clone()),
            Value::List(items) => {
                Ty::list(Ty::common(&items.iter().map(Ty::of_quoted).collect::<Vec<_>>()))
            }
            Value::Record(fields) => Ty::record(
                fields.iter().map(|(name, value)| Field::new(name, Ty::of_quoted(value))),
            ),
        }
    }
}

/// As it is written in a source.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Null => f.write_str("null"),
            Ty::Channel(item, _) => write!(f, "(channel {item})"),
            Ty::Memory(item, _) => write!(f, "(shared-memory {item})"),
            Ty::Enum(cases) if cases.inferred && cases.cases.len() == 1 => {
                write!(f, "'{}", cases.cases[0])
            }
            _ => self.lower().fmt(f),
        }
    }
}

/// How large a type is, written out in full.
#[derive(Clone, Copy, Debug)]
struct Extent {
    parts: usize,
    depth: usize,
}

impl Extent {
    /// It stops counting once it is past the limit, since parts may be shared many times over.
    fn around<'t>(inner: impl IntoIterator<Item = &'t Ty>) -> Extent {
        let mut whole = Extent { parts: 1, depth: 0 };
        for ty in inner {
            let Extent { parts, depth } = ty.extent();
            whole = Extent { parts: whole.parts + parts, depth: whole.depth.max(depth + 1) };
            if whole.parts > MAX_SIZE {
                break;
            }
        }
        whole
    }
}
