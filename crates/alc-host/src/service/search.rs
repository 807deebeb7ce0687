//! Lists and searches the store's runs, a page at a time.

use alc_engine::trace::{Usage, timestamp};
use alc_engine::{Code, Cost, Error, Grouping, Status, Value};
use alc_journal::Row;
use alc_ports::{Listing, Order, RunQuery};
use serde::{Deserialize, Serialize};

use super::Service;
use crate::Refusal;

const MAX_LIMIT: usize = 200;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Search {
    pub agent: Option<String>,
    pub status: Option<Status>,
    pub user: Option<String>,
    pub session: Option<String>,
    /// A record of fields that a run's deps must have, or its JSON. It is for the operator.
    pub deps: Option<Value>,
    /// An age such as `7d`, a day in UTC, or a timestamp.
    pub since: Option<String>,
    pub sort: Option<Order>,
    /// For [`Service::sums`].
    pub group_by: Option<Grouping>,
    /// Words that must all be in the run's id, agent, session, input, answer or error, in any
    /// letter case. Quotes around a word are no part of it.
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
    pub user: Option<String>,
    pub session_id: Option<String>,
    /// Of its own calls, as of when it last paused or ended.
    pub cost: Option<Cost>,
    pub duration_ms: u64,
    /// The start of the input, for people: of a record, its texts come first.
    pub preview: String,
    pub usage: Usage,
    pub error: Option<Error>,
}

fn unquoted(word: &str) -> String {
    let inner = word.trim_matches(['"', '“', '”']);
    if inner.is_empty() { word } else { inner }.to_owned()
}

impl Service {
    pub async fn runs(&self, search: &Search) -> Result<Page, Refusal> {
        let limit = search.limit.unwrap_or(50);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Refusal::of_field("limit", format!("expected 1 to {MAX_LIMIT}")));
        }
        if search.group_by.is_some() {
            return Err(Refusal::of_field(
                "group_by",
                "it is for sums, and not for a list of runs",
            ));
        }
        let before = search.cursor.as_deref().map(|cursor| {
            let parts = cursor.split_once('_').and_then(|(at, id)| Some((at.parse().ok()?, id)));
            parts.ok_or_else(|| Refusal::of_field("cursor", "expected a page's `next_cursor`"))
        });
        let before: Option<(u64, &str)> = before.transpose()?;
        let words = search.q.as_deref().unwrap_or_default().to_lowercase();
        let mut query = RunQuery {
            after: before.map(|(at, id)| (at, id.to_owned())),
            words: words.split_whitespace().map(unquoted).collect(),
            limit: limit + 1,
            with_rows: true,
            ..self.filters(search)?
        };
        let mut page = Page { runs: Vec::new(), next_cursor: None };
        loop {
            let runs = self.list(&query).await?;
            for run in &runs {
                if page.runs.len() == limit {
                    page.next_cursor = query.after.map(|(at, id)| format!("{at}_{id}"));
                    return Ok(page);
                }
                page.runs.extend(self.listed(run, &query.words).await?);
                query.after = Some(run.place(query.order));
            }
            if runs.len() < query.limit {
                return Ok(page);
            }
        }
    }

    /// The store has only ruled runs out, so a search reads the journals of the rest.
    async fn listed(&self, run: &Listing, words: &[String]) -> Result<Option<Listed>, Error> {
        let Listing { summary: run, cost, row } = run;
        let error_of = |row: &Row| row.error(self.is_for_clients()).map(|it| self.told_of(it));
        let (status, row, error, text) = match row.as_deref().and_then(Row::parse) {
            Some(row) if words.is_empty() => {
                (run.status, row.clone(), error_of(&row), String::new())
            }
            _ => match self.history(&run.id).await {
                Ok(history) => {
                    let row = history.row();
                    let error = error_of(&row);
                    let text = (!words.is_empty()).then(|| history.searched_text(error.as_ref()));
                    (history.status(), row, error, text.unwrap_or_default())
                }
                Err(error) if error.code == Code::UnknownRun => return Ok(None),
                Err(error) if error.code == Code::Store => return Err(error),
                // One damaged run does not hide the others.
                Err(error) => {
                    let error = self.veiled(error);
                    let text = format!("{}\n{}\n{error}", run.id, run.agent_name).to_lowercase();
                    (run.status, Row::default(), Some(error), text)
                }
            },
        };
        Ok(words.iter().all(|word| text.contains(word)).then(|| Listed {
            run_id: run.id.clone(),
            agent_name: run.agent_name.clone(),
            status,
            started_at: timestamp(run.started_at),
            user: run.user.clone(),
            session_id: run.session.clone(),
            cost: self.sees_costs().then(|| (*cost).into()),
            duration_ms: row.duration_ms,
            preview: row.preview,
            usage: if self.sees_costs() { row.usage } else { Usage::default() },
            error,
        }))
    }
}
