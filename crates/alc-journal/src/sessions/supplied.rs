//! A conversation that a caller supplies in place of a session.

use alc_ir::Value;
use alc_ports::{Code, Failure};
use serde::Deserialize;

use crate::thread::VERSION;
use crate::{Address, Exchange, KeptCall, Seen, Step, Thread};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    role: Role,
    content: Option<String>,
    calls: Option<Vec<Call>>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum Role {
    User,
    Assistant,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    #[serde(default)]
    args: Value,
    result: Value,
    #[serde(default)]
    is_error: bool,
}

fn read(message: &Value) -> Result<Message, String> {
    message.as_record().ok_or("expected an object with a `role` and a `content`")?;
    let message: Message = message.parse().map_err(|error| {
        let problem = error.to_string();
        problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem).to_owned()
    })?;
    let mut calls = message.calls.iter().flatten();
    match (&message.role, &message.content, &message.calls) {
        (Role::User, _, Some(_)) => Err("only the assistant makes calls".to_owned()),
        (_, None, None) => Err("expected a `content`".to_owned()),
        _ if calls.any(|call| !call.args.is_null() && call.args.as_record().is_none()) => {
            Err("the `args` of a call are an object".to_owned())
        }
        _ => Ok(message),
    }
}

fn add_paragraph(text: &mut String, more: &str) {
    let gap = if text.is_empty() || more.is_empty() { "" } else { "\n\n" };
    text.extend([gap, more]);
}

impl Thread {
    /// `history` is a list of messages, each with a `role`, a `content` and any `calls`.
    pub fn supplied(history: &Value) -> Result<Thread, Failure> {
        let invalid = |place: String, problem: &str| {
            Failure::new(Code::InvalidInput, format!("`history{place}`: {problem}"))
        };
        if history.as_list().is_none() || !history.within_limits() {
            return Err(invalid(String::new(), "expected a list of messages, of at most 64 MiB"));
        }
        let (mut exchanges, mut has_reply) = (Vec::<Exchange>::new(), true);
        for (number, message) in (0..).zip(history.items()) {
            let Message { role, content, calls } =
                read(message).map_err(|problem| invalid(format!("[{number}]"), &problem))?;
            let is_new = exchanges.is_empty() || (role == Role::User && has_reply);
            let mut last = exchanges.pop_if(|_| !is_new).unwrap_or_default();
            has_reply = role == Role::Assistant;
            let text = if has_reply { &mut last.answer } else { &mut last.message };
            add_paragraph(text, &content.unwrap_or_default());
            let turn = Address::root().child(Step::Turn, number);
            for (index, call) in (0..).zip(calls.unwrap_or_default()) {
                last.calls.push(KeptCall {
                    path: turn.child(Step::Named(&call.tool), index),
                    said: std::mem::take(&mut last.answer),
                    id: format!("given_{number}_{index}"),
                    args: if call.args.is_null() { "{}".to_owned() } else { call.args.to_json() },
                    tool: call.tool,
                    result: Some(call.result.to_text()),
                    is_error: call.is_error,
                    ..KeptCall::default()
                });
            }
            exchanges.push(last);
        }
        let seen = if exchanges.is_empty() { Seen::default() } else { Seen::BOTH };
        Ok(Thread { version: VERSION, is_supplied: true, exchanges, seen, ..Thread::default() })
    }
}
