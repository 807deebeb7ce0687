//! The types of the language. They are structural: a name only labels the generated code.

mod conform;
mod constraint;
mod knot;
mod schema;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Value;

pub use conform::Mismatch;
pub use constraint::{Constraint, JsonSchema, Refined};
pub use knot::{Definition, Knot};

/// The one field of the record that stands for an image or a file.
pub const FILE_KEY: &str = "$file";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Any,
    Bool,
    Int,
    Number,
    /// An exact number. It is also read from a string of digits.
    Decimal,
    String,
    /// A string, such as `2027-02-28`.
    Date,
    /// A string in RFC 3339, with an offset.
    Datetime,
    List(Arc<Type>),
    /// A list of fixed length, which `pair` and `parallel` give.
    Tuple(Arc<[Type]>),
    /// The type, or null. A record may leave such a field out.
    Optional(Arc<Type>),
    /// A PNG, JPEG, GIF or WebP: `{"$file": {"name", "media_type", "hash"}}`. The run's journal holds
    /// the content once. Going in, and out to a tool, it has `base64` too.
    Image,
    /// An image or a PDF, in the same form.
    File,
    /// A record with any fields.
    Dict,
    /// Any keys, with values of this type.
    Map(Arc<Type>),
    Record {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Arc<str>>,
        fields: Arc<[Field]>,
        #[serde(default, skip_serializing_if = "is_default")]
        others: Others,
    },
    /// One of these strings.
    Enum {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Arc<str>>,
        cases: Arc<[String]>,
    },
    Union(Arc<Union>),
    Refined(Arc<Refined>),
    Recursive(Arc<Knot>),
    /// Only inside a [`Knot`], where it names one of its definitions. Unfolding replaces it.
    Itself(Arc<str>),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What becomes of the fields that a record type does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Others {
    #[default]
    Dropped,
    Refused,
    Kept,
}

/// Whether a field may be left out. A JSON Schema says that apart from whether it may be null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// If it has a default, or is optional, in which case it becomes null.
    #[default]
    Usual,
    /// No, though it may be null.
    Required,
    /// Yes, and it then stays out of the value.
    Omissible,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub doc: String,
    /// Fills the field when it is left out. It is as the field's type holds it, and never null.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub presence: Presence,
    /// A stranger may have written it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub untrusted: bool,
    /// Its values may not be sent out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.ty).hash(state);
    }
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type, doc: impl Into<String>) -> Field {
        let (default, presence, untrusted, private) = Default::default();
        Field { name: name.into(), ty, doc: doc.into(), default, presence, untrusted, private }
    }

    pub fn is_required(&self) -> bool {
        match self.presence {
            Presence::Usual => self.default.is_none() && !self.ty.is_optional(),
            Presence::Required => true,
            Presence::Omissible => false,
        }
    }
}

/// Records, told apart by the field `tag`, which holds the name of the case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Union {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    pub tag: String,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    /// A record, once it is bare. It need not name the tag among its fields.
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Union {
    /// The case that a value's tag names.
    pub fn case_of(&self, value: &Value) -> Option<&Case> {
        let name = value.get(&self.tag)?.as_str()?;
        self.cases.iter().find(|case| case.name == name)
    }
}

impl Type {
    pub fn list(item: Type) -> Type {
        Type::List(Arc::new(item))
    }

    pub fn optional(inner: Type) -> Type {
        match inner {
            Type::Optional(_) => inner,
            _ => Type::Optional(Arc::new(inner)),
        }
    }

    pub fn record(fields: impl IntoIterator<Item = Field>) -> Type {
        Type::Record { name: None, fields: fields.into_iter().collect(), others: Others::Dropped }
    }

    /// The shape of its values: it is neither `Refined` nor `Recursive`, though its parts may be.
    pub fn bare(&self) -> &Type {
        match self {
            Type::Refined(refined) => refined.base.bare(),
            Type::Recursive(knot) => knot.unfolded().bare(),
            _ => self,
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.bare(), Type::Optional(_))
    }

