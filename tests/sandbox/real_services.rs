//! A real daemon and the real E2B. They run only when asked for, on what the user names.

use super::*;

fn isolates(backend: &str, named_by: &str, variable: &str) {
    let value = std::env::var(named_by).unwrap_or_else(|_| panic!("set {named_by}"));
    let run = |policy: &str, commands: &[&str]| {
        let project = shell_in(&format!("(:backend {backend} :policy {policy} :cpu-seconds 1)"));
        let seen = told(typing(project.write("in", "an input"), commands).env(variable, &value));
        (project, seen)
    };
    let elsewhere = Project::new("private");
    let read = format!("cat {}", elsewhere.path("agent.al").display());
    let spin = "for ((i = 0; SECONDS < 5; i++)); do :; done";
    let (_, seen) = run("strict", &["cat in", &read, "touch made", "sudo -n true", spin]);
    let outputs: Vec<_> = seen[..4].iter().map(|told| printed(told)).collect();
    assert_eq!(outputs, [Some("an input".to_owned()), None, None, None]);
    assert_holds(&seen[4], &["1 s of CPU time"]);

    let (project, _) = run("default", &["cp in made; echo > agent.al; touch .alc/planted"]);
    assert_eq!(project.read("made"), "an input");
    assert!(project.read("agent.al").contains("define-agent"));
    assert!(!project.path(".alc/planted").exists());
}

#[test]
#[ignore = "needs the daemon that ALC_TEST_DOCKER_HOST names"]
fn docker_isolates() {
    isolates("docker", "ALC_TEST_DOCKER_HOST", "DOCKER_HOST");
}

#[test]
#[ignore = "needs the key in ALC_TEST_E2B_API_KEY, and costs money"]
fn e2b_isolates() {
    isolates("e2b", "ALC_TEST_E2B_API_KEY", "E2B_API_KEY");
}
