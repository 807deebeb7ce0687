use serde_json::json;

use super::*;
use crate::support::repository;

#[test]
fn the_example_answers_from_our_own_docs_and_cites_lines_that_hold_the_answer() {
    let project = Project::new("");
    for entry in repository().join("docs").read_dir().unwrap().flatten() {
        project.write(&format!("docs/{}", entry.file_name().display()), std::fs::read(entry.path()).unwrap());
    }
    project.write("examples/ask/agent.al", include_str!("../../examples/ask-docs/agent.al"));
    // The model cites whichever passages that it was shown hold the setting.
    let model = Server::answering(|request| {
        let asked: Value = serde_json::from_str(messages(request).pop().unwrap()["content"].as_str().unwrap()).unwrap();
        let holding = asked["passages"].as_array().unwrap().iter().filter(|passage| passage["text"].as_str().unwrap().contains("appendfsync"));
        openai::text(&json!({"answer": "appendfsync always", "sources": holding.map(|passage| &passage["id"]).collect::<Vec<_>>()}).to_string())
    });
    let question = "Which Redis persistence setting does the journal need?";
    let ask = || project.alc(&["run", "examples/ask/agent.al", question, "--base-url", &model.url()]);
    assert_ne!(ask().says("alc index").code, Some(0));
    assert!(model.requests().is_empty());

    project.alc(&["index", "docs"]).exits(0);
    let answer = ask().exits(0).stdout;
    let (file, lines) = answer.lines().last().unwrap().trim_start_matches("- ").split_once(':').unwrap();
    let [start, end] = <[&str; 2]>::from(lines.split_once('-').unwrap()).map(|line| line.parse::<usize>().unwrap());
    let text = project.read(&format!("docs/{file}"));
    assert!(text.lines().take(end).skip(start - 1).any(|line| line.contains("appendfsync")), "{answer}");
}

#[test]
fn an_agent_searches_an_index_as_a_tool_in_chinese_and_indexing_again_does_only_what_changed() {
    let project = Project::new(r#"(define-agent a (:tools (import-index "notes" :top-k 1)))"#);
    project.write("notes/tea.md", "# 茶\n\n绿茶要用八十度的水来泡。\n").write("notes/rice.md", "# 米饭\n\n先把米洗三遍。\n");
    assert!(project.alc(&["index", "notes"]).exits(0).stdout.starts_with("2 added, 0 changed"));
    project.write("notes/rice.md", "# 米饭\n\n先把米洗两遍就够了。\n");
    assert!(project.alc(&["index", "notes"]).exits(0).stdout.starts_with("0 added, 1 changed, 0 removed, 1 unchanged"));
    let trace = project.play(json!([{"tool": "retrieve", "args": {"query": "泡绿茶的水温"}}, "80"]), &["?"]).exits(0).json();
    let hits: Value = serde_json::from_str(trace["turns"][0]["observation"].as_str().unwrap()).unwrap();
    assert_eq!((hits.as_array().unwrap().len(), &hits[0]["file"], &hits[0]["end_line"]), (1, &json!("tea.md"), &json!(3)));
}
