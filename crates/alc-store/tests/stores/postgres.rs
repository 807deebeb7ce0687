//! Connections, leases, settings and outages, on a real server.

use std::sync::Arc;
use std::time::Duration;

use alc_ir::Value;
use alc_ports::{Code, Durability, Failure, Lease, MemoryLimits, Span, Store, StoredRecord};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::postgres_server::{PASSWORD, PostgresServer, Schema};
use crate::{append, bodies, code, create, failure, ids};

async fn open(url: impl AsRef<str>) -> Arc<dyn Store> {
    alc_store::open(url.as_ref()).await.unwrap()
}

async fn intend(lease: &mut Box<dyn Lease>, seq: u64) -> Result<(), Failure> {
    let record = StoredRecord { seq, fence: lease.fence(), body: "intent".into() };
    lease.append(&record, None, Durability::BeforeEffect).await
}

#[tokio::test]
async fn a_store_is_laid_out_once_however_many_open_it_and_not_by_a_reader() {
    let url = Schema::fresh().url();
    assert!(alc_store::open_existing(&url).await.unwrap().is_none());
    let stores = JoinSet::from_iter((0..4).map(|_| open(url.clone()))).join_all().await;
    create(&*stores[0], "r").await.unwrap();
    assert_eq!(ids(&*alc_store::open_existing(&url).await.unwrap().unwrap()).await, ["r"]);
    assert!(ids(&*open(Schema::fresh().url()).await).await.is_empty());
}

#[tokio::test]
async fn a_schema_that_is_newer_foreign_or_damaged_is_refused_and_left_alone() {
    let schema = Schema::fresh();
    let store = open(schema.url()).await;
    let mut lease = create(&*store, "r").await.unwrap();
    append(&mut lease, 1, "one", None).await.unwrap();
    schema.sql("DELETE FROM records WHERE seq = 0");
    assert_eq!(code(store.read("r").await), Code::StoreDamaged);
    schema.sql("UPDATE store SET version = 99");
    assert_eq!(code(alc_store::open(&schema.url()).await), Code::NewerFormat);
    schema.sql("DROP TABLE store");
    assert_eq!(code(alc_store::open(&schema.url()).await), Code::StoreDamaged);
    assert_eq!(schema.sql("SELECT id FROM runs"), "r");
}

#[tokio::test]
async fn a_role_that_only_owns_its_schema_has_a_store() {
    let schema = Schema::fresh();
    schema.sql("CREATE ROLE lowly LOGIN PASSWORD 'p'; CREATE SCHEMA of_lowly AUTHORIZATION lowly");
    let url = schema.url().replace(&format!("alc:{PASSWORD}"), "lowly:p");
    assert!(failure(alc_store::open(&url).await).message.contains("permission denied"));
    let store = open(url + "&schema=of_lowly").await;
    intend(&mut create(&*store, "r").await.unwrap(), 1).await.unwrap();
}

#[tokio::test]
async fn no_message_has_the_password_and_only_a_verified_server_is_reached() {
    let url = Schema::fresh().url();
    let with = |password: &str| url.replace(PASSWORD, password);
    for (url, expected, why) in [
        (with("hunter2"), Code::Store, "password authentication failed"),
        (with("a@hunter2"), Code::Usage, "%40"),
        (url.clone() + "&password=a&hunter2=b", Code::Usage, "not valid"),
        (with("hunter2").replace("localhost", "127.0.0.1"), Code::Store, "certificate"),
        (with("hunter2") + "&sslrootcert=system&sslmode=require", Code::Store, "certificate"),
        (with("hunter2") + "&schema=a%22;--", Code::Usage, "`schema`"),
        (with("hunter2") + "&connections=1", Code::Usage, "`connections`"),
        (with("hunter2") + "&lease=soon", Code::Usage, "`lease`"),
        (with("hunter2") + "&leese=1s", Code::Usage, "`leese`"),
    ] {
        let refusal = failure(alc_store::open(&url).await);
        assert_eq!(refusal.code, expected, "{refusal}");
        assert!(refusal.message.contains(why) && !refusal.message.contains("hunter2"), "{refusal}");
    }
}

#[tokio::test]
async fn many_held_runs_share_a_few_secured_connections_and_stay_held_while_idle() {
    let schema = Schema::fresh();
    let store = open(schema.url() + "&connections=3&lease=3s&application_name=few").await;
    let holding = (0..200).map(|run| {
        let store = store.clone();
        async move { create(&*store, &run.to_string()).await.unwrap() }
    });
    let _leases = JoinSet::from_iter(holding).join_all().await;
    let renewed = format!(
        "SELECT count(*) FROM leases WHERE ends > '{}'",
        schema.sql("SELECT max(ends) FROM leases")
    );
    while schema.sql(&renewed) != "200" {
        sleep(Duration::from_millis(300)).await;
    }
    let connections = "SELECT count(*) <= 3 AND bool_and(ssl)
        FROM pg_stat_activity JOIN pg_stat_ssl USING (pid) WHERE application_name = 'few'";
    assert_eq!(schema.sql(connections), "t");
}

