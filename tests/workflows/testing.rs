//! `define-test` and `alc test`.

use serde_json::json;

use crate::support::loopback::Server;
use crate::support::{Output, Project, repository};

const CLERK: &str = r#"(define-tool pay :input ((sum int)) :output string :command ("touch" "paid"))
(define-agent clerk (:model :name "openai/gpt-4o") (:tools pay)
  (:harness (:constrain :require-human-approval (pay))))
"#;

fn testing(tests: &str) -> Output {
    Project::new(&format!("{CLERK}{tests}")).alc(&["test"])
}

#[track_caller]
fn fails_with(test: &str, reason: &str) {
    let report = testing(&format!("(define-test t {test})")).exits(1).stdout;
    assert!(report.contains("FAIL  ./agent.al:4: t") && report.contains(reason), "{report}");
}

#[test]
fn scripts_stubs_and_answers_play_the_model_the_tools_and_the_people() {
    let report = testing(
        r#"(define (saw trace) (get (first (get trace turns)) observation))
           (define-test approved :run (clerk "go") :answers (#t)
             :script ((:tool pay :args (record (sum 5))) "done")
             :stubs ((pay (lambda (args) (format "paid {args.sum}"))))
             :expect (lambda (result trace) (= (saw trace) "paid 5")))
           (define-test edited :run (clerk "go") :answers ((record (sum 1)))
             :script ((:tool pay :args (record (sum 5))) "done")
             :stubs ((pay (lambda (args) (format "paid {args.sum}"))))
             :expect (lambda (result trace) (= (saw trace) "paid 1")))
           (define-test refused :run (clerk "go") :answers ("too dear")
             :script ((:tool pay :args (record (sum 5))) "done")
             :expect (lambda (result trace) (contains? (saw trace) "too dear")))
           (define-test by-class :run (clerk "go") :script ((:error 429 :repeat #t))
             :expect-error rate_limited)"#,
    );
    assert!(report.exits(0).stdout.ends_with("4 passed, 0 failed\n"));
}

#[test]
fn a_test_fails_and_says_why() {
    fails_with(
        r#":run (clerk "go") :script ("no") :expect (lambda (r) (= r "yes"))"#,
        r#"hold of "no""#,
    );
    fails_with(r#":run (clerk "go") :expect-error ERR_FAILED"#, "should fail with ERR_FAILED");
    fails_with(r#":run (fail "why") :expect-error timeout"#, "ERR_FAILED");
    fails_with(r#":run (clerk (clerk "go")) :script ("one")"#, "ERR_SCRIPT");
    fails_with(r#":run (clerk "go") :answers (#t)"#, "never asked for");
    fails_with(r#":run (ask-human "Well?")"#, "waits for a person");
    fails_with(":run 0 :expect (lambda (r) (> (/ 1 r) 0))", "division by zero");
}

#[test]
fn a_test_reaches_no_model_server_and_runs_no_command_with_a_side_effect() {
    let server = Server::start([]);
    let project = Project::new("");
    project.write(
        "agent.al",
        format!(
            r#"(define-tool pay :command ("touch" {:?}))
               (define-tool peek :effect read :http (:url "{url}/peek"))
               (define-agent clerk (:model :name "openai/gpt-4o" :base-url "{url}") (:tools pay peek)
                 (:harness (:constrain :allow (pay))))
               (define-test t :run (clerk "go") :script ((:tool pay) "done"))
               (define-test u :run (clerk "go") :script ((:tool peek) "done"))"#,
            project.path("paid"),
            url = server.url()
        ),
    );
    let report = project.alc(&["test"]).exits(1).stdout;
    assert!(report.contains(":stubs ((pay") && report.contains(":stubs ((peek"), "{report}");
    assert!(
        server.requests().is_empty()
            && !project.path("paid").exists()
            && !project.path(".alc").exists()
    );
}

#[test]
fn each_test_works_in_its_own_copy_of_the_workspace() {
    let project = Project::new(
        r#"(define-workflow add () (:harness (:constrain :workspace-root "."))
             (write-file "notes/a.md" (string-append (read-file "notes/a.md") "!"))
             (read-file "notes/a.md"))
           (define-test one :run (add) :expect (lambda (text) (= text "hi!")))
           (define-test two :run (add) :expect (lambda (text) (= text "hi!")))"#,
    );
    project
        .write("site/notes/a.md", "hi")
        .alc(&["test", "agent.al", "--workspace", "site"])
        .exits(0);
    assert_eq!(project.read("site/notes/a.md"), "hi");
}

#[test]
fn a_test_skips_its_waits_but_not_its_work() {
    let report = testing(
        r#"(define-tool slow :effect read :command ("sh" "-c" "sleep 0.05; echo 1"))
           (define-test sleeps :run (let ((began (now))) (sleep 30d) (- (now) began))
             :expect (lambda (waited) (>= waited 30d)))
           (define-test in-order :run (race (begin (sleep 3h) 3) (begin (sleep 1h) (sleep 1h) 2))
             :expect (lambda (winner) (= winner 2)))
           (define-test times-out :run (with-timeout 1h (sleep 2h)) :expect-error timeout)
           (define-test nobody-answers :run (with-timeout 1h (ask-human "Well?")) :expect-error timeout)
           (define-test works
             :run (with-timeout 1h (slow) (loop ((n 0)) :max 50000 :else n (recur (+ n 1)))))"#,
    );
    assert!(report.exits(0).stdout.ends_with("5 passed, 0 failed\n"));
}

#[test]
fn a_folder_is_searched_and_one_broken_file_hides_no_other() {
    let project = Project::new("(define-test own :run 1)");
    project.write("lib/more.AL", "(import \"../agent.al\") (define-test deep :run 1)");
    assert!(project.alc(&["test"]).exits(0).stdout.ends_with("2 passed, 0 failed\n"));
    assert!(
        project.alc(&["test", "--filter", "dee"]).exits(0).stdout.ends_with("1 passed, 0 failed\n")
    );
    project.alc(&["test", "--filter", "nothing"]).exits(2).says("no `define-test`");
    project.alc(&["test", "missing"]).exits(3).says("missing");
    let broken =
        project.write("broken.al", "(define-test t :run (nobody))").alc(&["test"]).exits(1);
    assert!(broken.says("ERR_UNKNOWN_NAME").stdout.contains("2 passed"));
}

#[test]
fn a_recording_survives_a_reworded_prompt_but_not_another_call() {
    let program = |prompt: &str, sum: &str| {
        format!(
            r#"(define-workflow main ((task string)) (calculator (format "{{}} + {sum}" (llm :prompt "{prompt}" task))))
               (define-test recorded :run (main "go") :recording "run.json" :expect (lambda (r) (= r "3")))"#
        )
    };
    let project = Project::new(program("Count.", "1").lines().next().unwrap());
    project.play(json!(["2"]), &["go"]).exits(0);
    project.write("run.json", project.alc(&["runs", "export", "r"]).exits(0).stdout);
    project.write("agent.al", program("Count with care.", "1")).alc(&["test"]).exits(0);
    let report = project.write("agent.al", program("Count.", "5")).alc(&["test"]).exits(1).stdout;
    assert!(report.contains("2 + 1") && report.contains("2 + 5"), "{report}");
}

#[test]
fn the_workflow_examples_pass_their_tests_with_no_warning() {
    for name in ["triage", "map-reduce", "church"] {
        let file = repository().join("examples").join(name).join("agent.al");
        assert_eq!(Project::new("").alc(&["test", file.to_str().unwrap()]).exits(0).stderr, "");
    }
}
