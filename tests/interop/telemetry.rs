//! A run's spans, as a real receiver has them, and what happens when there is no good receiver.

use std::io::Read;
use std::net::TcpListener;
use std::sync::mpsc;

use super::phoenix::Phoenix;
use super::*;
use crate::support::Output;

const CAPTURE: &str = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const RUN: &str = "run agent.al CLASSIFIED-task --script script.json --run-id r --entry";

const EDITORS_TREE: &str = "\
invoke_agent editor
  agentlisp.react.turn
    chat mock
    execute_tool researcher
      invoke_agent researcher
        agentlisp.react.turn
          chat mock
          execute_tool calculator ERROR
        agentlisp.react.turn
          chat mock
  agentlisp.react.turn
    chat mock
    execute_tool publish
      agentlisp.human_required
  agentlisp.react.turn
    chat mock ERROR
    chat mock
";

const WORKFLOWS_TREE: &str = "\
invoke_workflow both
  invoke_agent brief
    agentlisp.react.turn
      chat mock
  invoke_agent brief
    agentlisp.react.turn
      chat mock
";

/// Whatever a person, a model or a tool says in it is marked.
fn team() -> Project {
    let project = Project::new(include_str!("team.al"));
    let script = json!([
        {"agent": "editor", "tool": "researcher", "args": {"task": "CLASSIFIED-errand"}},
        {"agent": "researcher", "tool": "calculator", "args": {"expression": "CLASSIFIED + 1"}},
        {"agent": "researcher", "text": "CLASSIFIED-finding"},
        {"agent": "editor", "tool": "publish", "args": {"title": "CLASSIFIED-title"}},
        {"agent": "editor", "error": 429},
        {"agent": "editor", "text": "CLASSIFIED-answer"},
        {"agent": "brief", "text": "Short."},
        {"agent": "brief", "text": "Short."},
    ]);
    project.write("script.json", script.to_string());
    project
}

fn alc<V: AsRef<std::ffi::OsStr>>(project: &Project, line: &str, env: &[(&str, V)]) -> Output {
    let mut command = project.command(&Vec::from_iter(line.split(' ')));
    Output::of(command.envs(env.iter().map(|(name, value)| (name, value))))
}

/// It also checks that each span is in its parent's trace, and within its parent's time.
fn outline(spans: &[Value], parent: Option<&Value>, depth: usize) -> String {
    let parent_id = parent.map_or(&Value::Null, |parent| &parent["context"]["span_id"]);
    let mut children = Vec::from_iter(spans.iter().filter(|it| it["parent_id"] == *parent_id));
    let order = |span: &&Value| {
        let path = span["attributes"]["agentlisp.path"].as_str().unwrap_or_default();
        let numbers = path.split('/').filter_map(|step| step.rsplit_once('#')?.1.parse().ok());
        numbers.collect::<Vec<u32>>()
    };
    children.sort_by_key(order);
    let line = |span: &Value| {
        if let Some(parent) = parent {
            let time = |span: &Value, end: &str| span[end].as_str().unwrap().to_owned();
            assert_eq!(span["context"]["trace_id"], parent["context"]["trace_id"]);
            assert!(time(parent, "start_time") <= time(span, "start_time"), "{parent} {span}");
            assert!(time(span, "end_time") <= time(parent, "end_time"), "{parent} {span}");
        }
        let (name, indent) = (span["name"].as_str().unwrap(), "  ".repeat(depth));
        let error = if span["status_code"] == "ERROR" { " ERROR" } else { "" };
        format!("{indent}{name}{error}\n{}", outline(spans, Some(span), depth + 1))
    };
    children.into_iter().map(line).collect()
}

#[track_caller]
fn received(phoenix: &Phoenix, project: &str, tree: &str) -> Vec<Value> {
    let spans = phoenix.spans(project, tree.lines().count());
    assert_eq!(outline(&spans, None, 0), tree, "{}", json!(spans));
    spans
}

