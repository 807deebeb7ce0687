//! Finds what a `$ref` points to.

use percent_encoding::percent_decode_str;

use crate::json::Json;

pub(super) fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The JSON pointer of the target of a reference that stands at the pointer `from`.
pub(super) fn locate(root: &Json, reference: &str, from: &str) -> Result<String, String> {
    let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let own_address = root.text_at("$id").map(|id| id.trim_end_matches('#'));
    if !address.is_empty() && Some(address) != own_address {
        let place = if address.contains("//") { "the network" } else { "another file" };
        return Err(format!(
            "the `$ref` {reference:?} refers to {place}: copy that schema into this file's `$defs`"
        ));
    }
    let mut around = from.split('/').skip(1).scan(root, |json, key| {
        *json = json.step(key)?;
        Some(*json)
    });
    if around.any(|it| it.text_at("$id").is_some_and(|id| !id.starts_with('#'))) {
        return Err(format!(
            "the `$ref` {reference:?} is inside a schema with an `$id` of its own: remove that \
             `$id`, and refer from the top of the file"
        ));
    }
    let fragment = percent_decode_str(fragment).decode_utf8_lossy();
    let found = match fragment.is_empty() || fragment.starts_with('/') {
        true => root.follow(&fragment).map(|_| fragment.to_string()),
        false => anchored(root, &fragment),
    };
    found.ok_or_else(|| format!("the `$ref` {reference:?} points to nothing in the file"))
}

fn anchored(json: &Json, anchor: &str) -> Option<String> {
    let old = ["$id", "id"].map(|key| json.text_at(key).and_then(|id| id.strip_prefix('#')));
    if json.text_at("$anchor") == Some(anchor) || old.contains(&Some(anchor)) {
        return Some(String::new());
    }
    let under = |key: &str, rest: String| child("", key) + &rest;
    match json {
        Json::Array(items) => (items.iter().enumerate())
            .find_map(|(index, it)| anchored(it, anchor).map(|it| under(&index.to_string(), it))),
        _ => json.entries().find_map(|(key, it)| anchored(it, anchor).map(|it| under(key, it))),
    }
}
