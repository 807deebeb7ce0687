//! Leases, expiry and outages, on a real server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use alc_ports::Code;
use alc_ports::{Counting, Status, Store};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

use crate::counts::{Caller, DAY, NOW, limit};
use crate::redis_server::RedisServer;
use crate::{append, bodies, code, create, create_at, failure, ids};

async fn open(server: &RedisServer, options: &str) -> Arc<dyn Store> {
    alc_store::open(&format!("{}?{options}", server.url())).await.unwrap()
}

fn keys(server: &RedisServer, pattern: &str) -> Vec<String> {
    let mut keys = server.command(&["KEYS", pattern]);
    keys.sort();
    keys
}

/// -1 for a key that never expires.
fn seconds_left(server: &RedisServer, key: &str) -> i64 {
    server.command(&["TTL", key])[0].parse().unwrap()
}

async fn end(store: &dyn Store, id: &str, bundle: &str, status: Status) {
    let mut lease = create_at(store, id, 1, bundle).await.unwrap();
    append(&mut lease, 1, "end", Some(status)).await.unwrap();
    lease.release().await;
}

#[tokio::test]
async fn a_lease_is_renewed_while_its_holder_is_idle() {
    let server = RedisServer::start();
    let _lease = create(&*open(&server, "lease=1500ms").await, "r").await.unwrap();
    sleep(Duration::from_secs(3)).await;
    assert_eq!(code(open(&server, "").await.acquire("r").await), Code::RunBusy);
}

#[tokio::test]
async fn a_holder_that_stalls_past_its_lease_is_fenced_out() {
    let server = RedisServer::start();
    let (a, b) = (open(&server, "lease=50ms").await, open(&server, "").await);
    let mut stalled = create(&*a, "r").await.unwrap();
    // This blocks the one thread that could renew, and so does the next until `b` has the run.
    std::thread::sleep(Duration::from_millis(100));
    append(&mut stalled, 1, "nobody else came", None).await.unwrap();
    let url = server.url();
    let take_over = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(100));
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(async {
            let mut lease = alc_store::open(&url).await.unwrap().acquire("r").await.unwrap();
            append(&mut lease, 2, "new holder", None).await.unwrap();
            std::mem::forget(lease);
        });
    });
    take_over.join().unwrap();
    assert_eq!(code(append(&mut stalled, 3, "stale", None).await), Code::RunBusy);
    stalled.release().await;
    assert_eq!(code(b.acquire("r").await), Code::RunBusy, "it released another's lease");
    assert_eq!(bodies(&*b, "r").await, ["start", "nobody else came", "new holder"]);
}

#[tokio::test]
async fn only_finished_runs_expire_and_a_bundle_lasts_as_long_as_its_runs() {
    let server = RedisServer::start();
    let store = open(&server, "expire=1d").await;
    let bundle_key = &format!("alc:bundle:{}", alc_ir::sha256_hex("shared"));
    end(&*store, "done", "shared", Status::Success).await;
    for key in ["alc:run:done", "alc:records:done", bundle_key] {
        assert!((86_000..=86_400).contains(&seconds_left(&server, key)), "{key}");
    }
    end(&*store, "paused", "shared", Status::HumanRequired).await;
    end(&*store, "failed", "shared", Status::Failed).await;
    end(&*open(&server, "").await, "kept", "other", Status::Success).await;
    let mut reopened = store.acquire("done").await.unwrap();
    append(&mut reopened, 2, "rolling back", Some(Status::Pending)).await.unwrap();
    for key in ["alc:run:paused", "alc:records:paused", "alc:run:done", "alc:run:kept", bundle_key]
    {
        assert_eq!(seconds_left(&server, key), -1, "{key}");
    }
    assert!(seconds_left(&server, "alc:run:failed") > 0);
}

#[tokio::test]
async fn expired_and_deleted_runs_leave_nothing_behind() {
    let server = RedisServer::start();
    let store = open(&server, "expire=50ms").await;
    end(&*store, "done", "one", Status::Success).await;
    end(&*store, "paused", "two", Status::HumanRequired).await;
    sleep(Duration::from_millis(100)).await;
    assert_eq!(code(store.read("done").await), Code::UnknownRun);
    assert_eq!(ids(&*store).await, ["paused"]);
    store.delete("paused").await.unwrap();
    assert_eq!(keys(&server, "*"), ["alc:version"]);
}

