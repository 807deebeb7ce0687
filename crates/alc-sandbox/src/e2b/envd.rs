//! The daemon inside an E2B sandbox: files over HTTP, and processes over the Connect protocol.

use std::io;
use std::time::Duration;

use alc_net::header::{CONTENT_TYPE, HeaderMap};
use alc_net::{Client, Method, RequestBuilder, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::remote::{self, PATIENCE};
use crate::unavailable;

pub(super) const PORT: u16 = 49983;
const NAME: &str = "the sandbox's daemon";
/// The user `root`, with no password.
const AS_ROOT: &str = "Basic cm9vdDo=";
const TRANSFER: Duration = Duration::from_secs(600);
const MAX_MESSAGE: usize = 16 << 20;
const END_OF_STREAM: u8 = 2;

pub(super) struct Envd {
    pub client: Client,
    pub url: String,
    pub headers: HeaderMap,
}

pub(super) enum Event {
    Started(u64),
    Output {
        is_stderr: bool,
        bytes: Vec<u8>,
    },
    Exited(i32),
    /// With the system's words for the signal.
    Killed(String),
}

pub(super) struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Envd {
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request_to(method, &format!("{}{path}", self.url));
        request.headers(self.headers.clone()).header("authorization", AS_ROOT)
    }

    pub(super) async fn upload(&self, path: &str, content: &[u8]) -> io::Result<()> {
        // No content holds its own hash.
        let boundary = alc_ir::sha256_hex(content);
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{path}\"\r\nContent-Type: application/octet-stream\r\n\r\n"
        );
        let body =
            [head.as_bytes(), content, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
        let kind = format!("multipart/form-data; boundary={boundary}");
        let kind = (CONTENT_TYPE, kind.try_into().map_err(io::Error::other)?);
        let request = self.request(Method::POST, &format!("/files?path={path}&username=root"));
        let request = request.headers(HeaderMap::from_iter([kind]));
        remote::send(NAME, request.body(body).timeout(TRANSFER)).await.map(drop)
    }

    pub(super) async fn download(&self, path: &str, most: usize) -> io::Result<Vec<u8>> {
        let request = self.request(Method::GET, &format!("/files?path={path}&username=root"));
        let mut response = remote::send(NAME, request.timeout(TRANSFER)).await?;
        let mut content = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|e| remote::unreachable(NAME, &e))? {
            content.extend_from_slice(&chunk);
            if content.len() > most {
                return Err(io::Error::other(format!("its files pass {} MB", most >> 20)));
            }
        }
        Ok(content)
    }

    fn procedure(&self, name: &str) -> RequestBuilder {
        let request = self.request(Method::POST, &format!("/process.Process/{name}"));
        request.header("connect-protocol-version", "1")
    }

    /// `process` is a `ProcessConfig`.
    pub(super) async fn start(&self, process: Value, has_input: bool) -> io::Result<Events> {
        let message = json!({"process": process, "stdin": has_input}).to_string();
        let body = [&[0][..], &(message.len() as u32).to_be_bytes(), message.as_bytes()].concat();
        let request = self
            .procedure("Start")
            .header("content-type", "application/connect+json")
            .header("keepalive-ping-interval", "50");
        let response = tokio::time::timeout(PATIENCE, remote::send(NAME, request.body(body)));
        Ok(Events { response: response.await??, unread: Vec::new() })
    }

    /// With no bytes, it closes the input.
    pub(super) async fn feed(&self, id: u64, bytes: &[u8]) -> io::Result<()> {
        let (name, body) = if bytes.is_empty() {
            ("CloseStdin", json!({"process": {"pid": id}}))
        } else {
            (
                "SendInput",
                json!({"process": {"pid": id}, "input": {"stdin": STANDARD.encode(bytes)}}),
            )
        };
        remote::send(NAME, remote::with_json(self.procedure(name), &body)).await.map(drop)
    }

    /// Runs `tar` as root, to its end.
    pub(super) async fn tar(&self, args: &[String]) -> io::Result<()> {
        let mut events = self.start(json!({"cmd": "tar", "args": args, "cwd": "/"}), false).await?;
        let mut said = Vec::new();
        loop {
            match tokio::time::timeout(TRANSFER, events.next()).await?? {
                Event::Started(_) => {}
                Event::Output { bytes, .. } => said = bytes,
                // 1 means that a file changed as it was read.
                Event::Exited(0 | 1) => return Ok(()),
                Event::Exited(_) | Event::Killed(_) => {
                    let said = String::from_utf8_lossy(&said);
                    return Err(unavailable(format!("`tar` failed in it: {}", said.trim())));
                }
            }
        }
    }
}

impl Events {
    async fn fill(&mut self, length: usize) -> io::Result<()> {
        while self.unread.len() < length {
            let chunk = self.response.chunk().await.map_err(|e| remote::unreachable(NAME, &e))?;
            self.unread.extend_from_slice(&chunk.ok_or_else(|| unavailable("its stream ended"))?);
        }
        Ok(())
    }

    /// A message is a byte of flags, a big-endian length, and that much JSON.
    async fn message(&mut self) -> io::Result<Value> {
        self.fill(5).await?;
        let length = self.unread[1..5].iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte));
        if length > MAX_MESSAGE {
            return Err(unavailable(format!("{NAME} does not speak the Connect protocol")));
        }
        self.fill(5 + length).await?;
        let frame: Vec<u8> = self.unread.drain(..5 + length).collect();
        let message: Value = serde_json::from_slice(&frame[5..]).map_err(io::Error::other)?;
        if frame[0] & END_OF_STREAM == 0 {
            return Ok(message);
        }
        Err(unavailable(message["error"]["message"].as_str().unwrap_or("its stream ended")))
    }

    /// The JSON leaves out a field that is zero or false.
    pub(super) async fn next(&mut self) -> io::Result<Event> {
        loop {
            let message = self.message().await?;
            let (event, end) = (&message["event"], &message["event"]["end"]);
            if let Some(id) = event["start"]["pid"].as_u64() {
                return Ok(Event::Started(id));
            } else if end["exited"] == true {
                return Ok(Event::Exited(end["exitCode"].as_i64().unwrap_or(0) as i32));
            } else if end.is_object() {
                return Ok(Event::Killed(end["status"].as_str().unwrap_or_default().to_owned()));
            }
            for (name, is_stderr) in [("stdout", false), ("stderr", true)] {
                if let Some(data) = event["data"][name].as_str() {
                    let bytes = STANDARD.decode(data).map_err(|e| unavailable(e.to_string()))?;
                    return Ok(Event::Output { is_stderr, bytes });
                }
            }
        }
    }
}
