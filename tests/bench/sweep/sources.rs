//! The commands that read a source, on programs that are large in one way each.

use super::{command, compare, sizes};
use crate::Report;
use crate::support::Project;

fn each(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('@', &n.to_string())).collect()
}

/// What there is much of, how much in the small program, and the program.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 11] = [
    ("records with keys of their own", 1000, |n| {
        format!("(define-workflow main () (list {}))", each(n, "(record (k@ @))\n"))
    }),
    ("records in a table", 2000, |n| {
        let rows = each(n, "(record (id @) (name \"n@\") (kind 'k@))\n");
        format!("(define-workflow main () (list {rows}))")
    }),
    ("fields of a record", 400, |n| {
        let (fields, values) = (each(n, "(f@ int)\n"), each(n, "(f@ (get x f@))\n"));
        format!(
            "(define-type wide (record {fields}))
             (define-workflow main ((x wide)) -> wide (record {values}))"
        )
    }),
    ("cases of an enum", 400, |n| {
        let (cases, routes) = (each(n, "c@\n"), each(n, "(c@ @)\n"));
        format!("(define-workflow main ((x (enum {cases}))) (route x {routes}))")
    }),
    ("cases of a union", 200, |n| {
        let cases = each(n, "(c@ (record (f@ int)))\n");
        format!("(define-type many (union {cases})) (define-agent main :output many)")
    }),
    ("variables", 500, |n| {
        format!("(define-workflow main ((x int)) (let* ({}) x))", each(n, "(x (+ x @))\n"))
    }),
    ("tools of an agent, each with a rule", 200, |n| {
        let tools = each(n, "(define-tool t@ :input ((a int)) :command (\"true\"))\n");
        let (names, rules) = (each(n, "t@\n"), each(n, "(t@ :max-total (a 9))\n"));
        format!(
            "{tools}(define-agent main (:tools {names}) (:harness (:constrain :rules ({rules}))))"
        )
    }),
    ("workers of an agent", 100, |n| {
        let workers = each(n, "(scoped-worker w@ (:model :system-prompt \"Part @.\"))\n");
        format!("(define-agent main (:multiagent :topology orchestration :workers ({workers})))")
    }),
    ("branches in parallel", 200, |n| {
        format!(
            "(define-workflow main ((x string)) (parallel {}))",
            each(n, "(llm :prompt \"@\" x)\n")
        )
    }),
    ("uses of a macro", 500, |n| {
        let uses = each(n, "(define-workflow w@ ((x int)) (twice (+ x @)))\n");
        format!("(define-macro (twice e) (let ((it e)) (+ it it)))\n{uses}")
    }),
    ("lines of a prompt", 2000, |n| {
        let prompt = each(n, "Rule @: be kind to {name}.\n");
        format!("(define-agent main :input ((name string)) :user-prompt \"{prompt}\")")
    }),
];

const COMMANDS: [&str; 9] = [
    "check agent.al",
    "cost agent.al",
    "describe agent.al",
    "graph agent.al",
    "-i agent.al -o out.alb",
    "-i agent.al -o out.rs",
    "-i agent.al -o out.py",
    "-i agent.al -o out.ts",
    "fmt agent.al",
];

pub(super) fn departments(lines: usize) -> String {
    std::fs::read_to_string(crate::compiler::program(lines)).unwrap()
}

pub(super) fn sweep(report: &mut Report) {
    let ordinary: Shape = ("lines of an ordinary program", 3000, departments);
    for (what, small, source) in [ordinary].into_iter().chain(SHAPES) {
        let mut projects = sizes(small).map(|n| Project::new(&source(n)));
        for line in COMMANDS {
            let what = format!("alc {line}, {small} {what}");
            compare(report, &what, &mut projects, |project| command(project, line));
        }
    }
    let mut projects = sizes(3000).map(|n| Project::new(&departments(n)));
    compare(report, "alc test, 3000 lines", &mut projects, |project| command(project, "test"));
}
