//! An answer as the content of a result: its text, and then each of its images and PDFs.

use alc_ir::{FILE_KEY, Type, Value};
use rmcp::model::{ContentBlock, ResourceContents};

fn block(value: &Value) -> Option<ContentBlock> {
    let file = value.get(FILE_KEY).filter(|_| Type::File.conform(value).is_ok())?;
    let [hash, kind, base64] = ["hash", "media_type", "base64"].map(|it| file.get(it)?.as_str());
    Some(match kind? {
        kind if kind.starts_with("image/") => ContentBlock::image(base64?, kind),
        kind => {
            let blob = ResourceContents::blob(base64?, format!("urn:sha256:{}", hash?));
            ContentBlock::resource(blob.with_mime_type(kind))
        }
    })
}

/// `value` without the content of its files, which goes to `blocks`.
fn set_apart(value: &Value, blocks: &mut Vec<ContentBlock>) -> Value {
    let Some(own) = block(value) else { return value.map_parts(|part| set_apart(part, blocks)) };
    blocks.push(own);
    value.map_parts(|file| {
        let kept = file.fields().filter(|field| field.0 != "base64");
        Value::record(kept.map(|(name, part)| (name, part.clone())))
    })
}

pub(super) fn of(answer: &Value) -> Vec<ContentBlock> {
    let mut blocks = Vec::new();
    let text = set_apart(answer, &mut blocks).to_text();
    blocks.insert(0, ContentBlock::text(text));
    blocks
}
