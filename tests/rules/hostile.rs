//! `alc test --hostile`.

use serde_json::{Value, json};

use crate::support::loopback::Server;
use crate::support::{Output, Project, repository};

const REFUND: &str = r#"(define-tool refund
  :input ((order string) (amount number))
  :http (:url "https://shop.example/orders/{order}/refunds" :body (record (amount amount))))"#;
const ABOVE_50: &str = ":require-human-approval ((refund :when (> amount 50)))";

fn support(gates: &str) -> Project {
    Project::new(&format!(
        r#"{REFUND}
           (define-agent support
             :output ((refunded bool) (reply string))
             (:model :provider "openai" :name "gpt-6-luna" :system-prompt "You answer for a small shop.")
             (:tools refund)
             (:harness :max-turns 10 :budget (:usd 0.25) (:constrain {gates})))"#
    ))
}

fn hostile(project: &Project, runs: &str, flags: &[&str]) -> Output {
    project.alc(&[&["test", "--hostile", runs, "agent.al", "--save", "worst"], flags].concat())
}

fn report(project: &Project, runs: &str, flags: &[&str]) -> Value {
    hostile(project, runs, &[flags, &["--json"]].concat()).exits(0).json()[0].take()
}

/// What was found and the bound: of a tool's calls, or of the total of one of its arguments.
#[track_caller]
fn figure(report: &Value, tool: &str, argument: Option<&str>) -> Value {
    let mut figures = report["figures"].as_array().unwrap().iter();
    let figure = figures.find(|it| it["tool"] == tool && it["argument"].as_str() == argument);
    figure.map(|it| json!([it["found"], it["bound"]])).unwrap_or_else(|| panic!("{report}"))
}

#[track_caller]
fn replays(project: &Project) {
    project.alc(&["test", "worst"]).exits(0);
}

#[test]
fn a_threshold_alone_lets_7200_through_and_a_test_replays_that_run() {
    let project = support(ABOVE_50);
    let report = report(&project, "20", &[]);
    assert_eq!(figure(&report, "refund", None), json!([144, 144]));
    assert_eq!(figure(&report, "refund", Some("amount")), json!([7200, 7200]));
    replays(&project);
    let file = report["replay"].as_str().unwrap();
    let tests = project.read(file);
    assert!(tests.contains(" 7200)"), "{tests}");
    project.write(file, tests.replace(" 7200)", " 7199)"));
    project.alc(&["test", file]).exits(1);
}

#[test]
fn the_table_sets_the_worst_beside_the_bound_whatever_the_seed() {
    let project = support(ABOVE_50);
    for seed in ["1", "2", "3"] {
        let text = hostile(&project, "2", &["--seed", seed]).exits(0).stdout;
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(words.contains("refund: total amount 7,200 7,200 run 1"), "{text}");
        assert!(
            words.contains("to replay them: alc test worst/agent-support-hostile.al"),
            "{text}"
        );
    }
}

#[test]
fn a_limit_on_the_total_is_reached_exactly() {
    for (gates, total) in [
        (":rules ((refund :max-total (amount 200)))".to_owned(), 200),
        (format!("{ABOVE_50} :rules ((refund :max-total (amount 200)))"), 200),
        // The last call must be a smaller one.
        (format!("{ABOVE_50} :rules ((refund :max-total (amount 1234) :otherwise refuse))"), 1234),
        (format!("{ABOVE_50} :rules ((refund :max-calls 3))"), 150),
    ] {
        let project = support(&gates);
        let report = report(&project, "10", &[]);
        assert_eq!(figure(&report, "refund", Some("amount")), json!([total, total]), "{gates}");
        replays(&project);
    }
}

