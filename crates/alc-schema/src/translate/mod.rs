//! Finds the type that is closest to a schema.

mod choice;
mod definition;
mod list;
mod record;
mod scalar;
mod size;

use std::collections::HashMap;

use alc_ir::{Constraint, JsonSchema, Refined, Type};

use crate::Purpose;
use crate::document::Document;
use crate::json::Json;
use crate::keyword::{About, assertions, keyword, listed_values, says_only, type_of, types};
use definition::Recursion;
use size::{Budget, MOST_LEVELS};

/// Whether a schema further up is checked as a whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Mode {
    /// No. The type must refuse what its schema does, and may fill and drop fields.
    Free,
    /// Yes. The type may take more than its schema does, but must leave a value as it is, or the
    /// value could fail that check the next time.
    AsGiven,
}

#[derive(Clone, Copy)]
struct Place {
    mode: Mode,
    /// How many more levels of records and lists get a type of their own.
    levels: usize,
}

impl Place {
    fn inside(self) -> Place {
        Place { levels: self.levels.saturating_sub(1), ..self }
    }

    fn as_given(self) -> Place {
        Place { mode: Mode::AsGiven, ..self }
    }
}

enum Stop {
    TooLarge,
    Refused(String),
}

struct Translator<'d> {
    document: &'d Document,
    purpose: Purpose,
    recursion: Recursion<'d>,
    budget: Budget,
    /// By their text, since building one is slow.
    schemas: HashMap<String, JsonSchema>,
}

/// A type that is too large is made again with fewer levels, and a schema checks what is below.
pub(crate) fn translate(
    document: &Document,
    name: &str,
    purpose: Purpose,
    work: &mut usize,
) -> Result<Type, String> {
    let (recursion, (budget, schemas)) = (Recursion::new(document, name), Default::default());
    let mut translator = Translator { document, purpose, recursion, budget, schemas };
    for levels in (0..MOST_LEVELS).rev() {
        let attempt = translator.definition(0, Place { mode: Mode::Free, levels });
        *work += std::mem::take(&mut translator.budget).spent();
        match attempt {
            Ok(ty) if size::fits(&ty) => return Ok(ty),
            Ok(_) | Err(Stop::TooLarge) => {}
            Err(Stop::Refused(cause)) => return Err(cause),
        }
    }
    Err("it is too large for a type".into())
}

fn refined(base: Type, constraints: Vec<Constraint>) -> Type {
    match base {
        _ if constraints.is_empty() => base,
        _ => Type::Refined(Refined { name: None, base, constraints }.into()),
    }
}

/// The one `type` of its values other than null, if they have one, and whether null is among them.
fn kind(schema: &Json) -> (Option<&str>, bool) {
    let mut names = match listed_values(schema) {
        Some(values) => values.into_iter().map(type_of).collect(),
        None => types(schema),
    };
    let is_nullable = names.contains(&"null");
    let has_fractions = names.contains(&"number") || types(schema).contains(&"number");
    names.retain(|name| *name != "null");
    names.iter_mut().filter(|it| has_fractions && **it == "integer").for_each(|it| *it = "number");
    names.dedup();
    (if let [only] = names[..] { Some(only) } else { None }, is_nullable)
}

impl Translator<'_> {
    fn ty(&mut self, schema: &Json, place: Place) -> Result<Type, Stop> {
        self.budget.spend_part()?;
        if says_only(schema, &[]) {
            return Ok(Type::Any);
        }
        match (self.document.target(schema), schema.items_at("allOf")) {
            (Some(index), _) if says_only(schema, &["$ref"]) => {
                return self.definition(index, place);
            }
            (_, [only]) if says_only(schema, &["allOf"]) => return self.ty(only, place),
            _ => {}
        }
        if let Some(ty) = self.choice(schema, place)? {
            return Ok(ty);
        }
        let (kind, is_nullable) = kind(schema);
        let is_said = kind.is_some_and(|kind| is_said(schema, kind, place));
        let inner = if is_said { place } else { place.as_given() };
        let base = match kind {
            Some("object") => self.object(schema, inner)?,
            Some("array") => self.list(schema, inner)?,
            Some(kind) => scalar::ty(schema, kind).map_err(Stop::Refused)?,
            None => self.outline(schema, inner)?,
        };
        let base = if is_nullable && kind.is_some() { Type::optional(base) } else { base };
        if is_said || place.mode == Mode::AsGiven || self.purpose == Purpose::Response {
            return Ok(base);
        }
        Ok(refined(base, vec![self.constraint(schema)?]))
    }

    /// For a schema with no one `type` of its own: that of a schema which its values must also fit.
    fn outline(&mut self, schema: &Json, place: Place) -> Result<Type, Stop> {
        let parts = record::conjuncts(schema, self.document);
        match parts.iter().find(|part| kind(part).0.is_some()) {
            Some(_) if parts.iter().any(|part| kind(part) == (Some("object"), false)) => {
                self.object(schema, place)
            }
            Some(part) => self.ty(part, place),
            None => Ok(Type::Any),
        }
    }

    fn constraint(&mut self, schema: &Json) -> Result<Constraint, Stop> {
        let text = self.document.self_contained(schema);
        self.budget.spend_text(&text)?;
        if let Some(built) = self.schemas.get(&text) {
            return Ok(Constraint::Schema(built.clone()));
        }
        let refused = |cause| Stop::Refused(format!("it is not a valid schema: {cause}"));
        let built = JsonSchema::new(&text).map_err(refused)?;
        self.schemas.insert(text, built.clone());
        Ok(Constraint::Schema(built))
    }
}

/// Whether a type says all that the schema says of values of this kind.
fn is_said(schema: &Json, kind: &str, place: Place) -> bool {
    let family = if kind == "integer" { "number" } else { kind };
    let applies = |name: &&str| match keyword(name) {
        Some((_, About::Only(only))) => only == family,
        _ => *name != "type",
    };
    let says = |name| match kind {
        "object" => record::says(schema, name),
        "array" => list::says(schema, name),
        _ => scalar::says(schema, kind, name),
    };
    let is_cut_off = place.levels == 0 && matches!(kind, "object" | "array");
    assertions(schema).filter(applies).all(|name| !is_cut_off && says(name))
}
