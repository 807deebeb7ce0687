//! Other frameworks' configurations: lambdagent's YAML as `.al`, and a linter for five formats.

mod code;
mod lambdagent;
mod lint;
mod section;
mod yaml;

pub use code::Translation;
pub use lambdagent::{ReadBeside, translate};
pub use lint::{LINT_RULES, Linted, lint};

/// Whether a file of this name holds YAML.
pub fn is_yaml(name: &str) -> bool {
    let extension = std::path::Path::new(name).extension().unwrap_or_default();
    ["yml", "yaml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
