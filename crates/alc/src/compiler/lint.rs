//! `alc lint PATH…`

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_syntax::{MAX_FILE_BYTES, Sources};

use super::check::files_in;
use super::report::{Report, Style};
use crate::console::note;

#[derive(clap::Args, Debug)]
pub(crate) struct LintArgs {
    /// YAML or JSON files, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    style: Style,
}

pub(crate) fn lint(args: &LintArgs) -> ExitCode {
    let mut report = Report::new(args.style);
    for path in &args.paths {
        if !path.is_dir() {
            lint_file(path, true, &mut report);
            continue;
        }
        let files = files_in(path, &["yml", "yaml", "json"], &mut report);
        let agents = files.iter().filter(|file| lint_file(file, false, &mut report)).count();
        let (path, all) = (path.display(), files.len());
        note(format!("{path}: {agents} of {all} YAML and JSON files configure an agent"));
    }
    report.finish()
}

/// Whether it configures an agent. A folder holds all sorts, so only a named file must parse.
fn lint_file(path: &Path, is_named: bool, report: &mut Report) -> bool {
    let (name, mut bytes) = (path.to_string_lossy(), Vec::new());
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if let Err(error) = read {
        report.io("read", path, error);
        return false;
    }
    let mut sources = Sources::default();
    match sources.decode(&name, &bytes).and_then(|file| alc_import::lint(&sources, file)) {
        Ok(alc_import::Linted { framework: Some(framework), diagnostics, .. }) => {
            report.findings(&sources, &diagnostics);
            note(match diagnostics.len() {
                0 => format!("{name}: {framework}, no findings"),
                1 => format!("{name}: {framework}, 1 finding"),
                count => format!("{name}: {framework}, {count} findings"),
            });
            return true;
        }
        Ok(_) if is_named => note(format!("{name}: not an agent's configuration that alc knows")),
        Ok(_) => {}
        Err(error) if is_named => report.unreadable(&sources, &[*error]),
        Err(error) => note(format!("{name}: skipped: {}", error.message)),
    }
    false
}
