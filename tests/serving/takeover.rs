//! Several servers on one store.

use serde_json::json;

use super::puppet::Puppet;
use super::relay::kill_servers;
use super::server::{eventually, path_of};
use super::{complaint, payments, serve, shop};
use crate::support::postgres_server::{PostgresServer, Schema};
use crate::support::redis_server::RedisServer;

fn on_each_store(lease: &str, test: impl Fn(&[&str]) + Sync) {
    let redis = RedisServer::start();
    let on_redis = format!("{}?timeout=1min&lease={lease}", redis.url());
    let on_postgres = format!("{}&lease={lease}", Schema::fresh().url());
    std::thread::scope(|scope| {
        for store in [".alc", &on_redis, &on_postgres] {
            scope.spawn(|| test(&["--store", store]));
        }
    });
}

#[test]
fn when_a_server_dies_another_takes_its_runs_its_sleepers_and_its_deadlines() {
    on_each_store("2s", |store| {
        let (project, model) = (shop(), Puppet::new());
        let gate = ":require-human-approval (pay)";
        let program =
            project.read("agent.al").replace(gate, &format!("{gate} :approval-timeout 3"));
        project.write("agent.al", program + r#"(define-workflow nap () (sleep 3s) "Awake.")"#);
        let (doomed, survivor) = (serve(&project, &model, store), serve(&project, &model, store));
        let (chatting, _lost) = (doomed.begin("chat", json!({"inputs": "Hi"})), model.call());
        let napping = doomed.begin("nap", json!({"inputs": {}}));
        let paying = doomed.begin("clerk", json!({"inputs": complaint()}));
        model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
        eventually("it asked", || {
            doomed.get(&paying).text.contains("human_required").then_some(())
        });
        drop(doomed);

        eventually("both agents finished", || {
            model.next_call().into_iter().for_each(|call| call.answer("Done."));
            let is_done = |run: &String| survivor.get(run).is(200)["status"] == "success";
            (is_done(&chatting) && is_done(&paying)).then_some(())
        });
        assert!(survivor.get(&paying).text.contains("nobody answered in time"));
        assert_eq!(survivor.once(&napping, "success")["final_answer"], "Awake.");
    });
}

#[test]
fn a_run_stays_with_its_server_and_can_be_cancelled_through_another() {
    on_each_store("1min", |store| {
        let (project, model) = (shop(), Puppet::new());
        let (holder, other) = (serve(&project, &model, store), serve(&project, &model, store));
        let (run, _unanswered) = (holder.begin("chat", json!({"inputs": "Hi"})), model.call());
        std::thread::sleep(std::time::Duration::from_millis(700));
        let cancelled = other.post(&format!("{run}/cancel"), json!({})).is(200);
        assert_eq!(cancelled["error"]["code"], "ERR_CANCELLED");
        assert!(model.is_idle());
    });
}

#[test]
fn no_server_takes_up_a_run_that_was_let_go_to_be_cancelled() {
    let (project, model) = (shop(), Puppet::new());
    let servers = [(); 4].map(|()| serve(&project, &model, &[]));
    // Through each in turn, and so also through the holder itself.
    for canceller in servers.iter().cycle().take(8) {
        let (run, _unanswered) = (servers[0].begin("chat", json!({"inputs": "Hi"})), model.call());
        let cancelled = canceller.post(&format!("{run}/cancel"), json!({})).is(200);
        assert_eq!(cancelled["error"]["code"], "ERR_CANCELLED");
        assert!(model.is_idle());
    }
}

#[test]
fn while_postgres_is_away_no_side_effect_runs_and_once_it_is_back_the_run_goes_on() {
    let (project, model, mut postgres) = (shop(), Puppet::new(), PostgresServer::start_with_tls());
    let program = project.read("agent.al").replace(":require-human-approval (pay)", ":allow (pay)");
    project.write("agent.al", program);
    let gateway = serve(&project, &model, &["--store", &postgres.store_url()]);
    let mut stream = gateway.stream("clerk", complaint());
    let (run, call) = (path_of(&stream.hears("start")), model.call());
    let payment = json!({"order": "A-1", "amount": 1});
    postgres.stop();
    call.use_tool("pay", payment.clone());
    assert_eq!(stream.last().unwrap().data["error"]["code"], "ERR_STORE");
    gateway.post("/v1/agents/chat/run", json!({"inputs": "Hi"})).refuses(503, "ERR_STORE");
    assert!(payments(&project).is_empty());

    postgres.restart();
    model.call().use_tool("pay", payment);
    model.call().answer("Refunded.");
    assert_eq!(gateway.once(&run, "success")["final_answer"], "Refunded.");
    assert_eq!(payments(&project).len(), 1);
}

#[test]
fn kill_9_of_one_of_two_servers_on_postgres_loses_no_run_and_doubles_no_side_effect() {
    let tally = kill_servers(&(Schema::fresh().url() + "&lease=500ms"), 5, 0);
    assert_eq!((tally.kills, tally.lost, tally.doubled), (5, 0, 0), "{tally:?}");
}
