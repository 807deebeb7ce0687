//! The parts of a reply that holds reasoning must go back in their order. So its text and its
//! calls keep their places among them, without being stored twice.

use alc_ports::{Opaque, Reply, ToolCall};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Slot {
    /// So many bytes of the text.
    Text(usize),
    /// OpenAI's label for the text that follows.
    Phase(String),
    Call,
    Verbatim(alc_ir::Value),
}

pub(crate) enum Piece<'a> {
    /// It is not blank. With its phase.
    Text(&'a str, Option<String>),
    Call(&'a ToolCall),
    Verbatim(alc_ir::Value),
}

/// `None` if the text and the calls say it all.
pub(crate) fn keep(slots: &[Slot], origin: String) -> Option<Opaque> {
    let says_more = slots.iter().any(|slot| matches!(slot, Slot::Verbatim(_) | Slot::Phase(_)));
    says_more.then(|| Opaque { origin, data: serde_json::json!(slots).to_string() })
}

pub(crate) fn pieces(reply: &Reply, slots: Vec<Slot>) -> Vec<Piece<'_>> {
    let (mut text, mut calls) = (reply.text.as_str(), reply.calls.iter().map(Piece::Call));
    let mut texts_left = slots.iter().filter(|slot| matches!(slot, Slot::Text(_))).count();
    let (mut pieces, mut phase) = (Vec::new(), None);
    for slot in slots {
        match slot {
            Slot::Verbatim(block) => pieces.push(Piece::Verbatim(block)),
            Slot::Phase(name) => phase = Some(name),
            Slot::Call => pieces.extend(calls.next()),
            Slot::Text(bytes) => {
                // Redaction may have changed the text's length, so the last slot takes the rest.
                texts_left -= 1;
                let end =
                    if texts_left == 0 { text.len() } else { text.floor_char_boundary(bytes) };
                let piece;
                (piece, text) = text.split_at(end);
                pieces.push(Piece::Text(piece, phase.take()));
            }
        }
    }
    pieces.extend([Piece::Text(text, None)].into_iter().chain(calls));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text, _) if text.trim().is_empty()));
    pieces
}
