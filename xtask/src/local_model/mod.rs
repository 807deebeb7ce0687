//! Real models for the tests and the bench, served by llama.cpp on loopback.

mod cache;
mod convert;
mod gguf;
mod safetensors;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::process::succeeds;
use cache::Cache;

const LONGEST_START: Duration = Duration::from_secs(300);

struct Model {
    variable: &'static str,
    repository: &'static str,
    convert: fn(&Path, &Path) -> Result<()>,
    flags: &'static str,
}

const MODELS: [Model; 2] = [
    Model {
        variable: "ALC_TEST_MODEL_URL",
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        convert: convert::llama,
        // One slot and no spare copies of its cache, so that a hit depends on the request alone.
        flags: "--ctx-size 8192 --parallel 1 --cache-ram 0",
    },
    Model {
        variable: "ALC_TEST_EMBEDDINGS_URL",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        convert: convert::bert,
        flags: "--embeddings --ctx-size 512 --parallel 1 --cache-ram 0",
    },
];

/// The servers end when this is dropped.
pub(crate) struct Servers(Vec<Server>);

struct Server {
    variable: &'static str,
    address: String,
    process: Child,
    log: File,
}

/// Installs, downloads and converts whatever the user's cache lacks, and waits for the servers.
pub(crate) fn start() -> Result<Servers> {
    let cache = Cache::lock()?;
    let programs = cache.llama_cpp()?;
    let mut servers = Vec::new();
    for model in &MODELS {
        let weights = cache.weights(model, &programs)?;
        servers.push(Server::start(programs.join("llama-server"), model, &weights)?);
    }
    Ok(Servers(servers))
}

impl Servers {
    /// The variables that tell a test each server's base URL.
    pub(crate) fn env(&self) -> Vec<(&'static str, String)> {
        self.0.iter().map(|it| (it.variable, format!("http://{}/v1", it.address))).collect()
    }
}

impl Server {
    fn start(program: impl AsRef<OsStr>, model: &Model, weights: &Path) -> Result<Server> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let log = tempfile::tempfile()?;
        let mut command = Command::new(program);
        command.arg("--model").arg(weights).args(model.flags.split(' '));
        command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
        command.args(["--device", "none"]);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let process = command.spawn().context("cannot start llama-server")?;
        let mut server =
            Server { variable: model.variable, address: address.to_string(), process, log };
        server.wait_until_healthy()?;
        Ok(server)
    }

    fn wait_until_healthy(&mut self) -> Result<()> {
        let (health, start) = (format!("http://{}/health", self.address), Instant::now());
        let flags = ["--fail", "--noproxy", "*", "--max-time", "5"];
        while !succeeds(Command::new("curl").args(flags).arg(&health)) {
            if self.process.try_wait()?.is_some() || start.elapsed() > LONGEST_START {
                let mut log = Vec::new();
                self.log.rewind()?;
                self.log.read_to_end(&mut log)?;
                bail!("llama-server did not start:\n{}", String::from_utf8_lossy(&log));
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
