//! `alc serve`, as its clients and its operator meet it.

mod answering;
mod bad_input;
pub(crate) mod browser;
mod console;
mod growth;
mod guards;
mod lifetime;
mod mending;
mod openapi;
mod parking;
mod partials;
pub(crate) mod puppet;
mod relay;
mod runs;
mod screening;
pub(crate) mod server;
mod sessions;
#[cfg(unix)]
mod support_example;
mod takeover;
mod types;

use serde_json::{Value, json};

use crate::support::Project;
use puppet::Puppet;
use server::Gateway;

/// `pay` adds its arguments to the file `paid`, and then waits for as long as there is a `hold`.
fn shop() -> Project {
    let project = Project::new(include_str!("shop.al"));
    let pay = "cat >> paid; echo >> paid; while [ -e hold ]; do sleep 0.02; done; echo Paid.";
    project.write("pay.sh", pay).write("A-1.txt", "One teapot");
    project
}

fn serve(project: &Project, model: &Puppet, flags: &[&str]) -> Gateway {
    Gateway::start(project, &[&model.flags(), flags].concat())
}

fn complaint() -> Value {
    json!({"order": "A-1", "complaint": "It came broken."})
}

fn basket() -> Value {
    json!({"lines": [{"sku": "pot", "count": 2}], "speed": "fast", "gift": false})
}

/// Its model pays 70 for A-1, which needs approval, and then answers.
fn scripted_shop() -> (Project, [&'static str; 2]) {
    let project = shop();
    let script = json!([
        {"agent": "clerk", "tool": "pay", "args": {"order": "A-1", "amount": 70}},
        {"agent": "thrifty", "tool": "find-order", "args": {"order": "A-1"}},
        {"text": "Settled."},
    ]);
    project.write("script.json", script.to_string());
    (project, ["--script", "script.json"])
}

fn payments(project: &Project) -> Vec<Value> {
    let paid = project.read("paid");
    serde_json::Deserializer::from_str(&paid).into_iter().map_while(Result::ok).collect()
}
