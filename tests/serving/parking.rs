//! A run that only waits for a time is let go, and is woken then.

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::serve;
use super::server::{Gateway, eventually};
use crate::support::Project;

const PROGRAM: &str = r#"
(define-tool note :input ((text string)) :command ("sh" "-c" "echo $1 >> notes" "sh" "{text}"))
(define-tool doze :description "Waits." :body (begin (sleep 1h) "Rested."))
(define-agent voice (:model :provider "openai" :name "gpt-4o-mini"))
(define-tool consult :description "Asks." :body (voice "Well?"))
(define-agent both (:model :provider "openai" :name "gpt-4o-mini") (:tools doze consult))
(define-workflow hibernate () (sleep 30d) "Spring.")
(define-workflow nap ()
  (:harness (:constrain :allow (note)))
  (note "before") (sleep 2500ms) (note "after") "Awake.")
(define-workflow impatient ()
  (try (with-timeout 2500ms (begin (sleep 1h) "Rested.")) (catch (any e) "Gave up.")))
(define-workflow beside () (parallel (sleep 1h) (voice "Well?")) "Done.")
"#;

fn begin(gateway: &Gateway, name: &str) -> String {
    gateway.begin(name, json!({"inputs": {}}))
}

fn events(trace: &Value, kind: &str) -> usize {
    trace["events"].as_array().unwrap().iter().filter(|event| event["kind"] == kind).count()
}

/// The run's trace, once it is parked and no run has a place.
fn parked(gateway: &Gateway, run: &str) -> Value {
    eventually("the run was parked", || {
        let trace = gateway.get(run).is(200);
        let is_free = gateway.get("/metrics").text.contains("\nalc_runs_active 0\n");
        (is_free && events(&trace, "parked") > 0).then_some(trace)
    })
}

#[test]
fn a_long_sleep_holds_no_place_and_can_be_cancelled() {
    let (project, model) = (Project::new(PROGRAM), Puppet::new());
    let gateway = serve(&project, &model, &["--max-runs", "1"]);
    for _ in 0..3 {
        let run = begin(&gateway, "hibernate");
        assert_eq!(parked(&gateway, &run)["status"], "pending");
    }
    let run = begin(&gateway, "hibernate");
    parked(&gateway, &run);
    let cancelled = gateway.post(&format!("{run}/cancel"), json!({})).is(200);
    assert_eq!(cancelled["error"]["code"], "ERR_CANCELLED");
}

#[test]
fn a_parked_run_wakes_at_its_time_or_its_timeout_and_repeats_nothing() {
    let (project, model) = (Project::new(PROGRAM), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let impatient = begin(&gateway, "impatient");
    let trace = gateway.run("nap", json!({}));
    assert_eq!(trace["final_answer"], "Awake.");
    assert!(trace["duration_ms"].as_u64().unwrap() >= 2500, "{trace}");
    assert_eq!(project.read("notes"), "before\nafter\n");
    assert_eq!(gateway.once(&impatient, "success")["final_answer"], "Gave up.");
    project.alc(&["replay", trace["run_id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_run_is_parked_only_once_its_other_branches_and_calls_have_ended() {
    let (project, model) = (Project::new(PROGRAM), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let beside = begin(&gateway, "beside");
    model.call().answer("Yes.");
    let trace = parked(&gateway, &beside).to_string();
    assert!(trace.contains("Yes."), "{trace}");

    let both = gateway.begin("both", json!({"inputs": "Go."}));
    model.call().use_tools(&["doze", "consult"]);
    model.call().answer("Certainly.");
    let trace = parked(&gateway, &both);
    assert!(trace.to_string().contains("Certainly.") && events(&trace, "parked") == 1, "{trace}");
}
