use alc_ports::{CheckKind, CheckRequest, Truth, Verdict};

use super::*;

async fn check(bench: &Bench, kind: CheckKind<'_>, timeout_millis: u64) -> Verdict {
    let request =
        CheckRequest { kind, key: &bench.key, confinement: &bench.confinement, timeout_millis };
    bench.tools().check(&request).await
}

#[tokio::test]
async fn a_command_is_true_false_or_unknown() {
    let bench = Bench::new();
    bench.put("a", SECRET);
    for (line, millis, truth, detail) in [
        ("test -f a", 60_000, Truth::True, ""),
        ("seq 99999; cat a; false", 60_000, Truth::False, "99999\n[secret.PASS]"),
        ("./absent", 60_000, Truth::Unknown, "absent"),
        ("sleep 30", 50, Truth::False, "timed out"),
    ] {
        let verdict = check(&bench, CheckKind::Command(line), millis).await;
        assert_eq!(verdict.truth, truth);
        assert_has(verdict.detail, detail);
    }
}

#[tokio::test]
async fn syntax_is_checked_without_running_anything() {
    for (name, good, bad) in [
        ("a.json", "\u{feff}{}", "{"),
        ("a.sh", "touch ran", "if true; then"),
        ("a.py", "raise SystemExit(1)", "def f(:"),
        ("a.js", "import a from 'a'; process.exit(1)", "let = = 1"),
        ("a.rs", "mod absent;\nfn  f( ){}", "fn f( {"),
    ] {
        let bench = Bench::new();
        let kind = CheckKind::Syntax { written: &[name.to_owned()], since_millis: u64::MAX };
        for (source, truth) in [(good, Truth::True), (bad, Truth::False)] {
            bench.put(name, source);
            let verdict = check(&bench, kind, 60_000).await;
            let is_missing =
                verdict.truth == Truth::Unknown && verdict.detail.contains("not installed");
            assert!(verdict.truth == truth || is_missing, "{source}: {verdict:?}");
            assert_eq!(bench.get(name), source);
        }
        assert_eq!(fs::read_dir(bench.path(".")).unwrap().count(), 1);
    }
}

#[tokio::test]
async fn only_files_changed_since_the_run_began_are_checked() {
    let bench = Bench::new();
    ["old.json", "notes.txt", "tsconfig.json"].iter().for_each(|name| bench.put(name, "{"));
    fs::File::open(bench.path("old.json")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let kind = CheckKind::Syntax { written: &["deleted.json".to_owned()], since_millis: 1_000 };
    assert_eq!(check(&bench, kind, 60_000).await.truth, Truth::True);
    bench.put("new.json", "{");
    assert_has(check(&bench, kind, 60_000).await.detail, "new.json: EOF");
}
