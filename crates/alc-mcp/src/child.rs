//! A `stdio://` server's process.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use alc_ir::{SandboxLimits, Server, sha256_hex};
use alc_ports::{Confinement, Exit, Launch, Process, ProcessGroup, Spawner};
use alc_ports::{Failure, Redactor};
use alc_verbatim::{BUFFER_BYTES, relay, with_wrapped_data};
use rmcp::RoleClient;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::AsyncReadExt;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use super::{MAX_MESSAGE, fill, name};
use alc_tools::output::{Capture, DETAIL_BYTES};
use alc_tools::request::{failed, refused};
use alc_tools::{Config, enclosure};

/// How long a server whose input or output has closed may take to exit.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the server, and all that the server started.
pub(crate) struct Child {
    key: String,
    limits: Option<SandboxLimits>,
    group: Mutex<Box<dyn ProcessGroup>>,
    stderr: watch::Receiver<Capture>,
    /// A shared server outlives the run that started it.
    _spawner: Arc<dyn Spawner>,
}

/// Unlike a call's key it is never used again, so reaping it cannot end another run's server.
pub(crate) fn fresh_key() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    sha256_hex(format!("{} {:?} {count}", std::process::id(), SystemTime::now()))
}

impl Child {
    pub(crate) async fn start(
        program: &str,
        server: &Server,
        confinement: &Confinement,
        config: &Config,
        spawner: &Arc<dyn Spawner>,
    ) -> Result<(Child, impl Transport<RoleClient> + use<>), Failure> {
        if server.url.secrets().next().is_some() {
            let problem = "would show its secret in the list of processes; pass it in `:env`";
            return Err(refused(format!("{} {problem}", name(server))));
        }
        let (path, key) = (config.locate(program), fresh_key());
        let mut launch = Launch::new(path, &server.args, &config.workspace, &key);
        for (name, value) in &server.env {
            let pieces = value.0.iter().map(|piece| fill(piece, config));
            launch.env.push((name.clone(), pieces.collect::<Result<_, _>>()?));
        }
        enclosure::enclose(&mut launch, confinement, config)?;
        if let Some(enclosure) = &mut launch.enclosure {
            // It prints for as long as the run lasts, and each message has a cap of its own.
            enclosure.sandbox.limits.output_bytes = u64::MAX;
        }
        let Process { stdin, stdout, mut stderr, group } =
            spawner.spawn(&launch).await.map_err(|error| {
                let has_args = error.kind() == io::ErrorKind::NotFound && program.contains(' ');
                let hint = if has_args { "; a program's arguments go in `:args`" } else { "" };
                let why = format!("{} could not start: {error}{hint}", name(server));
                enclosure::refusal(&error).unwrap_or(failed(why))
            })?;
        let (log, logged) = watch::channel(Capture::new(DETAIL_BYTES, &config.redactor));
        tokio::spawn(async move {
            let mut buffer = vec![0; 16 << 10];
            while let Ok(read @ 1..) = stderr.read(&mut buffer).await {
                log.send_modify(|capture| capture.push(&buffer[..read]));
            }
        });
        let (relayed, replies) = tokio::io::duplex(BUFFER_BYTES);
        tokio::spawn(relay(stdout, relayed, MAX_MESSAGE as u64, with_wrapped_data));
        let transport = AsyncRwTransport::new(replies, stdin).with_max_line_length(MAX_MESSAGE);
        let limits = launch.enclosure.map(|enclosure| enclosure.sandbox.limits);
        let (group, _spawner) = (Mutex::new(group), spawner.clone());
        Ok((Child { key, limits, group, stderr: logged, _spawner }, transport))
    }

    /// How it exited, if it does so soon. Its last words are then whole.
    pub(crate) async fn exit(&self) -> Option<Exit> {
        let (mut exit, mut stderr) = (None, self.stderr.clone());
        let ended = async {
            exit = self.group.lock().await.wait().await.ok();
            while stderr.changed().await.is_ok() {}
        };
        timeout(GRACE, ended).await.ok();
        exit
    }

    /// The limit for which its sandbox ended it, in words. It is known after [`Child::exit`].
    pub(crate) async fn excess(&self) -> Option<String> {
        Some(self.group.lock().await.exceeded()?.describe(&self.limits?))
    }

    pub(crate) fn last_words(&self, redactor: &Redactor) -> String {
        self.stderr.borrow().end(redactor)
    }

    /// Lets [`reap`] find this server by the key of a call that it is working on.
    pub(crate) fn note_call(
        &self,
        call_key: &str,
        config: &Config,
    ) -> Result<Option<CallNote>, Failure> {
        let Some(dir) = &config.state_dir else { return Ok(None) };
        let note = CallNote::at(dir, call_key);
        fs::write(&note.0, &self.key)
            .map_err(|error| failed(format!("cannot write in {}: {error}", dir.display())))?;
        Ok(Some(note))
    }
}

/// The file lasts as long as this does, unless the process dies first.
pub(crate) struct CallNote(PathBuf);

impl CallNote {
    fn at(dir: &Path, call_key: &str) -> CallNote {
        CallNote(dir.join(format!("{}.server-v1", sha256_hex(call_key))))
    }
}

impl Drop for CallNote {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}

/// Ends the server that was working on this call when its run crashed.
pub(crate) async fn reap(call_key: &str, config: &Config, spawner: &dyn Spawner) {
    if let Some(note) = config.state_dir.as_deref().map(|dir| CallNote::at(dir, call_key))
        && let Ok(server_key) = fs::read_to_string(&note.0)
    {
        spawner.reap(&server_key).await;
    }
}
