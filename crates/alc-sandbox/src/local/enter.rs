//! Builds the sandbox, between the fork and the exec. Nothing here may allocate or take a lock.
//!
//! The fork makes the namespaces and waits. Its child is their first process: it lays out the
//! files, watches the limits, and takes every other process with it when it ends. The child of
//! that one becomes the program.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use alc_ir::Sandbox;
use rustix::fs::{self, CWD, Mode, OFlags, ResolveFlags};
use rustix::io::{Errno, Result};
use rustix::mount::{
    self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags,
};
use rustix::process::{self, DumpableBehavior, Resource, Rlimit, WaitOptions};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

use super::calls;
use super::layout::Step;
use super::report::{Report, Stage};
use super::watch::Watch;

pub(super) struct Plan {
    pub sandbox: Sandbox,
    pub steps: Vec<Step>,
    pub dir: CString,
    pub user_map: String,
    pub group_map: String,
    pub scratch_options: CString,
    /// The namespace's `pid_max`, for a user whom the limit on processes does not bind.
    pub id_ceiling: Option<String>,
    pub filters: [BpfProgram; 2],
    pub report: OwnedFd,
}

/// Once ids have passed this one, Linux gives out none below it.
pub(super) const RESERVED_IDS: u32 = 300;
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// It returns only in the process that is to become the program, or with an error.
pub(super) fn enter(plan: &Plan) -> io::Result<()> {
    let failed = |report: Report| {
        move |errno: Errno| {
            report.send(plan.report.as_fd());
            io::Error::from(errno)
        }
    };
    let at = |stage| failed(Report::FailedAt(stage));
    calls::block_signals(true).map_err(at(Stage::Start))?;
    namespaces(plan).map_err(at(Stage::Namespaces))?;
    if let Some(first) = calls::fork().map_err(at(Stage::Start))? {
        calls::close_all_but([]);
        process::waitpid(Some(first), WaitOptions::empty()).ok();
        calls::exit();
    }
    let scratch = stage(plan).map_err(at(Stage::Root))?;
    for (index, step) in plan.steps.iter().enumerate() {
        take(step).map_err(failed(Report::FailedStep(index)))?;
    }
    let processes = mount_proc().map_err(at(Stage::Proc))?;
    cap_ids(plan).map_err(at(Stage::Limits))?;
    switch_root(plan).map_err(at(Stage::Root))?;
    if !plan.sandbox.policy.has_network() {
        calls::raise_loopback().map_err(at(Stage::Loopback))?;
    }
    let signals = calls::child_signals().map_err(at(Stage::Start))?;
    if let Some(program) = calls::fork().map_err(at(Stage::Start))? {
        let (report, processes, scratch, signals) =
            (plan.report.as_fd(), processes.as_fd(), scratch.as_fd(), signals.as_fd());
        calls::close_all_but([report, processes, scratch, signals]);
        let limits = plan.sandbox.limits;
        Watch { program, limits, report, processes, scratch, signals }.run();
        calls::exit();
    }
    limit(plan).map_err(at(Stage::Limits))?;
    drop_privileges(plan).map_err(at(Stage::Privileges))
}

fn write(path: &CStr, text: &str) -> Result<()> {
    let file = fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes()).map(drop)
}

fn namespaces(plan: &Plan) -> Result<()> {
    let own = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    calls::unshare(own | if plan.sandbox.policy.has_network() { 0 } else { libc::CLONE_NEWNET })?;
    write(c"/proc/self/setgroups", "deny")?;
    write(c"/proc/self/uid_map", &plan.user_map)?;
    write(c"/proc/self/gid_map", &plan.group_map)?;
    // Should the machine run out of memory between two looks, the kernel ends these first.
    write(c"/proc/self/oom_score_adj", "1000").ok();
    // These forks hold a copy of the run's memory, with its keys.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
}

