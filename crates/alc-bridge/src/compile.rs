//! A source or a bundle on disk, for a host that has generated no module.

use std::path::{Path, PathBuf};

use alc_build::{Compiled, has_extension};
use alc_engine::words::io_error;
use alc_engine::{Error, Program, Value};

use crate::language::Language;

pub(crate) struct Read {
    /// `None` if it did not pass its checks.
    pub(crate) program: Option<Program>,
    files: Vec<PathBuf>,
    /// That of the first error.
    code: Option<String>,
    pub(crate) diagnostics: String,
}

pub(crate) fn read(file: &Path) -> Result<Read, Error> {
    let unreadable = io_error("read", file);
    if has_extension(file, "alb") {
        let program = Some(Program::from_bundle(&std::fs::read(file).map_err(unreadable)?)?);
        return Ok(Read {
            program,
            files: vec![file.into()],
            code: None,
            diagnostics: String::new(),
        });
    }
    let Compiled { compilation, files, .. } = alc_build::compile_file(file).map_err(unreadable)?;
    let diagnostics =
        alc_syntax::render_text(&compilation.sources, &compilation.diagnostics, false);
    let codes = compilation.diagnostics.iter().map(|diagnostic| diagnostic.code.to_string());
    let code = codes.into_iter().find(|code| code.starts_with("ERR_"));
    Ok(Read { program: compilation.program, files, code, diagnostics })
}

fn in_full(path: &Path) -> Value {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    (*path.to_string_lossy()).into()
}

/// A source that is rejected has no `text`, since its `code` is none of a run's.
pub(crate) fn compile(file: &Path, language: Language) -> Result<Value, Error> {
    let Read { program, files, code, diagnostics } = read(file)?;
    let tools = program.iter().flat_map(|program| alc_emit::typescript_tools(program));
    let tools = Value::record(tools.map(|(key, method)| (key, method.into())));
    let text = program.map(|program| match language {
        Language::Python => alc_emit::python(&program, None),
        Language::JavaScript => program.to_bundle(),
    });
    Ok(Value::record([
        ("text", text.into()),
        ("tools", tools),
        ("code", code.into()),
        ("diagnostics", diagnostics.into()),
        ("folder", in_full(&Path::new(".").join(file).with_file_name(""))),
        ("files", Value::list(files.iter().map(|file| in_full(file)))),
    ]))
}
