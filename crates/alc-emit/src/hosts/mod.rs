//! Modules for the Python and TypeScript packages. Both are spelt from one [`model::Module`].

mod model;
pub(crate) mod python;
mod text;
pub(crate) mod typescript;

/// The least `API_VERSION` of a package that has all that the templates use.
const API_VERSION: u32 = 1;
