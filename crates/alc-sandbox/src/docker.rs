//! The `docker` back end: one container for each child, through the Engine API.

use std::io;

use alc_ir::{Sandbox, SandboxBackend};
use alc_net::{Client, Method, RequestBuilder, Upgraded};
use alc_ports::{Enclosure, Exit, Launch, Limit, Process};
use rustix::process::{getegid, geteuid};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::remote::{self, Ending, Note, Output, PATIENCE, Removal};
use super::view::{self, Access, Mount};
use super::{KILLED, unavailable};
use alc_tools::Config;

/// Docker 25's, which is the oldest that Docker 29 serves.
const API: &str = "http://localhost/v1.44";
const DEFAULT_HOST: &str = "unix:///var/run/docker.sock";
const DEFAULT_IMAGE: &str = "python:3.12-slim";
/// How a container reports SIGXCPU.
const OUT_OF_CPU_TIME: i64 = 128 + 24;

struct Daemon {
    client: Client,
    name: String,
}

impl Daemon {
    fn new(config: &Config) -> io::Result<Daemon> {
        let host = config.secret("DOCKER_HOST").unwrap_or(DEFAULT_HOST.to_owned());
        let socket = host.strip_prefix("unix://").ok_or_else(|| {
            unavailable("`DOCKER_HOST` must be `unix://PATH`: the daemon has to see the workspace")
        })?;
        Ok(Daemon { client: Client::for_socket(socket), name: format!("the daemon at {socket}") })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request_to(method, &format!("{API}{path}"))
    }

    async fn ask(&self, request: RequestBuilder) -> io::Result<Value> {
        remote::json(remote::send(&self.name, request.timeout(PATIENCE)).await?).await
    }

    /// Gives the user whose files are ours. A daemon drops a limit that it cannot keep, and runs
    /// the container all the same, so it is asked first.
    async fn vet(&self) -> io::Result<String> {
        let info = self.ask(self.request(Method::GET, "/info")).await?;
        for (ability, what) in [("MemoryLimit", "memory"), ("PidsLimit", "processes")] {
            if info[ability] != true {
                return Err(unavailable(format!("{} cannot limit {what}", self.name)));
            }
        }
        let options = info["SecurityOptions"].as_array();
        Ok(if options.is_some_and(|options| options.contains(&json!("name=rootless"))) {
            "0:0".to_owned()
        } else {
            format!("{}:{}", geteuid().as_raw(), getegid().as_raw())
        })
    }
}

fn image(sandbox: &Sandbox) -> &str {
    sandbox.image.as_deref().unwrap_or(DEFAULT_IMAGE)
}

pub(crate) async fn check(sandbox: &Sandbox, config: &Config) -> io::Result<()> {
    let (daemon, image) = (Daemon::new(config)?, image(sandbox));
    daemon.vet().await?;
    let found = daemon.ask(daemon.request(Method::GET, &format!("/images/{image}/json"))).await;
    found.map(drop).map_err(|error| unavailable(format!("{error}; run `docker pull {image}`")))
}

pub(crate) fn removal(id: &str, config: &Config) -> io::Result<RequestBuilder> {
    Ok(Daemon::new(config)?.request(Method::DELETE, &format!("/containers/{id}?force=1&v=1")))
}

fn mount(mount: &Mount) -> Value {
    let (at, source) = (mount.at.to_string_lossy(), mount.source.to_string_lossy());
    match mount.access {
        Access::Hidden if mount.source.is_dir() => {
            json!({"Type": "tmpfs", "Target": at, "ReadOnly": true})
        }
        Access::Hidden => {
            json!({"Type": "bind", "Source": "/dev/null", "Target": at, "ReadOnly": true})
        }
        access => {
            json!({"Type": "bind", "Source": source, "Target": at, "ReadOnly": access == Access::Read})
        }
    }
}

