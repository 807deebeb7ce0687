//! Approving, editing, rejecting and cancelling.

use serde_json::json;

use super::puppet::Puppet;
use super::server::{Gateway, eventually, path_of};
use super::{basket, complaint, payments, scripted_shop, serve, shop};

#[test]
fn of_many_answers_at_once_one_counts_and_the_rest_get_409() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let run = path_of(&gateway.run("clerk", complaint()));
    let approve = || gateway.post(&format!("{run}/approve"), json!({"by": "Ana"}));
    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        let all = Vec::from_iter((0..6).map(|_| scope.spawn(approve)));
        all.into_iter().map(|one| one.join().unwrap().status).collect()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    assert_eq!(payments(&project).len(), 1);
    let late = gateway.post(&format!("{run}/reject"), json!({})).refuses(409, "ERR_NOT_PENDING");
    assert!(late["message"].as_str().unwrap().contains("by Ana"), "{late}");
}

#[test]
fn an_answer_that_names_its_question_never_lands_on_the_next() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    let first = json!({"id": gateway.once(&run, "human_required")["pending"][0]["id"]});
    gateway.ask(&format!("POST {run}/approve"), &[("prefer", "respond-async")], &first).is(202);
    let call = model.call();
    gateway.post(&format!("{run}/approve"), first.clone()).refuses(409, "ERR_NOT_PENDING");
    call.use_tool("pay", json!({"order": "A-1", "amount": 2}));
    gateway.once(&run, "human_required");
    gateway.post(&format!("{run}/approve"), first).refuses(409, "ERR_NOT_PENDING");
    assert_eq!(payments(&project).len(), 1);
}

#[test]
fn each_kind_of_question_takes_its_own_answer_and_names_a_wrong_field() {
    let (project, flags) = scripted_shop();
    let gateway = Gateway::start(&project, &flags);
    let settle = |agent, inputs, wrong: &[(serde_json::Value, &str)], right| {
        let approve = format!("{}/approve", path_of(&gateway.run(agent, inputs)));
        for (body, field) in wrong {
            let error = gateway.post(&approve, body.clone()).refuses(422, "ERR_INVALID_INPUT");
            assert_eq!(error["field"], *field, "{body}");
        }
        gateway.post(&approve, right).is(200)["final_answer"].take()
    };
    let wrong = [
        (json!({"args": {"amount": "all"}}), "args.amount"),
        (json!({"args": {"amout": 5}}), "args.amout"),
        (json!({"arguments": {"amount": 5}}), "arguments"),
        (json!({"answer": false}), "answer"),
    ];
    assert_eq!(settle("clerk", complaint(), &wrong, json!({"args": {"amount": 5}})), "Settled.");
    assert_eq!(payments(&project), [json!({"order": "A-1", "amount": 5})]);

    let wrong = [(json!({}), "answer"), (json!({"answer": "ten"}), "answer")];
    assert_eq!(settle("quote", basket(), &wrong, json!({"answer": 10}))["price"], 10);

    let calls = |calls: i64| (json!({"budget": {"calls": calls}}), "budget.calls");
    let wrong = [(json!({}), "budget"), calls(-1), calls(0), calls(1)];
    assert_eq!(
        settle("thrifty", json!("A-1?"), &wrong, json!({"budget": {"calls": 2}})),
        "Settled."
    );
}

#[test]
fn an_edit_that_changes_nothing_is_a_plain_approval() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    gateway.once(&run, "human_required");
    let same = json!({"args": {"amount": 1.0}});
    gateway.ask(&format!("POST {run}/approve"), &[("prefer", "respond-async")], &same).is(202);
    assert!(!model.call().request.contains("A person changed"));
    assert_eq!(gateway.get(&run).is(200)["events"][1]["value"]["answer"], "approve");
}

#[test]
fn the_model_hears_why_a_call_was_rejected() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    gateway.once(&run, "human_required");
    let why = json!({"reason": "Not on a Sunday."});
    gateway.ask(&format!("POST {run}/reject"), &[("prefer", "respond-async")], &why).is(202);
    assert!(model.call().request.contains("Not on a Sunday."));
    assert!(payments(&project).is_empty());
}

#[test]
fn a_cancelled_run_ends_for_good_whether_it_was_running_or_paused() {
    let (project, model) = (shop(), Puppet::new());
    let gateway = serve(&project, &model, &[]);
    let mut stream = gateway.stream("chat", json!("Hi"));
    let (running, _call) = (path_of(&stream.hears("start")), model.call());
    let paused = path_of(&gateway.run("quote", basket()));
    for run in [&running, &paused, &paused] {
        let trace = gateway.post(&format!("{run}/cancel"), json!({})).is(200);
        assert_eq!((&trace["status"], &trace["pending"]), (&json!("failed"), &json!([])));
        let id = trace["run_id"].as_str().unwrap();
        project.alc(&["resume", id]).exits(1).says("ERR_CANCELLED");
        project.alc(&["replay", id]).exits(0);
    }
    assert_eq!(stream.last().unwrap().data["error"]["code"], "ERR_CANCELLED");
    gateway
        .post(&format!("{paused}/approve"), json!({"answer": 1}))
        .refuses(409, "ERR_NOT_PENDING");
    assert!(model.is_idle());

    let done = gateway.begin("chat", json!({"inputs": "Hi"}));
    model.call().answer("Hello.");
    gateway.once(&done, "success");
    gateway.post(&format!("{done}/cancel"), json!({})).refuses(409, "ERR_NOT_CANCELLABLE");
}

#[test]
fn cancelling_lets_a_side_effect_in_flight_end_on_record() {
    let (project, model) = (shop(), Puppet::new());
    project.write("hold", "");
    let gateway = serve(&project, &model, &[]);
    let run = gateway.begin("clerk", json!({"inputs": complaint()}));
    model.call().use_tool("pay", json!({"order": "A-1", "amount": 1}));
    gateway.once(&run, "human_required");
    gateway.ask(&format!("POST {run}/approve"), &[("prefer", "respond-async")], &json!({})).is(202);
    eventually("the payment began", || payments(&project).pop());
    let trace = std::thread::scope(|scope| {
        let cancelling = scope.spawn(|| gateway.post(&format!("{run}/cancel"), json!({})).is(200));
        // It gives a cancellation that would not wait the time to show that.
        std::thread::sleep(std::time::Duration::from_millis(300));
        std::fs::remove_file(project.path("hold")).unwrap();
        cancelling.join().unwrap()
    });
    assert_eq!(trace["error"]["code"], "ERR_CANCELLED");
    assert_eq!(trace["turns"][0]["observation"], "Paid.");
}
