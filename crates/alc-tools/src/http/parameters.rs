//! Puts a request's `:parameters` in its path, its query and its headers.

use alc_ir::{HttpBody, Parameter, Piece, Place, Value};
use alc_net::header::{COOKIE, HeaderMap};
use alc_ports::Failure;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{style, template};
use crate::request::refused;

/// What RFC 6265 keeps out of a cookie.
const NOT_IN_COOKIES: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

pub(super) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, template::RESERVED).to_string()
}

/// Those of a place, with their values. One that is absent or null is not sent.
fn given<'a>(
    http: &'a HttpBody,
    place: Place,
    args: &'a Value,
) -> impl Iterator<Item = (&'a Parameter, &'a Value)> {
    let placed = http.parameters.iter().filter(move |it| it.place == place);
    placed.filter_map(|it| Some((it, args.get(&it.argument).filter(|value| !value.is_null())?)))
}

/// The pairs that a value gives. A record's fields may become names, and a model may choose those,
/// so none may be among `taken`, which the program may have fixed.
pub(super) fn pairs(
    parameter: &Parameter,
    value: &Value,
    taken: &[&str],
    escape: style::Escape<'_>,
) -> Result<Vec<(String, String)>, Failure> {
    // Some servers ignore letter case, and some read `a[]` as `a`.
    let root = |name: &str| name.split('[').next().unwrap_or_default().trim().to_lowercase();
    let pairs = style::pairs(parameter, value, escape);
    let mut chosen =
        pairs.iter().map(|pair| root(&pair.0)).filter(|it| *it != root(&parameter.name));
    match chosen.find(|name| taken.iter().any(|it| root(it) == *name)) {
        Some(name) => Err(refused(format!(
            "`{}` cannot have the field `{name}`, which is another parameter",
            parameter.argument
        ))),
        None => Ok(pairs),
    }
}

/// The pairs of a place, as `name=value`. `written` has those that the request has already.
fn assignments(
    http: &HttpBody,
    place: Place,
    args: &Value,
    written: &[&str],
    escape: style::Escape<'_>,
) -> Result<Vec<String>, Failure> {
    let declared = http.parameters.iter().map(|it| &*it.name);
    let names = written.iter().filter_map(|it| it.split('=').next());
    let (taken, mut all) = (Vec::from_iter(declared.chain(names)), Vec::new());
    for (parameter, value) in given(http, place, args) {
        for (name, value) in pairs(parameter, value, &taken, escape)? {
            let is_as_it_is = place == Place::Cookie && name == parameter.name;
            all.push(format!(
                "{}={value}",
                if is_as_it_is { name } else { percent_encoded(&name) }
            ));
        }
    }
    Ok(all)
}

/// What fills this hole of the path, already encoded, if it has a style.
pub(super) fn in_path(http: &HttpBody, args: &Value, hole: &Piece) -> Option<String> {
    let Piece::Arg(name) = hole else { return None };
    let (parameter, value) = given(http, Place::Path, args).find(|it| it.0.argument == *name)?;
    Some(style::text(parameter, value, &percent_encoded))
}

pub(super) fn with_query(url: String, http: &HttpBody, args: &Value) -> Result<String, Failure> {
    let sent = url.split('#').next().unwrap_or_default();
    let (start, query) = sent.split_once('?').unwrap_or((sent, ""));
    let written = Vec::from_iter(query.split('&').filter(|it| !it.is_empty()));
    let added = assignments(http, Place::Query, args, &written, &percent_encoded)?;
    if added.is_empty() {
        return Ok(url);
    }
    let all = written.into_iter().chain(added.iter().map(String::as_str));
    Ok(format!("{start}?{}", Vec::from_iter(all).join("&")))
}

pub(super) fn add_headers(
    headers: &mut HeaderMap,
    http: &HttpBody,
    args: &Value,
) -> Result<(), Failure> {
    for (parameter, value) in given(http, Place::Header, args) {
        template::append(headers, &parameter.name, style::text(parameter, value, &str::to_owned))?;
    }
    let own = headers.get(COOKIE).map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
    let written = Vec::from_iter(own.iter().flat_map(|it| it.split(';')));
    let escape = |text: &str| utf8_percent_encode(text, NOT_IN_COOKIES).to_string();
    let added = assignments(http, Place::Cookie, args, &written, &escape)?;
    if !added.is_empty() {
        headers.remove(COOKIE);
        let all = Vec::from_iter(own.into_iter().chain(added));
        template::append(headers, COOKIE.as_str(), all.join("; "))?;
    }
    Ok(())
}
