//! Why no output was written.

use std::fmt;
use std::path::Path;

/// It prints as the command line would print it, also from `unwrap` and from `main`.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source did not pass its checks. The message holds the diagnostics, with their codes.
    Rejected,
    /// The settings make no sense together.
    Usage,
    /// A file could not be read or written.
    Io,
    /// The output was edited by hand.
    Drifted,
    /// The output is not what the source now gives.
    Stale,
    /// There is no output to check.
    Missing,
}

impl ErrorKind {
    /// The code that `alc explain` knows. Diagnostics have their own.
    pub fn code(self) -> Option<&'static str> {
        match self {
            ErrorKind::Rejected => None,
            ErrorKind::Usage => Some("ERR_USAGE"),
            ErrorKind::Io => Some("ERR_IO"),
            ErrorKind::Drifted => Some("ERR_OUTPUT_DRIFT"),
            ErrorKind::Stale => Some("ERR_OUTPUT_STALE"),
            ErrorKind::Missing => Some("ERR_OUTPUT_MISSING"),
        }
    }
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into() }
    }

    #[doc(hidden)]
    pub fn io(verb: &str, path: &Path, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Io, format!("cannot {verb} `{}`: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.code().iter().try_for_each(|code| write!(f, "error[{code}]: "))?;
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
