//! Code that wants too much. Each command limits itself, to 64 children, 256 MB and five seconds,
//! and meets a lower cap, so it is harmless if the sandbox fails.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use super::*;

const FORKS: &str = "for i in {1..48}; do sleep 4 & echo >> started; done; wait";
/// `tail` keeps it all, and waits on a reader that never reads.
const HOLDS_100_MB: &str = "head -c 100M /dev/zero | tail -c 100M | sleep 4";

#[track_caller]
fn assert_passes(sandbox: &str, command: &str, limit: &str) {
    let seen = told(&mut typing(&shell_in(sandbox), &[command, "echo still here"]));
    assert_holds(&seen[0], &["ERR_SANDBOX_LIMIT", limit]);
    assert_eq!(printed(&seen[1]).as_deref(), Some("still here"));
}

#[test]
fn too_many_processes_end_the_command_and_never_start() {
    let project = shell_in("(:processes 16)");
    let few = "for i in {1..12}; do sleep 0.1 & done; wait; for i in {1..40}; do env true; done";
    let seen = told(&mut typing(&project, &[FORKS, few]));
    assert_holds(&seen[0], &["ERR_SANDBOX_LIMIT", "16 processes"]);
    assert!(project.read("started").lines().count() <= 16);
    assert!(printed(&seen[1]).is_some(), "{seen:?}");
}

#[test]
fn a_shell_that_gives_up_on_a_fork_is_still_told_which_limit_it_met() {
    let forks = "exec sh -c 'for i in $(seq 48); do sleep 4 & done'";
    assert_passes("(:policy strict :processes 16)", forks, "16 processes");
}

/// Root and other users are limited by different means, so root tries another user too.
#[test]
fn an_ordinary_user_has_the_same_sandbox() {
    const NOBODY: u32 = 65534;
    let (project, tools) = (shell_in("(:processes 16)"), Project::new(""));
    let run = typing(&project, &[FORKS, "echo >> agent.al", "echo hello"]);
    // The build folder may be closed to that user.
    Output::of(Command::new("cp").arg(run.get_program()).arg(tools.path("alc"))).exits(0);
    let mut command = Command::new(tools.path("alc"));
    command.args(run.get_args()).current_dir(project.path(""));
    command.env_clear().env("PATH", "/usr/bin:/bin");
    for path in [project.path(""), project.path("agent.al"), tools.path("")] {
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o777)).unwrap();
    }
    if project.path("").metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    let seen = told(&mut command);
    assert_holds(&seen[0], &["ERR_SANDBOX_LIMIT", "16 processes"]);
    assert!(project.read("started").lines().count() <= 16);
    assert_eq!([printed(&seen[1]), printed(&seen[2])], [None, Some("hello".to_owned())]);
}

#[test]
fn too_much_memory_ends_the_command() {
    let (sandbox, limit) = ("(:policy strict :memory-mb 32)", "32 MB of memory");
    assert_passes(sandbox, HOLDS_100_MB, limit);
    let in_parts = "for i in {1..8}; do head -c 12M /dev/zero | tail -c 12M | sleep 4 & done; wait";
    assert_passes(sandbox, in_parts, limit);
    assert_passes(sandbox, "head -c 100M /dev/zero > /tmp/big; sleep 4", limit);
}

#[test]
fn memory_that_processes_share_counts_once() {
    let share =
        "x=$(head -c 8M /dev/zero | tr '\\0' x); for i in {1..24}; do (sleep 0.5; :) & done; wait";
    let seen = told(&mut typing(&shell_in("(:policy strict :memory-mb 96)"), &[share]));
    assert!(printed(&seen[0]).is_some(), "{seen:?}");
}

#[test]
fn too_much_cpu_time_ends_the_command() {
    let spin = "ulimit -t 4; while :; do :; done";
    assert_passes("(:policy strict :cpu-seconds 1)", spin, "1 s of CPU time");
}

#[test]
fn too_much_output_ends_the_command() {
    let (sandbox, limit) = ("(:policy strict :output-bytes 1000)", "1000 bytes of output");
    assert_passes(sandbox, "yes | head -c 20M; sleep 4", limit);
    assert_passes(sandbox, "yes | head -c 600; yes | head -c 401 >&2", limit);
    let seen = told(&mut typing(&shell_in(sandbox), &["yes | head -c 1000"]));
    assert_eq!(printed(&seen[0]).unwrap().len(), 999);
}

#[test]
fn an_exit_code_and_a_signal_come_through() {
    let seen = told(&mut typing(&shell_in("strict"), &["echo oops >&2; exit 3", "kill -TERM $$"]));
    assert_holds(&seen[0], &["\"exit_code\":3", "oops"]);
    assert_holds(&seen[1], &["\"exit_code\":143"]);
}
