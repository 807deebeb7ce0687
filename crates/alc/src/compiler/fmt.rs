//! `alc fmt PATH…`

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alc_syntax::{MAX_FILE_BYTES, Sources};

use super::check::files_in;
use super::report::{Exit, Report};

#[derive(clap::Args, Debug)]
pub(crate) struct FmtArgs {
    /// Sources, folders to search for them, or `-` to format stdin to stdout
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing; fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub(crate) fn fmt(args: &FmtArgs) -> ExitCode {
    let mut report = Report::default();
    for path in &args.paths {
        let files =
            if path.is_dir() { files_in(path, &["al"], &mut report) } else { vec![path.clone()] };
        for file in files {
            args.format(&file, &mut report);
        }
    }
    report.finish()
}

impl FmtArgs {
    fn format(&self, path: &Path, report: &mut Report) -> Option<()> {
        let (is_stdin, mut bytes) = (path == Path::new("-"), Vec::new());
        if ["alb", "yml", "yaml"].iter().any(|other| alc_build::has_extension(path, other)) {
            report.usage(&format!("`{}` is not `.al` source", path.display()));
            return None;
        }
        let mut read =
            |from: &mut dyn Read| from.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
        let read = match is_stdin {
            true => read(&mut std::io::stdin()),
            false => std::fs::File::open(path).and_then(|mut file| read(&mut file)),
        };
        read.map_err(|error| report.io("read", path, error)).ok()?;
        let mut sources = Sources::default();
        let file = sources.decode(&path.to_string_lossy(), &bytes).map_err(|error| vec![*error]);
        let laid_out = file.and_then(|file| Ok((alc_syntax::format(&sources, file)?, file)));
        let (text, file) = laid_out.map_err(|errors| report.unreadable(&sources, &errors)).ok()?;
        let is_formatted = text == sources.text(file);
        // A checkout's line ends are its own business.
        let text = if bytes.windows(2).any(|pair| pair == b"\r\n") {
            text.replace('\n', "\r\n")
        } else {
            text
        };
        match (self.check, is_stdin, is_formatted) {
            (false, true, _) => report.print(&text),
            (_, _, true) => {}
            (true, ..) => {
                let message = format!("`{}` is not formatted: run `alc fmt` on it", path.display());
                report.problem("ERR_UNFORMATTED", path, &message, Exit::Failed);
            }
            (false, ..) => alc_build::replace_file(path, &text)
                .unwrap_or_else(|error| report.io("write", path, error)),
        }
        Some(())
    }
}
