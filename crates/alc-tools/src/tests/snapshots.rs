//! What a change to a large file puts in the journal.

use super::files::{change, restore};
use super::*;

fn lines(separator: &str) -> String {
    (0..5_000).map(|i| format!("键{i}=old{}{separator}", "x".repeat(190))).collect()
}

#[tokio::test]
async fn a_snapshot_is_the_size_of_the_edit_and_not_of_the_file() {
    for content in [lines("\n"), lines("\r\n"), lines(",")] {
        let bench = Bench::new();
        bench.put("a", &content);
        let one = json!({"path": "a", "old": "键2500=old", "new": "值"});
        let all = json!({"path": "a", "old": "=old", "new": "=newer", "all": true});
        let (one, all) =
            (change(&bench, "edit-file", one).await, change(&bench, "edit-file", all).await);
        assert!(one.to_json().len() < 500, "{one}");
        assert!(all.to_json().len() < 5_000 * 30, "{}", all.to_json().len());
        assert_has(restore(&bench, &one).await.unwrap_err(), "has changed since");
        for snapshot in [&all, &all, &one, &one] {
            restore(&bench, snapshot).await.unwrap();
        }
        assert!(bench.get("a") == content);
    }
}

#[tokio::test]
async fn any_rewriting_of_a_file_is_undone() {
    let mut random = fastrand::Rng::with_seed(1);
    let words = ["é", "修复", "\"", "\\", "\n", "a word or two", "xxxxxxxxxxxxxxxxxxxx", SECRET];
    for _ in 0..40 {
        let bench = Bench::new();
        let mut parts: Vec<&str> = (0..400).map(|_| random.choice(words).unwrap()).collect();
        let content = parts.concat();
        bench.put("a", &content);
        parts.rotate_left(random.usize(..400));
        parts.retain(|_| random.u8(..20) > 0);
        parts.insert(random.usize(..300), "new");
        let snapshot =
            change(&bench, "write-file", json!({"path": "a", "content": parts.concat()})).await;
        assert_no_part_of_the_secret(&snapshot);
        restore(&bench, &snapshot).await.unwrap();
        assert_eq!(bench.get("a"), content);
    }
}

#[tokio::test]
async fn an_edit_inside_a_secret_journals_no_piece_of_it() {
    let mut bench = Bench::new();
    let content = format!("{0}{SECRET}{0}{SECRET}", "some other line\n".repeat(100));
    bench.put("a", &content);
    let edit = json!({"path": "a", "old": &SECRET[1..], "new": "?", "all": true});
    let snapshot = change(&bench, "edit-file", edit).await;
    assert!(snapshot.to_json().len() < 600, "{snapshot}");
    assert_no_part_of_the_secret(&snapshot);
    let env = std::mem::replace(&mut bench.config.env, Arc::new(|_| None));
    assert_has(restore(&bench, &snapshot).await.unwrap_err(), "`PASS`, which is not set");
    bench.config.env = Arc::new(|_| Some("rotated".to_owned()));
    assert_has(restore(&bench, &snapshot).await.unwrap_err(), "another value");
    bench.config.env = env;
    restore(&bench, &snapshot).await.unwrap();
    assert_eq!(bench.get("a"), content);
}

#[tokio::test]
async fn a_snapshot_of_version_1_still_restores() {
    let bench = Bench::new();
    bench.put("a", "new");
    let snapshot = value(json!({
        "version": 1, "path": "a", "before": [{"text": "old"}], "secrets": [], "folders": [],
        "check": &alc_ir::sha256_hex("old")[..4], "after": alc_ir::sha256_hex(r#"[{"text":"new"}]"#),
    }));
    for _ in 0..2 {
        restore(&bench, &snapshot).await.unwrap();
        assert_eq!(bench.get("a"), "old");
    }
}
