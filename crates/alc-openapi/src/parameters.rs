//! An operation's path and parameters.

use alc_ir::{Format, HttpBody, Piece, Place, Style};
use alc_schema::Json;
use indexmap::IndexMap;

use crate::argument::{Argument, Takes};
use crate::{Cause, Document};

/// OpenAPI says that a parameter with one of these names is ignored.
const IGNORED_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// Each hole has the name of its parameter. A fragment is never sent.
pub(crate) fn path(text: &str) -> Result<Vec<Piece>, Cause> {
    let malformed = || Cause::Path(text.to_owned());
    let sent = text.split('#').next().filter(|it| it.starts_with('/')).ok_or_else(malformed)?;
    let mut parts = sent.split('{');
    let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default().to_owned())];
    for part in parts {
        let (name, after) = part.split_once('}').ok_or_else(malformed)?;
        pieces.push(Piece::Arg(name.to_owned()));
        pieces.extend((!after.is_empty()).then(|| Piece::Text(after.to_owned())));
    }
    Ok(pieces)
}

/// Those of the path come first, in its order. One of a later owner replaces its namesake.
pub(crate) fn arguments<'d>(
    document: &'d Document,
    path: &[Piece],
    owners: [&'d Json; 2],
) -> Result<Vec<Argument<'d>>, Cause> {
    let mut found = IndexMap::new();
    for piece in path {
        if let Piece::Arg(name) = piece {
            let undeclared = Argument::new(name, Place::Path, Takes::Text, None);
            found.insert((Place::Path, name.clone()), undeclared);
        }
    }
    for declared in owners.iter().flat_map(|owner| owner.items_at("parameters")) {
        let argument = argument(document.resolved(declared)?)?;
        let (place, name) = (argument.parameter.place, &argument.parameter.name);
        let key = (place, if place == Place::Header { name.to_lowercase() } else { name.clone() });
        let is_sent = match place {
            Place::Path => found.contains_key(&key),
            Place::Header => !IGNORED_HEADERS.contains(&&*key.1) && !HttpBody::is_framing(name),
            _ => true,
        };
        found.extend(is_sent.then_some((key, argument)));
    }
    Ok(found.into_values().collect())
}

fn argument(declared: &Json) -> Result<Argument<'_>, Cause> {
    let name = declared.text_at("name").unwrap_or_default();
    let unfit = |problem: &str| Cause::Parameter(name.to_owned(), problem.to_owned());
    let places = [Place::Path, Place::Query, Place::Header, Place::Cookie];
    let place = places.into_iter().find(|it| Some(it.name()) == declared.text_at("in"));
    let place =
        place.ok_or_else(|| unfit("is not in the path, the query, a header or a cookie"))?;
    if name.is_empty() || (place >= Place::Header && !HttpBody::is_token(name)) {
        return Err(unfit("has a name that cannot be sent"));
    }
    let content = declared.get("content").and_then(|it| it.entries().next());
    let schema = content.map_or(declared, |it| it.1).get("schema");
    let mut argument =
        Argument::new(name, place, schema.map_or(Takes::Text, Takes::Schema), Some(declared));
    match content.map(|it| Format::of(it.0)) {
        None => argument.set_style(declared, place.styles()[0])?,
        Some(Format::Json) => argument.parameter.style = Style::Json,
        Some(_) => argument.takes = Takes::Text,
    }
    Ok(argument)
}
