//! The model that every contender calls. It asks for one note a turn, and times the replies.
//!
//! Unlike the tests' server it keeps connections open, as a vendor does, and keeps no request.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Barrier;

pub(super) const ANSWER: &str = "done";
const NOTE_ENDS: &str = "End of note";

/// The name and the text, of about 500 bytes, of the note that is read in `turn`.
pub(crate) fn note(turn: usize) -> (String, String) {
    let line = format!("Order {turn:03} left the depot on time, and the customer has been told. ");
    (format!("note-{turn}.txt"), format!("{}{NOTE_ENDS} {turn:03}", line.repeat(7)))
}

#[derive(Default)]
pub(super) struct Log {
    pub(super) arrivals: Vec<Instant>,
    /// When each reply was about to be written.
    pub(super) departures: Vec<Instant>,
    pub(super) faults: Vec<String>,
}

struct Script {
    turns: usize,
    /// No run gets its first reply until all have asked, so they are all in flight at once.
    all_began: Barrier,
    log: Mutex<Log>,
}

pub(crate) struct Model {
    pub(crate) url: String,
    script: Arc<Script>,
    runtime: Runtime,
}

impl Model {
    /// For `runs` runs, each of which calls the tool in `turns` turns and answers in the next.
    pub(crate) fn start(runs: usize, turns: usize) -> Model {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(async {
            let socket = TcpSocket::new_v4().unwrap();
            socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
            socket.listen(4096).unwrap()
        });
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let script =
            Arc::new(Script { turns, all_began: Barrier::new(runs), log: Mutex::default() });
        let shared = script.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(shared.clone().serve(stream));
            }
        });
        Model { url, script, runtime }
    }

    pub(super) fn stop(self) -> Log {
        drop(self.runtime);
        std::mem::take(&mut self.script.log.lock().unwrap())
    }
}

impl Script {
    async fn serve(self: Arc<Self>, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        loop {
            let body = read_body(&mut stream).await?;
            self.log.lock().unwrap().arrivals.push(Instant::now());
            let turn = body.matches("\"tool_call_id\"").count();
            if body.matches(NOTE_ENDS).count() != turn {
                self.fault(format!("turn {turn} lacks some of the notes that were read"));
            }
            let patience = Duration::from_secs(120);
            if turn == 0 && tokio::time::timeout(patience, self.all_began.wait()).await.is_err() {
                self.fault("the runs were never all in flight at once".to_owned());
            }
            let (kind, reply) = self.reply(&body, turn);
            let length = reply.len();
            let response = format!(
                "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\n\r\n{reply}"
            );
            self.log.lock().unwrap().departures.push(Instant::now());
            stream.write_all(response.as_bytes()).await?;
        }
    }

    fn fault(&self, fault: String) {
        self.log.lock().unwrap().faults.push(fault);
    }

    /// Its content type and its body: a stream only if the request asks for one.
    fn reply(&self, request: &str, turn: usize) -> (&'static str, String) {
        let (message, reason) = if turn < self.turns {
            let name = if request.contains("\"read_file\"") { "read_file" } else { "read-file" };
            let arguments = json!({"path": note(turn).0}).to_string();
            let call = json!({
                "index": 0, "id": format!("call_{turn}"), "type": "function",
                "function": {"name": name, "arguments": arguments},
            });
            (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        } else {
            (json!({"role": "assistant", "content": ANSWER}), "stop")
        };
        let tokens = request.len() / 4;
        let completion = |object: &str, field: &str| -> Value {
            json!({
                "id": format!("chatcmpl-{turn}"), "object": object, "created": 1_700_000_000,
                "model": "gpt-5.2",
                "choices": [{"index": 0, field: message, "finish_reason": reason}],
                "usage": {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10},
            })
        };
        if request.contains("\"stream\":true") {
            let chunk = completion("chat.completion.chunk", "delta");
            ("text/event-stream", format!("data: {chunk}\n\ndata: [DONE]\n\n"))
        } else {
            ("application/json", completion("chat.completion", "message").to_string())
        }
    }
}

async fn read_body(stream: &mut BufReader<TcpStream>) -> io::Result<String> {
    let (mut line, mut length) = (String::new(), 0);
    while line != "\r\n" {
        line.clear();
        if stream.read_line(&mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(value) = line.to_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await?;
    String::from_utf8(body).map_err(io::Error::other)
}
