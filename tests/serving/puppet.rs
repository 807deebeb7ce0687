//! A model server that a test moves by hand, a word at a time, so that nothing rests on timing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::server::eventually;
use crate::support::loopback::openai;

pub(crate) struct Puppet {
    listener: TcpListener,
    pub(crate) url: String,
}

/// A model call that has not been answered.
pub(crate) struct Call {
    stream: TcpStream,
    pub(crate) request: String,
}

impl Puppet {
    pub(crate) fn new() -> Puppet {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Puppet { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    pub(crate) fn flags(&self) -> [&str; 2] {
        ["--base-url", &self.url]
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.listener.accept().is_err()
    }

    #[track_caller]
    pub(crate) fn call(&self) -> Call {
        eventually("the model was called", || self.next_call())
    }

    pub(crate) fn next_call(&self) -> Option<Call> {
        let (mut stream, _) = self.listener.accept().ok()?;
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&stream);
        let head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head: Vec<String> = head.collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut request = String::new();
        reader.take(length.parse().unwrap()).read_to_string(&mut request).unwrap();
        let head =
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
        stream.write_all(head.as_bytes()).unwrap();
        Some(Call { stream, request })
    }
}

impl Call {
    fn send(&mut self, data: impl std::fmt::Display) {
        self.stream.write_all(format!("data: {data}\n\n").as_bytes()).unwrap();
    }

    pub(crate) fn say(&mut self, text: &str) {
        self.send(openai::delta(json!({"content": text})));
    }

    /// It reports 1,500 tokens in, 1,024 of them cached, and 60 out.
    fn end(mut self, reason: &str) {
        self.send(openai::finish(reason));
        self.send(openai::usage(json!({
            "prompt_tokens": 1500, "completion_tokens": 60,
            "prompt_tokens_details": {"cached_tokens": 1024},
        })));
        self.send("[DONE]");
    }

    pub(crate) fn answer(mut self, text: &str) {
        self.say(text);
        self.end("stop");
    }

    /// In one turn, and with no arguments.
    pub(crate) fn use_tools(mut self, names: &[&str]) {
        for (index, name) in names.iter().enumerate() {
            let function = json!({"name": name, "arguments": "{}"});
            self.send(openai::piece(json!({"index": index, "id": name, "function": function})));
        }
        self.end("tool_calls");
    }

    pub(crate) fn use_tool(mut self, name: &str, args: Value) {
        let function = json!({"name": name, "arguments": args.to_string()});
        self.send(openai::piece(json!({"index": 0, "id": name, "function": function})));
        self.end("tool_calls");
    }
}
