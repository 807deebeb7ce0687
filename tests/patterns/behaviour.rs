//! The `define-test`s of `stdlib/tests/`, and the proof that they test the patterns.

use alc_stdlib::library::FILES;

use super::kinds;
use crate::support::{Project, repository};

fn source(name: &str) -> String {
    std::fs::read_to_string(repository().join(format!("stdlib/tests/{name}.al"))).unwrap()
}

/// A program's own pattern wins over the library's. This one takes the same keys and does nothing;
/// its answer is an `any`, so that tests of the real answer's fields still compile.
fn plain_agent(kind: &str, report: &str) -> String {
    let mut lines = report.lines().skip_while(|line| line.split_whitespace().nth(1) != Some(kind));
    let keys = lines.nth(1).unwrap().split_whitespace().filter(|word| word.starts_with(':'));
    let keys: Vec<_> = keys.map(|key| format!("{key} _ = #f")).collect();
    let macros = FILES.iter().find(|file| file.pattern() == Some(kind)).unwrap().names;
    format!(
        "(define-pattern {kind} :macros ({}) :keys ({})
           (:wrap (lambda (next input) (cast any (next input)))))",
        macros.join(" "),
        keys.join(" ")
    )
}

#[test]
fn the_tests_of_the_library_pass() {
    let folder = repository().join("stdlib/tests");
    let output = Project::new("").alc(&["test", folder.to_str().unwrap()]).exits(0);
    for kind in kinds() {
        assert!(output.stdout.contains(&format!("{kind}.al:")), "{kind} has no test");
    }
}

#[test]
fn every_test_of_a_pattern_fails_with_a_plain_agent_in_its_place() {
    let project = Project::new("");
    let report = project.alc(&["--patterns-report"]).exits(0).stdout;
    project.write("kit.al", source("kit"));
    for kind in kinds() {
        let tests = source(kind);
        // The tests stub the peers, so those must still exist.
        let peers =
            if kind == "a2a" { "(define-tool translator) (define-tool peer-2)" } else { "" };
        project.write("agent.al", format!("{tests}{peers}{}", plain_agent(kind, &report)));
        let output = project.alc(&["test", "agent.al"]);
        let verdict = format!("0 passed, {} failed", tests.matches("(define-test ").count());
        assert!(output.stdout.contains(&verdict), "{kind}:\n{}{}", output.stdout, output.stderr);
    }
}
