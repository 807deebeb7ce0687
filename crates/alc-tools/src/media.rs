//! The kinds of file that a model can be shown.

use alc_ir::{FILE_KEY, Value};
use alc_ports::{Failure, Redactor};
use base64::Engine;

use crate::request::{failed, refused};

pub const MAX_BYTES: usize = 20 << 20;
/// All that [`media_type`] looks at.
pub const SIGNATURE_BYTES: usize = 12;

/// The media type of a PNG, JPEG, GIF, WebP or PDF, by its first bytes.
pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
        _ => return None,
    })
}

/// The bytes as a tool's result, or `None` if they are neither an image nor a PDF.
pub fn file(name: &str, bytes: &[u8], redactor: &Redactor) -> Option<Result<Value, Failure>> {
    let (media_type, name) = (media_type(bytes)?, redactor.text(name));
    if bytes.len() > MAX_BYTES {
        return Some(Err(failed(format!("`{name}` is over {} MiB", MAX_BYTES >> 20))));
    } else if redactor.longest() > 0 {
        let text = String::from_utf8_lossy(bytes);
        if redactor.text(&text) != text {
            return Some(Err(refused(format!("`{name}` holds a secret, which cannot be masked"))));
        }
    }
    let file = Value::record([
        ("name", name.as_ref().into()),
        ("media_type", media_type.into()),
        ("base64", base64::engine::general_purpose::STANDARD.encode(bytes).into()),
    ]);
    Some(Ok(Value::record([(FILE_KEY, file)])))
}
