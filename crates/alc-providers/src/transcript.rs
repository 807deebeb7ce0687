//! A request's messages, in the order in which they are sent, each with its attachments.

use std::borrow::Cow;

use alc_ports::{Attachment, Message, ModelRequest, Reply, ToolResult};

#[derive(Clone, Copy)]
pub(crate) enum Said<'a> {
    User(&'a str, &'a [Attachment]),
    Assistant(&'a Reply),
    Results(&'a [ToolResult]),
    Status(&'a str),
}

/// One for each message: the examples, what came earlier, and the history.
pub(crate) fn all<'a>(request: &ModelRequest<'a>) -> impl Iterator<Item = Said<'a>> {
    let before = request.examples.iter().chain(request.earlier);
    before.map(|message| said(message, &[])).chain(history(request))
}

/// With each, whether a prefix that a later request can share ends there: the examples' last
/// question, and all that a request has ended with. A message says the same in every request.
pub(crate) fn with_ends<'a>(request: &ModelRequest<'a>) -> impl Iterator<Item = (Said<'a>, bool)> {
    let (mut all, examples) = (all(request).enumerate().peekable(), request.examples.len());
    std::iter::from_fn(move || {
        let (index, said) = all.next()?;
        let is_an_end = index + 2 >= examples && !matches!(all.peek(), Some((_, Said::Status(_))));
        Some((said, is_an_end && !matches!(said, Said::Assistant(_))))
    })
}

/// A reply's text, with any reasoning that stood before it.
pub(crate) fn as_written(reply: &Reply) -> Cow<'_, str> {
    match reply.reasoning.as_str() {
        "" => reply.text.as_str().into(),
        reasoning => format!("{reasoning}{}", reply.text).into(),
    }
}

pub(crate) fn attachments<'a>(request: &ModelRequest<'a>) -> impl Iterator<Item = &'a Attachment> {
    let of = |said| match said {
        Said::User(_, attachments) => attachments.iter().collect(),
        Said::Results(results) => results.iter().flat_map(|result| &result.attachments).collect(),
        Said::Assistant(_) | Said::Status(_) => Vec::new(),
    };
    history(request).flat_map(of)
}

pub(crate) fn history<'a>(request: &ModelRequest<'a>) -> impl DoubleEndedIterator<Item = Said<'a>> {
    let attachments = request.attachments;
    let messages = request.history.iter().enumerate();
    messages.map(move |(index, message)| said(message, if index == 0 { attachments } else { &[] }))
}

/// A user's message with attachments, which `Message` can hold only as the result of no call.
pub(crate) fn user_message(text: String, attachments: Vec<Attachment>) -> Message {
    Message::Results(vec![ToolResult {
        call_id: String::new(),
        text,
        is_error: false,
        attachments,
    }])
}

fn said<'a>(message: &'a Message, attachments: &'a [Attachment]) -> Said<'a> {
    match message {
        Message::User(text) => Said::User(text, attachments),
        Message::Status(text) => Said::Status(text),
        Message::Assistant(reply) => Said::Assistant(reply),
        Message::Results(results) => match &results[..] {
            [only] if only.call_id.is_empty() => Said::User(&only.text, &only.attachments),
            _ => Said::Results(results),
        },
    }
}

pub(crate) fn is_image(attachment: &Attachment) -> bool {
    attachment.media_type.starts_with("image/")
}