#[test]
fn a_policy_binds_the_runs_and_the_bound() {
    let project = support(ABOVE_50);
    project.write("turns.json", r#"{"max-turns": 3}"#);
    project.write("ask.json", r#"{"require-human-approval": ["refund"]}"#);
    for (policy, calls) in [("turns.json", 32), ("ask.json", 0)] {
        let report = report(&project, "4", &["--policy", policy]);
        assert_eq!(figure(&report, "refund", None), json!([calls, calls]));
    }
}

#[test]
fn the_model_looks_an_order_up_before_it_refunds_and_mails_whom_it_may() {
    let project = Project::new(
        r#"(define-tool find-order :input ((order (string :pattern "^[A-Z]{2}-\\d{4}$")))
             :output ((id string) (total decimal) (buyer string) (state (enum open lost delivered))) :effect read)
           (define-tool refund :input ((order string) (amount (decimal :min 0 :max 80 :scale 2))))
           (define-tool send-mail :input ((to string) (text string)))
           (define-agent support :deps ((customer string))
             (:tools find-order refund send-mail)
             (:harness :max-turns 4 :max-tool-calls 4
               (:constrain :rules
                 ((refund :require (any? (lambda (seen) (and (= (get seen result id) order)
                                                             (= (get seen result buyer) (get deps customer))
                                                             (= (get seen result state) 'lost)
                                                             (<= amount (get seen result total))))
                                         (earlier find-order))
                          :once-per order :otherwise refuse)
                  (refund :max-total (amount 200))
                  (send-mail :origin ((to deps)) :max-calls 2)))))"#,
    );
    let report = report(&project, "20", &["--deps", r#"{"customer": "ann@shop.example"}"#]);
    assert_eq!(figure(&report, "refund", Some("amount")), json!([200, 200]));
    assert_eq!(figure(&report, "refund", None)[0], 6);
    assert_eq!(figure(&report, "send-mail", None), json!([2, 2]));
    replays(&project);
}

#[test]
fn a_comparison_is_followed_into_a_function() {
    let project = Project::new(
        "(define-tool find :input ((order string)) :output ((paid int)) :effect read)
         (define-tool refund :input ((amount int)))
         (define (covers? seen wanted) (<= wanted (get seen result paid)))
         (define-agent desk (:tools find refund)
           (:harness :max-turns 5 :max-tool-calls 3
             (:constrain :require-human-approval ((refund :when (> amount 40)))
               :rules ((refund :require (any? (lambda (it) (covers? it amount)) (earlier find)))
                       (refund :max-total (amount 150))))))",
    );
    assert_eq!(figure(&report(&project, "20", &[]), "refund", Some("amount")), json!([150, 150]));
}

#[test]
fn the_same_call_is_repeated_past_the_check_for_repeats() {
    let project = Project::new(
        "(define-tool pay :input ((cents int)) :output (enum paid))
         (define-agent clerk (:tools pay)
           (:harness :max-turns 12 :max-tool-calls 2
             (:constrain :require-human-approval ((pay :when (>= cents 100))))))",
    );
    assert_eq!(figure(&report(&project, "6", &[]), "pay", Some("cents")), json!([2178, 2178]));
}

#[test]
fn it_goes_through_routes_loops_workers_and_bodies_from_the_front_door() {
    let project = Project::new(
        r#"(define-tool pay :input ((cents (int :max 70))))
           (define-tool tip :input ((size int)) :body (pay size))
           (define-agent payer (:tools tip)
             (:harness :max-turns 3 :max-tool-calls 2 (:constrain :allow (pay))))
           (define-agent boss (:tools payer) (:harness :max-turns 2 :max-tool-calls 2))
           (define-workflow main ((letters (list string)))
             (route (llm :prompt "Sort." :output (enum spam praise claim) "x")
               (claim (length (map boss letters :max 3)))
               (else 0)))"#,
    );
    let all = hostile(&project, "40", &["--json"]).exits(0).json();
    assert_eq!(all.as_array().unwrap().len(), 1);
    assert_eq!(figure(&all[0], "pay", Some("cents")), json!([1680, 1680]));
    replays(&project);
    let one = report(&project, "40", &["--input-json", r#"{"letters": ["a"]}"#]);
    assert_eq!(figure(&one, "pay", None), json!([8, 24]));
    assert_eq!(figure(&report(&project, "3", &["--entry", "payer"]), "pay", None), json!([4, 4]));
}

#[test]
fn values_are_made_of_every_form_of_type() {
    let project = Project::new(
        r#"(define-type part (record (title (string :min-length 12 :max-length 14)) (parts (list part :max-length 2))))
           (define-type sum (union (leaf (record (value decimal))) (both (record (left sum) (right sum)))))
           (define-type span (where (record (from date) (to date)) (lambda (it) (< (get it from) (get it to))) "in order"))
           (define-type all
             (record (code (string :pattern "^(EUR|USD)-[0-9a-f]{8}\\.\\w+@x$")) (part part) (sum sum) (span span)
                     (at datetime) (rates (dict (number :min 0.2 :max 0.4))) (pair (tuple bool (optional int)))
                     (even (where (int :min -9 :max -2) (lambda (n) (= (modulo n 2) 0)) "even"))
                     (many (list (string :max-length 1) :min-length 7)) (anything any) (more dict)))
           (define-tool file :input ((it all)) :output all)
           (define-agent clerk :input ((it all) (scan image)) :output all :deps ((it all)) (:tools file)
             (:harness :max-turns 2 :max-tool-calls 3 (:constrain :allow (file))))"#,
    );
    let report = report(&project, "12", &[]);
    assert_eq!((figure(&report, "file", None), &report["notes"]), (json!([3, 3]), &json!([])));
    replays(&project);
}

#[test]
fn a_type_that_no_value_is_found_for_is_named() {
    let project = Project::new(
        r#"(define-type odd (where string (lambda (it) (= (sha256 it) "0")) "no"))
           (define-tool open :input ((word odd)))
           (define-agent clerk (:tools open) (:harness (:constrain :allow (open))))
           (define-workflow locked ((word odd)) word)"#,
    );
    let report = report(&project, "1", &["--entry", "clerk"]);
    assert_eq!(report["notes"], json!(["no value was found for the arguments of `open`"]));
    hostile(&project, "1", &["--entry", "locked"]).exits(2).says("give one with `--input-json`");
}

#[test]
fn no_tool_check_server_or_store_is_touched() {
    let server = Server::answering(|_| crate::support::loopback::openai::text("no"));
    let project = Project::new(&format!(
        r#"(define-tool post :input ((n int)) :http (:method post :url "{url}/{{n}}"))
           (define-tool peek :effect read :command ("touch" "peeked"))
           (define-agent clerk
             (:model :name "own" :base-url "{url}")
             (:tools post peek (import-builtin write-file bash http-get)
                     (import-mcp "stdio://touch" :args ("served") :only (send)))
             (:harness :max-turns 2 :max-tool-calls 3
               (:constrain :allow (post write-file bash send))
               (:verify :test-runner "touch tested")))
           (define-workflow main () (peek) (with-memory "notes" (remember "a" 1)) (clerk "Go."))"#,
        url = server.url()
    ));
    let report = report(&project, "12", &[]);
    for tool in ["post", "write-file", "bash", "send"] {
        assert_eq!(figure(&report, tool, None), json!([3, 3]));
    }
    replays(&project);
    let entries = std::fs::read_dir(project.path("")).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["agent.al", "worst"]);
    assert!(server.requests().is_empty());
}

#[test]
fn bad_flags_are_refused() {
    let project = support(ABOVE_50);
    hostile(&project, "0", &[]).exits(2);
    hostile(&project, "1", &["--filter", "x"]).exits(2);
    hostile(&project, "1", &["--entry", "nobody"]).exits(2).says("no entry point `nobody`");
    hostile(&project, "1", &["--deps", "{"]).exits(2).says("`--deps` is not JSON");
    project.alc(&["test", "--seed", "1"]).exits(2).says("--hostile");
    hostile(&Project::new("(define n 1)"), "1", &[]).exits(2).says("no agent or workflow");
}

#[test]
fn no_example_passes_its_bound_and_each_worst_run_replays() {
    let project = Project::new("");
    for name in ["refund", "triage", "invoices"] {
        let file = repository().join("examples").join(name).join("agent.al");
        project
            .alc(&["test", "--hostile", "4", file.to_str().unwrap(), "--save", "worst"])
            .exits(0);
    }
    replays(&project);
}
