//! Reads `.al` source into a tree of data, and renders diagnostics. It knows no form's meaning.

mod balance;
mod code;
mod datum;
mod decode;
mod diagnostic;
mod format;
mod github;
mod json;
mod lexer;
mod literal;
mod placed;
mod print;
mod read;
mod render;
mod source;
mod surroundings;

pub use code::Code;
pub use datum::{Datum, Kind, Mark, Symbol};
pub use diagnostic::{Diagnostic, Fix, Label, Severity};
pub use format::format;
pub use github::render_github;
pub use json::render_json;
pub use literal::is_symbol_name;
pub use placed::at_users_text;
pub use print::print;
pub use read::{Comment, CommentKind, MAX_DEPTH, MAX_FILE_BYTES, Tree, read};
pub use render::render_text;
pub use source::{Expansion, ExpansionId, FileId, Position, Sources, Span};

pub use surroundings::open_lists;

#[cfg(test)]
mod tests;
