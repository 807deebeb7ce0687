//! Why a request has no whole answer.

use std::{fmt, io};

use crate::{BoxError, NotPublic};

/// It never shows the URL, which may hold a secret.
#[derive(Debug)]
pub struct Error {
    stage: Stage,
    cause: BoxError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// No byte of the request has left.
    Connecting,
    Sending,
    Reading,
}

impl Error {
    pub(crate) fn new(stage: Stage, cause: impl Into<BoxError>) -> Error {
        Error { stage, cause: cause.into() }
    }

    /// The server cannot have acted on the request.
    pub fn never_left(&self) -> bool {
        self.stage == Stage::Connecting
    }

    pub fn is_timeout(&self) -> bool {
        let mut errors = self.causes().filter_map(|cause| cause.downcast_ref::<io::Error>());
        errors.any(|error| error.kind() == io::ErrorKind::TimedOut)
    }

    pub fn is_not_public(&self) -> bool {
        self.causes().any(|cause| cause.is::<NotPublic>())
    }

    /// The innermost cause, such as "Connection refused".
    pub fn reason(&self) -> String {
        self.causes().last().map(ToString::to_string).unwrap_or_default()
    }

    fn causes(&self) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
        let first: &(dyn std::error::Error + 'static) = &*self.cause;
        std::iter::successors(Some(first), |cause| (*cause).source())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.stage {
            Stage::Connecting | Stage::Sending => "error sending request",
            Stage::Reading => "error reading response",
        })?;
        self.causes().try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl std::error::Error for Error {}
