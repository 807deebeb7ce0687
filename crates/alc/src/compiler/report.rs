//! Tells the user what went wrong, as text or as JSON, and settles the exit code.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use alc_build::{Compiled, Error, ErrorKind};
use alc_syntax::{Code, Diagnostic, Sources, Span};
use serde_json::value::RawValue;

use crate::console::{self, note};

/// Where several apply, the greatest stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    #[default]
    Done = 0,
    Failed = 1,
    Malformed = 2,
    File = 3,
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub(super) struct Style {
    /// Print the diagnostics as one JSON array on stdout
    #[arg(long)]
    pub(super) json_errors: bool,

    /// How diagnostics are printed; `github` makes annotations in GitHub Actions
    #[arg(long, value_enum, default_value = "text", conflicts_with = "json_errors")]
    format: Format,

    /// Fail on a warning
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
enum Format {
    #[default]
    Text,
    Github,
}

#[derive(Default)]
pub(super) struct Report {
    style: Style,
    hide_warnings: bool,
    exit: Exit,
    json: Vec<Box<RawValue>>,
    /// The diagnostics of earlier files, which a file that imports one would repeat.
    shown: HashSet<(String, u32, String)>,
}

impl Report {
    pub(super) fn new(style: Style) -> Report {
        Report { style, ..Report::default() }
    }

    pub(super) fn hiding_warnings(hide_warnings: bool) -> Report {
        Report { hide_warnings, ..Report::default() }
    }

    /// Whether the program may be used.
    pub(super) fn compiled(&mut self, compiled: &Compiled) -> bool {
        let (sources, all) = (&compiled.compilation.sources, &compiled.compilation.diagnostics);
        let key = |diagnostic: &Diagnostic| {
            let span = sources.user_span(diagnostic.primary.span);
            let name = sources.name(span.file).trim_start_matches("./");
            (name.to_owned(), span.start, diagnostic.message.clone())
        };
        let wanted = all.iter().filter(|one| one.is_error() || !self.hide_warnings);
        let new: Vec<_> = wanted.filter(|one| !self.shown.contains(&key(one))).cloned().collect();
        self.shown.extend(new.iter().map(key));
        self.show(sources, &new);

        let exit = if all.iter().any(|one| one.is_error() && one.malformed) {
            Exit::Malformed
        } else if compiled.compilation.program.is_none() {
            if compiled.missed_a_file { Exit::File } else { Exit::Failed }
        } else if self.style.deny_warnings && !all.is_empty() {
            if !self.style.json_errors && !new.is_empty() {
                note("`--deny-warnings` makes these warnings a failure");
            }
            Exit::Failed
        } else {
            Exit::Done
        };
        self.exit = self.exit.max(exit);
        exit == Exit::Done
    }

    fn show(&mut self, sources: &Sources, diagnostics: &[Diagnostic]) {
        if self.style.json_errors {
            self.add_json(sources, diagnostics);
        } else if self.style.format == Format::Github && !diagnostics.is_empty() {
            self.print(&alc_syntax::render_github(sources, diagnostics));
        } else if !diagnostics.is_empty() {
            let color = io::stderr().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            let text = alc_syntax::render_text(sources, diagnostics, color);
            // Not `note`, which would disarm the colours. With stderr closed, there is nobody to tell.
            let _ = io::stderr().write_all(text.as_bytes());
        }
    }

    /// Diagnostics of a file that is not compiled.
    pub(super) fn findings(&mut self, sources: &Sources, diagnostics: &[Diagnostic]) {
        self.show(sources, diagnostics);
        if diagnostics.iter().any(|one| one.is_error() || self.style.deny_warnings) {
            self.exit = self.exit.max(Exit::Failed);
        }
    }

    pub(super) fn unreadable(&mut self, sources: &Sources, errors: &[Diagnostic]) {
        self.show(sources, errors);
        self.exit = self.exit.max(Exit::Malformed);
    }

    /// An error that concerns a whole file, or none.
    pub(super) fn problem(&mut self, code: &'static str, path: &Path, message: &str, exit: Exit) {
        self.exit = self.exit.max(exit);
        if self.style.json_errors || self.style.format == Format::Github {
            let mut sources = Sources::default();
            let file = sources.add(path.to_string_lossy(), "");
            let diagnostic =
                Diagnostic::new(Code::Foreign(code), Span { file, ..Span::default() }, message);
            self.show(&sources, &[diagnostic]);
        } else {
            note(format!("error[{code}]: {message}"));
        }
    }

    /// `if_drifted` tells a check that found an edit from a write that it stopped.
    pub(super) fn output_error(&mut self, path: &Path, error: &Error, if_drifted: Exit) {
        let exit = match error.kind() {
            ErrorKind::Usage => Exit::Malformed,
            ErrorKind::Io => Exit::File,
            ErrorKind::Drifted => if_drifted,
            _ => Exit::Failed,
        };
        self.problem(error.kind().code().unwrap_or_default(), path, error.message(), exit);
    }

    pub(super) fn usage(&mut self, message: &str) {
        self.output_error(Path::new(""), &Error::new(ErrorKind::Usage, message), Exit::Failed);
    }

    pub(super) fn io(&mut self, verb: &str, path: &Path, cause: impl std::fmt::Display) {
        self.output_error(path, &Error::io(verb, path, cause), Exit::Failed);
    }

    pub(super) fn print(&mut self, text: &str) {
        if console::print(text).is_err() {
            self.exit = Exit::File;
        }
    }

    pub(super) fn finish(mut self) -> ExitCode {
        if std::mem::take(&mut self.style.json_errors) {
            let entries: Vec<&str> = self.json.iter().map(|entry| entry.get()).collect();
            let array = match entries.is_empty() {
                true => "[]".into(),
                false => format!("[\n  {}\n]", entries.join(",\n  ")),
            };
            self.print(&array);
        }
        ExitCode::from(self.exit as u8)
    }

    fn add_json(&mut self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let array = alc_syntax::render_json(sources, diagnostics);
        let entries: Vec<_> = serde_json::from_str(&array).expect("diagnostics render as an array");
        self.json.extend(entries);
    }
}

/// Ends a command line that clap would not parse, with a coded error like any other.
pub(crate) fn refuse_usage(error: clap::Error) -> ExitCode {
    let text = error.render().to_string();
    // Help and the version arrive as errors too.
    let Some(message) = text.strip_prefix("error: ") else { error.exit() };
    let json_errors = std::env::args_os().any(|argument| argument == "--json-errors");
    let mut report = Report::new(Style { json_errors, ..Style::default() });
    report.usage(message.trim_end());
    report.finish()
}
