//! Reads the lines of `--output-format stream-json`.

use alc_ports::{Code, Failure};
use alc_ports::{Finish, ModelError, Reply};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::session::Place;
use crate::anthropic::Draft;
use crate::http::{Assemble, reply_limit};
use crate::{OnText, faults};

pub(super) enum Outcome {
    /// With where the session stands, if it can go on from there.
    Replied(Reply, Option<Place>),
    /// It gave up before it asked the model, as when the session to resume is gone.
    NotStarted(Failure),
    Failed(ModelError),
}

/// `None` if the output ends with no result.
pub(super) async fn read(
    stdout: impl AsyncRead + Unpin,
    output_cap: u32,
    on_text: OnText<'_>,
) -> Option<Outcome> {
    let limit = reply_limit(output_cap);
    let mut stdout = BufReader::new(stdout).take(limit);
    let (mut draft, mut place, mut line) = (Draft::default(), None, Vec::new());
    while stdout.read_until(b'\n', &mut line).await.ok()? > 0 {
        let json: Value = serde_json::from_slice(&line).unwrap_or_default();
        line.clear();
        match json["type"].as_str().unwrap_or_default() {
            "stream_event" => draft.event(&json["event"], on_text),
            "assistant" => place = Place::of(&json),
            "result" => return Some(result(&json, place)),
            _ => {}
        }
        // Left alone, it answers a cut-off with more requests, each as dear as the first.
        if let Some(Ok(finish @ (Finish::CutOff | Finish::Declined))) =
            draft.stop_reason().map(faults::of_stop_reason)
        {
            return Some(Outcome::Replied(draft.into_reply(finish), None));
        }
    }
    let too_long = || Outcome::Failed(faults::broke_off(format!("the reply passed {limit} bytes")));
    (stdout.limit() == 0).then(too_long)
}

fn result(result: &Value, place: Option<Place>) -> Outcome {
    let said = result["result"].as_str().or(result["errors"][0].as_str());
    let said = said.or(result["subtype"].as_str()).unwrap_or_default();
    if result["is_error"] == false && result["subtype"] == "success" {
        let mut draft = Draft::default();
        draft.whole(&json!({"content": [{"text": said}], "usage": result["usage"]}), &|_| {});
        return Outcome::Replied(draft.into_reply(Finish::Complete), place);
    }
    match result["api_error_status"].as_u64().and_then(|status| status.try_into().ok()) {
        Some(status) => Outcome::Failed(faults::of_status(status, said)),
        // It finds some faults itself, such as a prompt that is too long or a missing login.
        None if result["terminal_reason"] == "prompt_too_long"
            || result["terminal_reason"] == "blocking_limit" =>
        {
            Outcome::Failed(Failure::new(Code::RequestTooLarge, said).into())
        }
        None if said.contains("/login") => {
            Outcome::Failed(Failure::new(Code::ModelRejected, said).into())
        }
        None if result["num_turns"] == 0 => {
            Outcome::NotStarted(Failure::new(Code::ModelRejected, said))
        }
        None => Outcome::Failed(faults::broke_off(said.to_owned())),
    }
}