#[tokio::test]
async fn a_holder_whose_lease_has_ended_is_fenced_out_once_another_takes_the_run() {
    let schema = Schema::fresh();
    let (a, b) = (open(schema.url() + "&lease=1h").await, open(schema.url() + "&lease=1h").await);
    let mut stalled = create(&*a, "r").await.unwrap();
    schema.sql("UPDATE leases SET ends = now()");
    append(&mut stalled, 1, "nobody else came", None).await.unwrap();
    schema.sql("UPDATE leases SET ends = now()");
    let mut next = b.acquire("r").await.unwrap();
    assert_eq!(code(intend(&mut stalled, 2).await), Code::RunBusy);
    stalled.release().await;
    assert_eq!(code(a.acquire("r").await), Code::RunBusy, "it released another's lease");
    append(&mut next, 2, "new holder", None).await.unwrap();
    assert_eq!(bodies(&*a, "r").await, ["start", "nobody else came", "new holder"]);
}

#[tokio::test]
async fn names_longer_than_an_index_takes_and_any_character_are_kept_in_order() {
    let store = open(Schema::fresh().url()).await;
    let long = String::from_iter(std::iter::repeat_with(fastrand::alphanumeric).take(9000));
    let ends = ["", "\0", "\0\u{1}", "\u{1}", "\u{1}\u{1}", "\u{1}\u{2}", "a", "\u{10ffff}"];
    let names = ends.map(|end| format!("{long}{end}"));
    for name in names.iter().rev() {
        for space in [&long, name] {
            store
                .remember(space, name, &name.as_str().into(), MemoryLimits::default())
                .await
                .unwrap();
        }
    }
    assert!(store.spaces(Span::starting(&long[..400])).await.unwrap() == names);
    let rest = Span { after: Some(&names[0]), ..Span::starting(&long) };
    let entries = store.entries(&long, rest, 0).await.unwrap();
    assert!(entries.iter().map(|entry| &entry.key).eq(&names[1..]));
    assert_eq!(store.forget_all(&long, &names[3]).await.unwrap(), 3);
    assert!(store.recall(&long, &names[1], 0).await.unwrap() == Some(Value::from(&*names[1])));
    assert_eq!(code(store.read("r\0").await), Code::UnknownRun);
}

#[tokio::test]
async fn a_server_that_could_lose_an_intent_takes_none_and_any_other_keeps_it_through_a_crash() {
    let mut server = PostgresServer::start_with_tls();
    let set = |server: &PostgresServer, name: &str, value: &str| {
        server.sql(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        server.sql("SELECT pg_reload_conf()");
        while server.sql(&format!("SHOW {name}")) != value {}
    };
    set(&server, "default_transaction_isolation", "repeatable read");
    let store = open(server.store_url()).await;
    let mut lease = create(&*store, "r").await.unwrap();
    for name in ["fsync", "full_page_writes"] {
        set(&server, name, "off");
        let refusal = failure(intend(&mut lease, 1).await);
        assert!(refusal.message.contains(&format!("has `{name} = off`")), "{refusal}");
        let accepting = open(server.store_url() + "&accept-loss=yes").await;
        intend(&mut create(&*accepting, name).await.unwrap(), 1).await.unwrap();
        set(&server, name, "on");
    }
    server.sql("ALTER TABLE alc.records SET UNLOGGED");
    assert!(failure(intend(&mut lease, 1).await).message.contains("unlogged table `records`"));
    server.sql("ALTER TABLE alc.records SET LOGGED");

    // With these, a commit that did not insist would be only in memory when the server crashes.
    set(&server, "synchronous_commit", "off");
    set(&server, "wal_writer_delay", "10s");
    intend(&mut lease, 1).await.unwrap();
    server.stop();
    assert_eq!(code(intend(&mut lease, 2).await), Code::Store);
    assert_eq!(code(store.probe().await), Code::Store);
    server.restart();
    assert_eq!(bodies(&*store, "r").await, ["start", "intent"]);
    intend(&mut lease, 2).await.unwrap();
}

#[tokio::test]
async fn a_server_that_is_silent_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://me@{}/db?timeout=50ms", silent.local_addr().unwrap());
    assert!(failure(alc_store::open(&url).await).message.contains("no answer in 50ms"));
}
