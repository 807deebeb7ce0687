//! Each flag of `alc -i`, and each exit code.

use super::{Project, finish};

#[test]
fn rust_goes_to_stdout_or_to_the_output() {
    let project = Project::new();
    let printed = project.alc("-i hello.al", 0);
    assert!(printed.stdout.contains("pub async fn hello("));
    let quiet = project.alc("--input hello.al --output hello.rs --emit rust", 0);
    assert_eq!([quiet.stdout, quiet.stderr, printed.stderr], ["", "", ""]);
    assert_eq!(project.read("hello.rs"), printed.stdout);
}

#[test]
fn an_alb_output_implies_a_bundle_which_gives_the_same_rust() {
    let project = Project::new();
    project.alc("-i hello.al -o hello.ALB", 0);
    let bundle = project.alc("-i hello.al --emit bundle", 0);
    assert_eq!(bundle.json()["format"], "alc-bundle");
    assert_eq!(project.read("hello.ALB"), bundle.stdout);
    assert_eq!(project.alc("-i hello.ALB", 0).stdout, project.alc("-i hello.al", 0).stdout);
}

#[test]
fn a_check_generates_nothing() {
    let project = Project::new();
    for flags in ["--check-only", "--no-emit", "--check-only -o hello.rs"] {
        assert_eq!(project.alc(&format!("-i hello.al {flags}"), 0).stdout, "");
    }
    assert!(!project.path("hello.rs").exists());
}

#[test]
fn each_kind_of_failure_has_its_exit_code() {
    let project = Project::new();
    project.refuses("-i misspelt.al", 1, "ERR_UNKNOWN_KEY");
    project.refuses("-i unclosed.al", 2, "ERR_SYNTAX");
    project.refuses("-i misordered.al", 2, "ERR_KV_ALIGNMENT_VIOLATION");
    project.refuses("-i absent.al", 3, "ERR_IO");
    project.refuses("-i shared", 3, "ERR_IO");
    project.refuses("-i hello.al -o absent/hello.rs", 3, "ERR_IO");
    project.refuses("-i hello.al -o shared", 3, "ERR_IO");
    std::fs::remove_file(project.path("shared/prompt.al")).unwrap();
    project.refuses("-i hello.al", 3, "ERR_IMPORT");
}

#[test]
fn flags_that_make_no_sense_are_coded() {
    let project = Project::new();
    for args in [
        "--check-only",
        "-o hello.rs",
        "--dump-ast",
        "-i hello.al --check-output-drift",
        "-i hello.al -o hello.rs --check-output-drift --force",
        "-i hello.al -o hello.rs --dump-ast",
        "-i hello.al -o hello.alb --emit rust",
        "-i hello.al -o hello.rs --emit bundle",
        "-i hello.al --emit bundle -m name",
        "-i hello.al -m two-words",
        "-i hello.al -m self",
        "-i hello.alb --dump-ast",
    ] {
        project.refuses(args, 2, "ERR_USAGE");
    }
    assert!(project.refuses("-i hello.al -o hello.JS", 2, "ERR_USAGE").contains("TypeScript"));
    project.refuses("-i hello.al -o hello.PY --emit rust", 2, "ERR_USAGE");
}

#[test]
fn a_command_line_that_does_not_parse_is_coded() {
    let project = Project::new();
    project.refuses("-i hello.al --emit cobol", 2, "ERR_USAGE");
    project.refuses("check --no-such-flag", 2, "ERR_USAGE");
    assert!(project.alc("--help", 0).stdout.contains("--check-output-drift"));
}

#[test]
fn json_errors_are_all_that_stdout_holds() {
    let project = Project::new();
    assert_eq!(project.alc("-i hello.al --json-errors", 0).stdout, "[]\n");
    assert_eq!(project.alc("-i hello.al -o hello.rs --json-errors", 0).stdout, "[]\n");
    assert!(project.path("hello.rs").exists());
    let place = &project.alc("-i misspelt.al --json-errors", 1).json()[0]["srcloc"];
    assert_eq!((&place["source"], &place["line"]), (&"misspelt.al".into(), &2.into()));
    let whole_file = project.alc("-i absent.al --json-errors", 3).json();
    assert_eq!(whole_file[0]["srcloc"]["source"], "absent.al");
}

#[test]
fn a_warning_stops_the_output_only_when_denied() {
    let project = Project::new();
    project.refuses("-i warning.al -o out.rs --deny-warnings", 1, "WARN_UNUSED");
    assert!(!project.path("out.rs").exists());
    assert!(project.alc("-i warning.al -o out.rs", 0).stderr.contains("warning[WARN_UNUSED]"));
    assert!(project.path("out.rs").exists());
}

#[test]
fn the_module_is_named_after_the_source_unless_the_user_names_it() {
    let project = Project::new();
    project.write("2 Fast-Cars.al", project.read("hello.al"));
    let derived = finish(project.command("-i").arg("2 Fast-Cars.al"), 0);
    assert!(derived.stdout.contains("pub mod _2_fast_cars {"));
    assert!(project.alc("-i hello.al -m greeter", 0).stdout.contains("pub mod greeter {"));
    assert!(project.alc("-i hello.al --module-name type", 0).stdout.contains("pub mod r#type {"));
}

#[test]
fn the_expanded_source_stands_alone() {
    let project = Project::new();
    let expanded = project.alc("-i hello.al --dump-expanded-sexp", 0).stdout;
    assert!(!expanded.contains("(import"));
    project.write("alone/hello.al", expanded);
    let agents = |path| {
        project.alc(&format!("--emit bundle -i {path}"), 0).json()["program"]["agents"].take()
    };
    assert_eq!(agents("alone/hello.al"), agents("hello.al"));
}

#[test]
fn the_tree_and_the_patterns_can_be_printed() {
    let project = Project::new();
    let tree = project.alc("-i hello.al --dump-ast", 0).stdout;
    assert!(tree.contains("entry hello") && !tree.contains("pub mod"));
    assert!(project.alc("--patterns-report", 0).stdout.contains("deffsm-agent"));
}

#[test]
fn verbose_names_what_was_read_and_written() {
    let project = Project::new();
    let first = project.alc("-v -i hello.al -o hello.rs", 0).stderr;
    assert_eq!(first, "  checked hello.al\n  checked shared/prompt.al\n    wrote hello.rs\n");
    assert!(
        project
            .alc("--verbose -i hello.al -o hello.rs", 0)
            .stderr
            .ends_with("unchanged hello.rs\n")
    );
}

#[test]
fn the_version_is_the_packages() {
    let version = format!("alc {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(Project::new().alc("-V", 0).stdout, version);
}

#[test]
fn a_closed_stdout_changes_no_exit_code() {
    let project = Project::new();
    for (args, exit) in [("-i hello.al", 0), ("explain", 0), ("check misspelt.al --json-errors", 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(finish(project.command(args).stdout(writer), exit).stderr, "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let printed = finish(Project::new().command("-i hello.al").stdout(full), 3);
    assert!(printed.stderr.contains("ERR_IO"));
}
