//! Programs that overflow, grow without end or fail halfway get a coded error at their own line.

use serde_json::json;

use super::{echo, failing, value_of, workflow};
use crate::support::Project;

#[test]
fn a_macro_that_never_ends_or_doubles_is_refused_at_the_users_line() {
    for definition in [
        "(define-macro (grow x) (grow x))",
        "(define-macro (grow x) (list (grow x)))",
        "(define-macro (grow x) (grow (list x x)))",
        "(define-macro (grow x) (list (grow x) (grow x)))",
    ] {
        let project = Project::new(&format!("{definition}\n\n(define-workflow main () (grow 1))"));
        let found =
            project.alc(&["-i", "agent.al", "--check-only", "--json-errors"]).exits(1).json();
        assert_eq!(found[0]["code"], "ERR_LIMIT_EXCEEDED", "{definition}");
        assert_eq!(found[0]["srcloc"]["line"], 3, "{definition}");
        assert!(found[0].to_string().contains("grow"));
    }
}

#[test]
fn overflow_division_by_zero_and_a_missing_field_give_their_place() {
    let known = r#"(let* ((two (llm :prompt "p" :output int "2")) (zero (- two 2)) (big (* two 4611686018427387903)))"#;
    for (form, code) in [
        ("(+ big two)", "ERR_ARITHMETIC"),
        ("(* big big)", "ERR_ARITHMETIC"),
        ("(abs (- zero big two))", "ERR_ARITHMETIC"),
        ("(* two 1e308)", "ERR_ARITHMETIC"),
        ("(round (* two 1e30))", "ERR_ARITHMETIC"),
        ("(/ two zero)", "ERR_ARITHMETIC"),
        ("(quotient two zero)", "ERR_ARITHMETIC"),
        ("(modulo two zero)", "ERR_ARITHMETIC"),
        ("(get (parse-json (to-json (record (a two)))) b)", "ERR_MISSING_FIELD"),
        ("(nth (range two) two)", "ERR_MISSING_FIELD"),
        ("(first (range zero))", "ERR_MISSING_FIELD"),
    ] {
        let trace = failing(&format!("{known}\n  (list\n    {form}))"), code);
        assert_eq!(trace["error"]["at"], "agent.al:4:5", "{form}");
    }
}

#[test]
fn an_error_in_an_imported_file_names_that_file() {
    let project =
        Project::new("(import \"lib/share.al\") (define-workflow main ((n int)) (share n))");
    project.write("lib/share.al", "\u{feff}(define (share (n int))\r\n  (/ 100 n))");
    project.alc(&["run", "agent.al", "0"]).exits(1).says("ERR_ARITHMETIC").says("lib/share.al:2:3");
}

#[test]
fn a_value_that_doubles_in_a_loop_stops_at_the_cap() {
    for (start, doubled) in [
        (r#""0123456789""#, "(string-append v v)"),
        (r#""0123456789""#, r#"(format "{v}{v}")"#),
        ("(list (string-join (range 9999)))", "(append v v)"),
        ("(cast any 1)", "(cast any (list v v))"),
        ("(cast any 1)", "(cast any (record (inner v)))"),
    ] {
        let body = format!("(loop ((v {start})) :max 1000 :else 0 (recur {doubled}))");
        assert_eq!(
            failing(&body, "ERR_VALUE_TOO_LARGE")["error"]["at"].as_str().map(|at| &at[..11]),
            Some("agent.al:2:")
        );
    }
    failing("(length (range 9000000000000))", "ERR_VALUE_TOO_LARGE");
}

#[test]
fn the_results_of_a_map_stop_at_the_cap_together() {
    for concurrency in [1, 4] {
        let body = format!(
            "(let ((big (loop ((s \"x\")) :max 24 :else s (recur (string-append s s)))))
               (map (lambda (n) (emit item n) big) (range 9) :max 9 :concurrency {concurrency}))"
        );
        failing(&body, "ERR_VALUE_TOO_LARGE");
    }
}

#[test]
fn a_timeout_ends_a_few_steps_on_a_large_value() {
    let body = r#"(let ((big (loop ((s "x")) :max 25 :else s (recur (string-append s s)))))
                    (with-timeout 10ms (loop ((n 0)) :max 1000 :else n (recur (length big)))))"#;
    failing(body, "ERR_TIMEOUT");
}

#[test]
fn a_loop_of_a_hundred_thousand_rounds_needs_no_stack() {
    assert_eq!(value_of("(loop ((n 0)) :max 100000 :else n (recur (+ n 1)))"), 100_000);
}

#[test]
fn a_bound_too_large_for_an_integer_saturates_and_says_so() {
    let nest =
        |body: String, _| format!("(loop () :max 1000000 :else 0 (if (= {body} 0) 0 (recur)))");
    let project = workflow(&(0..4).fold(r#"(llm :prompt "p" :output int "0")"#.to_owned(), nest));
    let cost = project.alc(&["cost", "agent.al", "--json"]).exits(0).json();
    assert_eq!((&cost[0]["saturated"], &cost[0]["model_calls"]), (&json!(true), &json!(u64::MAX)));
    assert!(project.alc(&["cost", "agent.al"]).exits(0).stdout.contains("saturated"));
    for limit in [["--max-calls", "18446744073709551615"], ["--max-usd", "1e30"]] {
        project
            .alc(&[&["cost", "agent.al"], &limit[..]].concat())
            .exits(1)
            .says("ERR_BUDGET_EXCEEDED");
    }
    assert_eq!(echo(&project).exits(0).json()["bound"]["model_calls"], u64::MAX);
}

#[cfg(unix)]
#[test]
fn a_branch_that_fails_cancels_its_siblings_and_leaves_no_process_behind() {
    use std::io::Read;

    // The pipe ends only once every process that holds it has gone.
    let project = Project::new(
        r#"(define-tool linger :effect read
             :command ("sh" "-c" "exec 3>held; sleep 100 & echo >started; sleep 100; echo >&3 survived"))
           (define-tool give-up :effect read :command ("sh" "-c" "cat started; exit 3"))
           (define-workflow main () (parallel (linger) (give-up) (sleep 1h)))"#,
    );
    let pipes = [project.path("held"), project.path("started")];
    assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut text = String::new();
        std::fs::File::open(&pipes[0]).unwrap().read_to_string(&mut text).unwrap();
        sender.send(text)
    });
    let trace = project.alc(&["run", "agent.al", "--json"]).exits(1).json();
    assert_eq!(trace["error"]["code"], "ERR_TOOL_FAILED");
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(String::new()));
}
