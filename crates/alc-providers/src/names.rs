//! Tool names and call ids in the alphabet that the APIs allow.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use alc_ir::sha256_hex;
use alc_ports::ToolSpec;

pub(crate) const LONGEST_NAME: usize = 64;
const HASH_DIGITS: usize = 8;

/// `text` if it is allowed; otherwise what can be kept of it, and a hash of the whole.
pub(crate) fn fit(text: &str, longest: usize) -> Cow<'_, str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if (1..=longest).contains(&text.len()) && text.bytes().map(char::from).all(allowed) {
        return text.into();
    }
    let kept = text.chars().map(|c| if allowed(c) { c } else { '_' });
    let kept: String = kept.take(longest - HASH_DIGITS - 1).collect();
    format!("{kept}_{}", &sha256_hex(text)[..HASH_DIGITS]).into()
}

/// The tools whose names an API would refuse, and what it calls them.
pub(crate) struct ToolNames<'a>(HashMap<&'a str, String>);

impl<'a> ToolNames<'a> {
    pub(crate) fn new(tools: &'a [ToolSpec]) -> ToolNames<'a> {
        let mut taken: HashSet<Cow<str>> = tools.iter().map(|t| t.name.as_str().into()).collect();
        let mut renamed = HashMap::new();
        for tool in tools {
            if let Cow::Owned(mut name) = fit(&tool.name, LONGEST_NAME) {
                while !taken.insert(name.clone().into()) {
                    name = fit(&format!("{name}."), LONGEST_NAME).into_owned();
                }
                renamed.insert(tool.name.as_str(), name);
            }
        }
        ToolNames(renamed)
    }

    /// The history may also hold a name that the model made up.
    pub(crate) fn on_wire<'b>(&'b self, name: &'b str) -> Cow<'b, str> {
        self.0.get(name).map_or_else(|| fit(name, LONGEST_NAME), Cow::from)
    }

    pub(crate) fn in_program<'b>(&'b self, name: &'b str) -> &'b str {
        self.0.iter().find(|(_, wire)| *wire == name).map_or(name, |(program, _)| program)
    }
}
