//! A model server on a free loopback port, which plays scripted responses and records requests.
//!
//! It needs only `std` and `serde_json`, so that other crates' tests can include it by path.

#![allow(dead_code, reason = "each test binary that includes this file uses a part of it")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// With its query.
    pub(crate) path: String,
    /// The names are in lower case.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: String,
    pub(crate) at: Instant,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("the request's body is JSON")
    }

    fn read(stream: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        // Anything else, such as a TLS handshake, may never send the end of a line.
        reader.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
        let mut lines = (&mut reader).lines().map_while(Result::ok);
        let path = lines.next()?.split(' ').nth(1)?.to_owned();
        let headers = lines.map_while(|line| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        });
        let mut request =
            Request { path, headers: headers.collect(), body: String::new(), at: Instant::now() };
        let length = request.header("content-length").map_or(Ok(0), str::parse).ok()?;
        reader.take(length).read_to_string(&mut request.body).ok()?;
        Some(request)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    chunk_bytes: usize,
    ending: Ending,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Clean,
    Broken,
    Stalled,
    Unanswered,
}

impl Response {
    pub(crate) fn raw(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Response {
        let headers = vec![("content-type".to_owned(), content_type.to_owned())];
        Response { status, headers, body: body.into(), chunk_bytes: 1 << 16, ending: Ending::Clean }
    }

    pub(crate) fn json(status: u16, body: &Value) -> Response {
        Response::raw(status, "application/json", format!("{body:#}"))
    }

    /// An error in the shape that both APIs share.
    pub(crate) fn error(status: u16, kind: &str, message: &str) -> Response {
        Response::json(status, &error_event(kind, message))
    }

    /// A stream of exactly these events. One that has a `type` is named after it, and a string is
    /// sent as it is.
    pub(crate) fn events(events: impl IntoIterator<Item = Value>) -> Response {
        let frame = |event: Value| match (event.as_str(), event["type"].as_str()) {
            (Some(text), _) => format!("data: {text}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        };
        Response::raw(200, "text/event-stream", events.into_iter().map(frame).collect::<String>())
    }

    /// Reads the request, and closes the connection.
    pub(crate) fn unanswered() -> Response {
        Response { ending: Ending::Unanswered, ..Response::events([]) }
    }

    pub(crate) fn header(mut self, name: &str, value: &str) -> Response {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Each HTTP chunk reaches the client's code apart, however TCP groups them.
    pub(crate) fn in_chunks_of(self, chunk_bytes: usize) -> Response {
        Response { chunk_bytes, ..self }
    }

    /// Closes the connection without ending the body.
    pub(crate) fn broken(self) -> Response {
        Response { ending: Ending::Broken, ..self }
    }

    /// Says no more after the body, until the client leaves.
    pub(crate) fn stalled(self) -> Response {
        Response { ending: Ending::Stalled, ..self }
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        if let Ending::Unanswered = self.ending {
            return Ok(());
        }
        stream.set_nodelay(true)?;
        let mut head = format!("HTTP/1.1 {} Scripted\r\n", self.status);
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        head += "transfer-encoding: chunked\r\nconnection: close\r\n\r\n";
        stream.write_all(head.as_bytes())?;
        for chunk in self.body.chunks(self.chunk_bytes) {
            stream.write_all(
                &[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat(),
            )?;
        }
        match self.ending {
            Ending::Clean => stream.write_all(b"0\r\n\r\n"),
            Ending::Stalled => {
                stream.set_read_timeout(Some(Duration::from_secs(60)))?;
                io::copy(&mut stream, &mut io::sink()).map(drop)
            }
            Ending::Broken | Ending::Unanswered => Ok(()),
        }
    }
}

/// It stops when dropped.
pub(crate) struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// One response for each request, in order, and then HTTP 400.
    pub(crate) fn start(responses: impl IntoIterator<Item = Response>) -> Server {
        let script = Mutex::new(Vec::from_iter(responses).into_iter());
        Server::answering(move |_| {
            let next = script.lock().unwrap().next();
            next.unwrap_or_else(|| Response::error(400, "test", "the server has no response left"))
        })
    }

    /// Each request has its own thread.
    pub(crate) fn answering(
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = Server { address, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        let answer = Arc::new(answer);
        thread::spawn(move || {
            let streams = listener.incoming().take_while(|_| !stopped.load(Ordering::SeqCst));
            for stream in streams.flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                thread::spawn(move || {
                    let request = Request::read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    answer(&request).write(&stream).ok()
                });
            }
        });
        server
    }

    /// `http://127.0.0.1:PORT`
    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        drop(TcpStream::connect(self.address));
    }
}

pub(crate) fn error_event(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

/// Chat Completions. A whole reply reports 100 tokens in and 10 out.
pub(crate) mod openai {
    use super::{Response, Value, json};

    pub(crate) fn delta(delta: Value) -> Value {
        json!({"id": "chatcmpl-1", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
    }

    /// One piece of a tool call.
    pub(crate) fn piece(piece: Value) -> Value {
        delta(json!({"tool_calls": [piece]}))
    }

    pub(crate) fn finish(reason: &str) -> Value {
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    }

    pub(crate) fn usage(usage: Value) -> Value {
        json!({"choices": [], "usage": usage})
    }

    /// `chunks`, then the finish, the usage and `[DONE]`.
    pub(crate) fn reply(chunks: impl IntoIterator<Item = Value>, reason: &str) -> Response {
        let counts = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
        Response::events(chunks.into_iter().chain([finish(reason), usage(counts), json!("[DONE]")]))
    }

    pub(crate) fn text(text: &str) -> Response {
        reply([delta(json!({"role": "assistant", "content": text}))], "stop")
    }

    pub(crate) fn call(id: &str, name: &str, arguments: &str) -> Response {
        let opening = json!({"index": 0, "id": id, "type": "function", "function": {"name": name}});
        let rest = json!({"index": 0, "function": {"arguments": arguments}});
        reply([piece(opening), piece(rest)], "tool_calls")
    }
}

/// Messages. A whole reply reports 100 tokens in and 10 out.
pub(crate) mod anthropic {
    use super::{Response, Value, json};

    /// A block as it starts, and its deltas.
    pub(crate) type Block = (Value, Vec<Value>);

    pub(crate) fn text_block(text: &str) -> Block {
        (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})])
    }

    pub(crate) fn thinking_block(thinking: &str, signature: &str) -> Block {
        let deltas = vec![
            json!({"type": "thinking_delta", "thinking": thinking}),
            json!({"type": "signature_delta", "signature": signature}),
        ];
        (json!({"type": "thinking", "thinking": ""}), deltas)
    }

    pub(crate) fn call_block(id: &str, name: &str, arguments: &str) -> Block {
        let deltas = arguments.split_inclusive(':');
        let deltas = deltas.map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        (json!({"type": "tool_use", "id": id, "name": name, "input": {}}), deltas.collect())
    }

    /// The events of a reply, up to the end of its blocks.
    pub(crate) fn opening(usage: Value, blocks: impl IntoIterator<Item = Block>) -> Vec<Value> {
        let message = json!({"id": "msg_1", "role": "assistant", "content": [], "usage": usage});
        let mut events =
            vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            for delta in deltas {
                events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events
    }

    pub(crate) fn closing(reason: &str, usage: Value) -> Vec<Value> {
        let delta =
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage});
        vec![delta, json!({"type": "message_stop"})]
    }

    pub(crate) fn reply(blocks: impl IntoIterator<Item = Block>, reason: &str) -> Response {
        let opening = opening(json!({"input_tokens": 100, "output_tokens": 1}), blocks);
        Response::events([opening, closing(reason, json!({"output_tokens": 10}))].concat())
    }

    pub(crate) fn text(text: &str) -> Response {
        reply([text_block(text)], "end_turn")
    }

    pub(crate) fn call(id: &str, name: &str, arguments: &str) -> Response {
        reply([call_block(id, name, arguments)], "tool_use")
    }
}

/// Responses. A whole reply reports 100 tokens in and 10 out.
pub(crate) mod responses {
    use super::{Response, Value, json};

    pub(crate) fn message(text: &str) -> Value {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        json!({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    }

    pub(crate) fn function_call(id: &str, name: &str, arguments: &str) -> Value {
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
    }

    pub(crate) fn reasoning(sealed: &str) -> Value {
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed})
    }

    /// `ending` has the fields of the last event's response.
    pub(crate) fn ended(items: &[Value], mut ending: Value) -> Response {
        let events = items.iter().flat_map(|item| {
            let text = item["content"][0]["text"].as_str();
            let delta = text.map(|it| json!({"type": "response.output_text.delta", "delta": it}));
            delta.into_iter().chain([json!({"type": "response.output_item.done", "item": item})])
        });
        let kind = format!("response.{}", ending["status"].as_str().unwrap());
        if ending["usage"].is_null() {
            ending["usage"] = json!({"input_tokens": 100, "output_tokens": 10});
        }
        Response::events(events.chain([json!({"type": kind, "response": ending})]))
    }

    pub(crate) fn reply(items: &[Value]) -> Response {
        ended(items, json!({"status": "completed"}))
    }

    pub(crate) fn text(text: &str) -> Response {
        reply(&[message(text)])
    }

    pub(crate) fn call(id: &str, name: &str, arguments: &str) -> Response {
        reply(&[function_call(id, name, arguments)])
    }
}

/// Ollama's own API. A whole reply reports 100 tokens in and 10 out.
pub(crate) mod ollama {
    use super::{Response, Value, json};

    pub(crate) fn reply(messages: &[Value], reason: &str) -> Response {
        let lines = messages.iter().map(|message| json!({"message": message, "done": false}));
        let end = json!({
            "done": true, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10,
        });
        let body: String = lines.chain([end]).map(|line| format!("{line}\n")).collect();
        Response::raw(200, "application/x-ndjson", body)
    }

    pub(crate) fn text(text: &str) -> Response {
        reply(&[json!({"content": text})], "stop")
    }

    pub(crate) fn call(id: &str, name: &str, arguments: &str) -> Response {
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let call = json!({"id": id, "function": {"name": name, "arguments": arguments}});
        reply(&[json!({"tool_calls": [call]})], "stop")
    }
}