/// A link on the way is refused: the path had none when it was judged.
fn open(path: &CStr, how: OFlags) -> Result<OwnedFd> {
    fs::openat2(CWD, path, how | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// Gives the file system of the scratch folders.
fn stage(plan: &Plan) -> Result<OwnedFd> {
    mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    mount::mount(c"tmpfs", c"/tmp", c"tmpfs", PLAIN, None)?;
    process::chdir(c"/tmp")?;
    for folder in [c"old", c"new", c"scratch", c"proc"] {
        fs::mkdir(folder, Mode::RWXU)?;
    }
    process::pivot_root(c".", c"old")?;
    mount::mount(c"tmpfs", c"/new", c"tmpfs", PLAIN, c"mode=755")?;
    mount::mount(c"tmpfs", c"/scratch", c"tmpfs", PLAIN, &*plan.scratch_options)?;
    open(c"/scratch", OFlags::DIRECTORY)
}

fn take(step: &Step) -> Result<()> {
    match step {
        Step::Folder(at) => fs::mkdir(&**at, Mode::from_raw_mode(0o755)),
        Step::File(at) => fs::open(&**at, OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR).map(drop),
        Step::Link { at, to } => fs::symlink(&**to, &**at),
        Step::Bind { source, at, attributes } => {
            let copy = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
            let whole = OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE;
            let itself = OFlags::PATH | OFlags::NOFOLLOW;
            let (source, at) = (open(source, itself)?, open(at, itself)?);
            let tree = mount::open_tree(source, c"", copy | whole)?;
            calls::restrict_mount(tree.as_fd(), *attributes, true)?;
            let both =
                MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
            mount::move_mount(&tree, c"", at, c"", both)
        }
    }
}

/// Gives a `/proc` that only the first process has. The program's does not show that process, and
/// is read-only, since root needs no capability to write the kernel's settings.
fn mount_proc() -> Result<OwnedFd> {
    let flags = PLAIN | MountFlags::NOEXEC;
    mount::mount(c"proc", c"/proc", c"proc", flags, None)?;
    mount::mount(c"proc", c"/new/proc", c"proc", flags | MountFlags::RDONLY, c"hidepid=4")?;
    open(c"/proc", OFlags::DIRECTORY)
}

/// Leaves the namespace only as many ids as it may have processes.
fn cap_ids(plan: &Plan) -> Result<()> {
    let Some(ceiling) = &plan.id_ceiling else { return Ok(()) };
    write(c"/proc/sys/kernel/pid_max", ceiling)?;
    // Not every kernel has this. Without it the reserved ids can be used once, until the next look.
    write(c"/proc/sys/kernel/ns_last_pid", "299").ok();
    Ok(())
}

fn switch_root(plan: &Plan) -> Result<()> {
    calls::restrict_mount(open(c"/new", OFlags::PATH)?.as_fd(), libc::MOUNT_ATTR_RDONLY, false)?;
    process::chdir(c"/new")?;
    process::pivot_root(c".", c".")?;
    mount::unmount(c".", UnmountFlags::DETACH)?;
    process::chdir(&*plan.dir)
}

/// Each is a little over the limit, so that the watch sees the limit passed and can name it.
fn limit(plan: &Plan) -> Result<()> {
    let limits = plan.sandbox.limits;
    for (resource, most) in [
        (Resource::Core, 0),
        (Resource::Cpu, u64::from(limits.cpu_seconds) + 1),
        // The two processes around the program count too.
        (Resource::Nproc, u64::from(limits.processes) + 3),
    ] {
        let most = Some(process::getrlimit(resource).maximum.map_or(most, |hard| hard.min(most)));
        process::setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    Ok(())
}

fn drop_privileges(plan: &Plan) -> Result<()> {
    // It leaves the user's terminal, and the group of the process that watches it.
    process::setsid()?;
    calls::close_all_but_streams_on_exec()?;
    let no_root = CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED;
    thread::set_capabilities_secure_bits(no_root)?;
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)?;
    for filter in &plan.filters {
        seccompiler::apply_filter(filter).map_err(|_| Errno::NOSYS)?;
    }
    calls::block_signals(false)
}
