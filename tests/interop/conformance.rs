//! MCP's own conformance suite, against the `alc` command as a client and as a server.

use std::collections::BTreeMap;

use super::*;
use crate::support::Output;

/// What the suite found in one scenario.
struct Scenario {
    /// Those that failed or warned.
    faults: Vec<Value>,
    passed: usize,
    folder: std::path::PathBuf,
}

fn script(name: &str) -> String {
    Path::new(&installed("ALC_TEST_SDK_SCRIPTS")).join(name).display().to_string()
}

fn run_suite(project: &Project, args: &[&str]) -> BTreeMap<String, Scenario> {
    let mut suite = Command::new(installed("ALC_TEST_NODE_22"));
    suite.args(["--import", &script("loopback.mjs")]).arg(installed("ALC_TEST_CONFORMANCE"));
    suite.args(args).args(["--suite", "all", "--output-dir", "found"]);
    let said = Output::of(suite.current_dir(project.path("")));
    let (found, mut scenarios) = (project.path("found"), BTreeMap::new());
    let folders = [found.clone(), found.join("auth")].map(std::fs::read_dir);
    for folder in folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path()) {
        let Ok(checks) = std::fs::read(folder.join("checks.json")) else { continue };
        let mut checks: Vec<Value> = serde_json::from_slice(&checks).unwrap();
        let passed = checks.iter().filter(|check| check["status"] == "SUCCESS").count();
        checks.retain(|check| check["status"] == "FAILURE" || check["status"] == "WARNING");
        let name = folder.strip_prefix(&found).unwrap().to_str().unwrap();
        let name = &name[..name.len() - "-2027-01-01T00-00-00-000Z".len()];
        scenarios.insert(name.to_owned(), Scenario { faults: checks, passed, folder });
    }
    assert!(!scenarios.is_empty(), "{said:?}");
    scenarios
}

#[test]
fn alc_passes_every_client_scenario() {
    let node = installed("ALC_TEST_NODE_22").into_string().unwrap();
    let words = [&*node, &script("conformance-client.mjs"), env!("CARGO_BIN_EXE_alc")];
    let command = words.map(|word| format!("'{word}'")).join(" ");
    let project = Project::new("");
    let found = run_suite(&project, &["client", "--command", &command, "--timeout", "300000"]);
    assert_eq!(found.len(), 26);
    let mut misses = Vec::new();
    for (name, Scenario { mut faults, passed, folder }) in found {
        // A busy machine may reconnect late, and never early.
        faults.retain(|check| check["details"]["tooEarly"] != false);
        let [said, errors] = ["stdout.txt", "stderr.txt"]
            .map(|it| std::fs::read_to_string(folder.join(it)).unwrap());
        // The suite looks only at what its servers saw, so this looks at what the model did.
        let ends_well = match &*name {
            "initialize" => said.contains(r#""status":"success""#),
            "tools_call" => said.contains("The sum of 2 and 3 is 5"),
            "sse-retry" => said.contains("Reconnection test completed"),
            "elicitation-sep1034-client-defaults" => said.contains("John Doe"),
            "auth/scope-retry-limit" => said.contains("HTTP 403"),
            "auth/resource-mismatch" => errors.contains("resource mismatch"),
            _ => said.contains(r#""told":["test"]"#),
        };
        if !(faults.is_empty() && passed > 0 && ends_well) {
            misses.push(format!("{name}: {}\n{said}{errors}", json!(faults)));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

/// docs/interop.md says why each is missed.
const MISSED: [&str; 5] = [
    "elicitation-sep1034-defaults",
    "elicitation-sep1330-enums",
    "tools-call-audio",
    "tools-call-elicitation",
    "tools-call-sampling",
];

#[test]
fn alc_serve_passes_the_scenarios_for_a_server_of_tools() {
    let project = Project::new(include_str!("conformance.al"));
    for (name, kind, base64) in
        [("picture", "image/png", "iVBORw0KGgo="), ("paper", "application/pdf", "JVBERi0xLjQK")]
    {
        let file = json!({"$file": {"name": name, "media_type": kind, "base64": base64}});
        project.write(&format!("{name}.json"), file.to_string());
    }
    // Only a type that holds itself has `$defs`.
    let address = json!({"$ref": "#/$defs/address"});
    let person = json!({
        "type": "object", "properties": {"address": address}, "additionalProperties": false,
        "$defs": {"address": {"type": "object", "properties": {"care_of": address}}},
    });
    project.write("person.json", person.to_string());
    let server = Gateway::start(&project, &[]);
    let mut found = run_suite(&project, &["server", "--url", &format!("{}/mcp", server.url)]);
    assert_eq!(found.len(), 32);
    let others = ["server-resources-", "server-prompts-", "server-completion-"];
    found.retain(|name, _| !others.iter().any(|start| name.starts_with(start)));
    assert_eq!(found.len(), 20);
    found.retain(|_, scenario| !scenario.faults.is_empty() || scenario.passed == 0);
    let missed = Vec::from_iter(found.keys().map(|name| &name["server-".len()..]));
    assert_eq!(missed, MISSED, "{:#}", json!(Vec::from_iter(found.values().map(|it| &it.faults))));
}
