//! The quick rankings, against those that read everything, and the locks on an index.

use rusqlite::{Connection, params};

use crate::database::Database;
use crate::meaning::Sketches;
use crate::search::best;
use crate::words::WordScores;

fn empty_index() -> Connection {
    Database::create(":memory:".as_ref()).unwrap().connection
}

#[test]
fn every_word_of_a_query_counts_however_common_it_is() {
    let (index, mut random) = (empty_index(), fastrand::Rng::with_seed(1));
    let mut words = |count| {
        Vec::from_iter((0..count).map(|_| format!("w{}", 200_f64.powf(random.f64()) as u32)))
    };
    index.execute_batch("BEGIN").unwrap();
    for length in (0..20_000).map(|n| 4 + n % 17) {
        index.execute("INSERT INTO words (body) VALUES (?)", [words(length).join(" ")]).unwrap();
    }
    let mut scores = WordScores::default();
    for length in [1, 2, 3, 5, 8, 8] {
        let mut query = words(length);
        query.sort();
        query.dedup();
        let mut all = index.prepare("SELECT rowid, -bm25(words, 2, 1) FROM words(?)").unwrap();
        let all = all.query_map([query.join(" OR ")], |row| row.try_into()).unwrap();
        let all: std::collections::HashMap<i64, f32> = all.map(Result::unwrap).collect();
        let found = scores.rank(&index, &query.join(" "), 50).unwrap();
        let expected = best(Vec::from_iter(all.clone()), 50);
        assert_eq!(found.len(), 50);
        for (found, expected) in found.iter().zip(&expected) {
            assert!((all[found] - all[expected]).abs() < 1e-4, "{query:?}");
        }
    }
}

#[test]
fn sketches_choose_the_nearest_vectors() {
    let (index, mut random) = (empty_index(), fastrand::Rng::with_seed(2));
    // Real embeddings share a direction, and have a few numbers far larger than the rest.
    let mut vector =
        || Vec::from_iter((0..96).map(|n| random.f32() - 0.4 + if n == 7 { 3.0 } else { 0.0 }));
    let bytes = |vector: &[f32]| Vec::from_iter(vector.iter().flat_map(|x| x.to_le_bytes()));
    let all = Vec::from_iter((0..3000).map(|passage| (passage, vector())));
    for (passage, vector) in &all {
        index
            .execute("INSERT INTO vectors VALUES (?, ?)", params![passage, bytes(vector)])
            .unwrap();
    }
    let mut sketches = Sketches::default();
    for query in (0..10).map(|_| vector()) {
        let likeness = |other: &[f32]| query.iter().zip(other).map(|(a, b)| a * b).sum();
        let expected = best(Vec::from_iter(all.iter().map(|it| (it.0, likeness(&it.1)))), 50);
        assert_eq!(sketches.rank(&index, &bytes(&query), 50).unwrap(), expected);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_search_keeps_its_lock_when_another_begins() {
    use std::os::unix::fs::MetadataExt;

    use crate::open::OpenIndex;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.db");
    drop(Database::create(&path).unwrap());
    let inode = format!(":{} ", path.metadata().unwrap().ino());
    let is_locked = || std::fs::read_to_string("/proc/locks").unwrap().contains(&inode);
    let first = OpenIndex::shared(&path).unwrap();
    let beside_another = |_: &Connection, _: &mut _| {
        OpenIndex::shared(&path).unwrap();
        Ok(is_locked())
    };
    assert!(first.lock().unwrap().read(beside_another).unwrap());
    assert!(!is_locked());
}

#[tokio::test]
#[cfg(unix)]
async fn an_index_among_its_documents_is_not_read_as_one() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tea.md"), "Steep it.").unwrap();
    let path = folder.path().join("index.db");
    for added in [1, 0] {
        let env = std::sync::Arc::new(|_: &str| None);
        let indexed = crate::index(folder.path(), &path, None, env, &|_, _| {}).await.unwrap();
        assert_eq!((indexed.added, indexed.skipped), (added, vec![]));
    }
}
