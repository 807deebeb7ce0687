use serde_json::{Value, json};

use super::{config, play, project};
use crate::support::loopback::{Server, openai};
use crate::support::without_ids_and_times;

/// Runs the YAML and what `alc import` makes of it, each in a fresh folder, and gives the trace.
#[track_caller]
fn same_before_and_after_import(name: &str, script: Value) -> Value {
    let [before, after] = ["agent.yml", "imported.al"].map(|file| {
        let project = project(&config(name));
        project.alc(&["import", "agent.yml", "-o", "imported.al"]).exits(0);
        project.alc(&["fmt", "--check", "imported.al"]).exits(0);
        let trace = play(&project, file, &script, &["hello", "--run-id", "r"]).exits(0).json();
        without_ids_and_times(trace)
    });
    assert_eq!(before, after);
    before
}

#[test]
fn a_simple_agent_is_retried_by_its_guard_and_then_cut() {
    let source = project(&config("simple.yml")).alc(&["import", "agent.yml"]).exits(0).stdout;
    assert!(source.contains("Keep it short.\n\nYour name: Heidi\nYour style: warm\n"), "{source}");
    let script = json!([
        {"text": "TODO"},
        {"text": "Welcome to the inn, dear guest"},
    ]);
    assert_eq!(
        same_before_and_after_import("simple.yml", script)["final_answer"],
        "Welcome to the inn, "
    );
}

#[test]
fn a_react_agent_takes_lambdagents_names_as_native_calls_and_as_text() {
    let action = |name, input| json!({"action": name, "input": input}).to_string();
    let edit = json!({"file_path": "a.txt", "old_string": "two", "new_string": "2"});
    let script = json!([
        {"tool": "WriteFile", "args": {"file_path": "a.txt", "content": "one\ntwo\n"}},
        {"text": format!("I will edit it.\n```json\n{}\n```", action("EditFile", edit))},
        {"tool": "SearchContent", "args": {"pattern": "^2"}},
        {"tool": "Bash", "args": {"command": "echo xx$((6 * 7))"}},
        {"tool": "call_audit", "args": {"task": "Is it right?"}},
        {"agent": "audit-agent", "match": "Is it right?", "text": "It adds up."},
        {"text": action("terminate", json!({"summary": "Done."}))},
    ]);
    let trace = same_before_and_after_import("react.yml", script);
    assert_eq!(trace["final_answer"], "Done.");
    for result in ["a.txt:2:2", "xx42", "It adds up."] {
        assert!(trace.to_string().contains(result), "no {result} in {trace}");
    }
}

