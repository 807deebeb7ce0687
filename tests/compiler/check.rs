//! `alc check`

use super::Project;

#[test]
fn it_checks_files_folders_and_bundles_and_reports_them_all() {
    let project = Project::new();
    project.alc("-i hello.al -o shared/hello.alb", 0);
    let clean = project.alc("check hello.al shared", 0);
    assert_eq!([clean.stdout, clean.stderr], ["", ""]);
    assert_eq!(project.alc("check hello.al shared --json-errors", 0).stdout, "[]\n");

    project.write("shared/deep/b.AL", project.read("misspelt.al"));
    project.write("shared/deep/a.alb", "{}");
    project.write("shared/notes.txt", "(");
    project.write("shared/.hidden/c.al", "(");
    let codes = project.alc("check shared warning.al --json-errors", 2).codes();
    assert_eq!(codes, ["ERR_INVALID_BUNDLE", "ERR_UNKNOWN_KEY", "WARN_UNUSED"]);
    project.refuses("check absent.al misspelt.al", 3, "ERR_UNKNOWN_KEY");
}

#[test]
fn an_error_in_an_import_is_reported_once() {
    let project = Project::new();
    project.write("importer.al", "(import \"misspelt.al\")");
    let codes = project.alc("check importer.al ./misspelt.al --json-errors", 1).codes();
    assert_eq!(codes, ["ERR_UNKNOWN_KEY"]);
}

#[test]
fn a_warning_fails_only_when_denied() {
    let project = Project::new();
    project.alc("check warning.al", 0);
    project.refuses("check hello.al warning.al --deny-warnings", 1, "WARN_UNUSED");
}

#[test]
fn a_folder_with_nothing_to_check_does_not_pass() {
    let project = Project::new();
    project.write("empty/notes.txt", "");
    project.refuses("check empty", 2, "ERR_USAGE");
}
