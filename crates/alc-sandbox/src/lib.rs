//! The spawner that a run uses: it starts each child on the host, or in the sandbox that it names.

#[cfg(all(unix, feature = "docker"))]
mod docker;
#[cfg(all(unix, feature = "e2b"))]
mod e2b;
#[cfg(target_os = "linux")]
mod local;
mod meter;
#[cfg(all(unix, any(feature = "docker", feature = "e2b")))]
mod remote;
mod view;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use alc_ir::{Sandbox, SandboxBackend};
use alc_ports::{Code, Enclosure, Exit, Failure, Launch, Process, Spawner};
use alc_tools::{Config, Host};
use async_trait::async_trait;

const KILLED: Exit = Exit::Signal(9);

fn unavailable(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, why.into())
}

fn naming(backend: SandboxBackend, error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::Unsupported => {
            unavailable(format!("the `{backend}` sandbox cannot be enforced: {error}"))
        }
        _ => error,
    }
}

pub struct SandboxSpawner {
    host: Host,
    config: Arc<Config>,
}

impl SandboxSpawner {
    pub fn new(config: Arc<Config>) -> SandboxSpawner {
        SandboxSpawner { host: Host::new(&config), config }
    }

    /// With what the sandbox's own `:read` adds.
    fn completed(&self, enclosure: &Enclosure) -> Enclosure {
        let mut enclosure = enclosure.clone();
        enclosure.inputs.extend(enclosure.sandbox.read.iter().map(|path| {
            match (PathBuf::from(path).strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => self.config.workspace.join(path),
            }
        }));
        enclosure
    }

    #[cfg_attr(not(unix), expect(unused_variables, reason = "no back end runs there"))]
    async fn start(&self, launch: &Launch, enclosure: &Enclosure) -> io::Result<Process> {
        match enclosure.sandbox.backend {
            #[cfg(target_os = "linux")]
            SandboxBackend::Local => local::spawn(launch, enclosure, &self.host, &self.config),
            #[cfg(not(target_os = "linux"))]
            SandboxBackend::Local => Err(unavailable("it needs Linux; try `:backend docker`")),
            #[cfg(all(unix, feature = "docker"))]
            SandboxBackend::Docker => docker::spawn(launch, enclosure, &self.config).await,
            #[cfg(all(unix, feature = "e2b"))]
            SandboxBackend::E2b => e2b::spawn(launch, enclosure, &self.config).await,
            #[cfg(all(unix, not(all(feature = "docker", feature = "e2b"))))]
            _ => Err(unavailable(enclosure.sandbox.feature().missing("it").message)),
            #[cfg(not(unix))]
            _ => Err(unavailable("it needs Linux or macOS")),
        }
    }

    /// Fails, and says why, if the sandbox cannot be enforced here. It starts nothing that costs
    /// money.
    pub async fn check(&self, sandbox: &Sandbox) -> Result<(), Failure> {
        let enclosure = self.completed(&Enclosure::new(sandbox.clone()));
        let checked = async {
            view::mounts(&enclosure, Vec::new(), &self.config)?;
            match sandbox.backend {
                #[cfg(all(unix, feature = "docker"))]
                SandboxBackend::Docker => docker::check(sandbox, &self.config).await,
                #[cfg(all(unix, feature = "e2b"))]
                SandboxBackend::E2b => e2b::check(&self.config).await,
                _ => self.try_out(&enclosure).await,
            }
        };
        checked.await.map_err(|error| {
            let error = naming(sandbox.backend, unavailable(error.to_string()));
            self.config.cleaned(Failure::new(Code::SandboxUnavailable, error.to_string()))
        })
    }

    async fn try_out(&self, enclosure: &Enclosure) -> io::Result<()> {
        // With no state folder, a run that is refused leaves no file behind.
        let trial =
            SandboxSpawner::new(Arc::new(Config { state_dir: None, ..(*self.config).clone() }));
        let launch = Launch::new("/bin/sh", ["-c", ":"], "/", "");
        let mut group = trial.start(&launch, enclosure).await?.group;
        match (group.wait().await?, group.exceeded()) {
            (Exit::Code(0), _) | (_, Some(_)) => Ok(()),
            (exit, None) => Err(unavailable(format!("a shell in it ended with {exit:?}"))),
        }
    }
}

#[async_trait]
impl Spawner for SandboxSpawner {
    async fn spawn(&self, launch: &Launch) -> io::Result<Process> {
        let Some(enclosure) = &launch.enclosure else { return self.host.spawn(launch).await };
        let started = self.start(launch, &self.completed(enclosure)).await;
        let process = started.map_err(|error| naming(enclosure.sandbox.backend, error))?;
        Ok(meter::metered(process, enclosure.sandbox.limits.output_bytes))
    }

    async fn reap(&self, key: &str) {
        self.host.reap(key).await;
        #[cfg(all(unix, any(feature = "docker", feature = "e2b")))]
        if let Some(note) = remote::Note::left_by(key, &self.config) {
            let request = match note.backend {
                #[cfg(feature = "docker")]
                SandboxBackend::Docker => docker::removal(&note.id, &self.config),
                #[cfg(feature = "e2b")]
                SandboxBackend::E2b => e2b::removal(&note.id, &self.config),
                _ => return,
            };
            if let Ok(request) = request {
                remote::Removal::new(note, request, key, &self.config).end().await;
            }
        }
    }
}
