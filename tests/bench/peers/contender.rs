//! Runs one framework's agent against the model, and measures its process. It needs Linux.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use super::model::{ANSWER, Model, note};
use crate::support::user_crate::{UserCrate, target_folder};
use crate::support::{Output, Project, repository};

/// Name the Python that has the peers, and Rig's program. `cargo xtask bench --peers` sets them.
pub(crate) const PYTHON: &str = "ALC_BENCH_PEERS_PYTHON";
const RIG: &str = "ALC_BENCH_PEERS_RIG";

pub(super) const STORE: &str = "store";
const TASK: &str = "Read the notes.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    Command,
    /// Generated Rust, with none of `alc-agent`'s features.
    Lean,
    /// alc's Python package.
    Hosted,
    Rig,
    Python(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Contender {
    pub(super) name: &'static str,
    pub(super) program: Program,
    /// The last arguments, which make it durable.
    pub(super) store: &'static [&'static str],
}

pub(super) struct Programs {
    python: PathBuf,
    rig: PathBuf,
    lean: PathBuf,
}

impl Programs {
    pub(super) fn prepare() -> Programs {
        let given = |name| std::env::var_os(name).expect("run `cargo xtask bench --peers`").into();
        let agent = repository().join("crates/alc-agent");
        let dependencies = format!(
            "alc-agent = {{ path = {agent:?}, default-features = false }}\n\
             futures-util = {{ version = \"0.3\", default-features = false, features = [\"alloc\"] }}"
        );
        let user = UserCrate::new("with-alc", &dependencies);
        let generated = Project::new(include_str!("hosted.al")).alc(&["-i", "agent.al"]).exits(0);
        user.write("src/hosted.rs", &generated.stdout);
        user.write("src/main.rs", include_str!("with_alc.rs"));
        Output::of(&mut user.cargo("build --release")).exits(0);
        let lean = target_folder().join("release/with-alc");
        Programs { python: given(PYTHON), rig: given(RIG), lean }
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new(&self.python);
        command.arg(repository().join("tests/bench/peers").join(name));
        command
    }
}

pub(super) struct Measured {
    /// From starting the process to the arrival of its first request.
    pub(super) start_up_ms: f64,
    /// The mean time from a reply to the next request, in a lone run. The first is left out, since
    /// a peer imports modules in it.
    pub(super) turn_ms: f64,
    /// From the first request to the last.
    pub(super) busy_ms: f64,
    pub(super) cpu_ms: f64,
    pub(super) peak_mb: f64,
    /// The part that is not pages of its code, which processes share.
    pub(super) own_mb: f64,
    pub(super) stored_bytes: f64,
}

impl Contender {
    /// Makes `runs` runs at once in one process, and panics unless each read its notes and answered.
    pub(super) fn measure(self, programs: &Programs, runs: usize, turns: usize) -> Measured {
        let project = Project::new(include_str!("agent.al"));
        for (name, text) in (0..turns).map(note) {
            project.write(&name, text);
        }
        fs::create_dir(project.path(STORE)).unwrap();
        let model = Model::start(runs, turns);
        let given_the_job = |mut command: Command| {
            command.args([&model.url, &runs.to_string()]).args(self.store);
            command
        };
        let mut command = match self.program {
            Program::Command => self.alc(&project, runs, &model),
            Program::Lean => given_the_job(Command::new(&programs.lean)),
            Program::Hosted => given_the_job(programs.script("with_alc.py")),
            Program::Rig => given_the_job(Command::new(&programs.rig)),
            Program::Python(script) => given_the_job(programs.script(script)),
        };
        // With no variables there is no key, no proxy and no tracing service to be reached.
        command.env_clear().current_dir(project.path("")).stdin(Stdio::null());
        if self.program == Program::Hosted {
            project.write("hosted.al", include_str!("hosted.al"));
            project.alc(&["-i", "hosted.al", "-o", "hosted.py"]).exits(0);
            let folders = [repository().join("crates/alc-python/src"), project.path("")];
            command.env("PYTHONPATH", std::env::join_paths(folders).unwrap());
            command.env("ALC_BINARY", env!("CARGO_BIN_EXE_alc"));
        }
        let [stdout, stderr] = ["stdout", "stderr"].map(|n| File::create(project.path(n)).unwrap());
        command.stdout(stdout).stderr(stderr);

        let (began, has_engine) = (Instant::now(), self.program == Program::Hosted);
        let mut child = command.spawn().unwrap();
        let (mut peak_mb, mut own_mb) = (0.0, 0.0);
        let ended = loop {
            for (most, field) in [(&mut peak_mb, "VmHWM:"), (&mut own_mb, "RssAnon:")] {
                *most =
                    f64::max(*most, megabytes(child.id(), field, has_engine).unwrap_or_default());
            }
            match child.try_wait4().unwrap() {
                Some(ended) => break ended,
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        };

        let (name, log) = (self.name, model.stop());
        assert!(ended.status.success(), "{name} failed:\n{}", project.read("stderr"));
        assert_eq!(log.faults.first(), None, "{name}");
        assert_eq!(log.arrivals.len(), runs * (turns + 1), "{name}'s requests");
        assert_eq!(answers(&project), vec![ANSWER; runs], "{name}'s answers");
        let millis = |time: Duration| time.as_secs_f64() * 1e3;
        let gaps = log.departures.iter().zip(&log.arrivals[1..]).skip(1);
        let count = gaps.len() as f64;
        Measured {
            start_up_ms: millis(log.arrivals[0] - began),
            turn_ms: gaps.map(|(reply, request)| millis(*request - *reply)).sum::<f64>() / count,
            busy_ms: millis(log.arrivals[log.arrivals.len() - 1] - log.arrivals[0]),
            cpu_ms: millis(ended.rusage.utime + ended.rusage.stime),
            peak_mb,
            own_mb,
            stored_bytes: bytes_in(&project.path(STORE)) as f64,
        }
    }

    fn alc(self, project: &Project, runs: usize, model: &Model) -> Command {
        let mut command = if runs == 1 {
            project.command(&["run", "agent.al", "--quiet", TASK])
        } else {
            project.write("rows.jsonl", format!("\"{TASK}\"\n").repeat(runs));
            let batch = ["batch", "agent.al", "--inputs", "rows.jsonl", "--out", "out.jsonl"];
            project.command(&[&batch[..], &["--concurrency", &runs.to_string()]].concat())
        };
        let store = self.store.first().unwrap_or(&"memory");
        command.args(["--base-url", &model.url, "--store", store]);
        command
    }
}

fn answers(project: &Project) -> Vec<String> {
    if !project.path("out.jsonl").exists() {
        return project.read("stdout").lines().map(str::to_owned).collect();
    }
    let answer = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        row["final_answer"].as_str().unwrap_or(line).to_owned()
    };
    project.read("out.jsonl").lines().map(answer).collect()
}

/// The peak that `wait4` gives is never below that of the parent, which may have run other benches.
/// Only a host's children count, since any other's is a passing copy of its parent.
fn megabytes(process: u32, field: &str, with_children: bool) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    let own = line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6;
    let children = fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
    let children = children.ok().filter(|_| with_children).unwrap_or_default();
    let peaks = children
        .split_whitespace()
        .filter_map(|child| megabytes(child.parse().ok()?, field, false));
    Some(own + peaks.sum::<f64>())
}

fn bytes_in(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| bytes_in(&entry.unwrap().path())).sum(),
        Err(_) => fs::metadata(path).unwrap().len(),
    }
}
