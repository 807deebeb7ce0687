//! One compilation, from a build script.

use std::path::{Path, PathBuf};

use crate::{Compiled, Emit, Error, ErrorKind, Target, Written, compile_file, write_output};

/// The settings for one source. Paths are relative to the package's folder.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct Build {
    source: PathBuf,
    output: Option<PathBuf>,
    emit: Option<Emit>,
    module_name: Option<String>,
    deny_warnings: bool,
}

impl Build {
    pub fn new(source: impl AsRef<Path>) -> Build {
        let source = source.as_ref().into();
        Build { source, output: None, emit: None, module_name: None, deny_warnings: false }
    }

    /// By default, the source's name with `.rs` or `.alb`, in `OUT_DIR`.
    pub fn output(self, path: impl AsRef<Path>) -> Build {
        Build { output: Some(path.as_ref().into()), ..self }
    }

    /// By default what the output's extension says, or else Rust.
    pub fn emit(self, emit: Emit) -> Build {
        Build { emit: Some(emit), ..self }
    }

    /// By default, the source's name.
    pub fn module_name(self, name: impl Into<String>) -> Build {
        Build { module_name: Some(name.into()), ..self }
    }

    /// Fails on a warning, which otherwise goes to Cargo.
    pub fn deny_warnings(self, deny_warnings: bool) -> Build {
        Build { deny_warnings, ..self }
    }

    /// Checks the source, writes the output and gives its path. It tells Cargo to run the build
    /// script again when any file that was read changes.
    pub fn run(&self) -> Result<PathBuf, Error> {
        let output = self.output.clone().map_or_else(|| self.default_output(), Ok)?;
        let target = Target::new(self.emit, Some(&output), self.module_name.as_deref())?;
        let Compiled { compilation, files, .. } =
            compile_file(&self.source).map_err(|error| Error::io("read", &self.source, error))?;
        // Cargo reads a line at a time, so the rest of a name would pass for an instruction.
        for file in files.iter().map(|file| file.to_string_lossy().replace('\n', " ")) {
            println!("cargo:rerun-if-changed={file}");
        }
        let report = alc_syntax::render_text(&compilation.sources, &compilation.diagnostics, false);
        let Some(program) =
            compilation.program.filter(|_| !self.deny_warnings || report.is_empty())
        else {
            return Err(Error::new(ErrorKind::Rejected, report));
        };
        report.lines().for_each(|line| println!("cargo:warning={line}"));
        let written = write_output(&output, &target.generate(&program), &files, false)?;
        if let Written::Displaced(kept) = written {
            println!("cargo:warning=a file that alc did not write is kept as {}", kept.display());
        }
        Ok(output)
    }

    fn default_output(&self) -> Result<PathBuf, Error> {
        let folder = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                "`OUT_DIR` is not set: outside a build script, name the output",
            )
        })?;
        let name = Path::new(self.source.file_name().unwrap_or_default());
        let extension = self.emit.unwrap_or(Emit::Rust).extension();
        Ok(Path::new(&folder).join(name.with_extension(extension)))
    }
}
