//! A request's messages, in the order in which they are sent, each with its attachments.

use alc_runtime::ports::{Attachment, Message, ModelRequest, Reply, ToolResult};

#[derive(Clone, Copy)]
pub(crate) enum Said<'a> {
    User(&'a str, &'a [Attachment]),
    Assistant(&'a Reply),
    Results(&'a [ToolResult]),
}

/// One for each message: the examples, what came earlier, and the history.
pub(crate) fn all<'a>(request: &ModelRequest<'a>) -> impl Iterator<Item = Said<'a>> {
    let before = request.examples.iter().chain(request.earlier);
    before.map(|message| said(message, &[])).chain(history(request))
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
