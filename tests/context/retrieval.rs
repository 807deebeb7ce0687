use serde_json::json;

use super::*;
use crate::support::repository;

#[test]
fn the_example_answers_from_our_own_docs_and_cites_lines_that_hold_the_answer() {
    let project = Project::new("");
    for entry in repository().join("docs").read_dir().unwrap().flatten() {
        project.write(
            &format!("docs/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    project.write("examples/ask/agent.al", include_str!("../../examples/ask-docs/agent.al"));
    // The model cites whichever passages that it was shown hold the setting.
    let model = Server::answering(|request| {
        let asked: Value =
            serde_json::from_str(messages(request).pop().unwrap()["content"].as_str().unwrap())
                .unwrap();
        let holding = asked["passages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|passage| passage["text"].as_str().unwrap().contains("appendfsync"));
        openai::text(&json!({"answer": "appendfsync always", "sources": holding.map(|passage| &passage["id"]).collect::<Vec<_>>()}).to_string())
    });
    let question = "Which Redis persistence setting does the journal need?";
    let ask =
        || project.alc(&["run", "examples/ask/agent.al", question, "--base-url", &model.url()]);
    assert_ne!(ask().says("alc index").code, Some(0));
    assert!(model.requests().is_empty());

    project.alc(&["index", "docs"]).exits(0);
    let answer = ask().exits(0).stdout;
    let (file, lines) =
        answer.lines().last().unwrap().trim_start_matches("- ").split_once(':').unwrap();
    let [start, end] = <[&str; 2]>::from(lines.split_once('-').unwrap())
        .map(|line| line.parse::<usize>().unwrap());
    let text = project.read(&format!("docs/{file}"));
    assert!(
        text.lines().take(end).skip(start - 1).any(|line| line.contains("appendfsync")),
        "{answer}"
    );
}

#[test]
fn an_agent_searches_an_index_as_a_tool_in_chinese_and_indexing_again_does_only_what_changed() {
    let project = Project::new(r#"(define-agent a (:tools (import-index "notes" :top-k 1)))"#);
    project
        .write("notes/tea.md", "# 茶\n\n绿茶要用八十度的水来泡。\n")
        .write("notes/rice.md", "# 米饭\n\n先把米洗三遍。\n");
    assert!(project.alc(&["index", "notes"]).exits(0).stdout.starts_with("2 added, 0 changed"));
    project.write("notes/rice.md", "# 米饭\n\n先把米洗两遍就够了。\n");
    assert!(
        project
            .alc(&["index", "notes"])
            .exits(0)
            .stdout
            .starts_with("0 added, 1 changed, 0 removed, 1 unchanged")
    );
    let trace = project
        .play(json!([{"tool": "retrieve", "args": {"query": "泡绿茶的水温"}}, "80"]), &["?"])
        .exits(0)
        .json();
    let hits: Value =
        serde_json::from_str(trace["turns"][0]["observation"].as_str().unwrap()).unwrap();
    assert_eq!(
        (hits.as_array().unwrap().len(), &hits[0]["file"], &hits[0]["end_line"]),
        (1, &json!("tea.md"), &json!(3))
    );
}

fn search(project: &Project, query: &str) -> Vec<String> {
    project
        .write("agent.al", r#"(define-workflow main ((query string)) (retrieve "notes" query))"#);
    let hits = project.alc(&["run", "agent.al", "--json", "--", query]).exits(0).json();
    let hits = hits["final_answer"].as_array().unwrap().iter();
    hits.map(|hit| hit["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn files_as_people_save_them_are_found_and_the_rest_are_named_or_forgotten() {
    let project = Project::new("");
    let utf16: Vec<u8> =
        "\u{feff}a\r\nCafé kettles".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project
        .write("notes/a.TXT", utf16)
        .write("notes/b.md", "\u{feff}# One\r\n\r\n# Two\r\nA kettle.\r\n");
    project.write("notes/photo.png", [0x89, 0, 1]).write("notes/.env", "kettle");
    project.write("notes/prod.env", "kettle");
    project.write("notes/.gitignore", "out/").write("notes/out/c.txt", "kettle");
    project.alc(&["index", "notes"]).exits(0).says("skipped photo.png: it is not Unicode text");
    assert_eq!(search(&project, "KETTLE cafe"), ["a.TXT:1-2", "b.md:3-4"]);
    assert_eq!(search(&project, "\"kettle* NOT (a: -cafe"), ["a.TXT:1-2", "b.md:3-4"]);
    assert_eq!(search(&project, "?!"), [""; 0]);

    std::fs::remove_file(project.path("notes/a.TXT")).unwrap();
    assert!(project.alc(&["index", "notes"]).stdout.contains("1 removed, 1 unchanged"));
    assert_eq!(search(&project, "kettle cafe"), ["b.md:3-4"]);
}

#[test]
fn an_index_of_a_newer_version_or_of_another_program_is_refused_and_left_as_it_is() {
    let project = Project::new("");
    project.write("notes/a.md", "text").alc(&["index", "notes"]).exits(0);
    let mut newer = std::fs::read(project.path("notes/.alc/index.db")).unwrap();
    // The last byte of SQLite's `user_version`.
    newer[63] += 1;
    for (bytes, code) in [(newer, "ERR_NEWER_FORMAT"), (vec![7; 4096], "ERR_STORE_DAMAGED")] {
        project.write("notes/.alc/index.db", &bytes).alc(&["index", "notes"]).says(code);
        assert_eq!(std::fs::read(project.path("notes/.alc/index.db")).unwrap(), bytes);
    }
}

#[test]
fn a_server_finds_what_was_indexed_after_its_last_search() {
    let project = Project::new(
        r#"(define-workflow main ((query string))
             (map (lambda (hit) (get hit file)) (retrieve "notes" query)))"#,
    );
    project.write("notes/a.md", "kettle").alc(&["index", "notes"]).exits(0);
    let gateway = crate::serving::server::Gateway::start(&project, &[]);
    let found = || {
        let body = json!({"inputs": {"query": "kettle"}});
        gateway.post("/v1/agents/main/run", body).is(200)["final_answer"].take()
    };
    assert_eq!(found(), json!(["a.md"]));
    project.write("notes/b.md", "kettle").alc(&["index", "notes"]).exits(0);
    assert_eq!(found(), json!(["a.md", "b.md"]));
    std::fs::remove_dir_all(project.path("notes")).unwrap();
    project.write("notes/c.md", "kettle").alc(&["index", "notes"]).exits(0);
    assert_eq!(found(), json!(["c.md"]));
}

#[test]
fn a_busy_embeddings_server_is_asked_again_and_one_that_refuses_is_not() {
    use crate::support::loopback::{Response, Server};
    let vector = || Response::json(200, &json!({"data": [{"embedding": [1, 0]}]}));
    let busy = |status| Response::error(status, "busy", "Later.").header("retry-after", "0");
    let refusal = Response::error(401, "key", "No such key.");
    let server = Server::start([vector(), busy(429), vector(), busy(503), vector(), refusal]);
    let project = Project::new("");
    let index = ["index", "notes", "--embed-model", "openai/local", "--base-url", &server.url()];
    project.write("notes/a.md", "text").alc(&index).exits(0);
    assert_eq!(search(&project, "other"), ["a.md:1-1"]);
    project.alc(&["run", "agent.al", "other"]).exits(1).says("No such key.");
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn real_embeddings_find_a_passage_that_shares_no_word_with_the_query() {
    let url = std::env::var("ALC_TEST_EMBEDDINGS_URL").expect("run it through `cargo xtask test`");
    let project = Project::new("");
    project.write("notes/1.txt", "Quarterly taxes fall due in April.");
    project.write("notes/2.txt", "Puppies need feeding twice daily.");
    project.write("notes/3.txt", "Error XK42 means that the disk is full.");
    project.alc(&["index", "notes"]).exits(0);
    assert_eq!(search(&project, "how often should my dog eat"), [""; 0]);

    project.alc(&["index", "notes", "--embed-model", "openai/local", "--base-url", &url]).exits(0);
    assert_eq!(search(&project, "how often should my dog eat")[0], "2.txt:1-1");
    assert_eq!(search(&project, "XK42")[0], "3.txt:1-1");
    project.write("notes/4.txt", "Violins have four strings.").alc(&["index", "notes"]).exits(0);
    assert_eq!(search(&project, "musical instrument")[0], "4.txt:1-1");
}
