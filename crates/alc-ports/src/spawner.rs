//! The one way in which a child process starts.

use std::io;
use std::path::PathBuf;

use alc_ir::{Sandbox, SandboxLimits};
use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite};

#[async_trait]
pub trait Spawner: Send + Sync {
    /// Starts a program in a process group of its own, with pipes for all three streams. It
    /// inherits no API key and no secret. A sandbox that cannot be enforced is an error of the kind
    /// `Unsupported`, and nothing has started.
    async fn spawn(&self, launch: &Launch) -> io::Result<Process>;

    /// Ends the group of the launch with this key, if it outlived the process that started it.
    async fn reap(&self, key: &str);
}

/// It has no `Debug`, because `env` may hold secrets.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    /// A path, or a bare name to find on `PATH`.
    pub program: PathBuf,
    pub args: Vec<String>,
    pub dir: PathBuf,
    /// Set on top of what the child inherits.
    pub env: Vec<(String, String)>,
    /// The key of the call. The child reads it as `ALC_CALL_KEY`.
    pub key: String,
    /// With none, the child runs on the host.
    pub enclosure: Option<Enclosure>,
}

/// A sandbox, and what a child in it has of this machine's files, under the same paths. It also
/// has the installed programs, and an empty scratch folder at `/tmp` that ends with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Enclosure {
    pub sandbox: Sandbox,
    /// Files and folders to read.
    pub inputs: Vec<PathBuf>,
    /// Folders to read and write, whatever the policy. What is written there stays.
    pub writable: Vec<PathBuf>,
    /// The `.env` files among all those that are not to be hidden.
    pub env_files: Vec<PathBuf>,
}

impl Enclosure {
    pub fn new(sandbox: Sandbox) -> Enclosure {
        Enclosure { sandbox, inputs: Vec::new(), writable: Vec::new(), env_files: Vec::new() }
    }
}

impl Launch {
    pub fn new(
        program: impl Into<PathBuf>,
        args: impl IntoIterator<Item = impl Into<String>>,
        dir: impl Into<PathBuf>,
        key: &str,
    ) -> Launch {
        Launch {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            dir: dir.into(),
            env: Vec::new(),
            key: key.to_owned(),
            enclosure: None,
        }
    }
}

pub struct Process {
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
    pub group: Box<dyn ProcessGroup>,
}

/// A child and all that it started. Dropping this ends every one of them.
#[async_trait]
pub trait ProcessGroup: Send {
    /// Waits for the child itself, and for none of its own children.
    async fn wait(&mut self) -> io::Result<Exit>;

    /// The limit for which its sandbox ended it. It is known once [`wait`](Self::wait) returns.
    fn exceeded(&self) -> Option<Limit> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Memory,
    CpuTime,
    Processes,
    Output,
}

impl Limit {
    /// As in "the sandbox's limit of 512 MB of memory".
    pub fn describe(self, limits: &SandboxLimits) -> String {
        let amount = match self {
            Limit::Memory => format!("{} MB of memory", limits.memory_mb),
            Limit::CpuTime => format!("{} s of CPU time", limits.cpu_seconds),
            Limit::Processes => format!("{} processes", limits.processes),
            Limit::Output => format!("{} bytes of output", limits.output_bytes),
        };
        format!("the sandbox's limit of {amount}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}
