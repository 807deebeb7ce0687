use super::project;
use crate::support::Output;

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n| format!("x-{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(", "));
    let project =
        project(&format!("type: simple\nx-0: &a0 ha\n{}", String::from_iter((1..30).map(level))));
    project.alc(&["check", "agent.yml"]).exits(1).says("ERR_LIMIT_EXCEEDED");
    project.alc(&["lint", "agent.yml"]).exits(2).says("ERR_LIMIT_EXCEEDED");
}

#[test]
fn anchors_and_merge_keys_share_settings() {
    let yaml = "x-base: &base {provider: openai, name: gpt-4o}\ntype: simple\nmodel: {<<: *base, name: o3}";
    let source = project(yaml).alc(&["import", "agent.yml"]).exits(0).stdout;
    assert!(source.contains("\"openai\"") && source.contains("\"o3\""), "{source}");
}

#[test]
fn each_fault_is_named_at_its_line() {
    for (rest, exit, line, says) in [
        ("react:\n  maxStep: 3", 1, 4, "did you mean `maxSteps`?"),
        ("system_prompt: Hi", 1, 3, "did you mean `systemPrompt`?"),
        ("react:\n  maxSteps: many", 1, 4, "whole number"),
        ("model:\n  name: x\n  provider: opnai", 1, 5, "openai"),
        ("model:\n  name: x\n  temperature: 9", 1, 5, "ERR_INVALID_VALUE"),
        ("guard:\n  validator: open(x)", 1, 4, "`open`"),
        ("guard:\n  validator: x > 3", 1, 4, "ERR_TYPE_MISMATCH"),
        ("mcp:\n  onlineTool:\n    shop: [buy]", 1, 5, "no server `shop`"),
        ("subAgents:\n  me:\n    config: agent.yml", 1, 5, "its own sub-agent"),
        ("subAgents:\n  me:\n    config: lost.yml", 3, 5, "cannot read `lost.yml`"),
        ("type: chain", 2, 3, "ERR_SYNTAX"),
        ("chain: {steps: []}", 0, 3, "WARN_NO_EFFECT"),
        ("mcp:\n  localTools: [WebSearch]", 0, 4, "--bind WebSearch="),
    ] {
        let project = project(&format!("name: 助手\ntype: react\n{rest}\n"));
        project
            .alc(&["check", "agent.yml"])
            .exits(exit)
            .says(says)
            .says(&format!("agent.yml:{line}:"));
    }
}

#[test]
fn what_is_no_configuration_is_refused() {
    for yaml in ["", "just words", "- a\n- b", "services: {web: {image: nginx}}"] {
        project(yaml).alc(&["check", "agent.yml"]).exits(1).says("no lambdagent configuration");
    }
}

#[test]
fn a_variable_stays_a_name_in_all_that_is_generated() {
    let project = project(
        "type: react\nsystemPrompt: Never say ${SHOP_TOKEN}.\nmcp: {onlineTool: {shop: [buy]}}\n\
         app: {mcp: {custom: {nodes: {shop: {url: 'https://shop.example', \
         headers: {Authorization: 'Bearer ${SHOP_TOKEN}'}}}}}}",
    );
    for file in ["out.al", "out.rs", "out.alb"] {
        let command = if file == "out.al" { "import" } else { "-i" };
        let mut command = project.command(&[command, "agent.yml", "-o", file]);
        Output::of(command.env("SHOP_TOKEN", "hunter2")).exits(0);
        let text = project.read(file);
        assert!(text.contains("SHOP_TOKEN") && !text.contains("hunter2"), "{text}");
    }
    assert!(project.read("out.al").contains("\"Bearer {secret.SHOP_TOKEN}\""));
}

#[test]
fn a_prompt_cannot_break_out_of_its_string() {
    for prompt in ["a\nEND\n) (oops", "\"\\ \u{1}0 0 0\u{2}\u{3}", "a\r\nb\n#<<END"] {
        let project = project(&format!("systemPrompt: {}", serde_json::json!(prompt)));
        project.alc(&["import", "agent.yml", "-o", "out.al"]).exits(0);
        let program = crate::support::compile(&project.read("out.al"));
        assert_eq!(program.agents[0].system_prompt, prompt);
    }
}