#[tokio::test]
async fn prefixes_keep_stores_apart_and_opening_writes_nothing() {
    let server = RedisServer::start();
    let (a, b) = (open(&server, "prefix=a:").await, open(&server, "prefix=b:").await);
    create(&*a, "r").await.unwrap();
    assert_eq!(code(b.read("r").await), Code::UnknownRun);
    assert_eq!(keys(&server, "*"), keys(&server, "a:*"));
}

#[tokio::test]
async fn a_newer_or_foreign_store_is_refused_and_left_alone() {
    let server = RedisServer::start();
    let opened_earlier = open(&server, "").await;
    for (version, expected) in [("3", Code::NewerFormat), ("blue", Code::StoreDamaged)] {
        server.command(&["SET", "alc:version", version]);
        assert_eq!(code(alc_store::open(&server.url()).await), expected);
        assert_eq!(code(create(&*opened_earlier, "r").await), expected);
        assert_eq!(keys(&server, "*"), ["alc:version"]);
        assert_eq!(server.command(&["GET", "alc:version"]), [version]);
    }
}

#[tokio::test]
async fn an_evicted_journal_is_damage_and_not_a_fresh_start() {
    let server = RedisServer::start();
    let store = open(&server, "").await;
    let mut lease = create(&*store, "r").await.unwrap();
    server.command(&["DEL", "alc:records:r"]);
    assert_eq!(code(store.read("r").await), Code::StoreDamaged);
    assert_eq!(code(append(&mut lease, 1, "one", None).await), Code::StoreDamaged);
}

#[tokio::test]
async fn the_same_store_works_again_when_redis_is_back() {
    let mut server = RedisServer::start();
    let store = open(&server, "lease=1h").await;
    let mut kept = create(&*store, "kept").await.unwrap();
    let given_up = create(&*store, "given up").await.unwrap();
    server.restart();
    append(&mut kept, 1, "unaware", None).await.unwrap();
    server.stop();
    assert_eq!(code(append(&mut kept, 2, "two", None).await), Code::Store);
    assert_eq!(code(alc_store::open(&server.url()).await), Code::Store);
    given_up.release().await;
    server.restart();
    append(&mut kept, 2, "two", None).await.unwrap();
    assert_eq!(bodies(&*store, "kept").await, ["start", "unaware", "two"]);
    store.acquire("given up").await.unwrap();
}

