//! Writing for people, and ending with the right code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

pub(crate) use alc_engine::words::{count, dollars, duration, io_error};
use alc_engine::{Code, Error};

/// A command is ending with this code, and has said why.
pub(crate) struct Exit(pub(crate) ExitCode);

pub(crate) type Ended<T = ()> = Result<T, Exit>;

impl Exit {
    pub(crate) fn failed() -> Exit {
        Exit(ExitCode::FAILURE)
    }

    pub(crate) fn paused() -> Exit {
        Exit(ExitCode::from(4))
    }

    /// As a shell reports Ctrl-C.
    pub(crate) fn interrupted() -> Exit {
        Exit(ExitCode::from(130))
    }
}

impl From<ExitCode> for Exit {
    fn from(code: ExitCode) -> Exit {
        Exit(code)
    }
}

impl From<Error> for Exit {
    fn from(error: Error) -> Exit {
        note(with_flags(&error.to_string()));
        Exit(ExitCode::from(match error.code {
            Code::Usage | Code::InvalidInput | Code::InvalidBundle | Code::Script => 2,
            Code::Io | Code::Store | Code::StoreDamaged => 3,
            Code::Paused => return Exit::interrupted(),
            _ => 1,
        }))
    }
}

pub(crate) fn usage(message: impl Into<String>) -> Error {
    Error::new(Code::Usage, message)
}

/// A library names its options as Rust does. Here each has a flag.
fn with_flags(message: &str) -> String {
    let flag = |quoted: &str| match quoted.split_once("::") {
        Some(("Contest", "eval")) => "--entry".to_owned(),
        Some(("Options" | "Contest", call)) => match call.split_once("(\"") {
            Some((name, arguments)) => {
                let value = arguments.trim_end_matches("\")").replace("\", \"", "=");
                format!("--{} {value}", name.replace('_', "-"))
            }
            None => format!("--{}", call.replace('_', "-")),
        },
        _ => quoted.to_owned(),
    };
    let named = Vec::from_iter(message.split('`').map(flag)).join("`");
    named
        .replace("name an entry point:", "choose an entry point with `--entry`:")
        .replace("` to attach a file to", "` for `--attach` to fill")
}

/// A crash or a full disk leaves the old file as it was. A device or a pipe is just written to.
pub(crate) fn write_whole(path: &std::path::Path, text: &str) -> Result<(), Error> {
    let is_special = path.metadata().is_ok_and(|found| !found.is_file());
    let written =
        if is_special { std::fs::write(path, text) } else { alc_build::replace_file(path, text) };
    written.map_err(io_error("write", path))
}

/// A model's or a tool's text must not move the cursor or reorder a line, least of all in a
/// question that a person answers.
pub(crate) fn inert(text: &str) -> String {
    let steers = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let (mut shown, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, found) in text.match_indices(steers) {
        shown += &text[copied..at];
        copied = at + found.len();
        if !text[at..].starts_with("\r\n") {
            shown.extend(found.chars().map(|c| format!("\\u{:04x}", c as u32)));
        }
    }
    shown + &text[copied..]
}

/// A line on stderr.
pub(crate) fn note(text: impl AsRef<str>) {
    // With stderr closed there is nobody to tell, and a run should still finish.
    let _ = writeln!(std::io::stderr(), "{}", inert(text.as_ref()));
}

/// A line on stdout, as it is. A reader that has had enough, such as `head`, is no error.
pub(crate) fn print(text: impl AsRef<str>) -> Ended {
    let text = text.as_ref();
    let end = if text.ends_with('\n') { "" } else { "\n" };
    match write!(std::io::stdout(), "{text}{end}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(io_error("write", "stdout")(error).into())
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Ended {
    print(
        serde_json::to_string_pretty(value)
            .map_err(|error| io_error("write", "stdout")(error.into()))?,
    )
}

/// The start of `text`, on one line.
pub(crate) fn brief(text: &str, width: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start: String = chars.by_ref().take(width).collect();
    if chars.nth(1).is_some() { format!("{start}…") } else { start.trim_end().to_owned() }
}

/// As one word of a POSIX shell.
pub(crate) fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./:@=".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Ctrl-C, or the signal with which a supervisor asks a process to stop.
pub(crate) async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => return,
            _ = terminate.recv() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// At the first signal, asks the engine to stop at a safe point. At the second, stops at once.
pub(crate) async fn interruptible<T>(
    engine: &alc_engine::Engine,
    work: impl Future<Output = T>,
) -> Ended<T> {
    let signals = async {
        stop_signal().await;
        engine.interrupt();
        note("stopping, once any side effect in flight has ended; Ctrl-C again stops now");
        stop_signal().await;
    };
    tokio::select! {
        biased;
        () = signals => Err(Exit::interrupted()),
        result = work => Ok(result),
    }
}
