//! The Rust type of a `datetime`.

use std::fmt;
use std::str::FromStr;

use alc_ir::Type;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Code, Error};

/// A time with its offset, in RFC 3339. It is written back as it was given, and two are equal if
/// they are spelt alike. To compare instants, use [`Datetime::timestamp`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Datetime {
    text: String,
    local: DateTime,
    offset: Offset,
}

fn unfit(problem: impl fmt::Display) -> Error {
    Error::new(Code::TypeMismatch, problem.to_string())
}

impl Datetime {
    /// It fails for a year before 0, and for an offset that is not in whole minutes.
    pub fn new(local: DateTime, offset: Offset) -> Result<Datetime, Error> {
        if offset.seconds() % 60 != 0 {
            return Err(unfit(format_args!("the offset {offset} is not in whole minutes")));
        }
        Pieces::from(local).with_offset(offset).to_string().parse()
    }

    /// The date and the time on the clock at its offset.
    pub fn local(&self) -> DateTime {
        self.local
    }

    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// It fails in the last two days of 9999, which a [`Timestamp`] cannot always hold.
    pub fn timestamp(&self) -> Result<Timestamp, Error> {
        self.offset.to_timestamp(self.local).map_err(unfit)
    }
}

impl FromStr for Datetime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Datetime, Error> {
        Type::Datetime.conform(&text.into()).map_err(unfit)?;
        let (local, offset) = text.split_at(text.rfind(['Z', 'z', '+', '-']).unwrap_or(0));
        // A `DateTime` stops at nanoseconds.
        let local = &local[..local.len().min("0000-00-00T00:00:00.000000000".len())];
        let spelt = format!("{local}{offset}");
        let offset = Pieces::parse(&spelt).map_err(unfit)?.to_numeric_offset();
        let (local, offset) = (local.parse().map_err(unfit)?, offset.unwrap_or(Offset::UTC));
        Ok(Datetime { text: text.to_owned(), local, offset })
    }
}

impl fmt::Display for Datetime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Serialize for Datetime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Datetime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Datetime, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(|it: Error| de::Error::custom(it.message))
    }
}
