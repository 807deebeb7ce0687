//! The one way in which bytes become text.

use std::borrow::Cow;
use std::io;

/// UTF-8, or the UTF-16 that a byte-order mark announces. The text has no mark.
pub fn decode_text(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "stream did not contain valid UTF-8")),
    }
}

/// As [`decode_text`], with U+FFFD for the bytes that cannot be read.
pub fn decode_text_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
