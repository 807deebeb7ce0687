//! The types of arguments and results. Each definition is simplified once.

use std::collections::HashMap;

use alc_ir::Type;
use alc_schema::{Json, Object, Purpose};
use indexmap::IndexSet;

use crate::argument::{Argument, Takes};
use crate::simplify::{Role, Simplifier, definition_name, describe};
use crate::{Cause, Document};

/// For one schema. Those that are farther away take any value.
const MOST_DEFINITIONS: usize = 64;
/// For one import, in parts of schemas and of types.
const MOST_WORK: usize = 2_000_000;

#[derive(Clone)]
struct Simplified {
    schema: Json,
    reached: Vec<usize>,
    size: usize,
}

pub(crate) struct Types<'d> {
    document: &'d Document,
    references: IndexSet<&'d str>,
    definitions: HashMap<(usize, Role), Simplified>,
    /// By the text of the schema, each with its number of parts.
    results: HashMap<String, (Type, usize)>,
    work: usize,
}

impl<'d> Types<'d> {
    pub(crate) fn new(document: &'d Document) -> Self {
        let (references, definitions, results) = Default::default();
        Types { document, references, definitions, results, work: 0 }
    }

    /// References let a small document stand for a huge program.
    pub(crate) fn spend(&mut self, work: usize) -> Result<(), Cause> {
        self.work += work;
        if self.work > MOST_WORK { Err(Cause::TooMuchWork) } else { Ok(()) }
    }

    /// The record of these arguments. If a limit cannot be read, all are left to the server.
    pub(crate) fn input(&mut self, name: &str, arguments: &[Argument<'d>]) -> Result<Type, Cause> {
        let mut with_limits = |has_limits| {
            let role = Role { purpose: Purpose::Request, has_limits };
            let record = self.simplified(role, |simplifier| record(simplifier, arguments));
            self.import(record, &format!("{name}-input"), role)
        };
        match with_limits(true) {
            Err(Cause::Schema(_)) => with_limits(false),
            other => other,
        }
    }

    /// `any`, if the schema has no type.
    pub(crate) fn result(&mut self, schema: &'d Json) -> Result<Type, Cause> {
        let role = Role { purpose: Purpose::Response, has_limits: false };
        let simplified = self.simplified(role, |simplifier| simplifier.schema(schema));
        let (text, size) = (simplified.schema.to_text(), simplified.size);
        if !self.results.contains_key(&text) {
            let name = schema.text_at("$ref").map_or("result".to_owned(), definition_name);
            let ty = match self.import(simplified, &name, role) {
                Err(Cause::Schema(_)) => Type::Any,
                other => other?,
            };
            let mut parts = 0;
            ty.has(&mut |_| {
                parts += 1;
                false
            });
            self.results.insert(text.clone(), (ty, parts));
        }
        let (ty, parts) = self.results[&text].clone();
        self.spend(size + parts).map(|()| ty)
    }

    fn simplified(
        &mut self,
        role: Role,
        make: impl FnOnce(&mut Simplifier<'_, 'd>) -> Json,
    ) -> Simplified {
        let (document, references) = (self.document, &mut self.references);
        let mut simplifier = Simplifier { document, role, references, reached: vec![], size: 0 };
        let schema = make(&mut simplifier);
        Simplified { schema, reached: simplifier.reached, size: simplifier.size }
    }

    fn definition(&mut self, index: usize, role: Role) -> Result<&Simplified, Cause> {
        if !self.definitions.contains_key(&(index, role)) {
            let target = self.document.target(self.references[index])?;
            let simplified = self.simplified(role, |simplifier| simplifier.schema(target));
            self.definitions.insert((index, role), simplified);
        }
        Ok(&self.definitions[&(index, role)])
    }

    fn import(&mut self, root: Simplified, name: &str, role: Role) -> Result<Type, Cause> {
        let Simplified { mut schema, reached, mut size } = root;
        let (mut reached, mut definitions) = (IndexSet::<usize>::from_iter(reached), Object::new());
        while let Some(&index) = reached.get_index(definitions.len()) {
            let mut own = Json::from(true);
            if definitions.len() < MOST_DEFINITIONS {
                let definition = self.definition(index, role)?;
                reached.extend(&definition.reached);
                (own, size) = (definition.schema.clone(), size + definition.size);
            }
            let name = definition_name(self.references[index]);
            definitions.insert(index.to_string(), Json::object([(&name, own)]));
        }
        // Finding the cycles walks from each definition.
        self.spend(size + size * definitions.len() / 16)?;
        if let Json::Object(keywords) = &mut schema {
            keywords.insert("$defs".into(), Json::Object(definitions));
        }
        alc_schema::import_json(&schema, name, role.purpose, &mut self.work).map_err(Cause::Schema)
    }
}

fn record<'d>(simplifier: &mut Simplifier<'_, 'd>, arguments: &[Argument<'d>]) -> Json {
    let (mut properties, mut required) = (Object::new(), Vec::new());
    for Argument { parameter, takes, doc, is_required } in arguments {
        let mut schema = match takes {
            Takes::Schema(schema) => simplifier.schema(schema),
            Takes::Text => Json::object([("type", "string".into())]),
            Takes::Bytes => {
                Json::object([("description", "The text of a file, or a file.".into())])
            }
            Takes::Anything => Json::object([]),
        };
        describe(&mut schema, doc);
        simplifier.size += 1 + doc.len() / 64;
        properties.insert(parameter.argument.clone(), schema);
        required.extend(is_required.then(|| parameter.argument.as_str().into()));
    }
    let (properties, required) = (Json::Object(properties), Json::Array(required));
    Json::object([("type", "object".into()), ("properties", properties), ("required", required)])
}
