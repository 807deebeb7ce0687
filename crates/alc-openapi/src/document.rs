//! A parsed document: its operations, and where its references lead.

use std::collections::HashSet;

use alc_schema::Json;
use percent_encoding::percent_decode_str;

use crate::{Cause, names, parse};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// How many references in a row are followed.
const MOST_HOPS: usize = 32;

pub struct Document {
    pub(crate) root: Json,
    operations: Vec<Listed>,
}

/// An operation that has not been translated.
pub struct Listed {
    /// Its `operationId`, or else its method and its path.
    pub id: String,
    /// The id as a name, which no other operation has.
    pub name: String,
    pub(crate) path: String,
    /// Empty if the path's operations are behind a reference that cannot be followed.
    pub(crate) method: &'static str,
}

impl Document {
    /// The error says why the text is no OpenAPI 3.0 or 3.1.
    pub fn read(text: &str) -> Result<Document, String> {
        let mut document = Document { root: parse::parse(text)?, operations: Vec::new() };
        check_version(&document.root)?;
        document.operations = document.list();
        Ok(document)
    }

    /// In the order of their paths.
    pub fn operations(&self) -> &[Listed] {
        &self.operations
    }

    fn list(&self) -> Vec<Listed> {
        let (mut listed, mut taken) = (Vec::new(), HashSet::new());
        let paths = self.root.get("paths").into_iter().flat_map(Json::entries);
        for (path, item) in paths.filter(|it| !it.0.starts_with("x-")) {
            let mut add = |method, id: Option<&str>| {
                let id = id.map_or_else(|| format!("{method} {path}").trim().into(), str::to_owned);
                let name = names::unused(names::plain(&id, '-'), '-', &mut taken);
                listed.push(Listed { id, name, path: path.to_owned(), method });
            };
            let Ok(item) = self.resolved(item) else {
                add("", None);
                continue;
            };
            for (method, operation) in METHODS.iter().filter_map(|it| Some((*it, item.get(it)?))) {
                add(method, operation.text_at("operationId"));
            }
        }
        listed
    }

    pub(crate) fn target(&self, reference: &str) -> Result<&Json, Cause> {
        let Some(fragment) = reference.strip_prefix('#') else {
            return Err(Cause::RemoteReference(reference.to_owned()));
        };
        let pointer = percent_decode_str(fragment).decode_utf8_lossy();
        let found = self.root.follow(&pointer).filter(|_| pointer.starts_with('/'));
        found.ok_or_else(|| Cause::BrokenReference(reference.to_owned()))
    }

    /// What it stands for, if it is a reference.
    pub(crate) fn resolved<'d>(&'d self, mut json: &'d Json) -> Result<&'d Json, Cause> {
        for _ in 0..MOST_HOPS {
            match json.text_at("$ref") {
                Some(reference) => json = self.target(reference)?,
                None => return Ok(json),
            }
        }
        Err(Cause::BrokenReference(json.text_at("$ref").unwrap_or_default().to_owned()))
    }

    /// Whether a schema, or the one that it refers to, has this flag.
    pub(crate) fn is_marked(&self, schema: &Json, flag: &str) -> bool {
        let has = |it: &Json| it.get(flag).and_then(Json::as_bool) == Some(true);
        has(schema) || self.resolved(schema).is_ok_and(has)
    }
}

fn check_version(root: &Json) -> Result<(), String> {
    let version = root.get("openapi").map(|it| it.to_value().to_text());
    match version.as_ref().map(|it| Vec::from_iter(it.split('.'))).as_deref() {
        Some(["3"] | ["3", "0" | "1", ..]) => Ok(()),
        Some(other) => {
            Err(format!("it is OpenAPI {}, and only 3.0 and 3.1 are read", other.join(".")))
        }
        None if root.has("swagger") => Err("it is Swagger 2.0: convert it to OpenAPI 3".into()),
        None => Err("it has no `openapi` version, so it is no OpenAPI document".into()),
    }
}
