//! Each behaviour gets two handles on one store, as two processes would have.

use std::sync::Arc;
use std::time::Duration;

use alc_ir::Value;
use alc_ports::Code;
use alc_ports::{
    Digest, Durability, MemoryLimits, NewRun, RunQuery, RunSummary, SharedText, Standing, Status,
    Store, StoredRecord,
};
use tokio::task::JoinSet;

use crate::{BUNDLE, append, bodies, code, create, create_at, ids, new_run};

pub(crate) type Handle = Arc<dyn Store>;

pub(crate) async fn open_twice(location: &str) -> (Handle, Handle) {
    (alc_store::open(location).await.unwrap(), alc_store::open(location).await.unwrap())
}

macro_rules! every_store {
    ($($behaviour:ident)*) => {$(
        mod $behaviour {
            #[tokio::test]
            async fn in_memory() {
                let store = alc_store::open("memory").await.unwrap();
                super::$behaviour(store.clone(), store).await;
            }

            #[tokio::test]
            async fn on_sqlite() {
                let folder = tempfile::tempdir().unwrap();
                let (a, b) = crate::conformance::open_twice(folder.path().to_str().unwrap()).await;
                super::$behaviour(a, b).await;
            }

            #[cfg(all(unix, feature = "postgres"))]
            #[tokio::test]
            async fn on_postgres() {
                let url = crate::postgres_server::Schema::fresh().url();
                let (a, b) = crate::conformance::open_twice(&url).await;
                super::$behaviour(a, b).await;
            }

            #[cfg(feature = "redis")]
            #[tokio::test]
            async fn on_redis() {
                let server = crate::redis_server::RedisServer::start();
                let url = format!("{}?timeout=1min", server.url());
                let (a, b) = crate::conformance::open_twice(&url).await;
                super::$behaviour(a, b).await;
            }
        }
    )*};
}

every_store! {
    a_run_reads_back_as_it_was_written
    any_text_is_an_id
    an_id_is_taken_once
    a_run_has_one_holder
    a_dropped_lease_frees_its_run
    a_journal_has_no_gaps_and_no_rewrites
    runs_are_listed_newest_first
    a_list_is_filtered_paged_and_searched
    shared_texts_last_as_long_as_any_of_their_runs
    a_bundle_outlives_all_but_its_last_run
    one_of_many_contenders_gets_the_run
    thousands_of_runs_go_many_at_once
    memory_is_kept_by_space_until_it_expires
    a_full_space_forgets_its_oldest_write
    an_entry_is_replaced_only_as_expected_and_leaves_a_receipt
}

async fn a_run_reads_back_as_it_was_written(a: Handle, b: Handle) {
    let large = "长".repeat(400_000);
    let written = ["start", "", "12 a\0b\r\n", &large];
    let mut lease = create(&*a, "r").await.unwrap();
    append(&mut lease, 1, written[1], None).await.unwrap();
    append(&mut lease, 2, written[2], Some(Status::HumanRequired)).await.unwrap();
    append(&mut lease, 3, written[3], None).await.unwrap();

    let run = b.read("r").await.unwrap();
    assert_eq!(run.summary, RunSummary::new("r".into(), "修复".into(), Status::HumanRequired, 7));
    assert_eq!(&*run.bundle, BUNDLE);
    let places: Vec<_> = run.records.iter().map(|record| (record.seq, record.fence)).collect();
    let fence = lease.fence();
    assert!(fence > 0);
    assert_eq!(places, [(0, 0), (1, fence), (2, fence), (3, fence)]);
    assert!(bodies(&*b, "r").await == written);
    assert_eq!(b.summary("r").await.unwrap(), run.summary);
    assert!(b.records("r", 2).await.unwrap() == run.records[2..]);
    assert_eq!(b.records("r", 4).await.unwrap(), []);
    assert_eq!(code(b.records("other", 0).await), Code::UnknownRun);
    assert_eq!(code(b.summary("other").await), Code::UnknownRun);
    b.probe().await.unwrap();
}

