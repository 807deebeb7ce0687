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
    /// A typed module for the Python package.
    Python,
    /// A typed module for the npm package.
    TypeScript,
}

/// The first extension of each is its usual one.
const EXTENSIONS: [(&str, Emit); 5] = [
    ("rs", Emit::Rust),
    ("alb", Emit::Bundle),
    ("py", Emit::Python),
    ("ts", Emit::TypeScript),
    ("mts", Emit::TypeScript),
];

impl Emit {
    pub(crate) fn extension(self) -> &'static str {
        EXTENSIONS.iter().find(|(_, emit)| *emit == self).map_or("rs", |found| found.0)
    }

    fn noun(self) -> &'static str {
        match self {
            Emit::Rust => "Rust",
            Emit::Bundle => "a bundle",
            Emit::Python => "Python",
            Emit::TypeScript => "TypeScript",
        }
    }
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
        let implied = EXTENSIONS.into_iter().find(|(extension, _)| named(extension));
        let emit = emit.or(implied.map(|it| it.1)).unwrap_or(Emit::Rust);
        if let Some((extension, held)) = implied.filter(|(_, held)| *held != emit) {
            let article = if extension.starts_with(['p', 't']) { "a" } else { "an" };
            let (held, wanted) = (held.noun(), emit.noun());
            let problem = format!("{article} `.{extension}` file holds {held}, not {wanted}");
            return Err(Error::new(ErrorKind::Usage, problem));
        }
        let choices = "name the output `.rs`, `.py`, `.ts` or `.alb`";
        let problem = match (emit, module_name) {
            _ if named("al") => format!("an `.al` file is a source: {choices}"),
            _ if named("yml") || named("yaml") => format!("a YAML file is a source: {choices}"),
            _ if named("js") || named("mjs") => {
                format!("alc generates TypeScript, not JavaScript: {choices}")
            }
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
            Emit::Python => alc_emit::python(program, self.module_name.as_deref()),
            Emit::TypeScript => alc_emit::typescript(program, self.module_name.as_deref()),
            Emit::Bundle => alc_emit::bundle(program),
        }
    }
}
