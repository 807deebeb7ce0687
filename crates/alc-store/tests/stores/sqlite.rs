//! Files, processes and faults. A test that needs another process runs itself again as the child.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use alc_ports::Code;
use alc_ports::{Status, Store};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use tempfile::tempdir;

use crate::counts::{Caller, DAY, NOW, limit};
use crate::{append, bodies, code, create, create_at, failure, ids};

pub(crate) const CHILD_STORE: &str = "ALC_TEST_CHILD_STORE";

pub(crate) async fn open(path: &Path) -> Arc<dyn Store> {
    alc_store::open(path.to_str().unwrap()).await.unwrap()
}

async fn childs_store() -> Option<Arc<dyn Store>> {
    Some(open(env::var(CHILD_STORE).ok()?.as_ref()).await)
}

/// Completes `command`, which starts this binary, so that it runs the current test as the child.
pub(crate) fn as_child(mut command: Command, store: &Path) -> Command {
    let test = std::thread::current().name().unwrap().to_owned();
    command.args([&test, "--exact", "--nocapture"]).env(CHILD_STORE, store).stdout(Stdio::piped());
    command
}

pub(crate) fn this_binary() -> Command {
    Command::new(env::current_exe().unwrap())
}

/// But for SQLite's shared memory, which is only an index of the log.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with("journal.db-shm"));
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

async fn assert_refused_untouched(folder: &Path, expected: Code) {
    let (before, location) = (contents(folder), folder.to_str().unwrap());
    assert_eq!(code(alc_store::open(location).await), expected);
    assert_eq!(code(alc_store::open_existing(location).await), expected);
    assert!(contents(folder) == before, "the store was changed");
}

