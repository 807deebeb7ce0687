//! Asking for a sandbox: what the compiler says, and what a run says when it cannot have one.

use super::*;

fn checked(tools: &str, sandbox: &str) -> String {
    let project = Project::new(&format!(
        "(define-agent main (:tools (import-builtin {tools})) (:harness (:constrain :sandbox {sandbox})))"
    ));
    project.alc(&["check", "agent.al"]).stderr
}

#[test]
fn a_sandbox_gates_the_shell_and_file_tools_and_no_other() {
    for sandbox in ["strict", "permissive", "(:backend docker :image \"node:22\")"] {
        let said = checked("bash write-file edit-file", sandbox);
        assert!(!said.contains("WARN_") && !said.contains("ERR_"), "{said}");
    }
    assert_holds(&checked("git-push", "strict"), &["WARN_WEAK_GATE"]);
    for sandbox in ["none", "(:backend none)"] {
        assert_holds(&checked("bash", sandbox), &["ERR_UNGUARDED_TOOL_EXECUTION"]);
    }
}

#[test]
fn what_a_sandbox_gates_runs_unattended_and_stays_in_the_workspace() {
    let project = Project::new(
        "(define-agent main (:tools (import-builtin bash write-file))
           (:harness (:constrain :sandbox default)))",
    );
    let write = |path| json!({"tool": "write-file", "args": {"path": path, "content": "hello"}});
    let seen = told(&mut calling(&project, [write("a"), bash("cat a"), write("../a")]));
    assert_eq!(printed(&seen[1]).as_deref(), Some("hello"));
    assert_holds(&seen[2], &["ERR_REFUSED"]);
}

#[test]
fn a_wrong_or_idle_key_gets_a_diagnostic() {
    for (sandbox, code) in [
        ("stricct", "ERR_INVALID_VALUE"),
        ("(:policy none)", "ERR_INVALID_VALUE"),
        ("(:backend podman)", "ERR_INVALID_VALUE"),
        ("(:memory-mb 0)", "ERR_INVALID_VALUE"),
        ("(:backend docker :image \"../x?y\")", "ERR_INVALID_VALUE"),
        ("(:image \"node:22\")", "WARN_NO_EFFECT"),
        ("(:backend none :policy strict)", "WARN_NO_EFFECT"),
    ] {
        assert_holds(&checked("bash", sandbox), &[code]);
    }
}

#[test]
fn a_wrong_sandbox_in_a_policy_is_named() {
    for (sandbox, problem) in [
        (json!("stricct"), "`strict`"),
        (json!({"memory": 5}), "`memory-mb`"),
        (json!({"processes": 0}), "nonzero"),
        (json!({"image": "node:22"}), "has no image"),
        (json!(true), "in `sandbox`"),
    ] {
        let project = shell_in("none");
        project.write("policy.json", json!({"sandbox": sandbox}).to_string());
        let output = Output::of(typing(&project, &[]).args(["--policy", "policy.json"]));
        assert_holds(&(output.stdout + &output.stderr), &["ERR_USAGE", problem]);
    }
}

#[test]
fn a_machine_with_no_user_namespaces_refuses_the_run() {
    let project = shell_in("default");
    let run = typing(&project, &["touch made"]);
    // The setting belongs to the namespace that `unshare` makes, and binds nothing else.
    let forbid = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"";
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "sh", "-c", forbid, "sh"]).arg(run.get_program());
    command.args(run.get_args()).current_dir(project.path(""));
    let output = Output::of(command.env_clear().env("PATH", "/usr/bin:/bin"));
    let said = output.stdout + &output.stderr;
    // Before Linux 6.14, being root there is the first reason.
    assert!(said.contains("user namespace") || said.contains("as another user"), "{said}");
    assert_refused(&project, &mut command, "the `local` sandbox cannot be enforced");
    assert!(!project.path("made").exists());
}

#[test]
fn a_path_that_cannot_be_granted_refuses_the_run() {
    for (path, why) in [("absent", "absent"), ("/", "the whole machine")] {
        let project = shell_in(&format!("(:read ({path:?}))"));
        assert_refused(&project, &mut typing(&project, &[]), why);
    }
}

#[test]
fn an_executors_own_sandbox_is_checked_before_the_run() {
    let project = Project::new(
        r#"(define-tool compute :output int :executor (python :sandbox (:backend docker)))
           (define-agent main (:tools compute))"#,
    );
    assert_refused(&project, &mut calling(&project, []), "the `docker` sandbox");
}
