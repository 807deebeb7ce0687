//! What a list shows of a run, and what a search looks in. A store keeps both for a run at rest.

use std::collections::BTreeSet;

use alc_ir::{Failure, Value};
use alc_ports::{Digest, Standing, Status};
use serde::{Deserialize, Serialize};

use crate::trace::Usage;
use crate::{Event, History, Record};

const PREVIEW_CHARS: usize = 160;
/// A run with more than this to show, or to search, has its journal read instead.
const MOST_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub duration_ms: u64,
    /// The start of the input, for people: of a record, its texts come first.
    pub preview: String,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
    /// What a client is told of the error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    screened: Option<Failure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
}

impl Row {
    pub fn parse(stored: &str) -> Option<Row> {
        alc_ir::from_stored_json(stored).ok()
    }

    pub fn error(&self, is_for_a_client: bool) -> Option<&Failure> {
        if is_for_a_client { self.screened.as_ref() } else { self.error.as_ref() }
    }
}

fn preview(input: &Value) -> String {
    let fields = || input.fields().filter(|field| !field.1.is_null());
    let texts = fields()
        .filter_map(|(_, value)| value.as_str())
        .map(|it| it.chars().take(PREVIEW_CHARS).collect());
    let others = fields().filter(|it| it.1.as_str().is_none()).map(|(name, value)| {
        let file_name = value.get(alc_ir::FILE_KEY).and_then(|file| file.get("name"));
        format!("{name}: {}", file_name.unwrap_or(value).start_of_text(PREVIEW_CHARS))
    });
    match input.as_record() {
        Some(_) => {
            let whole = Vec::from_iter(texts.chain(others).take(PREVIEW_CHARS)).join(" · ");
            whole.chars().take(PREVIEW_CHARS).collect()
        }
        None => input.start_of_text(PREVIEW_CHARS),
    }
}

/// Its texts and numbers as a person wrote them, with no escapes and no names of fields.
fn add_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::List(_) => value.items().for_each(|item| add_texts(item, texts)),
        Value::Record(_) => match value.get(alc_ir::FILE_KEY).and_then(|file| file.get("name")) {
            Some(name) => add_texts(name, texts),
            None => value.fields().for_each(|(_, part)| add_texts(part, texts)),
        },
        _ => texts.push(value.to_text()),
    }
}

type Ending<'a> = Option<&'a Result<Value, Failure>>;

impl History {
    pub fn row(&self) -> Row {
        self.row_with(self.result(), self.records.last().map_or(0, |last| last.at))
    }

    fn row_with(&self, result: Ending<'_>, last_at: u64) -> Row {
        let error = result.and_then(|result| result.as_ref().err().cloned());
        let mut screened = error.clone();
        screened.iter_mut().for_each(|error| self.screen().failure(error));
        Row {
            duration_ms: self.finished_at().unwrap_or(last_at).saturating_sub(self.started_at()),
            preview: preview(&self.start().input),
            usage: self.usage(),
            error,
            screened,
            session: self.start().session().map(str::to_owned),
            request: self.start().request().map(str::to_owned),
        }
    }

    /// What a search looks in, in lower case, with `error` as its caller may see it.
    pub fn searched_text(&self, error: Option<&Failure>) -> String {
        self.text_with(self.result(), error.into_iter())
    }

    fn text_with<'a>(
        &self,
        result: Ending<'_>,
        errors: impl Iterator<Item = &'a Failure>,
    ) -> String {
        let start = self.start();
        let mut parts = vec![start.run_id.clone(), start.entry.clone()];
        parts.extend(start.session().map(str::to_owned));
        add_texts(&start.input, &mut parts);
        if let Some(Ok(answer)) = result {
            add_texts(answer, &mut parts);
        }
        parts.extend(errors.map(Failure::to_string));
        parts.join("\n").to_lowercase()
    }

    fn digest_with(&self, result: Ending<'_>, last_at: u64) -> Option<Digest> {
        let row = self.row_with(result, last_at);
        let answer = result.and_then(|result| result.as_ref().ok());
        let is_short = self.start().input.bytes() + answer.map_or(0, Value::bytes) <= MOST_BYTES;
        let words = is_short.then(|| {
            let text = self.text_with(result, row.error.iter().chain(&row.screened));
            Vec::from_iter(BTreeSet::from_iter(text.split_whitespace())).join(" ")
        });
        let row = serde_json::to_string(&row).ok().filter(|row| row.len() <= MOST_BYTES)?;
        Some(Digest { row, words })
    }

    /// `None` for a run that is not at rest, whose digest would soon be out of date.
    pub fn digest(&self) -> Option<Digest> {
        let last = self.records.last().filter(|_| self.status() != Status::Pending)?;
        self.digest_with(self.result(), last.at)
    }

    /// What a store finds the run by. A dep counts if it is a text, a number or a truth.
    pub fn labels(&self) -> Vec<String> {
        let start = self.start();
        let is_simple = |it: &Value| !matches!(it, Value::Null | Value::List(_) | Value::Record(_));
        let deps = start.deps.fields().filter(|(_, value)| is_simple(value));
        let deps = Vec::from_iter(deps.map(|(name, value)| (name.to_string(), value.to_text())));
        alc_ports::labels(start.user(), start.session(), &deps)
    }

    /// Where `next` would leave the run, unless it changes nothing of that.
    pub(crate) fn standing_after(&self, next: &Record) -> Option<Standing> {
        let status = self.status_after(&next.event)?;
        let result =
            if let Event::Finished(result) = &next.event { Some(result) } else { self.result() };
        let digest = (status != Status::Pending).then(|| self.digest_with(result, next.at));
        let (costs, due) = (self.costs().clone(), self.due_after(next, status));
        Some(Standing { status, digest: digest.flatten(), costs, due })
    }
}
