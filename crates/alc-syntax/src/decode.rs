//! From a file's bytes to its text.

use std::borrow::Cow;

use crate::{Code, Diagnostic, FileId, MAX_FILE_BYTES, Sources, Span};

impl Sources {
    /// Adds a file from its bytes. One that is too large, or is not UTF-8, is added only so far as
    /// the diagnostic needs.
    pub fn decode<'b>(
        &mut self,
        name: &str,
        bytes: impl Into<Cow<'b, [u8]>>,
    ) -> Result<FileId, Box<Diagnostic>> {
        let bytes = bytes.into();
        let is_utf16 = matches!(
            *bytes,
            [0xFF, 0xFE, ..]
                | [0xFE, 0xFF, ..]
                | [1..=127, 0, 1..=127, 0, ..]
                | [0, 1..=127, 0, 1..=127, ..]
        );
        let save = "save the file as UTF-8";
        let (shown, code, message, hint) = if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
            (String::new(), Code::LimitExceeded, message, "split it, and `import` the parts")
        } else if is_utf16 {
            (String::new(), Code::Syntax, "the file is in UTF-16, not UTF-8".into(), save)
        } else {
            let error = match String::from_utf8(bytes.into_owned()) {
                Ok(text) => return Ok(self.add(name, text)),
                Err(error) => error,
            };
            let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
            let message = format!("the byte 0x{:02X} is not valid UTF-8 here", bytes[at]);
            (String::from_utf8_lossy(&bytes[..=at]).into_owned(), Code::Syntax, message, save)
        };
        let file = self.add(name, shown);
        let end = self.text(file).len() as u32;
        let start = end.saturating_sub(char::REPLACEMENT_CHARACTER.len_utf8() as u32);
        let span = Span { file, start, end, ..Span::default() };
        Err(Box::new(Diagnostic::new(code, span, message).hint(hint)))
    }
}
