//! Retries and moves of many runs.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use alc_ir::{Program, Value};
use alc_journal::trace::Limit;
use alc_journal::{History, Row};
use alc_ports::{Clock, Code, RunQuery, Status, SystemClock};
use futures_util::{StreamExt, future, stream};
use serde::Serialize;

use super::{Engine, stored_settings};
use crate::Error;

/// Which runs to retry or to move, and how. By default all of them, one at a time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only those that failed or paused this long ago at most.
    pub since: Option<Duration>,
    pub agent: Option<String>,
    pub user: Option<String>,
    /// Only the failed ones, or only the paused ones.
    pub status: Option<Status>,
    pub concurrency: Option<NonZeroUsize>,
    /// Lists them, and changes nothing.
    pub dry_run: bool,
}

/// One of many runs, as it now stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mended {
    pub run_id: String,
    pub status: Status,
    /// In a dry run of a move, the one that it would get.
    pub bound: Option<Limit>,
    /// Why it was left as it was.
    pub error: Option<Error>,
}

impl Mended {
    fn of(history: &History, error: Option<Error>) -> Mended {
        let (run_id, bound) =
            (history.start().run_id.clone(), history.bounds().map(|it| it.0.into()));
        Mended { run_id, status: history.status(), bound, error }
    }
}

impl Engine {
    /// The oldest first. A run that a kill cut short while it was being mended is among them.
    async fn selected(
        &self,
        statuses: &[Status],
        selection: &Selection,
        is_wanted: impl Fn(&History) -> bool,
    ) -> Result<Vec<Mended>, Error> {
        let age = selection.since.map_or(u128::MAX, |age| age.as_millis());
        let earliest = SystemClock.now().saturating_sub(age.try_into().unwrap_or(u64::MAX));
        let (journals, mut found) = (self.journals(false).await?, Vec::new());
        let wanted =
            statuses.iter().copied().filter(|it| selection.status.is_none_or(|own| own == *it));
        for status in wanted.chain([Status::Pending]) {
            let (agent, user, status) =
                (selection.agent.clone(), selection.user.clone(), Some(status));
            let query = RunQuery { agent, user, status, with_rows: true, ..RunQuery::default() };
            for listed in journals.store().list(&query).await? {
                let (id, started_at) = (&listed.summary.id, listed.summary.started_at);
                let is_recent = |row: Row| started_at.saturating_add(row.duration_ms) >= earliest;
                if !listed.row.as_deref().and_then(Row::parse).is_none_or(is_recent) {
                    continue;
                }
                let history = match journals.read(id).await {
                    Ok(journal) => journal.snapshot(),
                    Err(error) if error.code == Code::UnknownRun => continue,
                    Err(error) if error.code == Code::Store => return Err(error),
                    Err(error) => {
                        let (run_id, status) = (id.clone(), listed.summary.status);
                        let damaged = Mended { run_id, status, bound: None, error: Some(error) };
                        found.push((started_at, damaged));
                        continue;
                    }
                };
                let is_due = history.status() != Status::Pending || history.is_being_mended();
                if is_due && is_recent(history.row()) && is_wanted(&history) {
                    found.push((started_at, Mended::of(&history, None)));
                }
            }
        }
        found.sort_by(|a, b| (a.0, &a.1.run_id).cmp(&(b.0, &b.1.run_id)));
        found.dedup_by(|a, b| a.1.run_id == b.1.run_id);
        Ok(found.into_iter().map(|it| it.1).collect())
    }

    /// The failed runs that could end otherwise. In a dry run, those that lack a tool have an error.
    pub async fn due_for_retry(&self, selection: &Selection) -> Result<Vec<Mended>, Error> {
        let is_wanted = |it: &History| it.can_be_retried() || it.is_being_mended();
        let mut due = self.selected(&[Status::Failed], selection, is_wanted).await?;
        // A real retry finds that out for itself.
        for run in due.iter_mut().filter(|run| selection.dry_run && run.error.is_none()) {
            run.error = self.check_tools_of(&run.run_id).await.err();
        }
        Ok(due)
    }

