//! A run is cancelled, or its worker is told to stop, while it is being advanced.

use rustix::process::Signal;
use serde_json::json;

use super::cluster::{Cluster, fulfil};
use crate::serving::puppet::Puppet;
use crate::serving::server::Gateway;

const CHAT: &str =
    r#"(define-agent chat (:model :name "openai/gpt-4o" :system-prompt "You are helpful."))"#;

#[test]
fn a_cancellation_reaches_a_run_on_a_worker() {
    let (cluster, model) = (Cluster::start(), Puppet::new());
    cluster.project.write("agent.al", CHAT);
    let flags = model.flags().join(" ");
    let mut serve = cluster.command(&format!("serve agent.al --port 0 {flags}"));
    let gateway = Gateway::of(serve.env("AGENTLISP_RUNNER", "temporal"));
    let _worker = cluster.worker(&flags);

    let [ours, theirs] = [(); 2].map(|()| gateway.begin("chat", json!({"inputs": "Hello"})));
    let _unanswered = [model.call(), model.call()];
    gateway.post(&format!("{ours}/cancel"), json!({})).is(200);
    cluster.temporal.workflow("cancel", &theirs);
    for (run, status) in [(ours, "COMPLETED"), (theirs, "CANCELED")] {
        cluster.temporal.sees_the_end_of(&run, status);
        assert_eq!(gateway.get(&run).is(200)["error"]["code"], "ERR_CANCELLED");
    }
}

#[test]
fn a_stopping_worker_ends_its_side_effect_on_record_and_another_goes_on() {
    let cluster = Cluster::start();
    let (gateway, mut first) = (cluster.gateway(), cluster.worker("--grace 0"));
    cluster.block("after-pay-1");
    cluster.block("before-ship-1");
    let run = fulfil(&gateway, 1);
    cluster.reaches("after-pay-1");
    first.signal(Signal::TERM);
    first.says("stopping");

    let second = cluster.worker("");
    // Once it has advanced a run, the first has long been told to stop.
    assert_eq!(gateway.run("fulfil", json!({"order": 2}))["status"], "success");
    cluster.unblock("after-pay-1");
    cluster.reaches("before-ship-1");
    assert_eq!(cluster.blocked_at("before-ship-1"), Some(second.process.id()));
    assert_eq!(first.exit_code(), Some(0));
    cluster.unblock("before-ship-1");
    gateway.once(&run, "success");
    assert_eq!((cluster.count("pay", 1), cluster.count("ship", 1)), (1, 1));
}
