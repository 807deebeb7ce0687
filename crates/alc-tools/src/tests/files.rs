use std::os::unix::fs::{PermissionsExt, symlink};

use alc_ports::Code;

use super::*;

#[tokio::test]
async fn no_path_leads_out_of_the_root() {
    let mut bench = Bench::new();
    bench.put("../out/a", "outside");
    bench.put("in/a", "inside");
    symlink("../out", bench.path("folder")).unwrap();
    symlink(bench.path("../out/new"), bench.path("dangling")).unwrap();
    symlink(bench.path("in"), bench.path("near")).unwrap();
    let absolute = bench.folder.path().join("out/a");
    for path in [
        "../out/a",
        "in/../../out/a",
        "none/../folder/a",
        "folder/a",
        "dangling",
        absolute.to_str().unwrap(),
    ] {
        for name in ["read-file", "write-file", "list-files", "grep"] {
            let args = json!({"path": path, "content": "x", "pattern": "."});
            assert_eq!(bench.screen(&builtin(name), args.clone()).unwrap_err().code, Code::Refused);
            assert_has(bench.err(name, args).await, "outside the workspace");
        }
    }
    assert_eq!(bench.ok("grep", json!({"pattern": "side"})).await, "in/a:1:inside".into());
    for path in [bench.path("in/a"), "near/a".into()] {
        assert_eq!(bench.ok("read-file", json!({"path": path})).await, "inside".into());
    }
    bench.confinement.roots = vec!["in".into(), "..".into()];
    assert_has(bench.err("read-file", json!({"path": "out/a"})).await, "outside the workspace");
    bench.confinement.roots = vec!["gone".into()];
    assert_has(bench.err("read-file", json!({"path": "a"})).await, "workspace root");
}

#[tokio::test]
async fn the_runs_own_files_are_protected_under_every_name() {
    let mut bench = Bench::new();
    bench.put("agent.al", "source");
    bench.put("store/runs", "journal");
    bench.put("runs.db", "");
    bench.put("shop.db", "");
    bench.config.protected = ["agent.al", "store"].map(|path| bench.path(path)).into();
    bench.config.hidden = vec![bench.path("runs.db")];
    bench.config.databases = vec![bench.path("shop.db")];
    symlink("agent.al", bench.path("soft")).unwrap();
    fs::hard_link(bench.path("agent.al"), bench.path("hard")).unwrap();
    fs::hard_link(bench.path("store/runs"), bench.path("copy")).unwrap();
    bench.put("shop.db-wal", "");
    fs::hard_link(bench.path("shop.db-wal"), bench.path("log")).unwrap();
    let store = ["store/runs", "store/new", "copy", "runs.db", "shop.db", ".alc/a"];
    let store = [store.as_slice(), &["runs.db-wal", "runs.db-SHM", "log"]].concat();
    for path in ["agent.al", "./a/../agent.al", "soft", "hard", ".git/config"].iter().chain(&store)
    {
        assert_has(
            bench.err("write-file", json!({"path": path, "content": ""})).await,
            "protected",
        );
    }
    for path in store {
        assert_has(bench.err("read-file", json!({"path": path})).await, "protected");
    }
    assert_eq!(bench.ok("list-files", json!({})).await, value(json!(["agent.al", "hard", "soft"])));
}

#[tokio::test]
async fn special_and_huge_files_neither_hang_nor_flood() {
    let bench = Bench::new();
    bench.ok("bash", json!({"command": "mkfifo pipe .gitignore"})).await;
    for name in ["read-file", "write-file"] {
        assert_has(
            bench.err(name, json!({"path": "pipe", "content": ""})).await,
            "not a regular file",
        );
    }
    bench.put("huge", "123456789\n".repeat(1_000));
    fs::File::options().write(true).open(bench.path("huge")).unwrap().set_len(1 << 36).unwrap();
    let text = bench.ok("read-file", json!({"path": "huge"})).await.to_text();
    assert!(text.len() <= bench.cap);
    assert_has(&text, &format!("continue with offset {}]", text.lines().count()));
    assert_has(
        bench.err("edit-file", json!({"path": "huge", "old": "1", "new": ""})).await,
        "too large",
    );
    assert_has(bench.ok("grep", json!({"pattern": "1"})).await, "not searched");
}

