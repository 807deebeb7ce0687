//! Compiles `.al` files from a build script.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), alc_build::Error> {
//!     alc_build::Build::new("agents/triage.al").run()?;
//!     Ok(())
//! }
//! ```
//!
//! The crate then says `mod triage { include!(concat!(env!("OUT_DIR"), "/triage.rs")); }`.

mod build;
mod error;
mod output;
mod source;
mod target;

pub use build::Build;
pub use error::{Error, ErrorKind};
pub use target::Emit;

// The command line shares these. They are no part of the stable API.
#[doc(hidden)]
pub use {
    output::{Written, check_if_generated, check_output, replace_file, write_output},
    source::{Compiled, compile_file, has_extension},
    target::Target,
};
