//! Work on large values is charged for what it does, so a job within its bound ends.

use serde_json::json;

use crate::support::Project;

fn answer(body: &str) -> String {
    let project = Project::new(&format!("(define-workflow main () {body})"));
    project.alc(&["run", "agent.al", "--store", "memory", "-q"]).exits(0).stdout.trim().to_owned()
}

/// Ten megabytes, of which every tenth character takes three bytes.
const LONG_TEXT: &str =
    r#"(foldl (lambda (i text) (string-append text text)) "012345678字" (range 20))"#;

#[test]
fn answers_are_collected_however_long_they_are() {
    let project = Project::new(
        r#"(define-workflow main ()
             (length (foldl (lambda (i all) (cons (llm :prompt "Sum up." (to-string i)) all))
                            (list) (range 1200) :max 1200)))"#,
    );
    let script = json!([{"text": "x".repeat(30_000), "repeat": true}]).to_string();
    project.write("script.json", script);
    let run = ["run", "agent.al", "--script", "script.json", "--store", "memory", "-q"];
    assert_eq!(project.alc(&run).exits(0).stdout, "1200\n");
}

#[test]
fn a_long_text_is_cut_into_pieces() {
    let body = format!(
        r#"(let ((text {LONG_TEXT}))
             (unique (map (lambda (i) (substring text (+ 9 (* i 1000)) (+ 12 (* i 1000))))
                          (range (quotient (length text) 1000)))))"#
    );
    assert_eq!(answer(&body), r#"["字01"]"#);
}

#[test]
fn a_large_collection_is_added_to_and_looked_into() {
    let body = format!(
        r#"(let* ((text {LONG_TEXT})
                  (all (foldl (lambda (i all) (put all (to-string i) i))
                              (cast dict (record (text text))) (range 20000)))
                  (ends (foldl (lambda (i all) (append (cons "" all) (list ""))) (list text) (range 20000))))
             (list (length (filter (lambda (i) (contains? all (to-string (* 2 i)))) (range 20000)))
                   (length (nth ends 20000))
                   (length (foldl (lambda (i left) (rest left)) ends (range 20001)))))"#
    );
    assert_eq!(answer(&body), "[10000,10485760,20000]");
}

#[test]
fn memory_that_every_run_adds_to_is_not_stored_again_for_each() {
    let project = Project::new(
        r#"(define-agent a (:context :memory-policy
             (:markdown-fs "memory" :layers (L2-FullText) :auto-append #t)))"#,
    );
    let rows = (0..120).map(|n| json!(format!("{n} {}", "é".repeat(500))).to_string() + "\n");
    project.write("in.jsonl", String::from_iter(rows));
    let files = ["--inputs", "in.jsonl", "--out", "out.jsonl"];
    project.alc(&[&["batch", "agent.al", "--model", "mock"][..], &files].concat()).exits(0);
    let memory = project.read("memory/L2-FullText.md").len() as u64;
    let stored = project.path(".alc/journal.db").metadata().unwrap().len();
    assert!(stored < 15 * memory, "{stored} bytes for {memory}; whole copies would be 60 times it");

    let last = project.alc(&["runs", "--json"]).json()[0]["run_id"].as_str().unwrap().to_owned();
    project.alc(&["replay", &last]).exits(0);
    let exported = project.alc(&["runs", "export", &last]).exits(0).json();
    let shown = exported["records"][0]["event"]["started"]["memories"]["a"].as_str().unwrap();
    assert!(shown.contains(&format!("> 0 {}\n", "é".repeat(500))) && shown.len() > 100_000);
    project.alc(&["runs", "prune", "--all"]).exits(0);
    let left = std::fs::read(project.path(".alc/journal.db")).unwrap();
    assert!(left.len() < 150_000 && !String::from_utf8_lossy(&left).contains("ééé"));
}
