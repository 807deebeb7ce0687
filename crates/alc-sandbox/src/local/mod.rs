//! The `local` back end: Linux's namespaces, seccomp and resource limits.
//!
//! Landlock would need no namespace, but it cannot shield one file in a writable folder, and a
//! run's source and journal are usually in its workspace.

mod calls;
mod enter;
mod filter;
mod installed;
mod layout;
mod report;
mod watch;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use alc_ir::{SandboxLimits, SandboxPolicy};
use alc_ports::{Enclosure, Exit, Launch, Limit, Process, ProcessGroup};
use async_trait::async_trait;
use enter::Plan;
use report::{Report, Stage};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{getegid, geteuid, getuid};

use super::{KILLED, unavailable, view};
use alc_tools::Config;
use alc_tools::Host;

/// It counts a user's processes in each namespace apart.
const OLDEST_LINUX: (u32, u32) = (5, 14);
/// Before it, `pid_max` is the whole machine's, and must not be written.
const OLDEST_LINUX_FOR_ROOT: (u32, u32) = (6, 14);
const HIGHEST_PID_MAX: u32 = 4 << 20;

pub(super) fn spawn(
    launch: &Launch,
    enclosure: &Enclosure,
    host: &Host,
    config: &Config,
) -> io::Result<Process> {
    let sandbox = &enclosure.sandbox;
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let id_ceiling = id_ceiling(&release, getuid().is_root(), &sandbox.limits)?;
    let mounts =
        view::mounts(enclosure, installed::paths(&launch.program, sandbox.policy), config)?;
    let dir = launch.dir.canonicalize()?;
    let (reports, report) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let scratch = format!("size={}m,nr_inodes=200000", sandbox.limits.memory_mb.max(1));
    let plan = Arc::new(Plan {
        sandbox: sandbox.clone(),
        steps: layout::steps(&mounts, &dir)?,
        dir: layout::text(dir)?,
        user_map: format!("{user} {user} 1"),
        group_map: format!("{group} {group} 1"),
        scratch_options: layout::text(scratch)?,
        id_ceiling,
        filters: filter::programs(sandbox.policy)
            .map_err(|error| unavailable(format!("it cannot filter system calls: {error}")))?,
        report,
    });

    let mut command = host.command(launch, |name| {
        sandbox.policy == SandboxPolicy::Permissive || installed::is_harmless(name)
    });
    if launch.env.iter().all(|variable| variable.0 != "TMPDIR") {
        command.env("TMPDIR", "/tmp");
    }
    let entered = plan.clone();
    calls::before_exec(&mut command, move || enter::enter(&entered));
    match host.start(command, &launch.key) {
        Ok(process) => {
            let group = Group { inner: process.group, reports, report: None };
            Ok(Process { group: Box::new(group), ..process })
        }
        Err(error) => Err(match Report::receive(reports.as_fd()) {
            Some(Report::FailedAt(stage)) => unavailable(explain(stage, &error)),
            Some(Report::FailedStep(index)) => {
                let step = plan.steps.get(index).map(layout::Step::describe).unwrap_or_default();
                unavailable(format!("it cannot {step}: {error}"))
            }
            _ => error,
        }),
    }
}

/// The limit on processes does not bind root, so root gets a namespace with few ids instead.
fn id_ceiling(release: &str, is_root: bool, limits: &SandboxLimits) -> io::Result<Option<String>> {
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse().unwrap_or(0));
    let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    if version < OLDEST_LINUX {
        Err(unavailable(format!("it needs Linux 5.14, and this is {release}")))
    } else if is_root && version < OLDEST_LINUX_FOR_ROOT {
        Err(unavailable(format!(
            "root's processes cannot be limited before Linux 6.14, and this is {release}; run alc as another user"
        )))
    } else {
        let ceiling = limits.processes.saturating_add(enter::RESERVED_IDS + 1);
        Ok(is_root.then(|| ceiling.min(HIGHEST_PID_MAX).to_string()))
    }
}

fn explain(stage: Stage, error: &io::Error) -> String {
    const DENIED: &str = "; a container, AppArmor or the setting `user.max_user_namespaces` may forbid it, and the `docker` back end does not need it";
    let (what, hint) = match stage {
        Stage::Namespaces => ("make a user namespace", DENIED),
        Stage::Root => ("mount a root of its own", DENIED),
        Stage::Proc => ("mount /proc", DENIED),
        Stage::Loopback => ("set up its own network", ""),
        Stage::Limits => ("set its limits", ""),
        Stage::Privileges => ("give up its privileges", ""),
        Stage::Start => ("start a process", ""),
    };
    format!("it cannot {what}: {error}{hint}")
}

struct Group {
    inner: Box<dyn ProcessGroup>,
    /// The sandbox ends when this closes.
    reports: OwnedFd,
    report: Option<Report>,
}

#[async_trait]
impl ProcessGroup for Group {
    async fn wait(&mut self) -> io::Result<Exit> {
        self.inner.wait().await?;
        self.report = self.report.or_else(|| Report::receive(self.reports.as_fd()));
        Ok(if let Some(Report::Ended(exit)) = self.report { exit } else { KILLED })
    }

    fn exceeded(&self) -> Option<Limit> {
        if let Some(Report::Exceeded(limit)) = self.report { Some(limit) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_cannot_limit_processes_is_refused_and_its_pid_max_is_left_alone() {
        let ceiling = |release, is_root| {
            id_ceiling(release, is_root, &SandboxPolicy::Strict.limits()).map_err(|e| e.to_string())
        };
        assert!(ceiling("5.10.0-28-amd64", false).unwrap_err().contains("needs Linux 5.14"));
        assert!(ceiling("6.8.0-45-generic", true).unwrap_err().contains("as another user"));
        assert!(ceiling("unknown", true).is_err());
        assert_eq!(ceiling("6.8.0-45-generic", false), Ok(None));
        assert_eq!(ceiling("6.14-rc1", true), Ok(Some("429".to_owned())));
    }
}