#[test]
fn a_text_action_goes_back_to_the_server_as_a_call_with_its_result() {
    let server = Server::start([
        openai::text(r#"{"action": "calculator", "input": {"expression": "6*7"}}"#),
        openai::text("Done."),
    ]);
    let model = format!("{{provider: openai, baseUrl: '{}'}}", server.url());
    let project =
        project(&format!("type: react\nmodel: {model}\nmcp: {{localTools: [calculator]}}"));
    project.alc(&["run", "agent.yml", "go"]).exits(0);
    let sent = server.requests()[1].json();
    assert_eq!(sent.get("temperature"), None);
    assert_eq!(sent["tools"][0]["function"]["name"], "calculator");
    let [.., call, result] = &sent["messages"].as_array().unwrap()[..] else { panic!("{sent}") };
    assert_eq!(result["content"], "42");
    assert_eq!(result["tool_call_id"].as_str().unwrap(), call["tool_calls"][0]["id"]);
}

#[test]
fn the_reading_tools_and_an_external_take_their_arguments() {
    let tools = "[ReadFile, ListFiles, CodeSearch, Stamp]";
    let project = project(&format!("type: react\nmcp: {{localTools: {tools}}}"));
    project.write("notes/a.md", "alpha\nbeta\ngamma\n").write("notes/b.txt", "delta\n");
    let script = json!([
        {"tool": "ReadFile", "args": {"file_path": "notes/a.md", "offset": 1, "limit": 1}},
        {"tool": "ListFiles", "args": {"pattern": "**/*.md", "path": "."}},
        {"tool": "CodeSearch", "args": {"query": "del", "path": "notes"}},
        {"tool": "Stamp", "args": {"ink": "red"}},
        {"text": "Done."},
    ]);
    let args = ["go", "--run-id", "r", "--bind", "Stamp=cat > stamped"];
    let trace = play(&project, "agent.yml", &script, &args).exits(4).stdout;
    assert!(!trace.contains("do not fit"), "{trace}");
    assert!(trace.contains("beta") && !trace.contains("alpha") && !trace.contains("gamma"));
    assert!(trace.contains("notes/b.txt:1:delta"), "{trace}");
    let turns = serde_json::from_str::<Value>(&trace).unwrap()["turns"].take();
    let listing = turns.as_array().unwrap().iter().find(|turn| turn["action"] == "ListFiles");
    assert_eq!(listing.unwrap()["observation"], r#"["notes/a.md"]"#);
    project.alc(&["approve", "r"]).exits(0);
    assert!(project.read("stamped").contains("red"));
}

#[test]
fn a_chain_passes_each_answer_on() {
    let script = json!([
        {"agent": "draft", "text": "Snow"},
        {"agent": "draft", "text": "Snow here! "},
        {"agent": "format-agent", "match": "Snow here!", "text": "SNOW HERE!"},
    ]);
    assert_eq!(same_before_and_after_import("chain.yml", script)["final_answer"], "SNOW HERE!");
}

#[test]
fn a_router_takes_the_longest_label_or_its_default() {
    for (label, answer) in
        [("Not urgent.", "step-1"), ("no", "We cannot help with that."), ("?", "default")]
    {
        let mut script = vec![json!({"agent": "classifier", "text": label})];
        script.extend(
            ["urgent", "step-1", "default"].map(|name| json!({"agent": name, "text": name})),
        );
        assert_eq!(
            same_before_and_after_import("router.yml", script.into())["final_answer"],
            answer
        );
    }
}

#[test]
fn parallel_answers_are_merged_in_each_of_the_three_ways() {
    let script = json!([
        {"agent": "optimist", "text": "Sun"},
        {"agent": "pessimist", "text": "Rain"},
        {"agent": "merger", "match": "[Agent 1]:\nSun\n\n---\n\n[Agent 2]:\nRain", "text": "Showers"},
    ]);
    assert_eq!(
        same_before_and_after_import("parallel.yml", script.clone())["final_answer"],
        "Showers"
    );
    for (merge, guard, output) in [
        ("concat", "guard:", json!("Sun\n\nRain")),
        ("tuple", "guard:", json!(r#"["Sun","Rain"]"#)),
        ("tuple", "x-guard:", json!(["Sun", "Rain"])),
    ] {
        let yaml = config("parallel.yml").replace("custom", merge).replace("guard:", guard);
        let project = project(&yaml);
        let run = play(&project, "agent.yml", &script, &["hello"]);
        assert_eq!(run.exits(0).json()["final_answer"], output);
    }
}

#[test]
fn memory_shows_the_latest_exchanges_to_later_runs() {
    let project = project(&config("simple.yml"));
    for word in ["first", "second", "third"] {
        play(&project, "agent.yml", &json!([{"text": format!("{word}!")}]), &[word]).exits(0);
    }
    let seen = "[Memory]\nQ: second\nA: second!\nQ: third\nA: third!\n\n[Input]\nfourth";
    play(&project, "agent.yml", &json!([{"match": seen, "text": "Hello"}]), &["fourth"]).exits(0);

    for (session, remembers) in [("ann", false), ("bob", false), ("ann", true)] {
        let echo =
            project.alc(&["run", "agent.yml", "hi", "--model", "mock", "--session", session]);
        assert_eq!(echo.exits(0).stdout.contains("[Memory]"), remembers, "{session}");
    }
}

#[test]
fn the_guard_decides_whether_a_side_effect_asks_runs_or_is_refused() {
    for (guard, command, exit, runs) in [
        ("{}", "touch made", 4, false),
        ("{dangerousCommandBlock: true}", "touch made", 0, true),
        ("{dangerousCommandBlock: true}", "touch made; rm -rf nothing-here", 0, false),
        ("{dangerousCommandBlock: true, highRiskConfirmation: true}", "touch made", 4, false),
    ] {
        let project = project(&format!("type: react\nmcp: {{localTools: [Bash]}}\nguard: {guard}"));
        let script = json!([{"tool": "Bash", "args": {"command": command}}, {"text": "Done."}]);
        play(&project, "agent.yml", &script, &["go"]).exits(exit);
        assert_eq!(project.path("made").exists(), runs, "{guard}: {command}");
    }
}

#[test]
fn the_tool_timeout_reaches_the_built_in() {
    let project = project(
        "type: react\nreact: {toolTimeout: 0.2}\nmcp: {localTools: [Bash]}\nguard: {dangerousCommandBlock: true}",
    );
    let script = json!([{"tool": "Bash", "args": {"command": "sleep 20"}}, {"text": "Done."}]);
    let run = play(&project, "agent.yml", &script, &["go"]);
    assert!(run.stdout.contains("ERR_TOOL_TIMEOUT"), "{run:?}");
}

#[test]
fn a_validator_means_what_it_does_in_python() {
    for (validator, passes, fails) in [
        ("2 < len(x) <= 4", "abcd", "abcde"),
        ("not x.lower().startswith('sorry') or len(x) % 2 == 0", "Sorry!", "Sorry"),
        ("'a' in x and 'b' not in x or x == 'b'", "b", "ab"),
        ("len(x) - 1 - 1", "abc", "ab"),
    ] {
        let project = project(&format!("type: simple\nguard:\n  validator: \"{validator}\""));
        play(&project, "agent.yml", &json!([{"text": passes}]), &["go"]).exits(0);
        play(&project, "agent.yml", &json!([{"text": fails}]), &["go"]).exits(1);
    }
}

#[test]
fn yaml_can_be_imported_bundled_and_split_into_files() {
    let project = project("name: boss\ntype: react\nsubAgents: {help: {config: team/help.yml}}");
    project.write("team/help.yml", "type: simple\nsystemPrompt: You help.");
    project
        .write("agent.al", "(import \"agent.yml\") (define-workflow main ((q string)) (boss q))");
    project.alc(&["-i", "agent.al", "-o", "agent.alb"]).exits(0);
    let script = json!([
        {"agent": "boss", "tool": "call_help", "args": {"task": "Lift"}},
        {"agent": "help", "match": "Lift", "text": "Lifted"},
        {"agent": "boss", "text": "Done."},
    ]);
    assert!(play(&project, "agent.alb", &script, &["go"]).exits(0).stdout.contains("Lifted"));
    assert!(project.alc(&["import", "agent.yml"]).exits(0).stdout.contains("You help."));
    project.alc(&["import", "agent.yml", "-o", "agent.al"]).exits(2).says("--force");
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let plain = config("simple.yml");
    let [a, b, c] =
        [plain.replace('\n', "\r"), format!("\u{feff}{}", plain.replace('\n', "\r\n")), plain]
            .map(|text| project(&text).alc(&["import", "agent.yml"]).exits(0).stdout);
    assert_eq!([a, b], [c.clone(), c]);
}