fn container(launch: &Launch, sandbox: &Sandbox, mounts: &[Mount], user: &str) -> Value {
    let (limits, bytes) = (sandbox.limits, u64::from(sandbox.limits.memory_mb) << 20);
    let seconds = u64::from(limits.cpu_seconds);
    let env: Vec<_> = remote::environment(launch).map(|(k, v)| format!("{k}={v}")).collect();
    let has_own_tmp = mounts.iter().all(|mount| mount.at.as_os_str() != "/tmp");
    let scratch = format!("rw,exec,nosuid,nodev,mode=1777,size={bytes}");
    json!({
        "Image": image(sandbox),
        "Entrypoint": [launch.program.to_string_lossy()],
        "Cmd": launch.args,
        "Env": env,
        "WorkingDir": launch.dir.to_string_lossy(),
        "User": user,
        "Labels": {"alc": "sandbox"},
        "Healthcheck": {"Test": ["NONE"]},
        "AttachStdin": true,
        "AttachStdout": true,
        "AttachStderr": true,
        "OpenStdin": true,
        "StdinOnce": true,
        "Tty": false,
        "HostConfig": {
            "NetworkMode": if sandbox.policy.has_network() { "bridge" } else { "none" },
            "Mounts": mounts.iter().map(mount).collect::<Vec<_>>(),
            "Tmpfs": if has_own_tmp { json!({"/tmp": scratch}) } else { json!({}) },
            "ReadonlyRootfs": true,
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "Init": true,
            "Memory": bytes,
            "MemorySwap": bytes,
            // Docker's init is one more.
            "PidsLimit": u64::from(limits.processes) + 1,
            "Ulimits": [{"Name": "cpu", "Soft": seconds, "Hard": seconds + 1}],
            "LogConfig": {"Type": "none"},
        },
    })
}

pub(crate) async fn spawn(
    launch: &Launch,
    enclosure: &Enclosure,
    config: &Config,
) -> io::Result<Process> {
    let (daemon, mounts) = (Daemon::new(config)?, view::mounts(enclosure, Vec::new(), config)?);
    let body = container(launch, &enclosure.sandbox, &mounts, &daemon.vet().await?);
    let create = remote::with_json(daemon.request(Method::POST, "/containers/create"), &body);
    let id = remote::identifier(&daemon.ask(create).await?["Id"])?;
    let note = Note::new(SandboxBackend::Docker, &id);
    let removal = Removal::new(note, removal(&id, config)?, &launch.key, config);

    // Before it starts, so that none of its output is missed.
    let path = format!("/containers/{id}/attach?stream=1&stdin=1&stdout=1&stderr=1");
    let attach = daemon.request(Method::POST, &path);
    let attach = attach.header("connection", "Upgrade").header("upgrade", "tcp");
    let attached = tokio::time::timeout(PATIENCE, remote::send(&daemon.name, attach)).await??;
    let stream = attached.upgrade().await.map_err(|e| remote::unreachable(&daemon.name, &e))?;
    let start = daemon.request(Method::POST, &format!("/containers/{id}/start"));
    remote::send(&daemon.name, start.timeout(PATIENCE)).await?;
    Ok(remote::process(removal, |input, mut output| async move {
        let ending = drive(&daemon, &id, stream, input, &mut output).await;
        output.close(ending).await
    }))
}

async fn drive(
    daemon: &Daemon,
    id: &str,
    stream: Upgraded,
    mut input: DuplexStream,
    output: &mut Output,
) -> io::Result<Ending> {
    let (frames, mut stdin) = tokio::io::split(stream);
    let feed = async {
        tokio::io::copy(&mut input, &mut stdin).await.ok();
        stdin.shutdown().await.ok();
        std::future::pending().await
    };
    tokio::select! {
        () = feed => {}
        // A program that ends with input unread resets the stream, so its state is what counts.
        _ = split(frames, output) => {}
    }
    let wait = daemon.request(Method::POST, &format!("/containers/{id}/wait"));
    let status = remote::json(remote::send(&daemon.name, wait).await?).await?;
    let state = daemon.ask(daemon.request(Method::GET, &format!("/containers/{id}/json"))).await?;
    match status["StatusCode"].as_i64() {
        _ if state["State"]["OOMKilled"] == true => Ok((KILLED, Some(Limit::Memory))),
        Some(OUT_OF_CPU_TIME) => Ok((KILLED, Some(Limit::CpuTime))),
        // Its init reports a signal as a shell does.
        Some(code @ 129..=159) => Ok((Exit::Signal(code as i32 - 128), None)),
        Some(code) => Ok((Exit::Code(code as i32), None)),
        None => Err(io::Error::other("the daemon gave no exit status")),
    }
}

/// A frame is its stream's number, three zeros, a big-endian length, and that many bytes.
async fn split(mut frames: impl AsyncRead + Unpin, output: &mut Output) -> io::Result<()> {
    let mut buffer = vec![0; 32 << 10];
    loop {
        let is_stderr = frames.read_u32().await? >> 24 != 1;
        let length = frames.read_u32().await?;
        let mut frame = (&mut frames).take(length.into());
        while let read @ 1.. = frame.read(&mut buffer).await? {
            output.write(is_stderr, &buffer[..read]).await;
        }
    }
}
