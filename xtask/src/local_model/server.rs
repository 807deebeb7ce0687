//! A model server on a free port of loopback.

use std::fs::File;
use std::io::{Read, Seek};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::process::succeeds;

const LONGEST_START: Duration = Duration::from_secs(300);

/// It ends when this is dropped.
pub(super) struct Server {
    process: Child,
    log: File,
}

pub(super) fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

impl Server {
    /// Waits until the URL `health` answers.
    pub(super) fn start(command: &mut Command, health: &str) -> Result<Server> {
        let (name, log) = (command.get_program().display().to_string(), tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let process = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let (mut server, start) = (Server { process, log }, Instant::now());
        let flags = ["--fail", "--noproxy", "*", "--max-time", "5"];
        while !succeeds(Command::new("curl").args(flags).arg(health)) {
            if server.process.try_wait()?.is_some() || start.elapsed() > LONGEST_START {
                let mut log = Vec::new();
                server.log.rewind()?;
                server.log.read_to_end(&mut log)?;
                bail!("{name} did not start:\n{}", String::from_utf8_lossy(&log));
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Ollama ends its own children only if it is asked to stop.
        if !succeeds(Command::new("kill").arg(self.process.id().to_string())) {
            self.process.kill().ok();
        }
        self.process.wait().ok();
    }
}
