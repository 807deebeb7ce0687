//! Images and files. The journal holds each one's content once, and values refer to it by hash.

use std::sync::Arc;

use alc_ir::{FILE_KEY, Value, sha256_hex};
use base64::Engine;
use serde::{Deserialize, Serialize};

use alc_ports::Attachment;

use crate::{Event, History};

/// What an image, or a page of a PDF, is taken to cost. Vendors scale an image down to less.
const TOKENS_A_PAGE: u32 = 5000;
/// The size of a PDF that is damaged or locked stands in for its pages.
const BYTES_A_PAGE: usize = 50_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob {
    pub(crate) hash: String,
    name: String,
    media_type: String,
    base64: Arc<str>,
    tokens: u32,
}

fn pages(pdf: &[u8]) -> usize {
    #[cfg(feature = "pdf")]
    if let Ok(pages @ 1..) = lopdf::Document::load_metadata_mem(pdf).map(|it| it.page_count) {
        return pages as usize;
    }
    pdf.len().div_ceil(BYTES_A_PAGE)
}

impl Blob {
    fn of(file: &Value) -> Option<Blob> {
        let (Value::Str(base64), media_type) =
            (file.get("base64")?, file.get("media_type")?.as_str()?)
        else {
            return None;
        };
        let bytes = base64::engine::general_purpose::STANDARD.decode(base64.as_bytes()).ok()?;
        let pages = if media_type == "application/pdf" { pages(&bytes) } else { 1 };
        Some(Blob {
            hash: sha256_hex(&bytes),
            name: file.get("name").map(Value::to_text).unwrap_or_default(),
            media_type: media_type.to_owned(),
            base64: base64.clone(),
            tokens: TOKENS_A_PAGE.saturating_mul(u32::try_from(pages).unwrap_or(u32::MAX)),
        })
    }

    fn reference(&self, with_content: bool) -> Value {
        let fields = [
            ("hash", self.hash.as_str().into()),
            ("name", self.name.as_str().into()),
            ("media_type", self.media_type.as_str().into()),
        ];
        Value::record(
            fields
                .into_iter()
                .chain(with_content.then(|| ("base64", Value::Str(self.base64.clone())))),
        )
    }
}

/// `value`, with the record of each file replaced where `change` gives another.
fn map_files(value: &Value, change: &mut impl FnMut(&Value) -> Option<Value>) -> Value {
    match value {
        Value::Record(_)
            if value.get(FILE_KEY).is_some() && alc_ir::Type::File.conform(value).is_ok() =>
        {
            value
                .get(FILE_KEY)
                .and_then(change)
                .map_or(value.clone(), |file| Value::record([(FILE_KEY, file)]))
        }
        _ => value.map_parts(|part| map_files(part, change)),
    }
}

impl History {
    /// `value` with references in place of content, and the events that store the new content.
    pub fn without_content(&self, value: &Value) -> (Value, Vec<Event>) {
        let (mut events, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let value = map_files(value, &mut |file| {
            let blob = Blob::of(file)?;
            let reference = blob.reference(false);
            if !self.blobs.contains_key(&blob.hash) && seen.insert(blob.hash.clone()) {
                events.push(Event::Blob(Box::new(blob)));
            }
            Some(reference)
        });
        (value, events)
    }

    /// The files that a message refers to, however it was put together.
    pub fn attachments(&self, text: &str) -> Vec<Attachment> {
        let mut found: Vec<_> =
            self.blobs.values().filter_map(|blob| Some((text.find(&blob.hash)?, blob))).collect();
        found.sort_by_key(|found| found.0);
        let attach = |(_, blob): (usize, &Blob)| {
            let Blob { hash, name, media_type, base64, tokens } = blob.clone();
            Attachment { name, media_type, hash, base64, tokens }
        };
        found.into_iter().map(attach).collect()
    }

    /// `value` with the content of its files, for a tool or a caller.
    pub fn with_content(&self, value: &Value) -> Value {
        if self.blobs.is_empty() {
            return value.clone();
        }
        map_files(value, &mut |file| {
            Some(self.blobs.get(file.get("hash")?.as_str()?)?.reference(true))
        })
    }
}
