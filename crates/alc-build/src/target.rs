//! What kind of output is wanted, settled before anything is compiled.

use std::path::Path;

use alc_ir::Program;

use crate::{Error, ErrorKind, has_extension};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A typed façade over the embedded program.
    Rust,
    /// The checked program alone, as `alc run` takes it.
    Bundle,
}

pub struct Target {
    emit: Emit,
    module_name: Option<String>,
}

impl Target {
    pub fn new(
        emit: Option<Emit>,
        output: Option<&Path>,
        module_name: Option<&str>,
    ) -> Result<Target, Error> {
        let named = |extension| output.is_some_and(|path| has_extension(path, extension));
        let emit = emit.unwrap_or(if named("alb") { Emit::Bundle } else { Emit::Rust });
        let problem = match (emit, module_name) {
            _ if named("py") => "alc generates Rust, not Python: name the output `.rs`".into(),
            _ if named("al") => "an `.al` file is a source: name the output `.rs` or `.alb`".into(),
            _ if named("yml") || named("yaml") => {
                "a YAML file is a source: name the output `.rs` or `.alb`".into()
            }
            (Emit::Rust, _) if named("alb") => "an `.alb` file holds a bundle, not Rust".into(),
            (Emit::Bundle, _) if named("rs") => "an `.rs` file holds Rust, not a bundle".into(),
            (Emit::Bundle, Some(_)) => "a bundle has no module to name".into(),
            (_, Some(name)) if !alc_emit::is_module_name(name) => format!(
                "`{name}` cannot name the module: use lower-case ASCII words with `_` between \
                 them, and not `self`, `std` or the like"
            ),
            _ => return Ok(Target { emit, module_name: module_name.map(String::from) }),
        };
        Err(Error::new(ErrorKind::Usage, problem))
    }

    pub fn generate(&self, program: &Program) -> String {
        match self.emit {
            Emit::Rust => alc_emit::rust(program, self.module_name.as_deref()),
            Emit::Bundle => alc_emit::bundle(program),
        }
    }
}