/// It is one test because the receiver is slow to start.
#[test]
fn a_real_receiver_gets_nested_spans_across_workers_pauses_and_processes() {
    let phoenix = Phoenix::start();

    let (project, env) = (team(), phoenix.env("paused"));
    alc(&project, &format!("{RUN} editor"), &env).exits(4);
    let trace = alc(&project, "approve r --json", &env).exits(0).json();
    let spans = received(&phoenix, "paused", EDITORS_TREE);
    assert!(!json!(spans).to_string().contains("CLASSIFIED"), "{}", json!(spans));
    assert!(spans.iter().all(|span| span["attributes"]["agentlisp.run.id"] == "r"));
    let tokens = spans.iter().map(|span| &span["attributes"]["gen_ai.usage.output_tokens"]);
    assert_eq!(tokens.filter_map(Value::as_u64).sum::<u64>(), trace["usage"]["output_tokens"]);

    let env = [&phoenix.env("content")[..], &[(CAPTURE, "True".to_owned())]].concat();
    let project = team();
    alc(&project, &format!("{RUN} editor"), &env).exits(4);
    alc(&project, "approve r", &env).exits(0);
    let told = json!(received(&phoenix, "content", EDITORS_TREE)).to_string();
    for part in ["task", "errand", "finding", "title", "answer"] {
        assert!(told.contains(&format!("CLASSIFIED-{part}")), "{part}: {told}");
    }

    let project = team();
    let gateway = Gateway::of(Gateway::command(&project, &SCRIPT).envs(phoenix.env("served")));
    gateway.run("both", json!({"topic": "tea"}));
    received(&phoenix, "served", WORKFLOWS_TREE);

    let project = desk();
    let gateway = Gateway::of(Gateway::command(&project, &SCRIPT).envs(phoenix.env("cancelled")));
    let paused = crate::serving::server::path_of(&gateway.run("price%3F", json!({"count": 1})));
    gateway.post(&format!("{paused}/cancel"), json!({})).is(200);
    received(&phoenix, "cancelled", "invoke_workflow price? ERROR\n  agentlisp.human_required\n");
}

/// A collector that answers with these statuses in turn, then 200. It gives each request's head.
fn faulty_collector(statuses: &'static [u16]) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (tell, heads)) =
        (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        let statuses = statuses.iter().chain(std::iter::repeat(&200));
        for (stream, status) in listener.incoming().flatten().zip(statuses) {
            let mut reader = BufReader::new(&stream);
            let lines = (&mut reader).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let length =
                head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
            reader.read_exact(&mut vec![0; length.unwrap()]).unwrap();
            tell.send(head.join("\n")).unwrap();
            let reply =
                format!("HTTP/1.1 {status} \r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
            (&stream).write_all(reply.as_bytes()).unwrap();
        }
    });
    (url, heads)
}

#[test]
fn spans_are_sent_again_to_a_busy_collector_and_once_for_each_run() {
    let (url, heads) = faulty_collector(&[503]);
    let env = [
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &*format!("{url}/in")),
        ("OTEL_EXPORTER_OTLP_HEADERS", " Authorization = Basic%20a2V5== , "),
    ];
    let project = team();
    let ran = alc(&project, &format!("{RUN} brief"), &env).exits(0);
    assert!(!ran.stderr.contains("OpenTelemetry"), "{}", ran.stderr);
    alc(&project, "resume r", &env).exits(0);
    let heads = Vec::from_iter(heads.try_iter());
    assert_eq!(heads.len(), 2);
    assert!(heads[1].starts_with("POST /in ") && heads[1].contains("authorization: Basic a2V5=="));
}

#[test]
fn a_collector_that_refuses_or_hangs_costs_a_warning_and_not_the_run() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (refusing, _heads) = faulty_collector(&[400]);
    for (url, millis, words) in [
        (refusing, "60000", "answered 400"),
        (format!("http://{}", silent.local_addr().unwrap()), "200", "in time"),
    ] {
        let env = [("OTEL_EXPORTER_OTLP_ENDPOINT", &*url), ("OTEL_EXPORTER_OTLP_TIMEOUT", millis)];
        let ran = alc(&team(), &format!("{RUN} brief"), &env).exits(0).says(words);
        assert_eq!(ran.stdout, "Short.\n");
    }
}

#[test]
fn nothing_is_sent_when_telemetry_is_off_or_set_wrongly() {
    let (url, heads) = faulty_collector(&[]);
    for (name, value, is_wrong) in [
        ("OTEL_SDK_DISABLED", "TRUE", false),
        ("OTEL_TRACES_EXPORTER", "none", false),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "", false),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "no url", true),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", true),
        ("OTEL_EXPORTER_OTLP_HEADERS", "hunter2", true),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "soon", true),
    ] {
        let env = [("OTEL_EXPORTER_OTLP_ENDPOINT", &*url), (name, value)];
        let said = alc(&team(), &format!("{RUN} brief"), &env).exits(0).stderr;
        assert_eq!(said.contains(name), is_wrong, "{said}");
        assert!(!said.contains("hunter2") && heads.try_recv().is_err(), "{name}: {said}");
    }
}

#[test]
fn no_tool_inherits_the_collectors_key() {
    let project = Project::new(
        r#"(define-tool variables :description "Lists them." :effect read :command ("env"))
           (define-workflow main () (variables))"#,
    );
    let env = [("OTEL_EXPORTER_OTLP_HEADERS", "key=hunter2"), ("OTEL_SERVICE_NAME", "shop")];
    let seen = alc(&project, "run agent.al", &env).exits(0).stdout;
    assert!(seen.contains("OTEL_SERVICE_NAME") && !seen.contains("OTLP_HEADERS"), "{seen}");
}
