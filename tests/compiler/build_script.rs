//! `alc-build`, as a build script calls it. `cargo xtask install-check` runs it under Cargo.

use alc_build::{Build, Emit, ErrorKind};

use super::Project;

#[test]
fn it_writes_what_the_command_line_writes() {
    let project = Project::new();
    let build = Build::new(project.path("hello.al")).output(project.path("out"));
    assert_eq!(build.clone().module_name("greeter").run().unwrap(), project.path("out"));
    assert_eq!(project.read("out"), project.alc("-i hello.al -m greeter", 0).stdout);
    build.emit(Emit::Bundle).run().unwrap();
    assert_eq!(project.read("out"), project.alc("-i hello.al --emit bundle", 0).stdout);
}

#[test]
fn its_errors_read_as_the_command_lines_do() {
    let project = Project::new();
    let build = |source| Build::new(project.path(source)).output(project.path("out.rs"));
    build("warning.al").run().unwrap();
    project.edit("out.rs", |text| format!("{text}// mine\n"));
    for (build, kind, start) in [
        (build("misspelt.al"), ErrorKind::Rejected, "error[ERR_UNKNOWN_KEY]"),
        (build("warning.al").deny_warnings(true), ErrorKind::Rejected, "warning[WARN_UNUSED]"),
        (build("absent.al"), ErrorKind::Io, "error[ERR_IO]"),
        (build("hello.al"), ErrorKind::Drifted, "error[ERR_OUTPUT_DRIFT]"),
        (build("hello.al").module_name("a b"), ErrorKind::Usage, "error[ERR_USAGE]"),
    ] {
        let error = build.run().unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(format!("{error:?}").starts_with(start), "{error}");
    }
}
