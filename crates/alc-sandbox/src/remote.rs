//! A child that a service runs for us: its streams, and the duty to have it removed.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use alc_ir::SandboxBackend;
use alc_net::{RequestBuilder, Response};
use alc_ports::{Exit, Launch, Limit, Process, ProcessGroup};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncWriteExt, DuplexStream, duplex};
use tokio::task::JoinHandle;

use super::{KILLED, unavailable};
use alc_tools::CALL_KEY;
use alc_tools::Config;

/// For a request that waits on no program.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const REMOVAL: Duration = Duration::from_secs(10);
const PIPE_BYTES: usize = 64 << 10;
const VERSION: u32 = 1;

/// Nothing of this machine's environment means anything there.
pub(crate) fn environment(launch: &Launch) -> impl Iterator<Item = (&str, &str)> {
    let given = launch.env.iter().map(|(name, value)| (&**name, &**value));
    [("HOME", "/tmp"), ("TMPDIR", "/tmp")]
        .into_iter()
        .chain(given)
        .chain([(CALL_KEY, &*launch.key)])
}

pub(crate) fn unreachable(service: &str, error: &alc_net::Error) -> io::Error {
    unavailable(format!("{service} cannot be reached: {}", error.reason()))
}

/// Both services explain a refusal in `message`.
pub(crate) async fn send(service: &str, request: RequestBuilder) -> io::Result<Response> {
    accept(service, exchange(service, request).await?).await
}

pub(crate) async fn exchange(service: &str, request: RequestBuilder) -> io::Result<Response> {
    request.send().await.map_err(|error| unreachable(service, &error))
}

pub(crate) async fn accept(service: &str, response: Response) -> io::Result<Response> {
    let status = response.status();
    if status.is_success() || status.is_informational() {
        return Ok(response);
    }
    let body = json(response).await.unwrap_or_default();
    let message = body["message"].as_str().unwrap_or_default().trim();
    Err(unavailable(format!("{service} answered {}: {message}", status.as_u16())))
}

pub(crate) async fn json(response: Response) -> io::Result<Value> {
    let body = response.bytes().await.map_err(|error| unreachable("it", &error))?;
    serde_json::from_slice(&body).map_err(|_| unavailable("its service's answer is not JSON"))
}

pub(crate) fn with_json(request: RequestBuilder, body: &Value) -> RequestBuilder {
    request.header("content-type", "application/json").body(body.to_string())
}

/// It goes into addresses.
pub(crate) fn identifier(value: &Value) -> io::Result<String> {
    let is_plain = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let id = value.as_str().filter(is_plain).filter(|id| !id.is_empty());
    id.map(str::to_owned).ok_or_else(|| unavailable("its service's answer has no id"))
}

/// What a later process needs to remove a child that outlived a crash.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    version: u32,
    pub backend: SandboxBackend,
    pub id: String,
}

impl Note {
    pub(crate) fn new(backend: SandboxBackend, id: &str) -> Note {
        Note { version: VERSION, backend, id: id.to_owned() }
    }

    fn path(key: &str, config: &Config) -> Option<PathBuf> {
        Some(config.state_dir.as_ref()?.join(format!("{}.sandbox", alc_ir::sha256_hex(key))))
    }

    pub(crate) fn left_by(key: &str, config: &Config) -> Option<Note> {
        let note: Note = serde_json::from_slice(&fs::read(Note::path(key, config)?).ok()?).ok()?;
        (note.version == VERSION).then_some(note)
    }
}

/// Ending it, or dropping it, removes the child.
pub(crate) struct Removal {
    request: Option<RequestBuilder>,
    note: Option<PathBuf>,
}

impl Removal {
    pub(crate) fn new(note: Note, request: RequestBuilder, key: &str, config: &Config) -> Removal {
        let path = Note::path(key, config);
        if let (Some(path), Some(dir)) = (&path, &config.state_dir) {
            let json = serde_json::to_vec(&note).unwrap_or_default();
            fs::create_dir_all(dir).and_then(|()| fs::write(path, json)).ok();
        }
        Removal { request: Some(request), note: path }
    }

    pub(crate) async fn end(&mut self) {
        let Some(request) = self.request.clone() else { return };
        let status = request.timeout(REMOVAL).send().await.map(|response| response.status());
        self.request = None;
        if let (Ok(200..=299 | 404), Some(note)) = (status.map(u16::from), &self.note) {
            fs::remove_file(note).ok();
        }
    }
}

impl Drop for Removal {
    /// It blocks, because a task would not run if alc is about to exit.
    fn drop(&mut self) {
        if self.request.is_some() {
            let end = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                runtime.map(|runtime| runtime.block_on(self.end())).ok();
            };
            std::thread::scope(|scope| drop(std::thread::Builder::new().spawn_scoped(scope, end)));
        }
    }
}

/// The child's ends of its output.
pub(crate) struct Output {
    stdout: DuplexStream,
    stderr: DuplexStream,
}

impl Output {
    pub(crate) async fn write(&mut self, is_stderr: bool, bytes: &[u8]) {
        let stream = if is_stderr { &mut self.stderr } else { &mut self.stdout };
        // Nobody need be reading.
        stream.write_all(bytes).await.ok();
    }

    /// A child whose service broke off counts as killed, since nobody knows how far it got.
    pub(crate) async fn close(mut self, ending: io::Result<Ending>) -> Ending {
        match ending {
            Ok(ending) => ending,
            Err(error) => {
                self.write(true, format!("\nthe sandbox was lost: {error}").as_bytes()).await;
                (KILLED, None)
            }
        }
    }
}

pub(crate) type Ending = (Exit, Option<Limit>);

/// `drive` carries the child's input and output until it ends.
pub(crate) fn process<F: Future<Output = Ending> + Send + 'static>(
    removal: Removal,
    drive: impl FnOnce(DuplexStream, Output) -> F,
) -> Process {
    let [(stdin, input), (stdout, out), (stderr, err)] = [(); 3].map(|()| duplex(PIPE_BYTES));
    let driver = tokio::spawn(drive(input, Output { stdout: out, stderr: err }));
    Process {
        stdin: Box::new(stdin),
        stdout: Box::new(stdout),
        stderr: Box::new(stderr),
        group: Box::new(Group { driver, ending: None, removal }),
    }
}

struct Group {
    driver: JoinHandle<Ending>,
    ending: Option<Ending>,
    removal: Removal,
}

#[async_trait]
impl ProcessGroup for Group {
    async fn wait(&mut self) -> io::Result<Exit> {
        let ending = match self.ending {
            Some(ending) => ending,
            None => (&mut self.driver).await.unwrap_or((KILLED, None)),
        };
        self.ending = Some(ending);
        self.removal.end().await;
        Ok(ending.0)
    }

    fn exceeded(&self) -> Option<Limit> {
        self.ending?.1
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.driver.abort();
    }
}
