//! What `-o` may and may not do to a file.

use std::fs;

use super::{Project, finish};

#[test]
fn a_failed_compile_leaves_the_old_output_whole_and_no_litter() {
    let project = Project::new();
    fs::create_dir(project.path("out")).unwrap();
    project.alc("-i hello.al -o out/agent.rs", 0);
    let old = project.read("out/agent.rs");
    project.alc("-i misspelt.al -o out/agent.rs --force", 1);
    project.alc("-i unclosed.al -o out/agent.rs --force", 2);
    #[cfg(unix)]
    {
        // The write itself fails halfway, as on a full disk.
        let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" -i awkward.al -o out/agent.rs"#;
        let mut limited = std::process::Command::new("sh");
        finish(
            limited.args(["-c", script, env!("CARGO_BIN_EXE_alc")]).current_dir(project.path("")),
            3,
        );
    }
    assert_eq!(project.read("out/agent.rs"), old);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
}

#[test]
fn no_spelling_of_a_source_is_overwritten() {
    let project = Project::new();
    project.write("main.txt", project.read("hello.al").replace("prompt.al", "prompt.txt"));
    project.write("shared/prompt.txt", project.read("shared/prompt.al"));
    fs::hard_link(project.path("shared/prompt.txt"), project.path("hard.rs")).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("main.txt", project.path("soft.rs")).unwrap();
        std::os::unix::fs::symlink("shared", project.path("linked")).unwrap();
    }
    let links = ["soft.rs", "linked/prompt.txt"].into_iter().filter(|_| cfg!(unix));
    let names = ["main.txt", "./shared/../main.txt", "shared/prompt.txt", "hard.rs", "warning.al"];
    for output in names.into_iter().chain(links) {
        let before = project.read(output);
        project.refuses(&format!("-i main.txt -o {output} --force"), 2, "ERR_USAGE");
        assert_eq!(project.read(output), before);
    }
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new();
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o777;
    symlink("shared/real.rs", project.path("link.rs")).unwrap();
    project.alc("-i hello.al -o link.rs", 0);
    project.write("ordinary", "");
    assert_eq!(mode("shared/real.rs"), mode("ordinary"));
    fs::set_permissions(project.path("shared/real.rs"), PermissionsExt::from_mode(0o640)).unwrap();
    project.alc("-i refund.al -o link.rs", 0);
    assert!(project.path("link.rs").is_symlink());
    assert!(project.read("shared/real.rs").contains("pub mod refund"));
    assert_eq!(mode("shared/real.rs"), 0o640);
}

#[test]
fn a_source_gives_the_same_bytes_from_any_folder() {
    let (project, elsewhere) = (Project::new(), Project::new());
    for name in ["hello.al", "awkward.al"] {
        for emit in ["--emit rust -i", "--emit bundle -i"] {
            let plain = project.alc(&format!("{emit} {name}"), 0).stdout;
            let absolute = finish(project.command(emit).arg(elsewhere.path(name)), 0).stdout;
            let mut from_below = project.command(&format!("{emit} ./../{name}"));
            let from_below = finish(from_below.current_dir(project.path("shared")), 0).stdout;
            assert!(plain == absolute && plain == from_below, "{emit} {name}");
        }
    }
}