#[tokio::test]
async fn a_full_or_hanging_redis_is_coded() {
    let server = RedisServer::start();
    let store = open(&server, "timeout=2s").await;
    let mut lease = create(&*store, "r").await.unwrap();
    server.command(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(code(append(&mut lease, 1, "one", None).await), Code::Store);
    server.command(&["CONFIG", "SET", "maxmemory", "0"]);
    server.command(&["CLIENT", "PAUSE", "600000", "WRITE"]);
    let failure = failure(append(&mut lease, 1, "one", None).await);
    assert!(failure.code == Code::Store && failure.message.contains("no answer"), "{failure}");
    server.command(&["CLIENT", "UNPAUSE"]);
    append(&mut lease, 1, "one", None).await.unwrap();
    assert_eq!(bodies(&*store, "r").await, ["start", "one"]);
}

const LOST_CALL: &str = "its reply is lost";

/// Relays one connection, and breaks it in place of a reply if `lose` is set. `lose_the_call` sets
/// that when [`LOST_CALL`] is sent.
async fn relay(
    mut client: TcpStream,
    port: u16,
    [lose, lose_the_call]: [Arc<AtomicBool>; 2],
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    let (mut request, mut reply) = (Vec::new(), Vec::new());
    loop {
        // So that a request is read in one piece.
        request.reserve(4096);
        let length = tokio::select! {
            length = client.read_buf(&mut request) => length?,
            length = server.read_buf(&mut reply) => length?,
        };
        if length == 0 || (!reply.is_empty() && lose.swap(false, Ordering::SeqCst)) {
            return Ok(());
        }
        if String::from_utf8_lossy(&request).contains(LOST_CALL) {
            lose.store(lose_the_call.swap(false, Ordering::SeqCst), Ordering::SeqCst);
        }
        server.write_all(&std::mem::take(&mut request)).await?;
        client.write_all(&std::mem::take(&mut reply)).await?;
    }
}

#[tokio::test]
async fn a_lost_reply_neither_fails_nor_doubles_a_write() {
    let server = RedisServer::start();
    // So that what gets lost is a result, and not the request for a script.
    end(&*open(&server, "").await, "first", "b", Status::Success).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("redis://{}?lease=1h", listener.local_addr().unwrap());
    let (port, switches) = (server.port(), <[Arc<AtomicBool>; 2]>::default());
    let [lose, lose_the_call] = switches.clone();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, port, switches.clone()));
        }
    });
    let store = alc_store::open(&url).await.unwrap();
    lose.store(true, Ordering::SeqCst);
    let mut lease = create(&*store, "r").await.unwrap();
    assert!(!lose.swap(true, Ordering::SeqCst));
    append(&mut lease, 1, "once", None).await.unwrap();
    assert!(!lose.load(Ordering::SeqCst));
    assert_eq!(bodies(&*store, "r").await, ["start", "once"]);

    let mut caller = Caller::new(&*store, "counted").await;
    lose_the_call.store(true, Ordering::SeqCst);
    caller.admit(LOST_CALL, &[limit("k", None, 1, 1)], NOW).await;
    assert!(!lose_the_call.load(Ordering::SeqCst) && !lose.load(Ordering::SeqCst));
    assert_eq!(caller.used("k", None, NOW).await, "1");
    assert_eq!(bodies(&*store, "counted").await, ["start", LOST_CALL]);
}

#[tokio::test]
async fn counts_are_hashed_never_expire_by_redis_and_leave_nothing_behind() {
    let server = RedisServer::start();
    let mut caller = Caller::new(&*open(&server, "expire=1ms").await, "r").await;
    // The second case of RFC 4231.
    server.command(&["SET", "alc:counts:secret", "Jefe"]);
    let (key, hash) = ("what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c7");
    for call in 0..20 {
        caller.admit(&format!("call {call}"), &[limit(key, Some(DAY), 20, 1)], NOW + call).await;
    }
    let [few, many, sums] = ["few", "many", "sums"].map(|it| format!("alc:counts:{it}:{hash}"));
    let all = ["alc:counts:expiries", &few, &many, "alc:counts:secret", &sums];
    assert_eq!(keys(&server, "alc:counts:*"), all);
    assert!(all.iter().all(|key| seconds_left(&server, key) == -1));
    assert!(!server.command(&["HKEYS", &few]).concat().contains("call"));
    for _ in 0..3 {
        caller.admit("later", &[], NOW + 2 * DAY).await;
    }
    assert_eq!(keys(&server, "alc:counts:*"), ["alc:counts:secret"]);
}

#[tokio::test]
async fn a_clock_that_is_far_ahead_removes_nothing_early() {
    let server = RedisServer::start();
    let mut caller = Caller::new(&*open(&server, "").await, "r").await;
    let now = server.command(&["TIME"])[0].parse::<u64>().unwrap() * 1000;
    caller.admit("first", &[limit("k", Some(DAY), 1, 1)], now).await;
    caller.admit("ahead", &[limit("other", Some(DAY), 1, 1)], now + 365 * DAY).await;
    assert_eq!(caller.used("k", Some(DAY), now).await, "1");
}

#[tokio::test]
async fn a_full_redis_neither_counts_nor_appends() {
    let mut server = RedisServer::start();
    let store = open(&server, "").await;
    let (mut caller, limits) = (Caller::new(&*store, "r").await, &[limit("k", Some(DAY), 2, 1)]);
    caller.admit("first", limits, NOW).await;
    server.command(&["CONFIG", "SET", "maxmemory", "1"]);
    let add = Counting::Add { call: "second", limits, now_millis: NOW + DAY };
    assert_eq!(code(caller.send(add).await), Code::Store);
    server.restart();
    assert_eq!(caller.used("k", None, NOW).await, "1");
    assert_eq!(bodies(&*store, "r").await, ["start", "first"]);
}

