//! Which runs a store offers to a server.

use alc_ports::{Durability, Lease, NewRun, RunSummary, Standing, Status, StoredRecord};

use crate::conformance::Handle;
use crate::new_run;

every_store! {
    a_run_is_due_from_its_time_while_nobody_holds_it
    a_long_backlog_is_due_in_order
}

async fn create_due(store: &Handle, id: &str, agent: &str, due: Option<u64>) -> Box<dyn Lease> {
    let summary = &RunSummary::new(id.into(), agent.into(), Status::Pending, 1);
    store.create(NewRun { due, ..new_run(summary) }).await.unwrap()
}

async fn due(store: &Handle, now: u64) -> Vec<String> {
    store.due(&["a".into(), "b".into()], now).await.unwrap()
}

async fn a_run_is_due_from_its_time_while_nobody_holds_it(a: Handle, b: Handle) {
    let runs = [("late", "a", Some(30)), ("soon", "b", Some(20)), ("never", "a", None)];
    for (id, agent, time) in runs.into_iter().chain([("foreign", "c", Some(1))]) {
        create_due(&a, id, agent, time).await.release().await;
    }
    let held = create_due(&a, "held", "a", Some(10)).await;
    for store in [&a, &b] {
        assert_eq!(due(store, 19).await, [""; 0]);
        assert_eq!(due(store, 30).await, ["soon", "late"]);
    }
    held.release().await;
    assert_eq!(due(&b, 30).await, ["held", "soon", "late"]);

    for (id, due) in [("held", Some(31)), ("soon", None), ("never", Some(5))] {
        let mut lease = b.acquire(id).await.unwrap();
        let record = StoredRecord { seq: 0, fence: lease.fence(), body: "x".into() };
        let standing =
            Standing { status: Status::Pending, digest: None, costs: Default::default(), due };
        lease.append(&record, Some(&standing), Durability::Written).await.unwrap();
        lease.release().await;
    }
    b.delete("late").await.unwrap();
    assert_eq!(due(&a, 30).await, ["never"]);
    assert_eq!(due(&a, 31).await, ["never", "held"]);
}

/// It is more than any store looks at in one step.
async fn a_long_backlog_is_due_in_order(a: Handle, b: Handle) {
    let mut creating = tokio::task::JoinSet::new();
    for time in 0..300 {
        let (a, id) = (a.clone(), time.to_string());
        creating.spawn(async move { create_due(&a, &id, "a", Some(time)).await.release().await });
    }
    creating.join_all().await;
    assert_eq!(due(&b, 280).await, Vec::from_iter((0..=280).map(|time| time.to_string())));
}