#[tokio::test]
async fn changes_keep_the_mode_the_line_ends_and_the_byte_order_mark() {
    let bench = Bench::new();
    bench.put("a", "\u{feff}one\r\ntwo\r\nthree\r\n");
    fs::set_permissions(bench.path("a"), fs::Permissions::from_mode(0o750)).unwrap();
    assert_eq!(bench.ok("read-file", json!({"path": "a"})).await, "one\ntwo\nthree\n".into());
    assert_eq!(
        bench.ok("read-file", json!({"path": "a", "offset": 2, "limit": 1})).await,
        "two\n".into()
    );
    bench.ok("edit-file", json!({"path": "a", "old": "one\ntwo", "new": "1\n2\n二"})).await;
    assert_eq!(bench.get("a"), "\u{feff}1\r\n2\r\n二\r\nthree\r\n");
    bench
        .ok(
            "apply-patch",
            json!({"path": "a", "patch": "--- a\n+++ b\n@@ -9,9 +9,1 @@\n 二\n-three\n+3\n"}),
        )
        .await;
    assert_eq!(bench.get("a"), "\u{feff}1\r\n2\r\n二\r\n3\r\n");
    bench.ok("write-file", json!({"path": "a", "content": "x\ny\n"})).await;
    assert_eq!(bench.get("a"), "\u{feff}x\r\ny\r\n");
    assert_eq!(fs::metadata(bench.path("a")).unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(fs::read_dir(bench.path(".")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_change_that_cannot_be_placed_says_how_to_mend_it() {
    let bench = Bench::new();
    bench.put("a", "x\ny\nx\n");
    for (name, mut args, why) in [
        ("edit-file", json!({"old": "x", "new": ""}), "lines 1, 3"),
        ("edit-file", json!({"old": "  y", "new": ""}), "at line 2"),
        ("edit-file", json!({"old": "", "new": "a"}), "is empty"),
        ("apply-patch", json!({"patch": "@@\n-x\n+z"}), "2 places"),
        ("apply-patch", json!({"patch": "@@\n-y\n@@\n-w"}), "hunk 2 does not match"),
        ("apply-patch", json!({"patch": "@@\n-y\n--- b\n+++ b\n@@\n-x"}), "several files"),
        ("read-file", json!({"offset": 9}), "ends at line 3"),
    ] {
        args["path"] = "a".into();
        assert_has(bench.err(name, args).await, why);
    }
    let patch = "@@ -3 +3 @@\n-x\n+z\n\\ No newline at end of file\n";
    bench.ok("apply-patch", json!({"path": "a", "patch": patch})).await;
    assert_eq!(bench.get("a"), "x\ny\nz");
}

#[tokio::test]
async fn listings_are_sorted_and_honour_gitignore() {
    let mut bench = Bench::new();
    for path in ["b.rs", "a/z.rs", "a/x.log", "a/keep.log", "out/c.rs", ".git/a", ".alc/a"] {
        bench.put(path, "one\r\ntwo\r\n");
    }
    bench.put(".gitignore", "*.log\r\n/out/\r\n");
    bench.put("a/.gitignore", "!/keep.log");
    assert_eq!(
        bench.ok("list-files", json!({"path": "a"})).await,
        value(json!(["a/.gitignore", "a/keep.log", "a/z.rs"]))
    );
    assert_eq!(
        bench.ok("grep", json!({"pattern": "wo$", "glob": "*.rs"})).await,
        "a/z.rs:2:two\nb.rs:2:two".into()
    );
    (0..99).for_each(|n| bench.put(&format!("many/{n}"), "two"));
    bench.cap = 300;
    for name in ["list-files", "grep"] {
        let text = bench.ok(name, json!({"pattern": "two"})).await.to_text();
        assert!(text.len() <= 300 && text.contains("cut here"), "{text}");
    }
}

#[tokio::test]
async fn no_window_or_cut_shows_part_of_a_secret() {
    let mut bench = Bench::new();
    bench.put("a", SECRET.repeat(99));
    for cap in 120..160 {
        bench.cap = cap;
        assert_no_part_of_the_secret(bench.ok("read-file", json!({"path": "a"})).await);
    }
    assert_eq!(bench.ok("grep", json!({"pattern": "zq9"})).await, "".into());
    let masked =
        bench.screen(&builtin("write-file"), json!({"path": "a", "content": "[secret.PASS]"}));
    assert_has(masked.unwrap_err(), "stands for");
    bench.config.redactor = Redactor::new([("PEM".to_owned(), "zq\nXJ\nKw".to_owned())]);
    bench.put("a", "one\nzq\nXJ\nKw\ntwo\n");
    for offset in 2..=4 {
        let line = bench.ok("read-file", json!({"path": "a", "offset": offset, "limit": 1})).await;
        assert_eq!(line.to_text().trim(), "[secret.PEM]");
    }
}

pub(super) async fn change(bench: &Bench, name: &str, args: serde_json::Value) -> Value {
    let snapshot =
        bench.tools().snapshot(&bench.request(&builtin(name), &value(args.clone()))).await;
    bench.ok(name, args).await;
    snapshot.unwrap().unwrap()
}

pub(super) async fn restore(bench: &Bench, snapshot: &Value) -> Result<(), Failure> {
    bench.tools().restore(&bench.request(&builtin("write-file"), &Value::Null), snapshot).await
}

#[tokio::test]
async fn changes_are_undone_in_reverse_and_twice_is_harmless() {
    let bench = Bench::new();
    bench.put("binary", b"\xFF\x00\xFE");
    let snapshots = [
        change(&bench, "write-file", json!({"path": "binary", "content": "text"})).await,
        change(&bench, "apply-patch", json!({"path": "x/y/a", "patch": "@@ -0,0 +1 @@\n+a a"}))
            .await,
        change(&bench, "edit-file", json!({"path": "x/y/a", "old": "a", "new": "b", "all": true}))
            .await,
    ];
    assert_eq!(bench.get("x/y/a"), "b b\n");
    assert_has(restore(&bench, &snapshots[1]).await.unwrap_err(), "has changed since");
    for snapshot in snapshots.iter().rev().flat_map(|snapshot| [snapshot; 2]) {
        restore(&bench, snapshot).await.unwrap();
    }
    assert_eq!(fs::read(bench.path("binary")).unwrap(), b"\xFF\x00\xFE");
    assert!(!bench.path("x").exists());
}

#[tokio::test]
async fn a_snapshot_holds_no_secret_and_restores_every_form_of_one() {
    let mut bench = Bench::new();
    let content = format!("old {SECRET} {} [secret.PASS] zq9%2F%22XJ-7vKw%2BQz", json!(SECRET));
    bench.put("a", &content);
    let snapshot =
        change(&bench, "edit-file", json!({"path": "a", "old": "old", "new": "new"})).await;
    assert_no_part_of_the_secret(&snapshot);
    let env = std::mem::replace(&mut bench.config.env, Arc::new(|_| None));
    assert_has(restore(&bench, &snapshot).await.unwrap_err(), "`PASS`, which is not set");
    bench.config.env = Arc::new(|_| Some("rotated".to_owned()));
    assert_has(restore(&bench, &snapshot).await.unwrap_err(), "another value");
    bench.config.env = env;
    restore(&bench, &snapshot).await.unwrap();
    assert_eq!(bench.get("a"), content);
}
