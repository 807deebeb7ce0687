//! A shop's gateways and workers, each in a process of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::dev_server::DevServer;
use crate::serving::server::{Gateway, PATIENCE, eventually};
use crate::support::Project;
use crate::support::redis_server::RedisServer;

pub(super) struct Cluster {
    pub(super) project: Project,
    pub(super) temporal: DevServer,
    pub(super) redis: RedisServer,
    /// That of `redis`, unless a test names another.
    pub(super) store: String,
    _turn: MutexGuard<'static, ()>,
}

/// It is killed when dropped.
pub(super) struct Worker {
    pub(super) process: Child,
    lines: mpsc::Receiver<String>,
}

impl Cluster {
    /// One at a time, since a Temporal server opens many ports, and another might take them.
    pub(super) fn start() -> Cluster {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let project = Project::new(include_str!("shop.al"));
        project.write("tool.sh", include_str!("tool.sh"));
        let (temporal, redis) = (DevServer::start(), RedisServer::start());
        Cluster { project, temporal, store: redis.url(), redis, _turn }
    }

    pub(super) fn command(&self, words: &str) -> Command {
        let mut command = self.project.command(&Vec::from_iter(words.split_whitespace()));
        command.env("ALC_STORE", &self.store).env_remove("AGENTLISP_RUNNER");
        self.temporal.aim(&mut command);
        command
    }

    pub(super) fn gateway(&self) -> Gateway {
        Gateway::of(&mut self.command("serve agent.al --port 0 --runner temporal"))
    }

    pub(super) fn worker(&self, flags: &str) -> Worker {
        Worker::of(&mut self.command(&format!("worker agent.al {flags}")))
    }

    /// How often the tool has had its effect on the order.
    pub(super) fn count(&self, tool: &str, order: i64) -> usize {
        let effect = format!("{tool} {order}");
        self.project.read("effects").lines().filter(|line| *line == effect).count()
    }

    /// `point` is such as `after-pay-7`.
    pub(super) fn block(&self, point: &str) {
        self.project.write(point, "");
    }

    /// The process id of the worker whose tool waits there.
    pub(super) fn blocked_at(&self, point: &str) -> Option<u32> {
        self.project.read(point).lines().next()?.parse().ok()
    }

    pub(super) fn reaches(&self, point: &str) {
        eventually(&format!("a tool reached {point}"), || self.blocked_at(point));
    }

    pub(super) fn unblock(&self, point: &str) {
        std::fs::remove_file(self.project.path(point)).unwrap();
    }
}

/// The path of a new run. An order above 1000 needs approval.
pub(super) fn fulfil(gateway: &Gateway, order: i64) -> String {
    gateway.begin("fulfil", json!({"inputs": {"order": order}}))
}

impl Worker {
    pub(super) fn of(command: &mut Command) -> Worker {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, (sender, lines)) = (process.stderr.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            for line in BufReader::new(stderr).lines().map_while(Result::ok) {
                eprintln!("worker: {line}");
                let _ = sender.send(line);
            }
        });
        let worker = Worker { process, lines };
        worker.says("working on");
        worker
    }

    #[track_caller]
    pub(super) fn says(&self, text: &str) {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok());
        assert!(lines.any(|line| line.contains(text)), "the worker never said `{text}`");
    }

    pub(super) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub(super) fn exit_code(&mut self) -> Option<i32> {
        eventually("the worker ended", || self.process.try_wait().unwrap()).code()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
