//! An image or a PDF, as an input.

use std::path::Path;

use alc_ports::Code;
use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::Error;

const LARGEST: u64 = 20 << 20;

/// The value of an `image` or a `file`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    #[serde(rename = "$file")]
    inner: Inner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Inner {
    name: String,
    media_type: String,
    base64: String,
}

impl File {
    /// A PNG, JPEG, GIF, WebP or PDF of at most 20 MiB. Its content decides, and not its name.
    pub fn new(name: impl Into<String>, bytes: &[u8]) -> Result<File, Error> {
        let name = name.into();
        let invalid = |problem| Error::new(Code::InvalidInput, format!("{name} {problem}"));
        if bytes.len() as u64 > LARGEST {
            return Err(invalid("is larger than 20 MiB"));
        }
        let media_type = alc_tools::media_type(bytes)
            .ok_or_else(|| invalid("is not a PNG, JPEG, GIF, WebP or PDF"))?
            .to_owned();
        Ok(File {
            inner: Inner {
                name,
                media_type,
                base64: base64::engine::general_purpose::STANDARD.encode(bytes),
            },
        })
    }

    pub fn read(path: impl AsRef<Path>) -> Result<File, Error> {
        use std::io::Read;
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
        read.map_err(|error| {
            Error::new(Code::Io, format!("cannot read {}: {error}", path.display()))
        })?;
        File::new(path.file_name().unwrap_or_default().to_string_lossy(), &bytes)
    }

    pub fn name(&self) -> &str {
        &self.inner.name
    }

    pub fn media_type(&self) -> &str {
        &self.inner.media_type
    }

    pub fn bytes(&self) -> Vec<u8> {
        base64::engine::general_purpose::STANDARD.decode(&self.inner.base64).unwrap_or_default()
    }
}
