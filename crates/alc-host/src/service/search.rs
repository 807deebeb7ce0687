//! Lists and searches the store's runs, a page at a time.

use alc_engine::trace::{Usage, timestamp};
use alc_engine::{Code, Error, RunSummary, Status, Value};
use serde::{Deserialize, Serialize};

use super::Service;
use crate::Refusal;

const MAX_LIMIT: usize = 200;
/// A search reads journals, so one page gives up after this many, and hands back a cursor.
const MAX_READS: usize = 1000;
const PREVIEW_CHARS: usize = 160;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Search {
    pub agent: Option<String>,
    pub status: Option<Status>,
    /// Words that must all be in the run's id, agent, input, answer or error, in any letter case.
    pub q: Option<String>,
    /// By default, 50.
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

/// The newest first. Runs that start meanwhile do not shift later pages.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    pub runs: Vec<Listed>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    pub run_id: String,
    pub agent_name: String,
    pub status: Status,
    pub started_at: String,
    pub duration_ms: u64,
    /// The start of the input, for people: of a record, its texts come first.
    pub preview: String,
    pub usage: Usage,
    pub error: Option<Error>,
}

fn preview(input: &Value) -> String {
    let fields = input.fields().filter(|field| !field.1.is_null());
    let (texts, others): (Vec<_>, Vec<_>) = fields.partition(|field| field.1.as_str().is_some());
    let texts = texts.into_iter().map(|(_, text)| text.to_text());
    let others = others.into_iter().map(|(name, value)| {
        let file_name = value.get(alc_ir::FILE_KEY).and_then(|file| file.get("name"));
        format!("{name}: {}", file_name.unwrap_or(value).to_text())
    });
    let whole = match input.as_record() {
        Some(_) => Vec::from_iter(texts.chain(others)).join(" · "),
        None => input.to_text(),
    };
    whole.chars().take(PREVIEW_CHARS).collect()
}

impl Service {
    pub async fn runs(&self, search: &Search) -> Result<Page, Refusal> {
        let limit = search.limit.unwrap_or(50);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Refusal::of_field("limit", format!("expected 1 to {MAX_LIMIT}")));
        }
        let before = search.cursor.as_deref().map(|cursor| {
            let parts = cursor.split_once('_').and_then(|(at, id)| Some((at.parse().ok()?, id)));
            parts.ok_or_else(|| Refusal::of_field("cursor", "expected a page's `next_cursor`"))
        });
        let before: Option<(u64, &str)> = before.transpose()?;
        let mut runs = self.0.store.list().await?;
        runs.retain(|run| {
            search.agent.as_ref().is_none_or(|agent| *agent == run.agent_name)
                && search.status.is_none_or(|status| status == run.status)
                && before.is_none_or(|before| (run.started_at, run.id.as_str()) < before)
        });
        let words = search.q.as_deref().unwrap_or_default().to_lowercase();
        let mut page = Page { runs: Vec::new(), next_cursor: None };
        for (run, read) in runs.iter().zip(1..) {
            page.runs.extend(self.listed(run, &words).await?);
            if read < runs.len() && (page.runs.len() == limit || read == MAX_READS) {
                page.next_cursor = Some(format!("{}_{}", run.started_at, run.id));
                break;
            }
        }
        Ok(page)
    }

    async fn listed(&self, run: &RunSummary, words: &str) -> Result<Option<Listed>, Error> {
        let mut listed = Listed {
            run_id: run.id.clone(),
            agent_name: run.agent_name.clone(),
            status: run.status,
            started_at: timestamp(run.started_at),
            duration_ms: 0,
            preview: String::new(),
            usage: Usage::default(),
            error: None,
        };
        let mut text = format!("{}\n{}\n", run.id, run.agent_name);
        match self.history(&run.id).await {
            Ok(history) => {
                let (mut trace, input) = (history.trace(), history.start().input.to_text());
                self.screen(&history).iter().for_each(|screen| screen.trace(&mut trace));
                listed.preview = preview(&history.start().input);
                (listed.status, listed.duration_ms) = (trace.status, trace.duration_ms);
                (listed.usage, listed.error) = (trace.usage, trace.error);
                text += &input;
                if !trace.final_answer.is_null() {
                    text += &format!("\n{}", trace.final_answer.to_text());
                }
            }
            Err(error) if error.code == Code::UnknownRun => return Ok(None),
            // One damaged run does not hide the others.
            Err(error) if error.code != Code::Store => listed.error = Some(error),
            Err(error) => return Err(error),
        }
        text.extend(listed.error.iter().map(|error| format!("\n{error}")));
        let text = text.to_lowercase();
        Ok(words.split_whitespace().all(|word| text.contains(word)).then_some(listed))
    }
}
