//! The types of the language. They are structural: a name only labels the generated Rust.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The one field of the record that stands for an image or a file.
pub const FILE_KEY: &str = "$file";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Any,
    Bool,
    Int,
    Number,
    String,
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
    Record {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Arc<str>>,
        fields: Arc<[Field]>,
    },
    /// One of these strings.
    Enum {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Arc<str>>,
        cases: Arc<[String]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub doc: String,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type, doc: impl Into<String>) -> Field {
        Field { name: name.into(), ty, doc: doc.into() }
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
        Type::Record { name: None, fields: fields.into_iter().collect() }
    }

    /// A record's fields, in the order declared. Any other type has none.
    pub fn fields(&self) -> &[Field] {
        if let Type::Record { fields, .. } = self { fields } else { &[] }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }
}

/// As it is written in a source.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Any => f.write_str("any"),
            Type::Bool => f.write_str("bool"),
            Type::Int => f.write_str("int"),
            Type::Number => f.write_str("number"),
            Type::String => f.write_str("string"),
            Type::Dict => f.write_str("dict"),
            Type::Image => f.write_str("image"),
            Type::File => f.write_str("file"),
            Type::List(item) => write!(f, "(list {item})"),
            Type::Optional(inner) => write!(f, "(optional {inner})"),
            Type::Record { name: Some(name), .. } | Type::Enum { name: Some(name), .. } => {
                f.write_str(name)
            }
            Type::Enum { cases, .. } => write!(f, "(enum {})", cases.join(" ")),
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
        }
    }
}
