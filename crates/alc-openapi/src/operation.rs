//! One operation, as a tool has it.

use std::collections::{HashMap, HashSet};

use alc_ir::{Format, HttpBody, Piece, Place, Template, Type};
use alc_schema::Json;

use crate::argument::Argument;
use crate::types::Types;
use crate::{Cause, Document, Listed, body, names, parameters, result};

const MOST_DESCRIPTION_CHARS: usize = 4000;
/// What a tool costs apart from its types, in the units of [`Types::spend`].
const WORK_OF_A_TOOL: usize = 100;

pub struct Operation {
    pub description: String,
    /// Its URL is only the path, and its one header is any `Accept`.
    pub request: HttpBody,
    /// The URL of its first server, if the document gives a whole one.
    pub server: Option<String>,
    /// A record, with a field for each of the request's parameters.
    pub input: Type,
    pub output: Type,
    /// Where the body is one argument, the fields that it may have.
    pub fields_within_body: Vec<String>,
}

impl Operation {
    /// By its method.
    pub fn only_reads(&self) -> bool {
        matches!(&*self.request.method, "GET" | "HEAD")
    }
}

pub struct Importer<'d> {
    document: &'d Document,
    types: Types<'d>,
    types_results: bool,
}

impl<'d> Importer<'d> {
    /// Without `types_results`, a result in JSON is `any`.
    pub fn new(document: &'d Document, types_results: bool) -> Self {
        Importer { document, types: Types::new(document), types_results }
    }

    /// `listed` is one of the document's.
    pub fn operation(&mut self, listed: &Listed) -> Result<Operation, Cause> {
        let document = self.document;
        let item = document.root.get("paths").and_then(|it| it.get(&listed.path));
        let item = document.resolved(item.ok_or_else(|| Cause::Path(listed.path.clone()))?)?;
        let method = listed.method.to_ascii_uppercase();
        let own = item.get(listed.method).filter(|_| HttpBody::METHODS.contains(&&*method));
        let own = own.ok_or_else(|| Cause::Method(method.clone()))?;
        let declared = [item, own].map(|it| it.items_at("parameters").len());
        self.types.spend(WORK_OF_A_TOOL + declared[0] + declared[1])?;

        let mut path = parameters::path(&listed.path)?;
        let mut arguments = parameters::arguments(document, &path, [item, own])?;
        let declared = own.get("requestBody").map(|it| document.resolved(it)).transpose()?;
        // Some generators give every operation a body.
        let is_sent = |it: &&Json| {
            !matches!(listed.method, "get" | "head") || document.is_marked(it, "required")
        };
        let body = declared.filter(is_sent).map(|it| body::body(document, it)).transpose()?;
        let body = body.unwrap_or_default();
        self.types.spend(body.work)?;
        arguments.extend(body.arguments);
        name_arguments(&mut arguments, &mut path);

        let types = Some(&mut self.types).filter(|_| self.types_results);
        let outcome = match listed.method {
            "head" => result::Outcome { ty: Type::optional(Type::Any), json: None },
            _ => result::outcome(document, own, types)?,
        };
        let input = match arguments.is_empty() {
            true => Type::record([]),
            false => self.types.input(&listed.name, &arguments)?,
        };
        let request = HttpBody {
            method,
            url: Template(path),
            gives_json: outcome.json.is_some(),
            headers: Vec::from_iter(outcome.json.map(|it| ("Accept".into(), Template::text(it)))),
            body: None,
            parameters: arguments.into_iter().map(|it| it.parameter).collect(),
            content_type: body.content_type.filter(|it| it != Format::JSON),
        };
        Ok(Operation {
            description: description([own, item]),
            request,
            server: server([own, item, &document.root]),
            input,
            output: outcome.ty,
            fields_within_body: body.fields_within,
        })
    }
}

/// The second of two with one name has its place before it, as in `query_id`.
fn name_arguments(arguments: &mut [Argument<'_>], path: &mut [Piece]) {
    let mut taken = HashSet::new();
    for Argument { parameter, .. } in arguments.iter_mut() {
        let mut name = names::plain(&parameter.name, '_');
        if taken.contains(&name) {
            let place = if parameter.place == Place::Field { Place::Body } else { parameter.place };
            name = format!("{}_{name}", place.name());
        }
        parameter.argument = names::unused(name, '_', &mut taken);
    }
    let in_path = arguments.iter().map(|it| &it.parameter).filter(|it| it.place == Place::Path);
    let in_path = HashMap::<_, _>::from_iter(in_path.map(|it| (&it.name, &it.argument)));
    for piece in path {
        if let Piece::Arg(name) = piece
            && let Some(argument) = in_path.get(name)
        {
            name.clone_from(argument);
        }
    }
}

fn description(owners: [&Json; 2]) -> String {
    let [summary, more] = ["summary", "description"]
        .map(|key| owners.iter().find_map(|it| it.text_at(key)).unwrap_or_default().trim());
    let summary = if more.starts_with(summary) { "" } else { summary };
    let whole = summary.chars().chain("\n\n".chars()).chain(more.chars());
    String::from_iter(whole.take(MOST_DESCRIPTION_CHARS)).trim().to_owned()
}

/// With the default of each variable in it.
fn server(owners: [&Json; 3]) -> Option<String> {
    let server = owners.iter().find_map(|it| it.items_at("servers").first())?;
    let mut parts = server.text_at("url").filter(|it| it.len() <= 2000)?.split('{');
    let mut url = parts.next()?.to_owned();
    for part in parts {
        let (name, after) = part.split_once('}')?;
        let default = server.get("variables")?.get(name)?.get("default")?.as_scalar()?;
        url.extend([&*default.start_of_text(200), after]);
    }
    url.contains("://").then_some(url)
}
