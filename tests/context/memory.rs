use super::*;
use crate::support::redis_server::RedisServer;

fn agent(policy: &str) -> Project {
    Project::new(&format!(
        "(define-agent a :deps ((customer (optional string)))
           (:model :system-prompt \"Help.\") (:tools (import-builtin read-file list-files))
           (:context :memory-policy (:markdown-fs {policy})))"
    ))
}

#[test]
fn a_missing_folder_is_empty_memory() {
    let (project, model) = (agent(r#""memory""#), saying("ok"));
    run(&project, &model, &["hi"]).exits(0);
    assert!(!last_request(&model).contains("<memory>"));
    assert!(!project.path("memory").exists());
}

#[test]
fn the_abstract_and_the_listed_layers_are_in_the_prompt_and_the_rest_comes_on_request() {
    let project = agent(r#""memory" :layers (L1-Overview)"#);
    project
        .write("memory/L0-Abstract.md", "the gist")
        .write("memory/l1_overview.MD", "the outline");
    project.write("memory/L2-FullText.md", "every detail");
    let model = calling_then_done("read-memory", &[r#"{"layer":"L2-FullText"}"#]);
    run(&project, &model, &["hi"]).exits(0);
    let first = &model.requests()[0].body;
    assert!(
        first.contains("the gist")
            && first.contains("the outline")
            && !first.contains("every detail")
    );
    assert!(last_request(&model).contains("every detail"));
}

#[test]
fn one_file_holds_the_layers_as_sections_however_it_was_saved() {
    let clean = "## L0-Abstract\n要点\n\n## L1-Overview\nthe outline\n";
    let prompts =
        [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))].map(|text| {
            let (project, model) = (agent(r#""notes.md""#), saying("ok"));
            run(project.write("notes.md", text), &model, &["hi"]).exits(0);
            last_request(&model)
        });
    assert_eq!(prompts[0], prompts[1]);
    assert!(prompts[0].contains("要点") && !prompts[0].contains("the outline"));
}

#[test]
fn what_a_run_learned_reaches_the_next_and_leaves_the_static_prefix_alone() {
    for path in ["memory", "notes.md"] {
        let (project, model) = (
            agent(&format!("{path:?} :auto-append #t")),
            saying("## L0-Abstract\nit is in the shed"),
        );
        run(&project, &model, &["where is the rake?"]).exits(0);
        run(&project, &model, &["and the hoe?"]).exits(0);
        let [first, second] = [0, 1].map(|n| model.requests()[n].json());
        assert_eq!(
            (&first["tools"], &first["messages"][0]),
            (&second["tools"], &second["messages"][0])
        );
        let memory = second["messages"][1].to_string();
        assert!(
            memory.contains("where is the rake?") && memory.contains("> ## L0-Abstract"),
            "{memory}"
        );
    }
}

#[test]
fn runs_that_append_at_once_all_keep_their_entries() {
    let project = agent(r#""notes.md" :auto-append #t"#);
    project.write("notes.md", "written by a person\n");
    let start = |n| {
        project
            .command(&["run", "agent.al", "-q", "--model", "mock", &format!("task-{n}-")])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in (0..12).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    let notes = project.read("notes.md");
    assert!(notes.starts_with("written by a person\n"));
    assert_eq!(notes.matches("## L2-FullText").count(), 1);
    (0..12).for_each(|n| assert_eq!(notes.matches(&format!("task-{n}-")).count(), 2, "{notes}"));
}

#[test]
fn one_customers_memory_never_reaches_another() {
    let project = agent(r#""memory" :auto-append #t :scope customer"#);
    let ask = |model: &Server, customer: &str, text| {
        run(
            &project,
            model,
            &[text, "--deps", &serde_json::json!({"customer": customer}).to_string()],
        )
    };
    let model = saying("noted");
    ask(&model, "ann", "my pin is 4821").exits(0);
    for other in ["Ann", "bob", "../ann", ""] {
        ask(&model, other, "hi").exits(0);
        assert!(!last_request(&model).contains("4821"), "{other}");
    }
    ask(&model, "ann", "hi").exits(0);
    assert!(last_request(&model).contains("4821"));

    let mut scopes = project
        .path("memory/scopes")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let theirs = scopes
        .find(|name| project.read(&format!("memory/scopes/{name}/L2-FullText.md")).contains("4821"))
        .unwrap();
    let prying = calling_then_done(
        "read-file",
        &[&format!(r#"{{"path":"memory/scopes/{theirs}/L2-FullText.md"}}"#)],
    );
    ask(&prying, "bob", "hi").exits(0);
    assert!(!last_request(&prying).contains("4821"));
    run(&project, &model, &["hi"]).exits(2).says("`customer` in `--deps`");
}

#[test]
fn key_value_memory_outlives_a_run_and_keeps_to_its_size_locally_and_in_redis() {
    let project = Project::new(
        r#"(define-workflow main ((key string))
             (with-memory "seen" :size 2
               (let ((before (recall key))) (remember key #t) (not (null? before)))))"#,
    );
    let redis = RedisServer::start();
    for store in ["store".to_owned(), redis.url()] {
        let seen = ["a", "a", "b", "c", "a", "c"]
            .map(|key| project.alc(&["run", "agent.al", key, "--store", &store]).exits(0).stdout);
        assert_eq!(seen.concat(), "false\ntrue\nfalse\nfalse\nfalse\ntrue\n");
    }
}
