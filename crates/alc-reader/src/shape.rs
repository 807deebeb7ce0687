//! What is expected at each place of a value, whether a type says so or a JSON Schema.

use std::cell::OnceCell;
use std::sync::Arc;

use alc_ir::{Others, Type, Value};

/// A schema can refer to itself. Past these, nothing is expected and so nothing is repaired.
const MOST_DEPTH: usize = 12;
const MOST_PLACES: usize = 10_000;

#[derive(Debug)]
pub(crate) enum Shape {
    Any,
    Bool,
    Number,
    Decimal,
    Text,
    Cases(Arc<[String]>),
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Nullable(Box<Shape>),
    /// With `is_open`, it may have other fields too.
    Record {
        fields: Vec<Field>,
        is_open: bool,
        rest: Rest,
    },
    /// Of a type that holds itself. It is worked out as far as a value goes.
    Later(Type, OnceCell<Box<Shape>>),
}

/// What is known of a record beyond its fields.
#[derive(Debug, Default)]
pub(crate) enum Rest {
    #[default]
    Nothing,
    Values(Box<Shape>),
    /// Its one field is a tag. These are the fields of each case, with that tag.
    Cases(Vec<(String, Shape)>),
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) is_required: bool,
}

impl Field {
    /// Whether `key` is its name but for letter case, and the marks between words.
    pub(crate) fn is_spelt(&self, key: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|c| !"-_ ".contains(*c)).flat_map(char::to_lowercase)
        }
        letters(&self.name).eq(letters(key))
    }
}

impl Shape {
    pub(crate) fn of_type(ty: &Type) -> Shape {
        match ty {
            Type::Any | Type::Image | Type::File => Shape::Any,
            Type::Bool => Shape::Bool,
            Type::Int | Type::Number => Shape::Number,
            Type::Decimal => Shape::Decimal,
            Type::String | Type::Date | Type::Datetime => Shape::Text,
            Type::Refined(refined) => Shape::of_type(&refined.base),
            Type::Recursive(_) if ty.is_optional() => Shape::of_type(ty.bare()),
            Type::Recursive(_) => Shape::Later(ty.clone(), OnceCell::new()),
            Type::Itself(_) => Shape::Any,
            Type::Enum { cases, .. } => Shape::Cases(cases.clone()),
            Type::List(item) => Shape::List(Shape::of_type(item).into()),
            Type::Tuple(items) => Shape::Tuple(items.iter().map(Shape::of_type).collect()),
            Type::Optional(inner) => Shape::Nullable(Shape::of_type(inner).into()),
            Type::Dict => Shape::Record { fields: Vec::new(), is_open: true, rest: Rest::Nothing },
            Type::Map(item) => {
                let rest = Rest::Values(Shape::of_type(item).into());
                Shape::Record { fields: Vec::new(), is_open: true, rest }
            }
            Type::Record { fields, others, .. } => {
                let fields = fields.iter().map(|field| Field {
                    name: field.name.clone(),
                    shape: Shape::of_type(&field.ty),
                    is_required: field.is_required(),
                });
                let is_open = *others == Others::Kept;
                Shape::Record { fields: fields.collect(), is_open, rest: Rest::Nothing }
            }
            Type::Union(union) => {
                let names: Arc<[String]> = union.cases.iter().map(|it| it.name.clone()).collect();
                let tag = || Field {
                    name: union.tag.clone(),
                    shape: Shape::Cases(names.clone()),
                    is_required: true,
                };
                let cases = union.cases.iter().map(|case| {
                    let mut shape = Shape::of_type(case.ty.bare());
                    if let Shape::Record { fields, .. } = &mut shape {
                        fields.retain(|field| field.name != union.tag);
                        fields.push(tag());
                    }
                    (case.name.clone(), shape)
                });
                Shape::Record {
                    fields: vec![tag()],
                    is_open: false,
                    rest: Rest::Cases(cases.collect()),
                }
            }
        }
    }

    /// Of a tool's arguments, which are a record whatever the schema says.
    pub(crate) fn of_schema(root: &Value) -> Shape {
        match (Schemas { root, places: 0 }).shape(root, 0) {
            record @ Shape::Record { .. } => record,
            _ => Shape::of_type(&Type::Dict),
        }
    }

    pub(crate) fn without_null(&self) -> &Shape {
        match self {
            Shape::Nullable(inner) => inner.without_null(),
            Shape::Later(ty, shape) => shape.get_or_init(|| Shape::of_type(ty.bare()).into()),
            _ => self,
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(
            self.without_null(),
            Shape::Bool | Shape::Number | Shape::Decimal | Shape::Cases(_)
        )
    }
}

struct Schemas<'a> {
    root: &'a Value,
    places: usize,
}

impl Schemas<'_> {
    fn shape(&mut self, schema: &Value, depth: usize) -> Shape {
        self.places += 1;
        if depth > MOST_DEPTH || self.places > MOST_PLACES {
            return Shape::Any;
        }
        let list = |key| schema.get(key).and_then(Value::as_list).unwrap_or_default();
        if let Some(pointer) = schema.get("$ref").and_then(|it| it.as_str()?.strip_prefix("#/")) {
            let target = pointer.split('/').try_fold(self.root, Value::get);
            return target.map_or(Shape::Any, |target| self.shape(target, depth + 1));
        }
        let mut kinds: Vec<&str> =
            list("type").iter().chain(schema.get("type")).filter_map(Value::as_str).collect();
        let mut choices = Vec::from_iter(["anyOf", "oneOf", "allOf"].into_iter().flat_map(list));
        let before = kinds.len() + choices.len();
        kinds.retain(|kind| *kind != "null");
        choices.retain(|choice| choice.get("type").and_then(Value::as_str) != Some("null"));
        let is_nullable = kinds.len() + choices.len() < before;

        let cases: Option<Arc<[String]>> =
            list("enum").iter().map(|case| case.as_str().map(str::to_owned)).collect();
        let shape = match (&kinds[..], &choices[..], cases) {
            (_, _, Some(cases)) if !cases.is_empty() => Shape::Cases(cases),
            ([], [only], _) => self.shape(only, depth + 1),
            (["boolean"], ..) => Shape::Bool,
            (["integer" | "number"], ..) => Shape::Number,
            (["string"], ..) => Shape::Text,
            (["array"], ..) if list("prefixItems").is_empty() => {
                let items = schema.get("items").map(|items| self.shape(items, depth + 1));
                Shape::List(items.unwrap_or(Shape::Any).into())
            }
            (["object"], ..) => {
                let properties = schema.get("properties").and_then(Value::as_record);
                let fields =
                    properties.into_iter().flat_map(|it| it.iter()).map(|(name, schema)| Field {
                        name: name.into(),
                        shape: self.shape(schema, depth + 1),
                        is_required: list("required").iter().any(|it| it.as_str() == Some(name)),
                    });
                let is_open = schema.get("additionalProperties") != Some(&Value::Bool(false));
                Shape::Record { fields: fields.collect(), is_open, rest: Rest::Nothing }
            }
            _ => Shape::Any,
        };
        if is_nullable { Shape::Nullable(shape.into()) } else { shape }
    }
}
