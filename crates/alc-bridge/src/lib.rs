//! The engine's side of the Python and TypeScript packages. A package starts `alc bridge`, and the
//! two exchange one JSON object a line on its stdin and stdout.
//!
//! | The host writes | Meaning |
//! | --- | --- |
//! | `{"op": NAME, "id": N, "args": {…}}` | A request. `requests.rs` lists them. `open` comes before any that needs a program |
//! | `{"op": "stop", "id": N}` | Stops that request at a safe point. It still gets its reply |
//! | `{"op": "return", "id": CALL, "args": VALUE}` | A tool's result |
//! | `{"op": "fail", "id": CALL, "args": {"message", "unknown"}}` | A tool's failure |
//!
//! | The engine writes | Meaning |
//! | --- | --- |
//! | `{"id": N, "note": …}` | An event, a run that is on record, or a server's address |
//! | `{"id": N, "ok": …}`, `{"id": N, "error": {"code", "message"}}` | The request's last message |
//! | `{"call": CALL, "for": N, "tool", "input", "deps", "key"}` | Calls a tool on behalf of a request |
//! | `{"drop": CALL}` | Nothing waits for that call any more |
//!
//! When stdin ends, the host is taken to be dead. The engine then ends at once and records nothing
//! more, so a side effect in flight has an unknown outcome.

mod calls;
mod compile;
mod connection;
mod files;
mod language;
mod local;
mod many;
mod mending;
mod opened;
mod outbox;
mod remote;
mod requests;
mod serving;
mod stdio;

use alc_engine::words::io_error;
use alc_engine::{Code, Error, Options};

/// What the environment says, for where the host says nothing.
pub struct Defaults {
    pub options: Options,
    pub run_token: Option<String>,
    pub approve_token: Option<String>,
}

/// Serves the host on stdin and stdout, until it leaves or dies.
pub async fn serve(defaults: Defaults) -> Result<(), Error> {
    let (input, output) = stdio::open().map_err(io_error("open", "stdin and stdout"))?;
    let (outbox, writing) = outbox::Outbox::new(output);
    // As tasks, they run on the thread that hears of the input, which saves a wake-up a message.
    let reading = tokio::spawn(connection::Connection::new(defaults, outbox).read(input));
    tokio::select! {
        read = reading => read.unwrap_or_else(|_| Err(usage("the engine could not read a request"))),
        _ = tokio::spawn(writing) => Ok(()),
        () = stdio::orphaned() => Ok(()),
    }
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(Code::Usage, message)
}

/// Reads JSON that alc wrote, with every digit.
fn value_of(json: &str) -> Result<alc_ir::Value, Error> {
    alc_ir::from_stored_json(json)
        .map_err(|error| Error::new(Code::Io, format!("a reply is not JSON: {error}")))
}

fn to_value(reply: &impl serde::Serialize) -> Result<alc_ir::Value, Error> {
    value_of(&serde_json::to_string(reply).expect("a reply has only string keys"))
}
