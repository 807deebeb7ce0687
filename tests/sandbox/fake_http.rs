//! Enough HTTP for fakes that take binary bodies, stream, and take over their connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::Mutex;

use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) struct Request {
    /// The method, and the path with its query.
    pub(super) line: String,
    headers: Vec<String>,
    pub(super) body: Vec<u8>,
}

impl Request {
    pub(super) fn read(stream: impl Read) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        let lines = (&mut reader).lines().map_while(Result::ok);
        let mut lines = lines.take_while(|line| !line.is_empty());
        let line = lines.next()?.strip_suffix(" HTTP/1.1")?.to_owned();
        let mut request = Request { line, headers: lines.collect(), body: Vec::new() };
        request.body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut request.body).ok()?;
        Some(request)
    }

    /// Empty for one that is not there.
    pub(super) fn header(&self, name: &str) -> &str {
        let values = self.headers.iter().filter_map(|line| line.split_once(": "));
        values.filter(|header| header.0 == name).map(|header| header.1).next().unwrap_or_default()
    }

    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// The body is whatever is written until the connection closes.
pub(super) fn respond(mut stream: impl Write, status: u16, body: impl AsRef<[u8]>) {
    let head = format!("HTTP/1.1 {status} Fake\r\nconnection: close\r\n\r\n");
    stream.write_all(&[head.as_bytes(), body.as_ref()].concat()).ok();
}

/// Sends the child's output until it ends. `frame` is told which pieces are of stderr.
pub(super) fn relay(child: &mut Child, to: impl Write + Send, frame: fn(bool, &[u8]) -> Vec<u8>) {
    let (to, stdout, stderr) = (Mutex::new(to), child.stdout.take(), child.stderr.take());
    let pump = |is_stderr, pipe: &mut dyn Read| {
        let mut buffer = [0; 3000];
        while let Ok(read @ 1..) = pipe.read(&mut buffer) {
            // In two parts, as a network may deliver it.
            let (frame, mut to) = (frame(is_stderr, &buffer[..read]), to.lock().unwrap());
            to.write_all(&frame[..3]).and_then(|()| to.write_all(&frame[3..])).ok();
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pump(true, &mut stderr.unwrap()));
        pump(false, &mut stdout.unwrap());
    });
}

pub(super) fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}
