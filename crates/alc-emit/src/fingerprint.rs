//! The hash by which an output shows that it was edited.

use std::borrow::Cow;
use std::ops::Range;

/// It comes before any of the user's text, so only its first occurrence counts.
pub(crate) const NAME: &str = "_AGENTLISP_CONTENT_SHA256";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seal {
    /// The file has no fingerprint.
    Absent,
    Intact,
    Broken,
}

/// Fills in the blank fingerprint of `text`.
pub(crate) fn seal(text: &str) -> String {
    let mut text = normalised(text);
    let blank = value(&text).expect("every output has a fingerprint");
    let hash = hash_of(&text);
    text.replace_range(blank, &hash);
    text
}

pub fn inspect(text: &str) -> Seal {
    let mut text = normalised(text);
    match value(&text) {
        None if text.contains(NAME) => Seal::Broken,
        None => Seal::Absent,
        Some(value) => {
            let claimed: String = text.drain(value).collect();
            if claimed == hash_of(&text) { Seal::Intact } else { Seal::Broken }
        }
    }
}

/// Whether two texts differ only in how an editor or a checkout saved them.
pub fn same_text(a: &str, b: &str) -> bool {
    without_style(&normalised(a)) == without_style(&normalised(b))
}

fn hash_of(text: &str) -> String {
    alc_ir::sha256_hex(&*without_style(text))
}

/// Prettier adds or removes the `;` of a statement even when it is told to ignore that statement.
fn without_style(text: &str) -> Cow<'_, str> {
    let is_typescript = text.contains("\n// prettier-ignore\nimport ");
    if is_typescript { text.replace(";\n", "\n").into() } else { text.into() }
}

fn normalised(text: &str) -> String {
    alc_ir::decode_text_lossy(text.as_bytes()).replace("\r\n", "\n")
}

fn value(text: &str) -> Option<Range<usize>> {
    let (_, after_name) = text.split_once(NAME)?;
    let rest = [" = \"", "\":\""].into_iter().find_map(|glue| after_name.strip_prefix(glue))?;
    let start = text.len() - rest.len();
    Some(start..start + rest.find('"')?)
}
