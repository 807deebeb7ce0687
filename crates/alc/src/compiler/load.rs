//! From a path to a checked program, be it a source or a bundle.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_build::{Compiled, has_extension};
use alc_ir::Program;
use alc_ports::{Code, Failure};

use super::report::{Exit, Report};

const MAX_BUNDLE_BYTES: u64 = 256 << 20;

pub(crate) struct Loaded {
    pub(crate) program: Program,
    /// Every file that was read, the named one first.
    pub(crate) files: Vec<PathBuf>,
}

/// Reads an `.al` or `.alb` file, and prints its diagnostics to stderr.
pub(crate) fn load(path: &Path, show_warnings: bool) -> Result<Loaded, ExitCode> {
    let mut report = Report::hiding_warnings(!show_warnings);
    load_program(path, &mut report).ok_or_else(|| report.finish())
}

pub(super) fn load_program(path: &Path, report: &mut Report) -> Option<Loaded> {
    if has_extension(path, "alb") {
        return Some(Loaded { program: read_bundle(path, report)?, files: vec![path.into()] });
    }
    let compiled = compile_source(path, report)?;
    let passed = report.compiled(&compiled);
    let program = compiled.compilation.program.filter(|_| passed)?;
    Some(Loaded { program, files: compiled.files })
}

pub(super) fn compile_source(path: &Path, report: &mut Report) -> Option<Compiled> {
    alc_build::compile_file(path).map_err(|error| report.io("read", path, error)).ok()
}

fn read_bundle(path: &Path, report: &mut Report) -> Option<Program> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_BUNDLE_BYTES + 1).read_to_end(&mut bytes));
    let length = read.map_err(|error| report.io("read", path, error)).ok()?;
    let failure = if length as u64 > MAX_BUNDLE_BYTES {
        let message = format!("a bundle is at most {} MiB", MAX_BUNDLE_BYTES >> 20);
        Failure::new(Code::InvalidBundle, message)
    } else {
        match Program::from_bundle(&bytes) {
            Ok(program) => return Some(program),
            Err(error) => error.into(),
        }
    };
    let exit = if failure.code == Code::InvalidBundle { Exit::Malformed } else { Exit::Failed };
    let message = format!("`{}`: {}", path.display(), failure.message);
    report.problem(failure.code.name(), path, &message, exit);
    None
}
