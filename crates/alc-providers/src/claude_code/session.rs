//! What `claude` is sent: only the new messages if its session holds the rest, or else all of them.

use alc_ir::sha256_hex;
use alc_ports::{ModelRequest, Opaque, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::anthropic::attachment_block;
use crate::body::kept_for;
use crate::transcript::{self, Said};

/// A message in a session.
#[derive(Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) session: String,
    pub(super) message: String,
}

impl Place {
    pub(super) fn of(line: &Value) -> Option<Place> {
        let text = |field: &str| line[field].as_str().map(str::to_owned);
        Some(Place { session: text("session_id")?, message: text("uuid")? })
    }
}

#[derive(Serialize, Deserialize)]
struct Kept {
    place: Place,
    /// Of all that the session holds up to there. Compression changes it.
    hash: String,
}

pub(super) struct Transcript<'a> {
    request: &'a ModelRequest<'a>,
    messages: Vec<Said<'a>>,
    /// How many of them end with the last reply.
    replied: usize,
    origin: String,
}

impl<'a> Transcript<'a> {
    pub(super) fn of(request: &'a ModelRequest<'a>) -> Transcript<'a> {
        let messages: Vec<Said> = transcript::all(request).collect();
        let last_reply = messages.iter().rposition(|said| matches!(said, Said::Assistant(_)));
        let origin = format!("v1 {}", request.endpoint.label());
        Transcript { request, messages, replied: last_reply.map_or(0, |at| at + 1), origin }
    }

    pub(super) fn resumable(&self) -> Option<Place> {
        let known = &self.messages[..self.replied];
        let Said::Assistant(reply) = known.last()? else { return None };
        let kept = kept_for::<Option<Kept>>(reply, &self.origin)?;
        (kept.hash == self.hash(known.iter().copied())).then_some(kept.place)
    }

    /// One line of `--input-format stream-json`.
    pub(super) fn input(&self, resumed: bool) -> String {
        let mut blocks = Vec::new();
        let text = |text: &str| json!({"type": "text", "text": text});
        for said in &self.messages[if resumed { self.replied } else { 0 }..] {
            if let Said::User(_, attachments) = said {
                blocks.extend(attachments.iter().map(|it| json!(attachment_block(it))));
            }
            blocks.push(text(&tagged(*said)));
        }

        let message = json!({"role": "user", "content": blocks});
        // `client_composed` keeps it from acting on a `/command` or an `@path` in the text.
        json!({"type": "user", "message": message, "client_composed": true}).to_string() + "\n"
    }

    pub(super) fn mark(&self, reply: Reply, place: Option<Place>) -> Reply {
        let opaque = place.map(|place| {
            let hash = self.hash(self.messages.iter().copied().chain([Said::Assistant(&reply)]));
            Opaque { origin: self.origin.clone(), data: json!(Kept { place, hash }).to_string() }
        });
        Reply { opaque, ..reply }
    }

    fn hash<'b>(&self, messages: impl Iterator<Item = Said<'b>>) -> String {
        messages.fold(sha256_hex(self.request.system), |mut hash, said| {
            if let Said::User(_, attachments) = said {
                hash.extend(attachments.iter().map(|it| it.hash.as_str()));
            }
            sha256_hex(&(hash + &tagged(said)))
        })
    }
}

/// It takes only a user's message, so each speaker is named in the text.
fn tagged(said: Said<'_>) -> String {
    let (speaker, text) = match said {
        Said::Status(text) => return text.to_owned(),
        Said::User(text, _) => ("user", text),
        Said::Assistant(reply) => ("assistant", reply.text.as_str()),
        // The text protocol leaves none.
        Said::Results(_) => ("user", ""),
    };
    let text = text.replace(&format!("</{speaker}>"), &format!("<\\/{speaker}>"));
    format!("<{speaker}>\n{text}\n</{speaker}>")
}