#[tokio::test]
async fn a_path_is_a_folder_unless_it_has_an_extension() {
    let root = tempdir().unwrap();
    fs::create_dir(root.path().join("old.d")).unwrap();
    let cases =
        [("a/.alc", "a/.alc/journal.db"), ("old.d", "old.d/journal.db"), ("b/x.db", "b/x.db")];
    for (location, file) in cases {
        let location = root.path().join(location);
        let store = open(&location).await;
        let _held = create(&*store, "r").await.unwrap();
        let file = root.path().join(file);
        let guarded = alc_store::local_paths(location.to_str().unwrap());
        assert!(file.is_file() && guarded.contains(&file));
        for entry in fs::read_dir(file.parent().unwrap()).unwrap() {
            let path = entry.unwrap().path().canonicalize().unwrap();
            assert!(guarded.contains(&path) || path.ends_with(".gitignore"), "{path:?}");
        }
    }
    assert_eq!(fs::read_to_string(root.path().join("a/.alc/.gitignore")).unwrap(), "*\n");
    assert!(!root.path().join("old.d/.gitignore").exists());
    assert!(alc_store::local_paths("memory").is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_store_is_private_to_its_user() {
    use std::os::unix::fs::PermissionsExt;
    let root = tempdir().unwrap();
    let _store = open(&root.path().join("new")).await;
    for path in ["new", "new/journal.db", "new/journal.db-wal"] {
        assert_eq!(root.path().join(path).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[tokio::test]
async fn looking_into_a_missing_store_creates_nothing() {
    let root = tempdir().unwrap();
    for path in [root.path().join("store"), root.path().into()] {
        let store = alc_store::open_existing(path.to_str().unwrap()).await.unwrap();
        assert!(store.is_none());
    }
    assert!(contents(root.path()).is_empty());
}

#[tokio::test]
async fn a_bundle_is_kept_once_and_a_released_run_leaves_no_lock_file() {
    let root = tempdir().unwrap();
    let store = open(root.path()).await;
    for id in 0..50 {
        create_at(&*store, &id.to_string(), 1, &"b".repeat(100_000)).await.unwrap();
    }
    drop(store);
    assert!(root.path().join("journal.db").metadata().unwrap().len() < 300_000);
    assert!(contents(&root.path().join("journal.db-locks")).is_empty());
}

#[tokio::test]
async fn sixteen_processes_create_and_share_one_store() {
    if let Some(store) = childs_store().await {
        for run in 0..5 {
            let mut lease =
                create(&*store, &format!("{}-{run}", std::process::id())).await.unwrap();
            for seq in 1..=10 {
                append(&mut lease, seq, "step", (seq == 10).then_some(Status::Success))
                    .await
                    .unwrap();
            }
            store.list(&Default::default()).await.unwrap();
        }
        return;
    }
    let root = tempdir().unwrap();
    let path = root.path().join("new");
    let children: Vec<_> =
        (0..16).map(|_| as_child(this_binary(), &path).spawn().unwrap()).collect();
    let ends: Vec<_> =
        children.into_iter().map(|child| child.wait_with_output().unwrap()).collect();
    assert!(ends.iter().all(|end| end.status.success()));
    let runs = open(&path).await.list(&Default::default()).await.unwrap();
    assert_eq!(runs.iter().filter(|run| run.summary.status == Status::Success).count(), 80);
}

#[cfg(unix)]
#[tokio::test]
async fn a_lock_dies_with_its_holder_though_the_holders_child_lives() {
    if let Some(store) = childs_store().await {
        let mut lease = create(&*store, "r").await.unwrap();
        append(&mut lease, 1, "not synced", None).await.unwrap();
        // It lasts until the test closes the standard input that both of us share.
        Command::new("sh").args(["-c", "echo holding; exec cat"]).status().unwrap();
        return;
    }
    let root = tempdir().unwrap();
    let mut holder = as_child(this_binary(), root.path()).stdin(Stdio::piped()).spawn().unwrap();
    let _keeps_the_grandchild_alive = holder.stdin.take();
    let mut lines = BufReader::new(holder.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("holding")));
    let store = open(root.path()).await;
    assert_eq!(code(store.acquire("r").await), Code::RunBusy);
    holder.kill().unwrap();
    holder.wait().unwrap();
    store.acquire("r").await.unwrap();
    assert_eq!(bodies(&*store, "r").await, ["start", "not synced"]);
}

/// The names of a dead holder's runs all lead to one file.
#[tokio::test(flavor = "multi_thread")]
async fn each_run_of_a_dead_holder_goes_to_one_of_its_contenders() {
    if let Some(store) = childs_store().await {
        for id in 0..20 {
            std::mem::forget(create(&*store, &id.to_string()).await.unwrap());
        }
        std::process::exit(0);
    }
    let root = tempdir().unwrap();
    assert!(as_child(this_binary(), root.path()).output().unwrap().status.success());
    let mut contenders = tokio::task::JoinSet::new();
    for _ in 0..4 {
        let store = open(root.path()).await;
        contenders.spawn(async move {
            let mut won = Vec::new();
            for id in 0..20 {
                won.extend(store.acquire(&id.to_string()).await.map(|lease| (id, lease)));
            }
            won
        });
    }
    let won = contenders.join_all().await;
    let mut ids = Vec::from_iter(won.iter().flatten().map(|(id, _)| *id));
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..20));
    drop(won);
    let left = contents(&root.path().join("journal.db-locks"));
    assert!(left.keys().all(|path| path.ends_with("clearing")), "{left:?}");
}

#[tokio::test]
async fn the_fence_stops_a_holder_whose_lock_file_was_removed() {
    let root = tempdir().unwrap();
    let store = open(root.path()).await;
    let mut first = create(&*store, "r").await.unwrap();
    fs::remove_dir_all(root.path().join("journal.db-locks")).unwrap();
    let mut second = store.acquire("r").await.unwrap();
    assert_eq!(code(append(&mut first, 1, "stale", None).await), Code::RunBusy);
    append(&mut second, 1, "fresh", None).await.unwrap();
}

/// A limit on the size of a file makes a write fail as it does on a full disk.
#[cfg(unix)]
#[tokio::test]
async fn a_write_that_does_not_fit_is_coded_and_loses_nothing() {
    if let Some(store) = childs_store().await {
        let mut lease = create(&*store, "r").await.unwrap();
        let too_large = append(&mut lease, 1, &"x".repeat(4 << 20), Some(Status::Failed)).await;
        assert_eq!(code(too_large), Code::Store);
        append(&mut lease, 1, "fits", None).await.unwrap();
        return;
    }
    let root = tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 1000; exec "$0" "$@""#]);
    limited.arg(env::current_exe().unwrap());
    let end = as_child(limited, root.path()).output().unwrap();
    assert!(end.status.success(), "{}", String::from_utf8_lossy(&end.stderr));
    let store = open(root.path()).await;
    assert_eq!(bodies(&*store, "r").await, ["start", "fits"]);
    assert_eq!(store.read("r").await.unwrap().summary.status, Status::Pending);
}

/// A write that is refused shares its transaction with others.
#[tokio::test]
async fn writes_that_wait_together_are_committed_together_and_fail_apart() {
    let root = tempdir().unwrap();
    let store = open(root.path()).await;
    let mut leases = Vec::new();
    for id in 0..40 {
        leases.push(create(&*store, &id.to_string()).await.unwrap());
    }
    let other = Connection::open(root.path().join("journal.db")).unwrap();
    let mut frames = Vec::new();
    for (seq, is_one_wrong) in [(1, false), (2, true)] {
        other.execute_batch("PRAGMA wal_checkpoint(TRUNCATE); BEGIN IMMEDIATE").unwrap();
        let mut writes = tokio::task::JoinSet::new();
        for (index, mut lease) in leases.drain(..).enumerate() {
            let seq = if is_one_wrong && index == 7 { 9 } else { seq };
            writes.spawn(async move { (append(&mut lease, seq, "x", None).await.is_ok(), lease) });
        }
        tokio::task::yield_now().await;
        other.execute_batch("ROLLBACK").unwrap();
        let landed: Vec<bool>;
        (landed, leases) = writes.join_all().await.into_iter().unzip();
        assert_eq!(landed.iter().filter(|it| **it).count(), 40 - usize::from(is_one_wrong));
        frames.push(root.path().join("journal.db-wal").metadata().unwrap().len() / 4096);
    }
    assert!(frames[0] < 10, "40 commits would write 40 pages, and these wrote {frames:?}");
}

#[tokio::test]
async fn a_locked_database_is_coded_and_works_again_once_it_is_free() {
    let root = tempdir().unwrap();
    let store = open(root.path()).await;
    let mut lease = create(&*store, "r").await.unwrap();
    let other = Connection::open(root.path().join("journal.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(ids(&*open(root.path()).await).await, ["r"]);
    let failure = failure(append(&mut lease, 1, "one", None).await);
    assert!(failure.code == Code::Store && failure.message.contains("locked"), "{failure}");
    drop(other);
    append(&mut lease, 1, "one", None).await.unwrap();
}

#[tokio::test]
async fn a_newer_store_is_refused_and_left_byte_for_byte() {
    for leaves_its_log in [false, true] {
        let root = tempdir().unwrap();
        create(&*open(root.path()).await, "r").await.unwrap();
        let newer = Connection::open(root.path().join("journal.db")).unwrap();
        newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leaves_its_log).unwrap();
        newer.execute_batch("PRAGMA user_version = 3").unwrap();
        drop(newer);
        assert_refused_untouched(root.path(), Code::NewerFormat).await;
    }
}

#[tokio::test]
async fn a_foreign_file_is_refused_and_left_byte_for_byte() {
    let root = tempdir().unwrap();
    let file = root.path().join("journal.db");
    Connection::open(&file).unwrap().execute_batch("CREATE TABLE orders (id)").unwrap();
    assert_refused_untouched(root.path(), Code::StoreDamaged).await;
    for text in ["x", "a shopping list\n", &"a longer list\n".repeat(1000)] {
        fs::write(&file, text).unwrap();
        assert_refused_untouched(root.path(), Code::StoreDamaged).await;
    }
}

#[tokio::test]
async fn counts_are_hashed_under_the_stores_own_secret_and_leave_nothing_behind() {
    let mut hashes = Vec::new();
    for root in [tempdir().unwrap(), tempdir().unwrap()] {
        let mut caller = Caller::new(&*open(root.path()).await, "r").await;
        for call in 0..20 {
            caller.admit(&call.to_string(), &[limit("Dana", Some(DAY), 20, 1)], NOW + call).await;
        }
        let tables = Connection::open(root.path().join("journal.db")).unwrap();
        let text = |sql| tables.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
        hashes.push(text("SELECT hex(count) || hex(call) FROM counted_calls ORDER BY stamp"));
        let rows = "SELECT format('%d calls, %d sums', count(*), (SELECT count(*) FROM count_sums))
            FROM counted_calls";
        assert_eq!(text(rows), "20 calls, 14 sums");
        for _ in 0..3 {
            caller.admit("later", &[], NOW + 2 * DAY).await;
        }
        assert_eq!(text(rows), "0 calls, 0 sums");
    }
    assert!(hashes[0][..32] != hashes[1][..32] && hashes[0][32..] != hashes[1][32..]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_store_that_is_deleted_under_a_run_is_written_back_with_its_counts() {
    let root = tempdir().unwrap();
    let path = root.path().join("store");
    let mut caller = Caller::new(&*open(&path).await, "r").await;
    for call in 0..21 {
        if call == 20 {
            fs::remove_dir_all(&path).unwrap();
        }
        caller.admit(&call.to_string(), &[limit("k", Some(DAY), 99, 1)], NOW).await;
    }
    drop(caller);
    assert_eq!(Caller::new(&*open(&path).await, "s").await.used("k", Some(DAY), NOW).await, "21");
}

#[tokio::test]
async fn damage_is_coded() {
    let sql = |statement: &'static str| {
        move |file: &Path| Connection::open(file).unwrap().execute_batch(statement).unwrap()
    };
    let bytes = |change: fn(&mut Vec<u8>)| {
        move |file: &Path| {
            let mut bytes = fs::read(file).unwrap();
            change(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
    };
    let damages: [&dyn Fn(&Path); 6] = [
        &sql("DELETE FROM records WHERE body = 'start'"),
        &sql("DELETE FROM bundles"),
        &sql("DROP TABLE records"),
        &sql("UPDATE runs SET status = 'sleepy'"),
        &bytes(|bytes| bytes.truncate(5000)),
        &bytes(|bytes| bytes[4096..].fill(0xAB)),
    ];
    for (index, damage) in damages.into_iter().enumerate() {
        let root = tempdir().unwrap();
        let mut lease = create(&*open(root.path()).await, "r").await.unwrap();
        append(&mut lease, 1, "one", None).await.unwrap();
        drop(lease);
        damage(&root.path().join("journal.db"));
        let read = async { alc_store::open(root.path().to_str().unwrap()).await?.read("r").await };
        assert_eq!(code(read.await), Code::StoreDamaged, "damage {index}");
    }
}
