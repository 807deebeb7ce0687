//! Fills an `:http` body's URL and headers, encoding each value for its place.

use alc_ir::{Piece, Template};
use alc_net::header::{COOKIE, HeaderMap, HeaderName, HeaderValue};
use alc_ports::Failure;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::request::{failed, hole, refused};

pub const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type Fill<'a> = &'a dyn Fn(&Piece) -> Result<String, Failure>;

/// Leaves out each parameter of the query that has a hole with nothing to fill it.
pub fn without_absent(url: &Template, is_absent: impl Fn(&Piece) -> bool) -> Template {
    // What comes before the query, then each parameter, and any fragment. Each has its mark.
    let mut parts = vec![(None, Vec::new())];
    for piece in &url.0 {
        let Piece::Text(text) = piece else {
            parts.last_mut().into_iter().for_each(|part| part.1.push(piece.clone()));
            continue;
        };
        for character in text.chars() {
            match (parts.last_mut().expect("it starts with one"), character) {
                ((None, _), '?' | '#') | ((Some('?' | '&'), _), '&' | '#') => {
                    parts.push((Some(character), Vec::new()));
                }
                ((_, pieces), _) => match pieces.last_mut() {
                    Some(Piece::Text(text)) => text.push(character),
                    _ => pieces.push(Piece::Text(character.into())),
                },
            }
        }
    }
    parts.retain(|(mark, pieces)| {
        !(matches!(mark, Some('?' | '&')) && pieces.iter().any(&is_absent))
    });
    if let Some((Some(mark @ '&'), _)) = parts.get_mut(1) {
        *mark = '?';
    }
    let pieces = parts.into_iter().flat_map(|(mark, pieces)| {
        mark.map(|mark| Piece::Text(mark.into())).into_iter().chain(pieces)
    });
    Template(pieces.collect())
}

pub fn url(template: &Template, fill: Fill<'_>) -> Result<String, Failure> {
    styled_url(template, fill, &|_| None)
}

/// `styled` gives the encoded text of each hole after the host that has a style.
pub(super) fn styled_url(
    template: &Template,
    fill: Fill<'_>,
    styled: &dyn Fn(&Piece) -> Option<String>,
) -> Result<String, Failure> {
    let mut url = String::new();
    // Where each value in the path starts.
    let mut in_path = Vec::new();
    for piece in &template.0 {
        let text = fill(piece)?;
        let after_scheme = url.split_once("://").map(|parts| parts.1);
        let refuse = |why: &str| Err(refused(format!("the value of {} {why}", hole(piece))));
        match (piece, after_scheme) {
            // The caller and the operator may give the start of a URL; the model may not.
            (Piece::Text(_), _) | (Piece::Dep(_) | Piece::Secret(_), None) => url.push_str(&text),
            (_, None) => return refuse("cannot choose the URL's scheme and host"),
            (_, Some(host)) if !host.contains(['/', '?', '#']) => {
                let is_arg = matches!(piece, Piece::Arg(_));
                let fits =
                    |c: char| c.is_ascii_alphanumeric() || "-._".contains(c) || c == ':' && !is_arg;
                if is_arg && !(host.is_empty() || host.ends_with(['.', '-', ':'])) {
                    return refuse("would change the host's name; put a `/` before it");
                } else if matches!(piece, Piece::Secret(_)) && !text.chars().all(fits) {
                    url.extend(utf8_percent_encode(&text, RESERVED));
                } else if text.chars().all(fits) {
                    url.push_str(&text);
                } else {
                    return refuse(
                        "is part of the host, so it may hold only letters, digits, `-` and `.`",
                    );
                }
            }
            (_, Some(rest)) => {
                if !rest.contains(['?', '#']) {
                    in_path.push((url.len(), piece));
                }
                url += &styled(piece)
                    .unwrap_or_else(|| utf8_percent_encode(&text, RESERVED).to_string());
            }
        }
    }
    // No encoding protects these: a URL parser reads `%2E%2E` as `..` too.
    for (at, piece) in in_path {
        let start = url[..at].rfind('/').map_or(0, |slash| slash + 1);
        if let Some("" | "." | "..") = url[start..].split(['/', '?', '#']).next() {
            return Err(refused(format!(
                "the value of {} is a segment of the path, so it cannot be empty, `.` or `..`",
                hole(piece)
            )));
        }
    }
    Ok(url)
}

pub fn headers(templates: &[(String, Template)], fill: Fill<'_>) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    for (name, template) in templates {
        let is_cookie = name.eq_ignore_ascii_case(COOKIE.as_str());
        let mut value = String::new();
        for piece in &template.0 {
            let text = fill(piece)?;
            if is_cookie && matches!(piece, Piece::Arg(_)) && text.contains(';') {
                return Err(refused(format!("the value of {} would add a cookie", hole(piece))));
            }
            value.push_str(&text);
        }
        append(&mut headers, name, value)?;
    }
    Ok(headers)
}

pub(super) fn append(headers: &mut HeaderMap, name: &str, value: String) -> Result<(), Failure> {
    let name = HeaderName::try_from(name)
        .map_err(|_| failed(format!("`{name}` is not the name of a header")))?;
    let value = HeaderValue::try_from(value).map_err(|_| {
        refused(format!("the header `{name}` cannot hold a line break or a control character"))
    })?;
    headers.append(name, value);
    Ok(())
}
