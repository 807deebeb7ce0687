//! What holds with no option set: no repeated side effect, no leak, no wrong result and no loss.

mod effects;
mod leaks;
mod results;

use serde_json::{Value, json};

use crate::support::loopback::{Response, Server, openai};
use crate::support::{Output, Project};

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

/// What the model was told of each call, in order.
fn told(trace: &Value) -> Vec<String> {
    let calls = trace["turns"].as_array().unwrap().iter().filter(|turn| !turn["agent"].is_null());
    let calls = calls.flat_map(|turn| turn["calls"].as_array().unwrap());
    calls.map(|call| call["observation"].as_str().unwrap_or_default().to_owned()).collect()
}
