use std::process::Command;

use crate::support::{Output, Project, path_with_alc, repository};

#[test]
fn neovim_set_up_as_the_manual_says_gets_diagnostics_and_completions() {
    let source = "(define-agent 助手 :description \"😀\" :outptu int)";
    let manual = std::fs::read_to_string(repository().join("docs/editor.md")).unwrap();
    let set_up = manual.split("```lua").nth(1).unwrap().split("```").next().unwrap();
    let project = Project::new(source);
    project.write("init.lua", set_up);
    let mut nvim = Command::new("nvim");
    nvim.args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "agent.al", "-S"]);
    nvim.arg(repository().join("tests/editor/neovim.lua")).args(["-c", "qa!"]);
    nvim.current_dir(project.path(""))
        .env("PATH", path_with_alc())
        .env("XDG_STATE_HOME", project.path("state"));
    let said = Output::of(&mut nvim).exits(0).json();
    assert_eq!(
        (&said["code"], &said["column"]),
        (&"ERR_UNKNOWN_KEY".into(), &source.find(":outptu").into())
    );
    assert!(said["labels"].as_array().unwrap().contains(&":temperature".into()), "{said}");
}
