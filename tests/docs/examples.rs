use crate::support::{Project, repository};

fn path(folder: &str) -> String {
    repository().join(folder).display().to_string()
}

#[test]
fn every_example_compiles_without_a_warning() {
    Project::new("").alc(&["check", "--deny-warnings", &path("examples")]).exits(0);
}

#[test]
fn the_tests_of_the_examples_pass() {
    Project::new("").alc(&["test", &path("examples")]).exits(0);
}

#[test]
fn the_tests_of_the_standard_library_pass() {
    Project::new("").alc(&["test", &path("stdlib/tests")]).exits(0);
}

#[test]
fn the_examples_and_the_standard_library_are_formatted() {
    Project::new("").alc(&["fmt", "--check", &path("examples"), &path("stdlib")]).exits(0);
}