async fn any_text_is_an_id(a: Handle, b: Handle) {
    let long = "x".repeat(1000);
    let all = ["a", "A", "../a", "a/b", "a:b", "*", "'; --", "运行 1", "1", "01", &long];
    let mut leases = Vec::new();
    for id in all {
        leases.push(create(&*a, id).await.unwrap());
        append(leases.last_mut().unwrap(), 1, id, None).await.unwrap();
    }
    for id in all {
        assert_eq!(bodies(&*b, id).await, ["start", id]);
    }
}

async fn an_id_is_taken_once(a: Handle, b: Handle) {
    assert_eq!(code(a.read("r").await), Code::UnknownRun);
    assert_eq!(code(a.acquire("r").await), Code::UnknownRun);
    assert_eq!(code(a.delete("r").await), Code::UnknownRun);
    let lease = create(&*a, "r").await.unwrap();
    assert_eq!(code(create(&*a, "r").await), Code::RunExists);
    assert_eq!(code(create(&*b, "r").await), Code::RunExists);
    lease.release().await;
    assert_eq!(code(create_at(&*b, "r", 9, "another").await), Code::RunExists);
    assert_eq!(&*a.read("r").await.unwrap().bundle, BUNDLE);
}

async fn a_run_has_one_holder(a: Handle, b: Handle) {
    let first = create(&*a, "r").await.unwrap();
    for store in [&a, &b] {
        assert_eq!(code(store.acquire("r").await), Code::RunBusy);
        assert_eq!(code(store.delete("r").await), Code::RunBusy);
    }
    let first_fence = first.fence();
    first.release().await;
    let mut second = b.acquire("r").await.unwrap();
    assert!(second.fence() > first_fence);
    append(&mut second, 1, "next", None).await.unwrap();
    assert_eq!(code(a.acquire("r").await), Code::RunBusy);
}

