//! Rules across calls, the bound on side effects, and leaks.

mod bound;
mod counts;
mod crowd;
mod diagnostics;
mod hostile;
mod leaks;
mod origins;
mod policy;
mod shared;

use serde_json::{Value, json};

use crate::support::Project;

/// Each side effect adds its arguments to the file `log`. A refund of the order `bad` fails.
const SHOP: &str = r#"
(define-tool find-order :input ((id string)) :output ((id string) (total number)) :effect read
  :unused-ok #t :command ("sh" "-c" "printf '{{\"id\": \"%s\", \"total\": 120}}' \"$0\"" "{id}"))
(define-tool refund :input ((order string) (amount number)) :unused-ok #t
  :command ("sh" "-c" "test $0 != bad && echo $0 $1 >> log" "{order}" "{amount}"))
(define-tool send-mail :input ((to (list string)) (cc (optional string)) (body string :default ""))
  :unused-ok #t :command ("sh" "-c" "cat >> log"))
"#;

/// An agent with the shop's tools, and these keys in its `:constrain`.
fn shop(tools: &str, constrain: &str) -> Project {
    Project::new(&format!(
        "{SHOP}(define-agent main :deps ((customer (optional string))) (:tools {tools})
           (:harness (:constrain {constrain}) (:correct :circuit-breaker 100)))"
    ))
}

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

fn refund(order: &str, amount: impl Into<Value>) -> Value {
    call("refund", json!({"order": order, "amount": amount.into()}))
}

/// The result of every tool call, in order.
fn results(trace: &Value) -> Vec<&str> {
    let turns = trace["turns"].as_array().unwrap().iter();
    let calls = turns.flat_map(|turn| turn["calls"].as_array().unwrap());
    calls.map(|call| call["observation"].as_str().unwrap_or("waits")).collect()
}

/// The code of each of [`results`], or `ok`.
fn outcomes(trace: &Value) -> Vec<&str> {
    let code = |result| {
        str::split(result, ':').next().filter(|it| it.starts_with("ERR_") || *it == "waits")
    };
    results(trace).into_iter().map(|result| code(result).unwrap_or("ok")).collect()
}

const REFUSED: &str = "ERR_REFUSED";
