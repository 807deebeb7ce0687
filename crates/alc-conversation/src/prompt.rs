//! The static prefix of an agent's requests, and the status bar that each turn adds.

use alc_ir::{Agent, Builtin, Field, Program, StatusBar, ToolBody, Type, Value};

use alc_ports::Amount;
use alc_ports::{Message, ModelRequest, Reply, ToolSpec, Truth};

const MOST_TODOS: usize = 30;
const TODO_BYTES: usize = 200;

/// It is made from the program and its skills alone, so it cannot move.
#[derive(serde::Serialize)]
pub struct Prefix {
    pub tools: Vec<ToolSpec>,
    pub system: String,
    pub output_schema: Option<String>,
    pub examples: Vec<Message>,
}

impl Prefix {
    pub fn of(program: &Program, agent: &Agent, skills: Option<&String>) -> Prefix {
        let tools = agent.tools.iter().map(|id| {
            let tool = &program[*id];
            let schema = match &tool.body {
                ToolBody::Builtin(Builtin::Terminate) => {
                    Type::record([Field::new("answer", agent.output.clone(), "")]).json_schema()
                }
                _ => tool.offered_schema().into_owned(),
            };
            ToolSpec { name: tool.name.clone(), description: tool.description.clone(), schema }
        });
        let output_schema =
            (!matches!(agent.output, Type::String | Type::Any)).then(|| agent.output.json_schema());
        let mut system = agent.system_prompt.clone();
        if let Some(index) = skills {
            system = format!(
                "{system}\n\nYour skills. Read one with `load-skill` before you use it.\n{index}"
            )
            .trim_start()
            .to_owned();
        }
        if let Some(schema) = &output_schema {
            let gap = if system.is_empty() { "" } else { "\n\n" };
            system += &format!(
                "{gap}Give your final answer as JSON, and nothing else. It must fit this schema:\n{schema}"
            );
        }
        let examples = agent.examples.iter().flat_map(|example| {
            let text = if output_schema.is_some() {
                example.answer.to_json()
            } else {
                example.answer.to_text()
            };
            [
                Message::User(user_text(&example.message)),
                Message::Assistant(Reply { text, ..Reply::default() }),
            ]
        });
        Prefix { tools: tools.collect(), examples: examples.collect(), system, output_schema }
    }
}

/// Vendors refuse an empty message.
pub fn user_text(message: &Value) -> String {
    let text = message.to_text();
    if message.is_null() || text.trim().is_empty() { "(no input)".to_owned() } else { text }
}

/// Each line of `body`, after `label`.
fn labelled(label: &str, body: &str) -> String {
    body.lines().map(|line| format!("{label}: {line}\n")).collect()
}

/// Messages as lines of text, for a summary or a comparison.
pub fn transcript(messages: &[Message]) -> String {
    let lines = |message: &Message| match message {
        Message::User(body) => labelled("user", body),
        Message::Status(body) => labelled("status", body),
        Message::Results(results) => {
            results.iter().map(|result| labelled("result", &result.text)).collect()
        }
        Message::Assistant(reply) => {
            let calls = reply
                .calls
                .iter()
                .map(|call| labelled("call", &format!("{} {}", call.name, call.arguments)));
            labelled("assistant", &reply.text) + &calls.collect::<String>()
        }
    };
    messages.iter().map(lines).collect()
}

/// What a status bar can show.
pub struct Standing<'a> {
    pub branch: Option<Value>,
    pub elapsed_millis: Option<u64>,
    pub todos: &'a Value,
    pub turn: u32,
    pub max_turns: u32,
    pub tests: Option<Truth>,
    /// By this agent's own calls: a sibling's would make the request depend on timing.
    pub spent: Amount,
}

pub fn status_bar(bar: &StatusBar, standing: &Standing<'_>, notes: Vec<String>) -> Option<String> {
    let mut lines = Vec::new();
    if bar.step_count {
        lines.push(format!("turn: {} of {}", standing.turn, standing.max_turns));
    }
    if bar.test_status {
        let status = match standing.tests {
            None => "not run",
            Some(Truth::True) => "passing",
            Some(Truth::False) => "failing",
            Some(Truth::Unknown) => "could not run",
        };
        lines.push(format!("tests: {status}"));
    }
    if bar.cost {
        lines.push(match standing.spent.cost() {
            Some(usd) => format!("cost: {usd}"),
            None => format!("cost: {} tokens", standing.spent.tokens()),
        });
    }
    lines.extend(
        standing
            .branch
            .iter()
            .map(|branch| format!("branch: {}", branch.as_str().unwrap_or("none"))),
    );
    lines.extend(standing.elapsed_millis.map(|millis| format!("elapsed: {} s", millis / 1000)));
    if bar.todo_list {
        let items = standing.todos.as_list().unwrap_or_default();
        lines.push(if items.is_empty() { "to do: nothing listed" } else { "to do:" }.to_owned());
        lines.extend(items.iter().take(MOST_TODOS).map(|item| {
            let text = item.get("text").map(Value::to_text).unwrap_or_default().replace('\n', " ");
            let mark = if item.get("done") == Some(&Value::Bool(true)) { 'x' } else { ' ' };
            format!("[{mark}] {}", &text[..text.floor_char_boundary(TODO_BYTES)])
        }));
    }
    lines.extend(bar.custom.iter().map(|(key, value)| format!("{key}: {value}")));
    lines.extend(notes);
    (!lines.is_empty()).then(|| format!("<status>\n{}\n</status>", lines.join("\n")))
}

/// The settings that shape a reply. Where the model is served is not among them.
pub fn settings(request: &ModelRequest<'_>) -> String {
    let ModelRequest { endpoint, tuning, .. } = request;
    let shown = |value: Option<f64>| value.map_or("default".to_owned(), |value| value.to_string());
    format!(
        "model: {}\ntemperature: {}\ntop-p: {}\nreasoning: {}\nmax-tokens: {}\nextra-body: {}\n",
        endpoint.label(),
        shown(tuning.temperature),
        shown(tuning.top_p),
        tuning.reasoning.map_or("default", alc_ir::Effort::name),
        request.output_cap,
        endpoint.extra_body
    )
}

/// A request as lines, to show where two differ.
pub fn describe(request: &ModelRequest<'_>) -> String {
    let tools = request.tools.iter().map(|tool| {
        labelled("tool", &format!("{}: {}\n{}", tool.name, tool.description, tool.schema))
    });
    let messages = [request.examples, request.earlier, request.history].map(transcript).concat();
    settings(request) + &tools.collect::<String>() + &labelled("system", request.system) + &messages
}
