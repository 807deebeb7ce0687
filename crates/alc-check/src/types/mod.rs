//! The checker's types: those of the IR, and a few that only inference needs.

mod fit;
mod record;
mod signature;

use std::fmt;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{ExprId, Type, Value};

pub(crate) use fit::Fit;
pub(crate) use record::{Field, Record};
pub(crate) use signature::{Signature, Target, Typed, Want};

/// The primitive types, each by its usual name.
pub(crate) const NAMES: &[&str] =
    &["string", "int", "number", "bool", "any", "dict", "list", "image", "file"];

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
    String,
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
        Ty::Record(Rc::new(Record::new(None, fields.into_iter().collect())))
    }

    pub(crate) fn record_of<const N: usize>(fields: [(&str, Ty); N]) -> Ty {
        Ty::record(fields.map(|(name, ty)| Field::new(name, ty)))
    }

    /// The type of `'case`.
    pub(crate) fn case(case: Arc<str>) -> Ty {
        Ty::Enum(Rc::new(Cases { name: None, cases: vec![case], inferred: true }))
    }

    pub(crate) fn fields(&self) -> &[Field] {
        if let Ty::Record(record) = self { &record.fields } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| &*field.name == name)
    }

    /// What is left once null is ruled out.
    pub(crate) fn present(&self) -> &Ty {
        match self {
            Ty::Optional(inner) => inner,
            Ty::Null => &Ty::Never,
            _ => self,
        }
    }

    /// Whether there is no value to say anything about.
    pub(crate) fn is_void(&self) -> bool {
        matches!(self, Ty::Unknown | Ty::Never)
    }

    pub(crate) fn is_any(&self) -> bool {
        *self.present() == Ty::Any
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Ty::String | Ty::Enum(_))
    }

    /// Whether it holds a field that is marked `:untrusted`.
    pub(crate) fn has_mark(&self) -> bool {
        match self {
            Ty::List(inner) | Ty::Optional(inner) => inner.has_mark(),
            Ty::Tuple(items) => items.iter().any(Ty::has_mark),
            Ty::Record(record) => record.has_mark,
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
            _ => false,
        }
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        let Extent { parts, depth } = self.extent();
        parts <= MAX_SIZE && depth <= MAX_DEPTH
    }

    fn extent(&self) -> Extent {
        match self {
            Ty::List(inner) | Ty::Optional(inner) => Extent::around([&**inner]),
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
            Ty::Record(record) => {
                let fields = record.fields.iter().map(|f| Field { ty: f.ty.known(), ..f.clone() });
                Ty::Record(Rc::new(Record::new(record.name.clone(), fields.collect())))
            }
            _ => self.clone(),
        }
    }

    /// Its definition, rather than its name.
    pub(crate) fn spelled_out(&self) -> String {
        match self.lower() {
            Type::Record { fields, .. } => Type::Record { name: None, fields },
            Type::Enum { cases, .. } => Type::Enum { name: None, cases },
            other => other,
        }
        .to_string()
    }

    pub(crate) fn lower(&self) -> Type {
        match self {
            Ty::Unknown | Ty::Never | Ty::Any => Type::Any,
            Ty::Null => Type::optional(Type::Any),
            Ty::Bool => Type::Bool,
            Ty::Int => Type::Int,
            Ty::Number => Type::Number,
            Ty::String => Type::String,
            Ty::Dict | Ty::Channel(..) | Ty::Memory(..) => Type::Dict,
            Ty::Image => Type::Image,
            Ty::File => Type::File,
            Ty::List(item) => Type::list(item.lower()),
            Ty::Tuple(items) => Type::Tuple(items.iter().map(Ty::lower).collect()),
            Ty::Optional(inner) => Type::optional(inner.lower()),
            Ty::Record(record) => record.lowered.clone(),
            Ty::Enum(cases) => Type::Enum {
                name: cases.name.clone(),
                cases: cases.cases.iter().map(|case| case.to_string()).collect(),
            },
        }
    }

    pub(crate) fn lift(ty: &Type) -> Ty {
        match ty {
            Type::Any => Ty::Any,
            Type::Bool => Ty::Bool,
            Type::Int => Ty::Int,
            Type::Number => Ty::Number,
            Type::String | Type::Enum { .. } => Ty::String,
            Type::Dict => Ty::Dict,
            Type::Image => Ty::Image,
            Type::File => Ty::File,
            Type::List(item) => Ty::list(Ty::lift(item)),
            Type::Tuple(items) => Ty::Tuple(items.iter().map(Ty::lift).collect()),
            Type::Optional(inner) => Ty::optional(Ty::lift(inner)),
            Type::Record { fields, .. } => {
                Ty::record(fields.iter().map(|field| Field::new(&*field.name, Ty::lift(&field.ty))))
            }
        }
    }

    /// The type of quoted data, in which every string may serve as an enum's case.
    pub(crate) fn of_quoted(value: &Value) -> Ty {
        match value {
            Value::Null => Ty::Null,
            Value::Bool(_) => Ty::Bool,
            Value::Int(_) => Ty::Int,
            Value::Number(_) => Ty::Number,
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