    /// Bare, and with null ruled out.
    pub fn present(&self) -> &Type {
        match self.bare() {
            Type::Optional(inner) => inner.present(),
            bare => bare,
        }
    }

    /// A record's fields, in the order declared. Any other type has none.
    pub fn fields(&self) -> &[Field] {
        if let Type::Record { fields, .. } = self.bare() { fields } else { &[] }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// The name that `define-type` gave it.
    pub fn name(&self) -> Option<&str> {
        match self {
            Type::Record { name, .. } | Type::Enum { name, .. } => name.as_deref(),
            Type::Union(union) => union.name.as_deref(),
            Type::Refined(refined) => refined.name.as_deref(),
            Type::Recursive(knot) => Some(knot.name()),
            Type::Itself(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it is made only of JSON's own types, enums, files, and records with no more rules.
    pub fn is_plain(&self) -> bool {
        !self.has(&mut |part| match part {
            Type::Record { fields, others, .. } => {
                *others != Others::Dropped
                    || fields
                        .iter()
                        .any(|it| it.default.is_some() || it.presence != Presence::Usual)
            }
            Type::Decimal | Type::Date | Type::Datetime | Type::Map(_) => true,
            Type::Union(_) | Type::Refined(_) | Type::Recursive(_) => true,
            _ => false,
        })
    }

    /// Whether `test` holds of a field at any depth.
    pub fn has_field(&self, test: impl Fn(&Field) -> bool) -> bool {
        self.has(&mut |it| matches!(it, Type::Record { fields, .. } if fields.iter().any(&test)))
    }

    /// Whether `test` holds of it or of any type within it. It does not unfold, so it ends.
    pub fn has(&self, test: &mut dyn FnMut(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::List(inner) | Type::Optional(inner) | Type::Map(inner) => inner.has(test),
                Type::Tuple(items) => items.iter().any(|item| item.has(test)),
                Type::Record { fields, .. } => fields.iter().any(|field| field.ty.has(test)),
                Type::Union(union) => union.cases.iter().any(|case| case.ty.has(test)),
                Type::Refined(refined) => refined.base.has(test),
                Type::Recursive(knot) => knot.definitions().iter().any(|it| it.ty.has(test)),
                _ => false,
            }
    }
}

/// As it is written in a source.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name() {
            return f.write_str(name);
        }
        match self {
            Type::Any | Type::Recursive(_) | Type::Itself(_) => f.write_str("any"),
            Type::Bool => f.write_str("bool"),
            Type::Int => f.write_str("int"),
            Type::Number => f.write_str("number"),
            Type::Decimal => f.write_str("decimal"),
            Type::String => f.write_str("string"),
            Type::Date => f.write_str("date"),
            Type::Datetime => f.write_str("datetime"),
            Type::Dict => f.write_str("dict"),
            Type::Image => f.write_str("image"),
            Type::File => f.write_str("file"),
            Type::List(item) => write!(f, "(list {item})"),
            Type::Map(item) => write!(f, "(dict {item})"),
            Type::Optional(inner) => write!(f, "(optional {inner})"),
            Type::Enum { cases, .. } => write!(f, "(enum {})", cases.join(" ")),
            Type::Refined(refined) => refined.fmt(f),
            Type::Tuple(items) => {
                f.write_str("(tuple")?;
                items.iter().try_for_each(|item| write!(f, " {item}"))?;
                f.write_str(")")
            }
            Type::Record { fields, .. } => {
                f.write_str("(record")?;
                fields.iter().try_for_each(|field| write!(f, " ({} {})", field.name, field.ty))?;
                f.write_str(")")
            }
            Type::Union(union) => {
                f.write_str("(union")?;
                union
                    .cases
                    .iter()
                    .try_for_each(|case| write!(f, " ({} {})", case.name, case.ty))?;
                f.write_str(")")
            }
        }
    }
}
