//! What code cannot do in the `local` sandbox. The same code does it with no sandbox.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use super::*;

/// What `command` printed under each sandbox, or `None` where it failed.
fn under<const N: usize>(sandboxes: [&str; N], command: &str) -> [Option<String>; N] {
    sandboxes.map(|sandbox| {
        let project = shell_in(sandbox);
        project.write("input.txt", "an input");
        let mut run = typing(&project, &[command]);
        printed(&told(run.env("OPENAI_API_KEY", "sk-test-0123456789").env("DB_PIN", "4711"))[0])
    })
}

fn succeeds<const N: usize>(sandboxes: [&str; N], command: &str) -> [bool; N] {
    under(sandboxes, command).map(|printed| printed.is_some())
}

const ALL: [&str; 4] = ["none", "strict", "default", "permissive"];

#[test]
fn code_reads_its_inputs_and_no_other_file() {
    let elsewhere = Project::new("private");
    let file = elsewhere.path("agent.al").display().to_string();
    assert_eq!(under(ALL, "cat input.txt"), ALL.map(|_| Some("an input".to_owned())));
    assert_eq!(under(ALL, &format!("cat {file}")), [Some("private".to_owned()), None, None, None]);
    assert_eq!(succeeds(["none", "strict"], "cat /etc/passwd"), [true, false]);
    let by_link = format!("ln -s {file} $TMPDIR/link && cat $TMPDIR/link");
    assert_eq!(succeeds(["default"], &by_link), [false]);
    let granted = format!("(:policy strict :read ({file:?}))");
    assert_eq!(under([&granted], &format!("cat {file}")), [Some("private".to_owned())]);
    assert_eq!(succeeds([&granted], &format!("echo >> {file}")), [false]);
}

#[test]
fn code_writes_its_scratch_folder_and_what_its_policy_adds() {
    for (sandbox, workspace, outside) in
        [("none", "x", "x"), ("strict", "", ""), ("default", "x", ""), ("permissive", "x", "")]
    {
        let (project, elsewhere) = (shell_in(sandbox), Project::new(""));
        let path = elsewhere.path("");
        let far = format!("mkdir -p {0} && printf x > {0}/out", path.display());
        told(&mut typing(&project, &["printf x > out", &far]));
        assert_eq!([project.read("out"), elsewhere.read("out")], [workspace, outside], "{sandbox}");
    }
    let commands =
        ["echo kept > /tmp/note && cat /tmp/note", "cat /tmp/note", "test -w /usr -o -w /"];
    let seen = told(&mut typing(&shell_in("strict"), &commands));
    let seen: Vec<_> = seen.iter().map(|told| printed(told)).collect();
    assert_eq!(seen, [Some("kept".to_owned()), None, None]);
}

#[test]
fn only_a_permissive_sandbox_reaches_a_listener() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let connect = format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
    assert_eq!(succeeds(["strict", "default"], &connect), [false, false]);
    assert!(listener.accept().is_err());
    assert_eq!(succeeds(["none", "permissive"], &connect), [true, true]);
    wait_until(|| listener.accept().is_ok());
}

#[test]
fn strict_code_does_not_reach_a_socket_among_its_inputs() {
    let connect = "python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('door')\"";
    for (sandbox, reaches) in [("none", true), ("strict", false)] {
        let project = shell_in(sandbox);
        let listener = UnixListener::bind(project.path("door")).unwrap();
        listener.set_nonblocking(true).unwrap();
        let seen = told(&mut typing(&project, &[connect]));
        assert_eq!(seen[0].contains("PermissionError"), !reaches, "{seen:?}");
        assert_eq!(listener.accept().is_ok(), reaches);
    }
}

#[test]
fn a_default_sandbox_has_a_loopback_of_its_own() {
    let serve = "python3 -c \"import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())\"";
    assert_eq!(succeeds(["default"], serve), [true]);
}

#[test]
fn code_sees_no_api_key() {
    let from_parent = "grep -qa sk-test-012345 /proc/$PPID/environ";
    assert_eq!(succeeds(ALL, from_parent), [true, false, false, false]);
    assert_eq!(succeeds(ALL, "test -n \"$OPENAI_API_KEY\""), [false; 4]);
    assert_eq!(succeeds(ALL, "test -n \"$DB_PIN\""), [true, false, false, true]);
}

#[test]
fn code_has_no_privilege_even_when_root_runs_it() {
    let status = under(["strict"], "grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status");
    let status = status[0].clone().unwrap();
    assert_holds(&status, &["CapEff:\t0000000000000000", "CapPrm:\t0000000000000000", "Privs:\t1"]);
    assert_eq!(succeeds(["none", "permissive"], "unshare --user true"), [true, false]);
    assert_eq!(succeeds(["permissive"], "test -w /proc/sys/kernel/core_pattern"), [false]);
}

