//! Starts children on this machine.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use alc_ir::Feature;
use alc_ports::{Exit, Launch, Process, ProcessGroup, Spawner};
use async_trait::async_trait;
use tokio::process::{Child, Command};

use super::note::{self, CALL_KEY};

use crate::Config;

/// The spawner that has no sandbox, and refuses a launch that asks for one.
pub struct Host {
    hidden_variables: Vec<String>,
    state_dir: Option<PathBuf>,
}

pub(crate) fn is_named_like_a_key(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY"].iter().any(|part| name.contains(part))
        || ["_KEY", "_TOKEN", "_SECRET"].iter().any(|end| name.ends_with(end))
}

impl Host {
    pub fn new(config: &Config) -> Host {
        Host {
            hidden_variables: config.hidden_variables.clone(),
            state_dir: config.state_dir.clone(),
        }
    }

    /// Of this process's variables, the child gets those that are `inherited` and are no secret.
    pub fn command(&self, launch: &Launch, inherited: impl Fn(&OsStr) -> bool) -> Command {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).current_dir(&launch.dir).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let names = std::env::vars_os().map(|variable| variable.0);
        let withheld =
            names.filter(|name| !inherited(name) || is_named_like_a_key(&name.to_string_lossy()));
        for name in withheld.chain(self.hidden_variables.iter().map(Into::into)) {
            command.env_remove(name);
        }
        command.envs(launch.env.iter().cloned()).env(CALL_KEY, &launch.key);
        #[cfg(unix)]
        command.process_group(0);
        command
    }

    pub fn start(&self, mut command: Command, key: &str) -> io::Result<Process> {
        // The note comes first, so that no crash leaves a child that nothing records.
        let note = self.state_dir.as_deref().map(|dir| note::Note::begin(dir, key)).transpose()?;
        let mut child = command.spawn()?;
        let (Some(id), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("the child has no pipes"));
        };
        if let Some(note) = &note {
            note.name_leader(id);
        }
        Ok(Process {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            group: Box::new(Group { child, id, _note: note }),
        })
    }
}

#[async_trait]
impl Spawner for Host {
    async fn spawn(&self, launch: &Launch) -> io::Result<Process> {
        if launch.enclosure.is_some() {
            let why = Feature::Sandbox.missing("a sandbox").message;
            return Err(io::Error::new(io::ErrorKind::Unsupported, why));
        }
        self.start(self.command(launch, |_| true), &launch.key)
    }

    async fn reap(&self, key: &str) {
        if let Some(dir) = &self.state_dir {
            note::reap(dir, key).await;
        }
    }
}

struct Group {
    child: Child,
    id: u32,
    _note: Option<note::Note>,
}

#[async_trait]
impl ProcessGroup for Group {
    async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.child.wait().await?;
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Ok(Exit::Signal(signal));
        }
        Ok(Exit::Code(status.code().unwrap_or(-1)))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        end_group(self.id);
    }
}

#[cfg(unix)]
pub(super) fn end_group(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // To the system, group 1 means every process.
    if let Some(group) = i32::try_from(id).ok().filter(|id| *id > 1).and_then(Pid::from_raw) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

/// There are no groups here, and `kill_on_drop` ends the child alone.
#[cfg(not(unix))]
pub(super) fn end_group(_: u32) {}
