//! `alc check PATH…`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_build::has_extension;

use super::load::load_program;
use super::report::{Exit, Report, Style};

#[derive(clap::Args, Debug)]
pub(crate) struct CheckArgs {
    /// Sources, bundles, folders to search for both, and generated modules to check for drift
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    style: Style,
}

pub(crate) fn check(args: CheckArgs) -> ExitCode {
    let mut report = Report::new(args.style);
    for path in &args.paths {
        let files = if path.is_dir() {
            files_in(path, &["al", "alb"], &mut report)
        } else {
            vec![path.clone()]
        };
        if files.is_empty() {
            report.usage(&format!("`{}` holds no `.al` or `.alb` file", path.display()));
        }
        for file in files {
            if !["rs", "py", "ts", "mts"].iter().any(|it| has_extension(&file, it)) {
                load_program(&file, &mut report);
            } else if let Err(error) = alc_build::check_if_generated(&file) {
                report.output_error(&file, &error, Exit::Failed);
            }
        }
    }
    report.finish()
}

/// In order of name, without what is hidden or what git ignores.
pub(super) fn files_in(folder: &Path, extensions: &[&str], report: &mut Report) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build();
    walk.filter_map(|entry| entry.map_err(|error| report.io("read", folder, error)).ok())
        .map(ignore::DirEntry::into_path)
        .filter(|path| extensions.iter().any(|one| has_extension(path, one)) && !path.is_dir())
        .collect()
}