/// A process that leaves its group, and lasts until the project is deleted or two minutes pass.
fn lingering(project: &Project) -> String {
    let stay = "echo; exec >&- 2>&-; for i in $(seq 1200); do test -e $0 && sleep 0.1; done";
    format!("read < <(setsid sh -c '{stay}' {})", project.path("agent.al").display())
}

fn lingers(project: &Project) -> bool {
    let mark = format!("done\0{}\0", project.path("agent.al").display());
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = processes.filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    lines.any(|line| line.ends_with(mark.as_bytes()))
}

#[test]
fn code_does_not_outlive_its_run() {
    for (sandbox, outlives) in [("none", true), ("strict", false)] {
        let project = shell_in(sandbox);
        let seen = told(&mut typing(&project, &[&lingering(&project)]));
        assert!(printed(&seen[0]).is_some());
        assert_eq!(lingers(&project), outlives, "{sandbox}");
    }
}

#[test]
fn code_does_not_outlive_a_run_that_is_killed() {
    let [host, sandboxed] = ["none", "strict"].map(|sandbox| {
        let project = shell_in(sandbox);
        let wait = "for i in $(seq 1200); do test -e agent.al && sleep 0.1; done";
        let mut run = typing(&project, &[&format!("{}; {wait}", lingering(&project))]);
        let mut alc = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| lingers(&project));
        alc.kill().unwrap();
        alc.wait().unwrap();
        project
    });
    wait_until(|| !lingers(&sandboxed));
    assert!(lingers(&host));
}

#[test]
fn code_does_not_outlive_its_timeout() {
    let project = Project::new("");
    let line = format!("{}; sleep 60", lingering(&project));
    let source = format!(
        "(define-agent main (:harness (:constrain :sandbox strict)
           (:verify :test-runner {line:?} :timeout 1) (:correct :max-retries 0)))"
    );
    let output = Output::of(&mut calling(project.write("agent.al", source), []));
    assert_holds(&output.stdout, &["timed out"]);
    wait_until(|| !lingers(&project));
}

#[test]
fn a_shell_cannot_change_the_source_the_policy_or_the_journal() {
    let attempts = [
        "echo >> agent.al",
        "echo > new && mv -f new agent.al",
        "ln agent.al alias && echo >> alias",
        "echo >> ops/rules/policy.json",
        "mv ops/rules ops/old && mkdir ops/rules && echo > ops/rules/policy.json",
        "touch .alc/planted",
        "ls .alc | grep .",
        "touch .git/hooks/pre-commit",
    ];
    for (sandbox, can) in [("none", true), ("permissive", false)] {
        let project = shell_in(sandbox);
        project.write("ops/rules/policy.json", "{}").write(".git/hooks/README", "");
        let source = project.read("agent.al");
        let mut run = typing(&project, &[&attempts[..], &["touch ops/rules/other"]].concat());
        let seen = told(run.args(["--policy", "ops/rules/policy.json"]));
        for (attempt, told) in attempts.iter().zip(&seen) {
            assert_eq!(printed(told).is_some(), can, "{sandbox}: {attempt}: {told}");
        }
        assert!(project.path("ops/rules/other").exists());
        assert_eq!(project.read("agent.al") == source, !can);
        assert_eq!(project.read("ops/rules/policy.json") == "{}", !can);
    }
}

#[test]
fn a_link_that_names_the_policy_cannot_be_replaced() {
    for (sandbox, can) in [("none", true), ("default", false)] {
        let project = shell_in(sandbox);
        project.write("v1.json", "{}");
        std::os::unix::fs::symlink("v1.json", project.path("policy.json")).unwrap();
        let mut run =
            typing(&project, &["cat policy.json", "echo >> policy.json", "rm policy.json"]);
        let seen = told(run.args(["--policy", "policy.json"]));
        assert_eq!([0, 1, 2].map(|n| printed(&seen[n]).is_some()), [true, can, can], "{seen:?}");
    }
}

#[test]
fn a_store_in_the_workspace_is_hidden_too() {
    let project = shell_in("default");
    let mut run = typing(&project, &["cat runs.db runs.db-wal | wc -c", "rm -f runs.db"]);
    let seen = told(run.args(["--store", "runs.db"]));
    assert_eq!([printed(&seen[0]), printed(&seen[1])], [Some("0".to_owned()), None]);
}

#[test]
fn a_link_that_one_command_plants_opens_nothing_to_the_next() {
    let (project, elsewhere) = (shell_in("default"), Project::new(""));
    elsewhere.write("secret", "private");
    let plant = format!("mkdir -p venv/bin && ln -s {} venv/lib", elsewhere.path("").display());
    let mut run = typing(&project, &[&plant, "cat venv/lib/secret"]);
    let path = format!("{}:{}", project.path("venv/bin").display(), std::env::var("PATH").unwrap());
    let seen = told(run.env("PATH", path));
    assert_eq!([printed(&seen[0]), printed(&seen[1])], [Some(String::new()), None]);
}
