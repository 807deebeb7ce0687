//! `alc import FILE`

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_syntax::Sources;

use super::load::load_program;
use super::report::Report;

#[derive(clap::Args, Debug)]
pub(crate) struct ImportArgs {
    /// A lambdagent configuration
    file: PathBuf,
    /// Where to write the `.al` source. By default it is printed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

pub(crate) fn import(args: &ImportArgs) -> ExitCode {
    let mut report = Report::default();
    let output = args.output.as_deref();
    if !alc_import::is_yaml(&args.file.to_string_lossy()) {
        report.usage(&format!("`{}` is no `.yml` or `.yaml` file", args.file.display()));
    } else if output.is_some_and(|path| !alc_build::has_extension(path, "al")) {
        report.usage("the output is source, so name it `.al`");
    } else if let Some(path) = output.filter(|path| path.exists() && !args.force) {
        report.usage(&format!("`{}` exists; `--force` replaces it", path.display()));
    } else if load_program(&args.file, &mut report).is_some() {
        match (source(&args.file), output) {
            (Err(error), _) => report.io("read", &args.file, error),
            (Ok(text), None) => report.print(&text),
            (Ok(text), Some(path)) => alc_build::replace_file(path, &text)
                .unwrap_or_else(|error| report.io("write", path, error)),
        }
    }
    report.finish()
}

/// For a file that has just compiled, and whose diagnostics have been shown.
fn source(path: &Path) -> io::Result<String> {
    let read_beside = |from: &str, written: &str| {
        let path = Path::new(from).with_file_name("").join(written);
        Ok((path.to_string_lossy().into_owned(), std::fs::read(path)?))
    };
    let mut sources = Sources::default();
    let file = sources.decode(&path.to_string_lossy(), &std::fs::read(path)?).ok();
    let translation =
        file.and_then(|file| alc_import::translate(&mut sources, file, &read_beside).0);
    Ok(translation.ok_or_else(|| io::Error::other("it changed while it was read"))?.source())
}
