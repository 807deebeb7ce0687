//! Runs a child to its end, within a time and with its output in bounded memory.

mod host;
mod note;

use std::io;
use std::path::Path;
use std::time::Duration;

use alc_ir::Value;
use alc_ports::{Exit, Launch, Limit, Process, Spawner};
use alc_ports::{Failure, Redactor};
pub use host::Host;
#[cfg(test)]
pub(crate) use host::is_named_like_a_key;
pub use note::CALL_KEY;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::output::Capture;
use crate::room::Room;

/// How long to wait for pipes that a process outside the group still holds.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

pub(crate) struct Streams {
    pub stdout: Capture,
    pub stderr: Capture,
    /// The limit for which its sandbox ended the child.
    pub exceeded: Option<Limit>,
}

impl Streams {
    pub(crate) fn new(cap: usize, redactor: &Redactor) -> Streams {
        let [stdout, stderr] = [(); 2].map(|()| Capture::new(cap, redactor));
        Streams { stdout, stderr, exceeded: None }
    }

    /// The limit that the child passed, in words.
    pub(crate) fn excess(&self, launch: &Launch) -> Option<String> {
        Some(self.exceeded?.describe(&launch.enclosure.as_ref()?.sandbox.limits))
    }

    /// A record whose JSON fits the room. A stream that needs less than half leaves the rest to the
    /// other.
    pub(crate) fn record(
        &self,
        exit: Exit,
        whole: Room,
        redactor: &Redactor,
    ) -> Result<Value, Failure> {
        let (cap, note) = (whole.bytes, whole.garbled(self.stdout.is_garbled())?);
        whole.admit(self.stdout.total() + self.stderr.total())?;
        let code = match exit {
            Exit::Code(code) => code,
            Exit::Signal(signal) => 128 + signal,
        };
        let mut room = cap;
        loop {
            let share = (room / 2).max(room.saturating_sub(self.stdout.total()));
            let stderr = self.stderr.text(share, redactor);
            let stdout = self.stdout.text(room - stderr.len(), redactor);
            let used = stdout.len() + stderr.len();
            let code = Value::Int(code.into());
            let record = Value::record([
                ("exit_code", code),
                ("stdout", (stdout + note).into()),
                ("stderr", stderr.into()),
            ]);
            let length = record.to_json().len();
            if length <= cap || used == 0 || !whole.for_model {
                return Ok(record);
            }
            // Escapes make the JSON longer than the text.
            room = (used as u64 * cap as u64 / length as u64) as usize;
        }
    }

    /// The end of both streams.
    pub(crate) fn last_words(&self, redactor: &Redactor) -> String {
        format!("{}\n{}", self.stdout.end(redactor), self.stderr.end(redactor)).trim().to_owned()
    }
}

/// Runs the line with bash, or with sh where there is none.
pub(crate) fn shell(line: &str, dir: &Path, key: &str) -> Launch {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let has_bash = std::env::split_paths(&path).any(|folder| folder.join("bash").is_file());
    Launch::new(if has_bash { "bash" } else { "sh" }, ["-c", "--", line], dir, key)
}

/// Gives `None` on a timeout, and an error only if the program did not start.
pub(crate) async fn run(
    spawner: &dyn Spawner,
    launch: &Launch,
    input: &[u8],
    timeout: Duration,
    streams: &mut Streams,
) -> io::Result<Option<Exit>> {
    let Process { mut stdin, stdout, stderr, mut group } = spawner.spawn(launch).await?;
    let feed = async move {
        // A program need not read its input.
        stdin.write_all(input).await.ok();
    };
    let Streams { stdout: out, stderr: err, exceeded } = streams;
    let mut pipes = std::pin::pin!(async {
        tokio::join!(feed, drain(stdout, out), drain(stderr, err));
    });
    let mut waited = std::pin::pin!(async move {
        let exit = tokio::time::timeout(timeout, group.wait()).await;
        *exceeded = group.exceeded();
        // Its background children end here, and so let go of the pipes.
        drop(group);
        exit.ok().and_then(Result::ok)
    });
    tokio::select! {
        () = &mut pipes => Ok(waited.await),
        exit = &mut waited => {
            tokio::time::timeout(LAST_OUTPUT, pipes).await.ok();
            Ok(exit)
        }
    }
}

async fn drain(mut pipe: impl AsyncRead + Unpin, capture: &mut Capture) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
        capture.push(&buffer[..read]);
    }
}