async fn a_dropped_lease_frees_its_run(a: Handle, b: Handle) {
    drop(create(&*a, "r").await.unwrap());
    drop(a.acquire("r").await.unwrap());
    while let Err(failure) = b.acquire("r").await {
        assert_eq!(failure.code, Code::RunBusy);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

async fn a_journal_has_no_gaps_and_no_rewrites(a: Handle, b: Handle) {
    let mut lease = create(&*a, "r").await.unwrap();
    append(&mut lease, 1, "one", None).await.unwrap();
    append(&mut lease, 1, "one", None).await.expect("a repeat is harmless");
    for (seq, body) in [(1, "other"), (0, "start"), (3, "gap")] {
        assert_eq!(code(append(&mut lease, seq, body, Some(Status::Failed)).await), Code::Store);
    }
    assert_eq!(bodies(&*b, "r").await, ["start", "one"]);
    assert_eq!(b.read("r").await.unwrap().summary.status, Status::Pending);
}

async fn runs_are_listed_newest_first(a: Handle, b: Handle) {
    assert_eq!(b.list(&Default::default()).await.unwrap(), []);
    for (id, started_at) in [("middle", 20), ("new", 1_800_000_000_000), ("old", 3)] {
        let mut lease = create_at(&*a, id, started_at, BUNDLE).await.unwrap();
        append(&mut lease, 1, "end", (id == "new").then_some(Status::Success)).await.unwrap();
    }
    assert_eq!(ids(&*b).await, ["new", "middle", "old"]);
    let newest = RunSummary::new("new".into(), "修复".into(), Status::Success, 1_800_000_000_000);
    assert_eq!(b.list(&Default::default()).await.unwrap()[0].summary, newest);
}

async fn a_list_is_filtered_paged_and_searched(a: Handle, b: Handle) {
    let mut all = Vec::new();
    // More than any store looks at in one step, with many that start at the same time.
    for n in 0..600_u64 {
        let (agent, status) = (["a", "a:b"][n as usize % 2], Status::ALL[n as usize % 7 % 4]);
        let mut summary =
            RunSummary::new(format!("r{n}"), agent.into(), Status::Pending, n * 7 % 90);
        let mut lease = a.create(new_run(&summary)).await.unwrap();
        let words = (n % 100 != 1).then(|| format!("w{n}. 字%"));
        let digest = Some(Digest { row: format!("row {n}"), words: words.clone() });
        let record = StoredRecord { seq: 0, fence: lease.fence(), body: "x".into() };
        let standing = Standing { status, digest, costs: Default::default(), due: None };
        lease.append(&record, Some(&standing), Durability::Written).await.unwrap();
        summary.status = status;
        all.push((summary, words, format!("row {n}")));
    }
    all.sort_by(|x, y| (y.0.started_at, &y.0.id).cmp(&(x.0.started_at, &x.0.id)));
    let filters = [
        (None, None),
        (Some("a"), None),
        (None, Some(Status::Failed)),
        (Some("a:b"), Some(Status::Success)),
    ];
    for ((agent, status), words) in
        filters.into_iter().flat_map(|it| ["", "w3 字%", "w0."].map(|words| (it, words)))
    {
        let words = Vec::from_iter(words.split_whitespace().map(str::to_owned));
        let expected = all.iter().filter(|(run, own, _)| {
            agent.is_none_or(|it| it == run.agent_name)
                && status.is_none_or(|it| it == run.status)
                && own.as_ref().is_none_or(|own| words.iter().all(|word| own.contains(word)))
        });
        let expected =
            Vec::from_iter(expected.map(|(run, _, row)| (run.clone(), Some(row.clone()))));
        let agent = agent.map(str::to_owned);
        let mut query =
            RunQuery { agent, status, words, limit: 37, with_rows: true, ..Default::default() };
        let mut found = Vec::new();
        while let page @ [.., last] = &b.list(&query).await.unwrap()[..] {
            assert_eq!(page.len(), 37.min(expected.len() - found.len()));
            found.extend(page.iter().map(|run| (run.summary.clone(), run.row.clone())));
            query.after = Some((last.summary.started_at, last.summary.id.clone()));
        }
        assert_eq!(found, expected, "{query:?}");
    }
}

async fn shared_texts_last_as_long_as_any_of_their_runs(a: Handle, b: Handle) {
    let hashed = |text| SharedText { hash: text, text };
    let runs = [("one", ["x", "y", "x"]), ("two", ["y", "z", "b"])];
    for (id, texts) in runs {
        let summary = &RunSummary::new(id.into(), "a".into(), Status::Pending, 1);
        let new = NewRun { bundle: hashed("b"), texts: &texts.map(hashed), ..new_run(summary) };
        a.create(new).await.unwrap().release().await;
    }
    for (id, texts) in runs {
        assert_eq!(b.read(id).await.unwrap().texts, texts.map(Arc::from));
        b.delete(id).await.unwrap();
    }
}

async fn a_bundle_outlives_all_but_its_last_run(a: Handle, b: Handle) {
    for id in ["one", "two"] {
        let mut lease = create(&*a, id).await.unwrap();
        append(&mut lease, 1, id, None).await.unwrap();
        lease.release().await;
    }
    b.delete("two").await.unwrap();
    assert_eq!(ids(&*a).await, ["one"]);
    assert_eq!(&*a.read("one").await.unwrap().bundle, BUNDLE);
    b.delete("one").await.unwrap();
    create(&*a, "one").await.unwrap();
    assert_eq!(bodies(&*b, "one").await, ["start"]);
    assert_eq!(&*b.read("one").await.unwrap().bundle, BUNDLE);
}

async fn one_of_many_contenders_gets_the_run(a: Handle, b: Handle) {
    create(&*a, "r").await.unwrap().release().await;
    let mut contenders = JoinSet::new();
    for store in [a, b].into_iter().cycle().take(16) {
        contenders.spawn(async move { store.acquire("r").await.map_err(|failure| failure.code) });
    }
    let results = contenders.join_all().await;
    let refusals: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    assert_eq!(refusals, [&Code::RunBusy; 15]);
}

async fn thousands_of_runs_go_many_at_once(a: Handle, b: Handle) {
    let mut workers = JoinSet::new();
    for worker in 0..100 {
        let store = a.clone();
        workers.spawn(async move {
            for round in 0..20 {
                let mut lease = create(&*store, &format!("{worker}-{round}")).await.unwrap();
                append(&mut lease, 1, "end", Some(Status::Success)).await.unwrap();
                lease.release().await;
            }
        });
    }
    workers.join_all().await;
    let runs = b.list(&Default::default()).await.unwrap();
    assert_eq!(runs.iter().filter(|run| run.summary.status == Status::Success).count(), 2000);
}

async fn memory_is_kept_by_space_until_it_expires(a: Handle, b: Handle) {
    let value = Value::from_json(r#"{"名":[1,2.5,null]}"#).unwrap();
    let brief = MemoryLimits { expires_at: Some(100), capacity: None };
    a.remember("s", "brief", &value, brief).await.unwrap();
    a.remember("s", "renewed", &value, brief).await.unwrap();
    a.remember("s", "renewed", &Value::Null, MemoryLimits::default()).await.unwrap();
    assert_eq!(b.recall("other", "brief", 0).await.unwrap(), None);
    assert_eq!(b.recall("s", "brief", 99).await.unwrap(), Some(value));
    assert_eq!(b.recall("s", "brief", 100).await.unwrap(), None);
    assert_eq!(b.recall("s", "renewed", 1_800_000_000_000).await.unwrap(), Some(Value::Null));
}

async fn a_full_space_forgets_its_oldest_write(a: Handle, b: Handle) {
    let two = MemoryLimits { expires_at: None, capacity: Some(2) };
    for (space, key) in [("other", "b"), ("s", "a"), ("s", "b"), ("s", "a"), ("s", "c")] {
        a.remember(space, key, &key.into(), two).await.unwrap();
    }
    for (space, key, kept) in
        [("s", "a", true), ("s", "b", false), ("s", "c", true), ("other", "b", true)]
    {
        assert_eq!(b.recall(space, key, 0).await.unwrap(), kept.then(|| key.into()), "{key}");
    }
}

async fn an_entry_is_replaced_only_as_expected_and_leaves_a_receipt(a: Handle, b: Handle) {
    use alc_ports::Replacement;
    let [old, new]: [Value; 2] = ["[1.50]", "[123456789012345678901234567890]"]
        .map(|it| alc_ir::from_stored_json(it).unwrap());
    let limits = MemoryLimits { expires_at: Some(100), capacity: None };
    let first =
        Replacement { space: "s", key: "k", expected: None, value: &old, limits, receipt: None };
    let second = Replacement { value: &new, receipt: Some("r"), ..first };
    let held =
        async |space, key, now| b.recall(space, key, now).await.unwrap().map(|it| it.to_json());
    assert!(a.replace(first).await.unwrap() && !b.replace(second).await.unwrap());
    assert_eq!(
        (held("s", "k", 0).await, held(Replacement::RECEIPTS, "r", 0).await),
        (Some(old.to_json()), None)
    );
    assert!(a.replace(Replacement { expected: Some(&old), ..second }).await.unwrap());
    assert_eq!((held("s", "k", 0).await, held("s", "k", 100).await), (Some(new.to_json()), None));
    assert_eq!(held(Replacement::RECEIPTS, "r", 0).await, Some(new.to_json()));
    a.forget(Replacement::RECEIPTS, "r").await.unwrap();
    assert_eq!(held(Replacement::RECEIPTS, "r", 0).await, None);
}
