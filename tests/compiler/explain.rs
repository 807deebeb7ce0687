//! `alc explain`, and the page of the manual that is made from it.

use std::fs;

use super::{Project, here};

const INTRODUCTION: &str = "# Errors

Every code that alc reports: first the compiler's, then those of a run. `alc explain CODE` prints one.

<!-- Generated from `alc explain`. To renew it: ALC_UPDATE_DOCS=1 cargo test --test e2e compiler::explain -->
";

#[test]
fn a_code_is_found_however_it_is_typed() {
    let project = Project::new();
    let page = project.alc("explain ERR_UNKNOWN_KEY", 0).stdout;
    assert!(page.starts_with("# ERR_UNKNOWN_KEY\n") && page.contains("```lisp"));
    for spelling in ["err_unknown_key", "Err-Unknown-Key", "unknown_key"] {
        assert_eq!(project.alc(&format!("explain {spelling}"), 0).stdout, page);
    }
    assert!(project.alc("explain err_run_busy", 0).stdout.contains("holds the run"));
    assert!(project.alc("explain err_output_drift", 0).stdout.contains("--force"));
}

#[test]
fn an_unknown_code_gets_the_nearest() {
    let stderr = Project::new().alc("explain ERR_UNKOWN_KEY", 2).stderr;
    assert!(
        stderr.starts_with("error[ERR_USAGE]") && stderr.contains("ERR_UNKNOWN_KEY"),
        "{stderr}"
    );
}

#[test]
fn the_manual_has_the_page_of_every_code() {
    let project = Project::new();
    let codes = project.alc("explain", 0).stdout;
    for code in alc_check::codes().chain(alc_ports::Code::ALL.iter().map(|code| code.name())) {
        assert_eq!(codes.lines().filter(|listed| *listed == code).count(), 1, "{code}");
    }
    let mut manual = String::from(INTRODUCTION);
    for code in codes.lines() {
        let page = format!("\n{}", project.alc(&format!("explain {code}"), 0).stdout);
        manual += &page.replace("\n## ", "\n### ").replace("\n# ", "\n## ");
    }
    let path = here().join("../../docs/errors.md");
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        fs::write(&path, &manual).unwrap();
    }
    let written = fs::read_to_string(path).unwrap_or_default();
    assert!(
        written.lines().eq(manual.lines()),
        "docs/errors.md is stale: set ALC_UPDATE_DOCS=1 and test again"
    );
}