    async fn check_tools_of(&self, id: &str) -> Result<(), Error> {
        let (loaded, history) = self.read(id).await?;
        let (program, entry) = (loaded.program(), loaded.entry(&history.start().entry)?);
        let settings = stored_settings(&history)?.relocated(&self.options)?;
        self.check_tools(program, program.reach(entry.function).tools, &settings)
    }

    /// The paused and failed runs of the program's entry points that have another program. Those
    /// that cannot move have an error.
    pub async fn due_for_move(
        &self,
        program: &Program,
        selection: &Selection,
    ) -> Result<Vec<Mended>, Error> {
        let is_wanted =
            |it: &History| program.entry(&it.start().entry).is_some() && !it.was_called_off();
        let (at_rest, mut due) = ([Status::HumanRequired, Status::Failed], Vec::new());
        for mut run in self.selected(&at_rest, selection, is_wanted).await? {
            let is_at_rest = at_rest.contains(&run.status);
            match self.migration(&run.run_id, program).await {
                Ok(planned) if !planned.is_needed && is_at_rest => continue,
                Ok(planned) => run.bound = Some(planned.bound),
                Err(_) if !is_at_rest => continue,
                Err(error) => run.error = Some(error),
            }
            due.push(run);
        }
        Ok(due)
    }

    /// Takes each of those runs further with `mend`, and tells `hear` of it. Once the engine is
    /// interrupted, it begins no more.
    pub async fn mend_each<F: Future<Output = Result<(), Error>>>(
        &self,
        due: Vec<Mended>,
        selection: &Selection,
        mend: impl Fn(String) -> F,
        hear: impl Fn(&Mended),
    ) -> Vec<Mended> {
        let (mend, hear) = (&mend, &hear);
        let one = |(position, run): (usize, Mended)| async move {
            let run = if selection.dry_run || run.error.is_some() {
                run
            } else {
                match mend(run.run_id.clone()).await {
                    // Whoever began to mend it is still at work.
                    Err(it) if it.code == Code::RunBusy && run.status == Status::Pending => {
                        return None;
                    }
                    Err(error) if error.code == Code::UnknownRun => return None,
                    mended => match self.history(&run.run_id).await {
                        Ok(history) => Mended::of(&history, mended.err()),
                        Err(error) => Mended { error: Some(error), ..run },
                    },
                }
            };
            hear(&run);
            Some((position, run))
        };
        let width = selection.concurrency.map_or(1, NonZeroUsize::get);
        let begun =
            stream::iter(due).enumerate().take_while(|_| future::ready(!self.is_interrupted()));
        let done: Vec<_> = begun.map(one).buffer_unordered(width).collect().await;
        let mut done = Vec::from_iter(done.into_iter().flatten());
        done.sort_by_key(|it| it.0);
        done.into_iter().map(|it| it.1).collect()
    }

    /// Retries each failed run that could end otherwise.
    pub async fn retry_failed(
        &self,
        selection: &Selection,
        hear: impl Fn(&Mended),
    ) -> Result<Vec<Mended>, Error> {
        let due = self.due_for_retry(selection).await?;
        let retry = |id: String| async move { Box::pin(self.retry::<Value>(&id)).await.map(drop) };
        Ok(self.mend_each(due, selection, retry, hear).await)
    }

    /// Moves each paused or failed run of the program's entry points to it.
    pub async fn migrate_all(
        &self,
        program: &Arc<Program>,
        selection: &Selection,
        hear: impl Fn(&Mended),
    ) -> Result<Vec<Mended>, Error> {
        let due = self.due_for_move(program, selection).await?;
        let migrate = |id: String| async move {
            Box::pin(self.migrate::<Value>(&id, program)).await.map(drop)
        };
        Ok(self.mend_each(due, selection, migrate, hear).await)
    }
}
