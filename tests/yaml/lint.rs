use super::{config, project};

const CREWAI: &str = "
guide:
  role: Mountain guide
  goal: Plan a safe route
  backstory: You grew up here.
";

const AUTOGEN: &str = r#"{
  "provider": "autogen_agentchat.teams.RoundRobinGroupChat",
  "config": {
    "participants": [{
      "provider": "autogen_agentchat.agents.AssistantAgent",
      "config": {
        "name": "guide",
        "system_message": "Plan a safe route.",
        "model_client": {"provider": "autogen_ext.models.openai.OpenAIChatCompletionClient", "config": {"model": "gpt-4o"}}
      }
    }],
    "termination_condition": {
      "provider": "autogen_agentchat.base.OrTerminationCondition",
      "config": {"conditions": [
        {"provider": "autogen_agentchat.conditions.TextMentionTermination", "config": {"text": "DONE"}},
        {"provider": "autogen_agentchat.conditions.MaxMessageTermination", "config": {"max_messages": 8}}
      ]}
    }
  }
}"#;

const LANGCHAIN: &str = "
_type: zero-shot-react-description
llm_chain:
  _type: llm_chain
  llm: {_type: openai}
  prompt: {template: 'Plan {input}. End with Final Answer: and the route.'}
";

const DIFY: &str = "
app: {mode: advanced-chat, name: guide}
workflow:
  graph:
    edges: [{source: a, target: b}, {source: b, target: d}]
    nodes:
      - {id: a, data: {type: start}}
      - {id: b, data: {type: loop, loop_count: 3}}
      - id: c
        parentId: b
        data: {type: llm, model: {name: gpt-4o}, prompt_template: [{role: system, text: Plan}]}
      - {id: d, data: {type: answer}}
";

/// The file as it is has no findings, and each edit draws exactly its code.
#[track_caller]
fn finds(framework: &str, sound: &str, faults: &[(&str, &str, &str)]) {
    let lint =
        |text: &str| project(text).alc(&["lint", "agent.yml", "--json-errors", "--deny-warnings"]);
    lint(sound).exits(0).says(&format!("{framework}, no findings"));
    for (code, from, to) in faults {
        let found = lint(&sound.replace(from, to)).exits(1).says(framework).json();
        let codes: Vec<_> = found.as_array().unwrap().iter().map(|it| &it["code"]).collect();
        assert_eq!(codes, [code], "{from} → {to}");
    }
}

#[test]
fn finds_each_fault_in_lambdagent() {
    finds(
        "lambdagent",
        &config("react.yml"),
        &[
            ("L001", "You check sums.", "''"),
            ("L002", "openai\n  name: gpt-4o", "deepseek"),
            ("L003", "maxSteps: 12", "maxSteps: 0"),
            ("L004", ", terminate]", "]\n  policy: {mode: force}"),
        ],
    );
    finds("lambdagent", &config("chain.yml"), &[("L001", "prompt: Draft a postcard.", "")]);
    finds("lambdagent", &config("router.yml"), &[("L001", "You act at once.", "")]);
    finds("lambdagent", &config("parallel.yml"), &[("L001", "You see the bad.", "")]);
}

#[test]
fn finds_each_fault_in_crewai() {
    finds(
        "CrewAI",
        CREWAI,
        &[
            ("L001", "goal: Plan a safe route", ""),
            ("L002", "here.", "here.\n  llm: ''"),
            ("L003", "here.", "here.\n  max_iter: -1"),
        ],
    );
    finds(
        "CrewAI",
        "plan: {description: Plan it, expected_output: A route}",
        &[("L001", "Plan it", "''")],
    );
}

#[test]
fn finds_each_fault_in_autogen() {
    finds(
        "AutoGen",
        AUTOGEN,
        &[
            ("L001", "Plan a safe route.", ""),
            ("L002", "model_client", "client"),
            ("L002", "gpt-4o", ""),
            ("L003", "OrTermination", "AndTermination"),
            ("L004", "termination_condition", "condition"),
        ],
    );
}

#[test]
fn finds_each_fault_in_langchain() {
    finds(
        "LangChain",
        LANGCHAIN,
        &[
            ("L001", "prompt:", "promt:"),
            ("L002", "llm: {_type: openai}", ""),
            ("L003", "llm_chain:", "max_iterations: null\nllm_chain:"),
            ("L004", "Final Answer", "Route"),
        ],
    );
}

#[test]
fn finds_each_fault_in_dify() {
    finds(
        "Dify",
        DIFY,
        &[
            ("L001", "text: Plan", "text: ''"),
            ("L002", "name: gpt-4o", "name: ''"),
            ("L003", ", loop_count: 3", ""),
            ("L004", ", {source: b, target: d}", ""),
        ],
    );
}

#[test]
fn only_an_error_fails_unless_warnings_are_denied() {
    for (prompt, exit) in [("You keep the books.", 1), ("You check sums.", 0)] {
        let project = project(&config("react.yml").replace(prompt, ""));
        project.alc(&["lint", "agent.yml"]).exits(exit).says("L001");
    }
}

#[test]
fn says_when_a_file_configures_no_agent() {
    let project = project(CREWAI);
    project.write("compose.yml", "services: {db: {image: postgres, role: primary}}");
    project.write("package.json", r#"{"name": "app", "type": "simple"}"#);
    project.write("chart.yaml", "a: {{ .Values.a }\n");
    project.alc(&["lint", "compose.yml"]).exits(0).says("not an agent's configuration");
    project.alc(&["lint"]).exits(0).says("1 of 4").says("chart.yaml: skipped");
    project.alc(&["lint", "chart.yaml"]).exits(2).says("ERR_SYNTAX");
}
