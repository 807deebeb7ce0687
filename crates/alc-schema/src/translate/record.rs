//! Records and dicts.

use alc_ir::{Field, Others, Presence, Type, Value};
use indexmap::{IndexMap, IndexSet};

use super::{Mode, Place, Stop, Translator};
use crate::Purpose;
use crate::document::Document;
use crate::json::Json;
use crate::keyword::{says_only, types};

/// Some schemas take time exponential in the depth of a value, and a default is checked here.
const DEEPEST_DEFAULT: usize = 8;

pub(super) fn says(schema: &Json, keyword: &str) -> bool {
    let Some(value) = schema.get(keyword) else { return true };
    let properties = schema.get("properties").and_then(Json::as_object);
    let is_declared = |name: &str| properties.is_some_and(|it| it.contains_key(name));
    let mut required = schema.items_at("required").iter().filter_map(Json::as_str);
    match keyword {
        "properties" | "required" => true,
        "additionalProperties" if value.as_bool() == Some(false) => required.all(is_declared),
        "additionalProperties" => {
            says_only(value, &[])
                || (properties.is_none_or(|it| it.is_empty()) && required.next().is_none())
        }
        // Zod writes this for every record.
        "propertyNames" => {
            says_only(value, &[]) || (says_only(value, &["type"]) && types(value) == ["string"])
        }
        _ => false,
    }
}

/// The schema, and those that it brings in by `$ref` and `allOf`. A value must fit them all.
pub(super) fn conjuncts<'a>(schema: &'a Json, document: &'a Document) -> Vec<&'a Json> {
    let target = document.target(schema).map(|index| &document.definitions[index]);
    let inner = target.into_iter().chain(schema.items_at("allOf"));
    let mut all = Vec::from_iter(inner.flat_map(|it| conjuncts(it, document)));
    all.push(schema);
    all
}

impl Translator<'_> {
    pub(super) fn object(&mut self, schema: &Json, place: Place) -> Result<Type, Stop> {
        if place.levels == 0 {
            return Ok(Type::Dict);
        }
        let (mut properties, mut required) = (IndexMap::new(), IndexSet::new());
        for part in conjuncts(schema, self.document) {
            self.budget.spend_part()?;
            properties.extend(part.get("properties").into_iter().flat_map(Json::entries));
            required.extend(part.items_at("required").iter().filter_map(Json::as_str));
        }
        let rest = schema.get("additionalProperties").filter(|_| !schema.has("patternProperties"));
        let others = match rest {
            Some(rest) if rest.as_bool() == Some(false) => Others::Refused,
            None if place.mode == Mode::Free && schema.has("properties") => Others::Dropped,
            _ => Others::Kept,
        };
        if properties.is_empty() && required.is_empty() && others != Others::Refused {
            return match rest.map(|it| self.ty(it, place.inside())).transpose()? {
                None | Some(Type::Any) => Ok(Type::Dict),
                Some(item) => Ok(Type::Map(item.into())),
            };
        }
        let anything = Json::from(true);
        for name in &required {
            properties.entry(name).or_insert(&anything);
        }
        let fields = (properties.into_iter())
            .map(|(name, own)| self.field(name, own, required.contains(name), place.inside()));
        Ok(Type::Record { name: None, fields: fields.collect::<Result<_, _>>()?, others })
    }

    fn field(
        &mut self,
        name: &str,
        schema: &Json,
        is_required: bool,
        place: Place,
    ) -> Result<Field, Stop> {
        let ty = self.ty(schema, place)?;
        let note = |name| schema.get(name).or_else(|| self.document.resolved(schema).get(name));
        let doc = note("description").and_then(Json::as_str).unwrap_or_default();
        let may_fill = !is_required && place.mode == Mode::Free && self.purpose != Purpose::Request;
        let default = note("default").filter(|_| may_fill);
        let default = default.map(Json::to_value).filter(|it| it.depth() <= DEEPEST_DEFAULT);
        let default = default.and_then(|it| ty.conform(&it).ok());
        let default = default.filter(|it| !it.is_null());
        let presence = if is_required {
            // What an `Itself` stands for is not known yet, and may be optional.
            let may_be_null = ty.is_optional() || matches!(ty.bare(), Type::Itself(_));
            if may_be_null { Presence::Required } else { Presence::Usual }
        } else if default.is_some()
            || (may_fill && ty.is_optional() && ty.conform(&Value::Null).is_ok())
        {
            Presence::Usual
        } else {
            Presence::Omissible
        };
        Ok(Field { default, presence, ..Field::new(name, ty, doc) })
    }
}
