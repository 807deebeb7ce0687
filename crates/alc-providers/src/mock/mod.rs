//! A model that follows a script, or echoes its input.

mod script;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use alc_ir::{Tokens, Value};
use alc_ports::{Attachment, Message, Model, ModelError, ModelRequest, Reply};
use alc_ports::{Code, Failure};
use async_trait::async_trait;
use script::Entry;

use crate::transcript::{self, Said};
use crate::{calls, faults};

/// An id is this and the number of its entry, which is how a resumed run finds its place.
const ID_PREFIX: &str = "script-";
const BYTES_PER_TOKEN: usize = 4;

pub struct Mock {
    script: Option<Vec<Entry>>,
    unused: Mutex<BTreeSet<usize>>,
}

impl Mock {
    /// Answers with the first user message of the history.
    pub fn echo() -> Mock {
        Mock { script: None, unused: Mutex::default() }
    }

    /// Answers each request with the first unused entry that fits it.
    pub fn scripted(replies: &[Value]) -> Result<Mock, Failure> {
        let unused = Mutex::new((0..replies.len()).collect());
        Ok(Mock { script: Some(script::entries(replies)?), unused })
    }

    /// The entries of a script file, checked.
    pub fn parse_script(text: &str) -> Result<Vec<Value>, Failure> {
        let replies: Vec<Value> = alc_ir::from_stored_json(&alc_ir::decode_text_lossy(
            text.as_bytes(),
        ))
        .map_err(|error| {
            Failure::new(Code::Script, format!("the script is not a JSON array: {error}"))
        })?;
        script::entries(&replies)?;
        Ok(replies)
    }

    fn unused(&self) -> MutexGuard<'_, BTreeSet<usize>> {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, script: &[Entry], request: &ModelRequest<'_>) -> Result<usize, Failure> {
        let status = match request.history.last() {
            Some(Message::Status(status)) => Some(status.as_str()),
            _ => None,
        };
        let ends = [user_texts(request).next(), user_texts(request).next_back(), status];
        let earlier = transcript::all(request).skip(request.examples.len());
        let earlier = earlier.take(request.earlier.len()).flat_map(texts);
        let seen: Vec<&str> = ends.into_iter().flatten().chain(earlier).collect();
        let fits = |entry: &Entry| {
            let said = |wanted: &String| seen.iter().any(|text| text.contains(wanted));
            entry.agent.as_ref().is_none_or(|agent| agent == request.agent)
                && entry.wanted.as_ref().is_none_or(said)
        };
        let mut unused = self.unused();
        let Some(&index) = unused.iter().find(|index| fits(&script[**index])) else {
            let mut message = format!("the script has no reply left for `{}`", request.agent);
            if let Some(first) = unused.first() {
                let number = first + 1;
                message += &format!(": the `agent` or `match` of entry {number} does not fit");
            }
            return Err(Failure::new(Code::Script, message));
        };
        if !script[index].repeat {
            unused.remove(&index);
        }
        Ok(index)
    }

    async fn play(
        &self,
        script: &[Entry],
        request: &ModelRequest<'_>,
    ) -> Result<Reply, ModelError> {
        let index = self.take(script, request)?;
        let (entry, id) = (&script[index], Some(format!("{ID_PREFIX}{}", index + 1)));
        if !entry.delay.is_zero() {
            tokio::time::sleep(entry.delay).await;
        }
        let Some(status) = entry.error else {
            return Ok(Reply { id, ..entry.reply.clone() });
        };
        let mut error = faults::of_status(status, &entry.reply.text);
        error.failure.message += &format!(" (entry {} of the script)", index + 1);
        Err(ModelError { retry_after: Some(Duration::ZERO), id, ..error })
    }
}

#[async_trait]
impl Model for Mock {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let mut reply = match &self.script {
            Some(script) => self.play(script, request).await?,
            None => {
                let text = user_texts(request).next().unwrap_or_default().to_owned();
                Reply { text, ..Reply::default() }
            }
        };
        calls::make_ready(&mut reply.calls, request);

        reply.tokens = Some(Tokens {
            input: tokens(request_bytes(request)),
            output: tokens(reply_bytes(&reply)).min(request.output_cap.into()),
            ..Tokens::default()
        });
        if !reply.text.is_empty() {
            on_text(&reply.text);
        }
        Ok(reply)
    }

    async fn count(&self, request: &ModelRequest<'_>) -> Result<Option<u64>, ModelError> {
        Ok(Some(tokens(request_bytes(request))))
    }

    fn already_served(&self, ids: &[&str]) {
        let script = self.script.as_deref().unwrap_or_default();
        let index = |id: &&str| id.strip_prefix(ID_PREFIX)?.parse::<usize>().ok()?.checked_sub(1);
        let mut unused = self.unused();
        for index in ids.iter().filter_map(index) {
            if script.get(index).is_some_and(|entry| !entry.repeat) {
                unused.remove(&index);
            }
        }
    }
}

fn tokens(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

fn user_texts<'a>(request: &ModelRequest<'a>) -> impl DoubleEndedIterator<Item = &'a str> {
    transcript::history(request).filter_map(|said| match said {
        Said::User(text, _) => Some(text),
        _ => None,
    })
}

fn texts(said: Said<'_>) -> Vec<&str> {
    match said {
        Said::User(text, _) | Said::Status(text) => vec![text],
        Said::Assistant(reply) => vec![&reply.text],
        Said::Results(results) => results.iter().map(|result| result.text.as_str()).collect(),
    }
}

fn request_bytes(request: &ModelRequest<'_>) -> usize {
    let tools = request.tools.iter().map(|t| t.name.len() + t.description.len() + t.schema.len());
    let with = |text: &str, attachments: &[Attachment]| {
        text.len()
            + attachments.iter().map(|it| it.tokens as usize * BYTES_PER_TOKEN).sum::<usize>()
    };
    let messages = transcript::all(request).map(|said| match said {
        Said::User(text, attachments) => with(text, attachments),
        Said::Status(text) => text.len(),
        Said::Assistant(reply) => reply_bytes(reply),
        Said::Results(results) => results.iter().map(|it| with(&it.text, &it.attachments)).sum(),
    });
    tools.chain(messages).sum::<usize>() + request.system.len()
}

fn reply_bytes(reply: &Reply) -> usize {
    let calls = reply.calls.iter().map(|call| call.name.len() + call.arguments.len());
    reply.text.len() + calls.sum::<usize>()
}
