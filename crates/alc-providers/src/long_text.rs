//! Writes a request's JSON. Each turn sends all the earlier texts again, and serde_json escapes a
//! byte at a time, so those texts take a faster way.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// For `#[serde(with = "long_text")]`. Only [`write`] spells such a field as a string.
pub(crate) fn serialize<S: Serializer>(
    text: &impl AsRef<str>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_ref().as_bytes())
}

#[derive(Default)]
struct BytesAsText {
    escaped: Vec<u8>,
}

impl Formatter for BytesAsText {
    fn write_byte_array<W>(&mut self, writer: &mut W, bytes: &[u8]) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        self.escaped.clear();
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        json_escape_simd::escape_into(text, &mut self.escaped);
        writer.write_all(&self.escaped)
    }
}

/// `size` is a guess at the length.
pub(crate) fn write(body: &impl Serialize, size: usize) -> serde_json::Result<Vec<u8>> {
    let mut json = Vec::with_capacity(size);
    body.serialize(&mut serde_json::Serializer::with_formatter(&mut json, BytesAsText::default()))?;
    Ok(json)
}

#[cfg(test)]
mod tests {
    #[derive(serde::Serialize)]
    struct Long<'a>(#[serde(with = "super")] &'a str);

    #[test]
    fn a_long_text_has_the_bytes_that_serde_json_gives_it() {
        let alphabet = Vec::from_iter(('\0'..='\u{80}').chain("é汉\u{2028}🙂".chars()));
        for length in 0..200 {
            for stride in [1, 7, 31] {
                let letters = alphabet.iter().cycle().skip(length).step_by(stride);
                let text = String::from_iter(letters.take(length));
                let written = super::write(&[Long(&text), Long("x")], 0).unwrap();
                assert_eq!(written, serde_json::to_vec(&[&text, "x"]).unwrap());
            }
        }
    }
}
