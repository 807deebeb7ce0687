use std::process::Command;

use crate::support::{Output, Project, path_with_alc};

fn bash(project: &Project, script: &str) -> Output {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(project.path("")).env("PATH", path_with_alc());
    Output::of(command.env_remove("ALC_STORE"))
}

#[test]
fn each_template_is_clean_and_the_commands_that_it_prints_work() {
    for (template, exit) in [("agent", 0), ("workflow", 0), ("approval", 4)] {
        let project = Project::new("");
        let commands = project.alc(&["new", "my 助手", "--template", template]).exits(0).stdout;
        assert!(bash(&project, &commands).exits(exit).stdout.contains("1 passed, 0 failed"));
        project.alc(&["check", "my 助手", "--deny-warnings"]).exits(0);
        project.alc(&["fmt", "--check", "my 助手"]).exits(0);
    }
}

#[test]
fn new_overwrites_nothing() {
    let project = Project::new("; mine");
    project.alc(&["new", "."]).exits(2).says("already there");
    assert_eq!([project.read("agent.al"), project.read("script.json")], ["; mine", ""]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str, at: usize| {
        let script = format!(
            "set +e; source <(alc completions bash); COMP_WORDS=({words}); COMP_CWORD={at}
             _alc alc \"${{COMP_WORDS[{at}]}}\" \"${{COMP_WORDS[{at}-1]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        bash(&Project::new(""), &script).exits(0).stdout
    };
    assert_eq!(complete("alc appr", 1), "approve\n");
    assert_eq!(complete("alc run --bud", 2), "--budget-usd\n");
}
