//! How much of a result its caller takes. A model is told what it does not get. A program cannot
//! read a note, so it gets the whole result or an error.

use alc_ir::{MAX_VALUE_BYTES, Type, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure, Redactor};
use encoding_rs::Encoding;

use crate::output::cut;

pub const MAX_JSON_BYTES: usize = 16 << 20;

const GARBLED: &str = "\n[this is not UTF-8, and names no other encoding: each \u{fffd} stands for \
                       bytes that could not be read]";

#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: usize,
    pub for_model: bool,
}

impl Room {
    pub fn of(request: &ToolRequest<'_>) -> Room {
        let bytes = request.max_output_bytes.min(MAX_VALUE_BYTES / 2);
        Room { bytes, for_model: request.for_model }
    }

    /// Fails if a result of this size would be cut, and the caller could not be told.
    pub fn admit(self, bytes: usize) -> Result<(), Failure> {
        if self.for_model || bytes <= self.bytes {
            return Ok(());
        }
        let most = self.bytes >> 20;
        let why = format!("the result is over {most} MiB, and a program takes it only whole");
        Err(Failure::new(Code::ValueTooLarge, why))
    }

    /// What to add to a text in which some bytes could not be decoded.
    pub fn garbled(self, is_garbled: bool) -> Result<&'static str, Failure> {
        match (is_garbled, self.for_model) {
            (false, _) => Ok(""),
            (true, true) => Ok(GARBLED),
            (true, false) => Err(not_utf_8()),
        }
    }

    /// The text is already redacted.
    pub fn fit(self, text: &str, note: &str) -> Result<String, Failure> {
        self.admit(text.len())?;
        Ok(cut(text, self.bytes.saturating_sub(note.len())) + note)
    }

    /// Bytes as a value of the type, which the runtime checks. A byte-order mark overrules the
    /// encoding.
    pub fn value(
        self,
        bytes: &[u8],
        encoding: &'static Encoding,
        ty: &Type,
        redactor: &Redactor,
    ) -> Result<Value, Failure> {
        let (decoded, _, is_garbled) = encoding.decode(bytes);
        let note = self.garbled(is_garbled)?;
        let text = || Ok(self.fit(&redactor.text(&decoded), note)?.into());
        if is_text(ty) {
            return text();
        }
        let json = (decoded.len() <= MAX_JSON_BYTES).then(|| Value::from_json(&decoded));
        let is_blank = decoded.trim().is_empty();
        match (json, ty.present()) {
            (Some(Ok(value)), Type::Enum { .. }) if value.as_str().is_none() => text(),
            (Some(Ok(value)), _) if value.within_limits() && !is_garbled => {
                Ok(redactor.value(&value))
            }
            _ if is_blank && ty.is_optional() => Ok(Value::Null),
            (Some(Err(_)), Type::Date | Type::Datetime) if !is_garbled => {
                Ok(cut(&redactor.text(decoded.trim()), 300).into())
            }
            (_, Type::Any | Type::Enum { .. }) => text(),
            (_, Type::Dict | Type::Map(_) | Type::Record { .. }) if is_blank => {
                Ok(Value::empty_record())
            }
            _ if is_garbled => Err(not_utf_8()),
            (Some(Ok(_)), _) => {
                Err(Failure::new(Code::ValueTooLarge, "the result nests too deeply"))
            }
            (None, _) => Err(too_much_json()),
            (Some(Err(error)), _) => {
                let start = cut(&redactor.text(&decoded), 300);
                let why = format!("the result should be JSON for {ty} ({error}): {start}");
                Err(Failure::new(Code::TypeMismatch, why))
            }
        }
    }
}

pub fn too_much_json() -> Failure {
    let why = format!("the result is JSON of over {} MiB", MAX_JSON_BYTES >> 20);
    Failure::new(Code::ValueTooLarge, why)
}

fn not_utf_8() -> Failure {
    Failure::new(Code::TypeMismatch, "the text is not UTF-8, and names no other encoding")
}

pub fn is_text(ty: &Type) -> bool {
    *ty.present() == Type::String
}
