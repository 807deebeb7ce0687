//! Reads `.al` source into a tree of data, and renders diagnostics. It knows no form's meaning.

mod datum;
mod diagnostic;
mod source;

pub use datum::{Datum, Kind, Mark, Symbol};
pub use diagnostic::{Diagnostic, Fix, Label, Severity};
pub use source::{Expansion, ExpansionId, FileId, Position, Sources, Span};
