//! Figures as people read them.

use std::path::Path;

use alc_ir::Usd;

use crate::{Code, Error};

/// With a comma between thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub fn dollars(usd: Option<f64>) -> String {
    usd.and_then(Usd::from_dollars).map_or("cost unknown".to_owned(), |usd| usd.to_string())
}

pub fn duration(millis: u64) -> String {
    if millis < 1000 { format!("{millis} ms") } else { format!("{:.1} s", millis as f64 / 1000.0) }
}

pub fn io_error(verb: &str, path: impl AsRef<Path>) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::new(Code::Io, format!("cannot {verb} {}: {error}", path.as_ref().display()))
}