#[tokio::test]
async fn no_message_holds_the_password() {
    let server = RedisServer::start();
    server.command(&["CONFIG", "SET", "requirepass", "p@ss/word"]);
    let at = format!("127.0.0.1:{}", server.port());
    alc_store::open(&format!("REDIS://:p%40ss%2Fword@{at}/3")).await.unwrap();
    for (url, expected) in [
        (format!("redis://:hunter2@{at}"), Code::Store),
        (format!("redis://me:hunter2@{at}?lease=soon"), Code::Usage),
        (format!("redis://me:hunter2@{at}?lease=0s"), Code::Usage),
        (format!("redis://{at}?password=hunter2"), Code::Usage),
        (format!("redis://:hunter2/x@{at}"), Code::Usage),
        (format!("redis://{at}?hunter2@{at}"), Code::Usage),
        (format!("redis://{at}/hunter2"), Code::Usage),
    ] {
        let failure = failure(alc_store::open(&url).await);
        assert_eq!(failure.code, expected, "{url}");
        assert!(!failure.message.contains("hunter2"), "{failure}");
    }
}

#[tokio::test]
async fn a_migration_that_was_killed_is_finished_by_whoever_comes_next() {
    let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/v1/midway/dump.rdb");
    let server = RedisServer::restore(Some(&std::fs::read(dump).unwrap()));
    let runs: usize = server.command(&["ZCARD", "alc:runs"])[0].parse().unwrap();
    // A kill leaves the mark, and only some of the runs in the index.
    open(&server, "").await;
    server.command(&["SET", "alc:migration", "0"]);
    let gone = server.command(&["ZRANGE", "alc:runs", "0", &(runs / 2).to_string()]);
    for id in gone {
        let place = server.command(&["HGET", "alc:places", &id]).remove(0);
        for index in keys(&server, "alc:index:*") {
            server.command(&["ZREM", &index, &format!("{}{id}", &place[..20])]);
        }
        server.command(&["HDEL", "alc:places", &id]);
        server.command(&["HDEL", &format!("alc:run:{id}"), "row", "words"]);
    }
    let query = alc_ports::RunQuery { with_rows: true, ..Default::default() };
    let listed = open(&server, "").await.list(&query).await.unwrap();
    assert_eq!(listed.len(), runs);
    assert!(listed.iter().all(|run| run.row.is_some() || run.summary.status == Status::Pending));
    assert!(keys(&server, "alc:migration").is_empty());
    let store = open(&server, "").await;
    let spaces = store.spaces(alc_ports::Span::starting("")).await.unwrap();
    assert!(!spaces.is_empty() && spaces.len() == keys(&server, "alc:memory:*").len());
    for run in listed.into_iter().filter(|run| run.summary.session.is_some()) {
        let query = alc_ports::RunQuery { session: run.summary.session.clone(), ..query.clone() };
        assert!(store.list(&query).await.unwrap().contains(&run));
    }
}

#[tokio::test]
async fn tls_reaches_only_a_server_whose_certificate_and_name_are_verified() {
    let mut server = RedisServer::start_with_tls();
    let (port, roots) = (server.port(), server.certificate().display().to_string());
    let url = format!("rediss://localhost:{port}/1?timeout=1min&sslrootcert={roots}");
    let store = alc_store::open(&url).await.unwrap();
    let mut lease = create(&*store, "r").await.unwrap();
    server.restart();
    append(&mut lease, 1, "secured", None).await.unwrap();
    assert_eq!(bodies(&*store, "r").await, ["start", "secured"]);

    for (url, expected, why) in [
        (format!("rediss://:hunter2@localhost:{port}?timeout=1min"), Code::Store, "certificate"),
        (url.replace("localhost", "127.0.0.1"), Code::Store, "certificate"),
        (url.replace("server.crt", "missing.crt"), Code::Usage, "sslrootcert"),
        (url.replace("rediss:", "redis:"), Code::Usage, "sslrootcert"),
    ] {
        let refusal = failure(alc_store::open(&url).await);
        assert_eq!(refusal.code, expected, "{refusal}");
        assert!(refusal.message.contains(why) && !refusal.message.contains("hunter2"), "{refusal}");
    }
}
