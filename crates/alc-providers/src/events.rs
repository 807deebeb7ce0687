//! Splits a reply's bytes into server-sent events or lines of JSON, or takes them as one document.
//!
//! Each byte is looked at once, however the chunks fall. The content type plays no part, since
//! servers get it wrong.

use std::mem::take;

use serde_json::Value;

pub(crate) enum Event {
    Piece(Value),
    Whole(Value),
    Error(Value),
    Garbled(String),
    Done,
}

#[derive(Default)]
pub(crate) struct Events {
    /// Each line is an event.
    in_lines: bool,
    line: Vec<u8>,
    after_cr: bool,
    data: String,
    named_error: bool,
    streamed: bool,
    /// The lines that belong to no event.
    document: String,
}

impl Events {
    pub(crate) fn new(in_lines: bool) -> Events {
        Events { in_lines, ..Events::default() }
    }

    pub(crate) fn feed(&mut self, chunk: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for &byte in chunk {
            match byte {
                b'\n' if self.after_cr => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_cr = byte == b'\r';
        }
        events
    }

    pub(crate) fn end(&mut self) -> Vec<Event> {
        let mut events: Vec<Event> = self.end_line().into_iter().chain(self.end_event()).collect();
        if !self.streamed && !self.document.trim().is_empty() {
            events.push(parse(take(&mut self.document), Event::Whole));
        }
        events
    }

    fn end_line(&mut self) -> Option<Event> {
        let bytes = take(&mut self.line);
        let line = &*alc_ir::decode_text_lossy(&bytes);
        match line.split_once(':') {
            None if line.is_empty() => return self.end_event(),
            _ if self.in_lines => return Some(parse(line.to_owned(), Event::Piece)),
            Some(("data", data)) => self.data.extend([data, "\n"]),
            Some(("event", name)) => self.named_error = name.trim() == "error",
            // llama.cpp reports a fault in a field of its own.
            Some(("error", error)) => {
                self.named_error = true;
                self.data.push_str(error);
            }
            Some(("" | "id" | "retry", _)) => {}
            _ => self.document.extend([line, "\n"]),
        }
        None
    }

    fn end_event(&mut self) -> Option<Event> {
        let (data, named_error) = (take(&mut self.data), take(&mut self.named_error));
        let event = match data.trim() {
            "" => return None,
            "[DONE]" => Event::Done,
            text if named_error => Event::Error(serde_json::from_str(text).unwrap_or(text.into())),
            _ => parse(data, Event::Piece),
        };
        self.streamed = true;
        Some(event)
    }
}

fn parse(text: String, event: fn(Value) -> Event) -> Event {
    match crate::calls::read_exactly(&text) {
        Ok(json) if !json["error"].is_null() || json["object"] == "error" => Event::Error(json),
        Ok(json) if json["type"] == "error" => Event::Error(json),
        Ok(mut json) if json["response"]["error"].is_object() => {
            Event::Error(json["response"].take())
        }
        Ok(json) if json["type"] == "message_stop" => Event::Done,
        Ok(json) => event(json),
        Err(_) => Event::Garbled(text),
    }
}
