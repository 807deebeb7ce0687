//! Memory that is a user's own, and `alc memory`.

use super::*;

const COUNTERS: &str = r#"
(define-workflow main ((key string))
  (list (with-memory "all" (update key (lambda (n) (+ 1 (if (null? n) 0 n)))))
        (with-memory "own" :per-user #t (update key (lambda (n) (+ 1 (if (null? n) 0 n)))))
        (with-memory "talk" :per-session #t (update key (lambda (n) (+ 1 (if (null? n) 0 n)))))))"#;

fn counts(project: &Project, key: &str, user: &str, session: &str) -> Value {
    project.alc(&["run", "agent.al", key, "--user", user, "--session", session]).exits(0).json()
}

fn listed(project: &Project, args: &[&str]) -> Vec<String> {
    let entries = project.alc(&[&["memory", "--json"], args].concat()).exits(0).json();
    let line = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["value"]);
    entries.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn scoped_memory_is_each_users_own_whatever_their_names() {
    let (project, quoted) = (Project::new(COUNTERS), r#"ann","s"#);
    assert_eq!(counts(&project, "k", "ann", "s"), json!([1, 1, 1]));
    assert_eq!(counts(&project, "k", "ann", "t"), json!([2, 2, 1]));
    assert_eq!(counts(&project, "k", "an", "s"), json!([3, 1, 1]));
    assert_eq!(counts(&project, "k", quoted, "s"), json!([4, 1, 1]));
    assert_eq!(counts(&project, "k", "ann", "s"), json!([5, 3, 2]));

    assert_eq!(listed(&project, &[]), ["all 5"]);
    assert_eq!(listed(&project, &["--user", "ann"]), ["talk 2", "talk 1", "own 3"]);
    assert_eq!(listed(&project, &["--user", "ann", "--session", "t"]), ["talk 1"]);
    assert_eq!(
        project.alc(&["memory", "show", "own", "k", "--user", "ann"]).exits(0).stdout,
        "3\n"
    );
    project.alc(&["memory", "show", "own"]).exits(2).says("`--user`");
    project.alc(&["memory", "delete"]).says("say what to delete");
    project.alc(&["memory", "delete", "--user", "ann"]).exits(0).says("deleted 3 values");
    assert_eq!(counts(&project, "k", "ann", "s"), json!([6, 1, 1]));
    assert_eq!(counts(&project, "k", "an", "s"), json!([7, 2, 2]));
    project.alc(&["run", "agent.al", "k", "--user", ""]).exits(2).says("a user's name");
}

#[test]
fn the_route_pages_through_memory_and_deletes_one_key_and_no_longer_one() {
    let project = Project::new(COUNTERS);
    for key in ["a", "ab", "b"] {
        counts(&project, key, "ann", "s");
    }
    let gateway = Gateway::start(&project, &[]);
    let (mut keys, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(rest) = cursor {
        let page = gateway.get(&format!("/v1/memory?user=ann&limit=2{rest}")).is(200);
        keys.extend(page["entries"].as_array().unwrap().iter().map(|it| it["key"].clone()));
        let encoded = |text: &str| String::from_iter(text.bytes().map(|it| format!("%{it:02X}")));
        cursor = page["next_cursor"].as_str().map(|it| format!("&cursor={}", encoded(it)));
    }
    assert_eq!(keys, ["a", "ab", "b", "a", "ab", "b"]);
    let deleted = gateway.ask("DELETE /v1/memory?name=all&key=a", &[], &json!({})).is(200);
    assert_eq!(deleted["deleted"], 1);
    assert_eq!(listed(&project, &[]).len(), 2);
    for query in ["limit=0", "cursor=x", "owner=ann"] {
        gateway.get(&format!("/v1/memory?{query}")).refuses(422, "ERR_INVALID_INPUT");
    }
    let ours = gateway.get("/v1/memory?name=%01sessions").is(200);
    assert_eq!(ours["entries"], json!([]));
}

#[test]
fn markdown_memory_is_each_users_own_and_is_listed_and_deleted() {
    for (path, scope) in [("notes", ""), ("notes.md", ":scope user"), ("notes", ":scope team")] {
        let project = Project::new(&format!(
            r#"(define-agent support :input string :deps ((team string :default "blue"))
                 (:model :provider "openai" :name "puppet" :conversation #f)
                 (:context :memory-policy (:markdown-fs "{path}" :auto-append #t {scope})))"#
        ));
        let desk = Desk::of(project, &[]);
        let (ann, bob, project) = (desk.user("ann"), desk.user("bob"), &desk.project);
        let recalls =
            |caller: &Caller<'_>| caller.says("Hi")["final_answer"].to_string().contains("zebra");
        ann.says("I keep a zebra");
        assert_eq!([recalls(&bob), recalls(&ann)], [false, true], "{scope}");
        assert!(listed(project, &["--user", "ann"]).concat().contains("zebra"));
        assert!(!listed(project, &["--user", "bob"]).concat().contains("zebra"));
        project.alc(&["memory", "delete", path, "--user", "ann"]).exits(0).says("deleted 1 value");
        assert!(!recalls(&ann));
        assert_eq!(listed(project, &["--user", "bob"]).len(), 1);
    }
}
