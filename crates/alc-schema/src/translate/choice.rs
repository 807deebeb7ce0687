//! `anyOf` and `oneOf`, where they are an optional, an enum or a union.

use alc_ir::{Case, Type, Union};
use indexmap::IndexSet;

use super::size::MOST_CASES;
use super::{Place, Stop, Translator, kind};
use crate::json::Json;
use crate::keyword::{listed_values, says_only, types};

impl Translator<'_> {
    /// `None` if the schema is no choice, or one that no type can say.
    pub(super) fn choice(&mut self, schema: &Json, place: Place) -> Result<Option<Type>, Stop> {
        let is_all = |name: &&str| schema.has(name) && says_only(schema, &[name, "type"]);
        let Some(name) = ["anyOf", "oneOf"].into_iter().find(is_all) else { return Ok(None) };
        let document = self.document;
        let is_null = |choice: &&Json| {
            let choice = document.resolved(choice);
            types(choice) == ["null"] && says_only(choice, &["type"])
        };
        let (nulls, choices): (Vec<_>, Vec<_>) = schema.items_at(name).iter().partition(is_null);
        let resolved = Vec::from_iter(choices.iter().map(|it| document.resolved(it)));
        let is_never_null = |choice: &&Json| matches!(kind(choice), (Some(_), false));
        let may_overlap = nulls.len() > 1 || !resolved.iter().all(is_never_null);
        let fits_type = |choice: &&Json| types(choice) == types(schema);
        if choices.is_empty()
            || (name == "oneOf" && !nulls.is_empty() && may_overlap)
            || (schema.has("type") && !(nulls.is_empty() && resolved.iter().all(fits_type)))
        {
            return Ok(None);
        }
        let discriminator = schema.get("discriminator").and_then(|it| it.text_at("propertyName"));
        let ty = if let ([only], None) = (&choices[..], discriminator) {
            self.ty(only, place)?
        } else if let Some(cases) = distinct_strings(&resolved) {
            Type::Enum { name: None, cases: cases.concat().into() }
        } else if let Some((tag, names)) = self.tag(&resolved, discriminator, place) {
            let mut cases = Vec::new();
            for (choice, names) in choices.into_iter().zip(names) {
                for name in names {
                    cases.push(Case { name, ty: self.ty(choice, place)? });
                }
            }
            Type::Union(Union { name: None, tag: tag.into(), cases }.into())
        } else {
            return Ok(None);
        };
        Ok(Some(if nulls.is_empty() { ty } else { Type::optional(ty) }))
    }

    /// The property that tells these records apart, and its values in each. Each must require it,
    /// unless it is the `discriminator`, which a value must have anyway.
    fn tag<'a>(
        &self,
        records: &[&'a Json],
        discriminator: Option<&'a str>,
        place: Place,
    ) -> Option<(&'a str, Vec<Vec<String>>)> {
        if place.levels == 0 || records.iter().any(|it| kind(it) != (Some("object"), false)) {
            return None;
        }
        let is_required = |name: &&str| {
            records.iter().all(|it| it.items_at("required").contains(&Json::from(*name)))
        };
        let properties = records.first()?.get("properties")?.entries().map(|it| it.0);
        discriminator.into_iter().chain(properties.filter(is_required)).find_map(|tag| {
            let own = records.iter().map(|it| it.get("properties")?.get(tag));
            let own =
                own.map(|it| Some(self.document.resolved(it?))).collect::<Option<Vec<_>>>()?;
            Some((tag, distinct_strings(&own)?))
        })
    }
}

/// The strings that each schema lists, if that is all they do, and no two list the same.
fn distinct_strings(schemas: &[&Json]) -> Option<Vec<Vec<String>>> {
    let mut seen = IndexSet::new();
    let strings = schemas.iter().map(|schema| {
        let is_list = says_only(schema, &["type", "enum"]) || says_only(schema, &["type", "const"]);
        let values = listed_values(schema).filter(|_| is_list)?.into_iter();
        values.map(|it| it.as_str().filter(|it| seen.insert(*it)).map(String::from)).collect()
    });
    strings.collect::<Option<_>>().filter(|_| seen.len() <= MOST_CASES)
}
