//! Runs that wait for a person.

use rustix::process::Signal;
use serde_json::json;

use super::cluster::{Cluster, fulfil};
use crate::serving::server::{eventually, path_of};

#[test]
fn an_approval_given_after_everything_has_restarted_is_honoured() {
    let cluster = Cluster::start();
    let (gateway, mut workers) = (cluster.gateway(), [cluster.worker(""), cluster.worker("")]);
    let run = fulfil(&gateway, 1001);
    gateway.once(&run, "human_required");
    for worker in &mut workers {
        worker.signal(Signal::KILL);
        worker.exit_code();
    }
    drop(gateway);

    let (gateway, _workers) = (cluster.gateway(), [cluster.worker(""), cluster.worker("")]);
    assert_eq!(cluster.count("pay", 1001), 0);
    let trace = gateway.post(&format!("{run}/approve"), json!({})).is(200);
    assert_eq!(trace["final_answer"], "Fulfilled.");
    assert_eq!(["look-up", "pay", "ship"].map(|tool| cluster.count(tool, 1001)), [1, 1, 1]);
    gateway.post(&format!("{run}/approve"), json!({})).refuses(409, "ERR_NOT_PENDING");
    cluster.temporal.sees_the_end_of(&run, "COMPLETED");
}

#[test]
fn a_paused_run_holds_no_worker_and_temporal_sees_none_of_its_data() {
    let cluster = Cluster::start();
    let (gateway, _worker) = (cluster.gateway(), cluster.worker("--max-runs 1"));
    let mut stream = gateway.stream("fulfil", json!({"order": 987_654_321}));
    let paused = path_of(&stream.hears("start"));
    assert_eq!(stream.last().unwrap().name, "human_required");
    assert_eq!(gateway.run("fulfil", json!({"order": 2}))["status"], "success");
    assert_eq!(cluster.temporal.describe(&paused).get("pendingActivities"), None);

    gateway.post(&format!("{paused}/approve"), json!({})).is(200);
    cluster.temporal.sees_the_end_of(&paused, "COMPLETED");
    let history = cluster.temporal.workflow("show --detailed", &paused).stdout;
    assert!(history.contains("paused") && history.contains("finished"), "{history}");
    assert!(!history.contains("987654321") && !history.contains("Fulfilled"), "{history}");
}

#[test]
fn an_approval_times_out_with_no_gateway_running() {
    let cluster = Cluster::start();
    let run = cluster.gateway().begin("hurry", json!({"inputs": {"order": 1}}));
    let _worker = cluster.worker("");
    cluster.temporal.sees_the_end_of(&run, "COMPLETED");
    let trace = cluster.gateway().get(&run).is(200);
    assert_eq!(trace["error"]["code"], "ERR_REJECTED", "{trace}");
    assert_eq!(cluster.count("pay", 1), 0);
}

#[test]
fn a_paused_run_is_cancelled_through_the_gateway_or_through_temporal() {
    let cluster = Cluster::start();
    let (gateway, _worker) = (cluster.gateway(), cluster.worker(""));
    let [ours, theirs] = [1001, 1002].map(|order| fulfil(&gateway, order));
    for run in [&ours, &theirs] {
        gateway.once(run, "human_required");
        eventually("the workflow began to wait", || {
            cluster.temporal.workflow("show", run).stdout.contains("TimerStarted").then_some(())
        });
    }
    gateway.post(&format!("{ours}/cancel"), json!({})).is(200);
    cluster.temporal.workflow("cancel", &theirs);
    for (run, status) in [(ours, "COMPLETED"), (theirs, "CANCELED")] {
        cluster.temporal.sees_the_end_of(&run, status);
        assert_eq!(gateway.get(&run).is(200)["error"]["code"], "ERR_CANCELLED");
    }
}
