//! The fingerprint, on Rust and on bundles.

use std::fs::File;
use std::process::Command;
use std::time::SystemTime;

use super::{Project, finish};

/// Runs `test` on a fresh output of each kind, with the arguments that compile it.
fn each_output(test: impl Fn(&Project, &str, &str)) {
    for output in ["hello.rs", "hello.alb"] {
        let project = Project::new();
        let compile = format!("-i hello.al -o {output}");
        project.alc(&compile, 0);
        test(&project, output, &compile);
    }
}

#[test]
fn an_edit_is_found_and_kept_until_it_is_forced() {
    let edits: [fn(&str) -> String; 6] = [
        |text| text.replace("Greet", "Scold"),
        |text| format!("{text}// one more line\n"),
        |text| format!("{text}\n"),
        |text| format!("// _AGENTLISP_CONTENT_SHA256\n{text}"),
        |text| text.replacen("SHA256", "SHA256 ", 1),
        |text| text[..text.len() / 2].into(),
    ];
    each_output(|project, output, compile| {
        let fresh = project.read(output);
        for edit in edits {
            project.edit(output, edit);
            let edited = project.read(output);
            project.refuses(&format!("-o {output} --check-output-drift"), 1, "ERR_OUTPUT_DRIFT");
            project.refuses(&format!("{compile} --check-output-drift"), 1, "ERR_OUTPUT_DRIFT");
            assert!(project.refuses(compile, 3, "ERR_OUTPUT_DRIFT").contains("--force"));
            assert_eq!(project.read(output), edited);
            project.alc(&format!("{compile} --force"), 0);
            assert_eq!(project.read(output), fresh);
        }
    });
}

#[test]
fn a_stale_output_is_found_only_with_its_source_and_is_overwritten() {
    each_output(|project, output, compile| {
        let old = project.read(output);
        project.edit("shared/prompt.al", |text| text.replace("brief", "thorough"));
        project.alc(&format!("-o {output} --check-output-drift"), 0);
        project.refuses(&format!("{compile} --check-output-drift"), 1, "ERR_OUTPUT_STALE");
        assert_eq!(project.read(output), old);
        project.alc(compile, 0);
        assert!(project.read(output).contains("thorough"));
        project.alc(&format!("{compile} --check-output-drift"), 0);
    });
}

#[test]
fn a_missing_or_unmarked_output_fails_the_check_and_is_overwritten() {
    each_output(|project, output, compile| {
        let check = format!("{compile} --check-output-drift");
        std::fs::remove_file(project.path(output)).unwrap();
        project.refuses(&check, 1, "ERR_OUTPUT_MISSING");
        assert!(!project.path(output).exists());
        project.write(output, b"a placeholder \xff");
        project.refuses(&check, 1, "ERR_OUTPUT_DRIFT");
        project.alc(compile, 0);
        project.alc(&check, 0);
    });
}

#[test]
fn an_unchanged_output_is_left_untouched_in_a_crlf_checkout_too() {
    each_output(|project, output, compile| {
        let assert_untouched = || {
            let file = File::options().write(true).open(project.path(output)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            project.alc(&format!("{compile} --check-output-drift"), 0);
            project.alc(&format!("{compile} --force"), 0);
            let modified = project.path(output).metadata().unwrap().modified().unwrap();
            assert_eq!(modified, SystemTime::UNIX_EPOCH);
        };
        assert_untouched();
        for file in [output, "hello.al", "shared/prompt.al"] {
            project.edit(file, |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        }
        assert_untouched();
    });
}

#[test]
fn cargo_fmt_makes_no_drift_whatever_its_settings() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = \"user\"\nedition = \"2024\"\n[workspace]\n");
    for settings in ["", "max_width = 40\nhard_tabs = true\nnewline_style = \"Windows\"\n"] {
        project.write("rustfmt.toml", settings);
        project.write("src/lib.rs", "mod   awkward ;");
        project.alc("-i awkward.al -o src/awkward.rs", 0);
        finish(Command::new(env!("CARGO")).arg("fmt").current_dir(project.path("")), 0);
        assert_eq!(project.read("src/lib.rs").trim_end(), "mod awkward;");
        // Named outright, as an editor does on saving, rustfmt does not go by how `mod` reached it.
        let mut rustfmt = Command::new("rustfmt");
        finish(rustfmt.args(["--edition", "2024"]).arg(project.path("src/awkward.rs")), 0);
        project.alc("-i awkward.al -o src/awkward.rs --check-output-drift", 0);
    }
}

#[test]
fn an_included_file_is_watched_and_counts_for_drift() {
    let project = Project::new();
    project.write("a.al", r#"(define-agent a (:model :system-prompt (include "prompt.md")))"#);
    project.write("prompt.md", "Be brief.\n");
    project.alc("-i a.al -o a.rs", 0);
    let read = alc_build::compile_file(&project.path("a.al")).unwrap().files;
    assert_eq!(read, ["a.al", "prompt.md"].map(|name| project.path(name)));
    let compare = "-i a.al -o a.rs --check-output-drift";
    project.write("prompt.md", "Be brief.\r\n");
    project.alc(compare, 0);
    project.write("prompt.md", "Be thorough.\n");
    project.alc(compare, 1);

    project.write("prompt.md", b"\xff\x00\xc3");
    assert!(project.refuses("check a.al", 1, "ERR_IMPORT").contains("UTF-8"));
    project.write("a.al", r#"(define path "prompt.md") (define text (include path))"#);
    assert!(project.refuses("check a.al", 1, "ERR_IMPORT").contains("in quotes"));
}
