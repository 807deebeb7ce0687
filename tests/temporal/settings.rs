//! Gateways and workers that are set up differently, or wrongly.

use serde_json::json;

use super::cluster::{Cluster, Worker, fulfil};
use crate::support::Output;

#[test]
fn a_wrong_store_queue_namespace_or_address_is_refused_at_the_start() {
    let mut cluster = Cluster::start();
    let commands = ["worker agent.al", "serve agent.al --port 0 --runner temporal"];
    for command in commands {
        let with = |name, value| Output::of(cluster.command(command).env(name, value));
        with("ALC_STORE", "memory").exits(2).says("--store redis://");
        with("ALC_STORE", "runs.db").exits(2).says("--store redis://");
        with("ALC_TASK_QUEUE", "a/b").exits(2).says("--task-queue");
        with("TEMPORAL_ADDRESS", "[").exits(2).says("Temporal's settings");
        with("TEMPORAL_NAMESPACE", "nowhere").exits(3).says("the namespace `nowhere`");
    }
    cluster.temporal.stop();
    let refusal = format!("cannot reach Temporal at {}", cluster.temporal.address());
    for command in commands {
        Output::of(&mut cluster.command(command)).exits(3).says(&refusal);
    }
}

#[test]
fn a_run_waits_for_a_worker_that_has_its_queue_and_its_agent() {
    let cluster = Cluster::start();
    let (gateway, _elsewhere) = (cluster.gateway(), cluster.worker("--task-queue other"));
    let mut lacking = cluster.worker("--entry hurry");
    let run = fulfil(&gateway, 1);
    lacking.says("ERR_UNKNOWN_AGENT");
    lacking.signal(rustix::process::Signal::TERM);
    assert_eq!(lacking.exit_code(), Some(0));
    assert_eq!(cluster.count("look-up", 1), 0);

    let _able = cluster.worker("");
    gateway.once(&run, "success");
}

#[test]
fn a_tool_does_not_see_temporals_key() {
    let cluster = Cluster::start();
    let mut command = cluster.command("worker agent.al");
    command.env("TEMPORAL_API_KEY", "the-key-to-temporal").env("TEMPORAL_TLS", "false");
    let (gateway, _worker) = (cluster.gateway(), Worker::of(&mut command));
    assert_eq!(gateway.run("fulfil", json!({"order": 1}))["status"], "success");
    assert_eq!(cluster.project.read("keys").trim(), "");
}
