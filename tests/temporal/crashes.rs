//! A worker, a gateway, Redis or Temporal dies or stalls.

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{Cluster, fulfil};
use crate::serving::server::{Gateway, eventually};

fn settled(gateway: &Gateway, run: &str) -> Value {
    let probe = || Some(gateway.get(run).is(200)).filter(|trace| trace["status"] != "pending");
    eventually(&format!("{run} finished or paused"), probe)
}

#[test]
fn two_workers_finish_200_runs_while_one_is_killed_and_no_effect_happens_twice() {
    const PLACES: usize = 10;
    const POINTS: [&str; 5] =
        ["after-pay", "before-pay", "after-look-up", "after-ship", "before-ship"];
    let point = |order: i64| format!("{}-{order}", POINTS[order as usize % POINTS.len()]);
    let cluster = Cluster::start();
    let gateway = cluster.gateway();
    let mut workers = [(); 2].map(|()| cluster.worker(&format!("--max-runs {PLACES}")));

    // The later runs stop inside a tool, until both workers are full of them.
    (80..200).for_each(|order| cluster.block(&point(order)));
    let runs: Vec<String> = (0..200).map(|order| fulfil(&gateway, order)).collect();
    let held_by = |pid| -> Vec<i64> {
        (80..200).filter(|order| cluster.blocked_at(&point(*order)) == Some(pid)).collect()
    };
    eventually("both workers were full", || {
        workers.iter().all(|worker| held_by(worker.process.id()).len() >= PLACES).then_some(())
    });
    workers[0].signal(Signal::KILL);
    assert_eq!(workers[0].exit_code(), None);
    let orphans = held_by(workers[0].process.id());
    (80..200).for_each(|order| cluster.unblock(&point(order)));

    let mut asked = BTreeSet::new();
    for (order, run) in (0..).zip(&runs) {
        let trace = settled(&gateway, run);
        if trace["status"] == "human_required" {
            assert_eq!(trace["pending"][0]["kind"], "outcome", "{trace}");
            let tool = trace["pending"][0]["tool"].as_str().unwrap();
            let answer = match cluster.count(tool, order) {
                0 => json!({"outcome": "run_again"}),
                _ => json!({"outcome": "happened", "result": "Done."}),
            };
            gateway.post(&format!("{run}/approve"), answer).is(200);
            asked.insert(order);
        }
        assert_eq!(gateway.once(run, "success")["final_answer"], "Fulfilled.");
    }
    // A read is made again without asking.
    let in_doubt = orphans.into_iter().filter(|order| !point(*order).contains("look-up"));
    assert_eq!(asked, in_doubt.collect());
    assert!(!asked.is_empty());
    for order in 0..200 {
        assert_eq!((cluster.count("pay", order), cluster.count("ship", order)), (1, 1), "{order}");
    }
    // A wake that comes just after a run's end makes a second workflow, which does nothing.
    let count = |query: &str| -> usize {
        let reply = cluster.temporal.ask(&format!("workflow count --output json --query {query}"));
        reply.json()["count"].as_str().map_or(0, |count| count.parse().unwrap())
    };
    eventually("every workflow completed", || {
        let others = count("ExecutionStatus!='Completed'");
        (others == 0 && count("ExecutionStatus='Completed'") >= 200).then_some(())
    });
}

#[test]
fn a_worker_that_was_taken_for_dead_is_fenced_off_when_it_wakes() {
    let cluster = Cluster::start();
    let (gateway, mut frozen) = (cluster.gateway(), cluster.worker(""));
    cluster.block("after-look-up-1");
    let run = fulfil(&gateway, 1);
    cluster.reaches("after-look-up-1");
    frozen.signal(Signal::STOP);
    cluster.unblock("after-look-up-1");

    let _other = cluster.worker("");
    let trace = gateway.once(&run, "success");
    frozen.signal(Signal::CONT);
    frozen.signal(Signal::TERM);
    assert_eq!(frozen.exit_code(), Some(0));
    assert_eq!((cluster.count("pay", 1), cluster.count("ship", 1)), (1, 1));
    assert_eq!(gateway.get(&run).is(200), trace);
}

#[test]
fn runs_that_temporal_missed_go_on_when_it_is_back() {
    let mut cluster = Cluster::start();
    let (gateway, _worker) = (cluster.gateway(), cluster.worker(""));
    let answered = fulfil(&gateway, 1001);
    gateway.once(&answered, "human_required");

    cluster.temporal.stop();
    let started = fulfil(&gateway, 2);
    let approve = format!("POST {answered}/approve");
    gateway.ask(&approve, &[("prefer", "respond-async")], &json!({})).is(202);
    assert_eq!((cluster.count("pay", 1001), cluster.count("look-up", 2)), (0, 0));

    cluster.temporal.restart();
    for (run, order) in [(answered, 1001), (started, 2)] {
        gateway.once(&run, "success");
        assert_eq!(cluster.count("pay", order), 1);
    }
}

#[test]
fn a_run_that_a_dead_gateway_never_handed_over_is_taken_up_by_the_next() {
    let cluster = Cluster::start();
    let direct = Gateway::of(&mut cluster.command("serve agent.al --port 0"));
    cluster.block("after-look-up-1");
    let run = fulfil(&direct, 1);
    cluster.reaches("after-look-up-1");
    drop(direct);
    cluster.unblock("after-look-up-1");

    let (gateway, _worker) = (cluster.gateway(), cluster.worker(""));
    gateway.once(&run, "success");
    assert_eq!(cluster.count("pay", 1), 1);
}

#[test]
fn a_run_goes_on_when_redis_is_back() {
    let mut cluster = Cluster::start();
    let (gateway, worker) = (cluster.gateway(), cluster.worker(""));
    cluster.block("after-look-up-1");
    let run = fulfil(&gateway, 1);
    cluster.reaches("after-look-up-1");
    cluster.redis.stop();
    cluster.unblock("after-look-up-1");
    worker.says("ERR_STORE");
    assert_eq!(cluster.count("pay", 1), 0);

    cluster.redis.restart();
    cluster.temporal.sees_the_end_of(&run, "COMPLETED");
    assert_eq!((cluster.count("pay", 1), cluster.count("ship", 1)), (1, 1));
}

#[test]
fn on_postgres_a_run_is_parked_and_woken_and_outlives_its_worker() {
    let mut cluster = Cluster::start();
    cluster.store = crate::support::postgres_server::Schema::fresh().url() + "&lease=2s";
    let dozing = "(define-workflow doze () (sleep 3s) \"Awake.\")";
    cluster.project.write("agent.al", cluster.project.read("agent.al") + dozing);
    let (gateway, mut first) = (cluster.gateway(), cluster.worker("--grace 0"));
    let run = gateway.begin("doze", serde_json::json!({"inputs": {}}));
    let is_parked = || gateway.get(&run).text.contains(r#""parked""#).then_some(());
    crate::serving::server::eventually("the run was parked", is_parked);
    first.signal(rustix::process::Signal::TERM);
    first.exit_code();

    let _second = cluster.worker("");
    gateway.once(&fulfil(&gateway, 1), "success");
    assert_eq!((cluster.count("pay", 1), cluster.count("ship", 1)), (1, 1));
    assert_eq!(gateway.once(&run, "success")["final_answer"], "Awake.");
}
