use std::process::Command;

use crate::support::{Output, Project, path_with_alc, repository};

fn shell(project: &Project, script: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(project.path("")).env("PATH", path_with_alc());
    command
        .env("PRE_COMMIT_HOME", project.path(".git/cache"))
        .env("GIT_CONFIG_GLOBAL", "/dev/null");
    for who in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{who}_NAME"), "a")
            .env(format!("GIT_{who}_EMAIL"), "a@example.com");
    }
    Output::of(&mut command)
}

#[test]
fn pre_commit_blocks_a_drifted_file_a_wrong_program_and_an_unformatted_one() {
    let hooks = Project::new("");
    hooks.write(
        ".pre-commit-hooks.yaml",
        std::fs::read(repository().join(".pre-commit-hooks.yaml")).unwrap(),
    );
    let revision =
        shell(&hooks, "git init -q; git add .; git commit -qm hooks; git rev-parse HEAD")
            .exits(0)
            .stdout;

    let project = Project::new("(define-agent a)\n");
    let config = format!(
        "repos: [{{repo: '{}', rev: '{}', hooks: [id: alc-check, id: alc-fmt, id: alc-drift]}}]",
        hooks.path("").display(),
        revision.trim()
    );
    project.write(".pre-commit-config.yaml", config).write("main.rs", "fn main() {}\n");
    shell(&project, "git init -q; pre-commit install; alc -i agent.al -o agent.rs").exits(0);
    let commit = || shell(&project, "git add .; git commit -qm change");
    commit().exits(0);

    project.write("agent.rs", project.read("agent.rs") + "// mine\n");
    commit().exits(1).says("ERR_OUTPUT_DRIFT");
    shell(&project, "git checkout -q HEAD agent.rs").exits(0);
    project.write("agent.al", "(define-agent   a :outptu int)\n");
    commit().exits(1).says("ERR_UNKNOWN_KEY").says("files were modified by this hook");
}

#[test]
fn github_gets_one_annotation_for_each_diagnostic_whatever_its_text() {
    let project = Project::new("");
    project.write("a,b.al", "\n(define-agent 名 :output \"5%\\n::error::x\")");
    let output = project.alc(&["check", "a,b.al", "missing.al", "--format", "github"]).exits(3);
    let lines: Vec<&str> = output.stdout.lines().collect();
    let start = "::error file=a%2Cb.al,line=2,col=25,title=ERR_UNKNOWN_NAME::there is no type `5%25%0A::error::x`";
    assert!(lines.len() == 2 && lines[0].starts_with(start), "{lines:?}");
    assert!(lines[1].starts_with("::error file=missing.al,line=1,col=1,title=ERR_IO::"));
}
