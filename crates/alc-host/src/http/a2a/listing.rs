//! `ListTasks`.

use alc_engine::{Code, Value};
use alc_journal::Row;
use alc_ports::RunQuery;
use serde::Deserialize;
use serde_json::json;

use super::fault::Fault;
use super::methods::Caller;
use super::task::{STATES, Task, context_of, object, state_of};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Listing {
    context_id: String,
    status: Option<String>,
    status_timestamp_after: Option<String>,
    page_size: Option<usize>,
    page_token: String,
    history_length: Option<u32>,
    include_artifacts: bool,
}

fn millis(time: &str) -> Option<i64> {
    time.parse().ok().map(jiff::Timestamp::as_millisecond)
}

impl Caller<'_> {
    /// The order and the total that A2A asks for take a look at each of the agent's runs.
    pub(super) async fn list(&self, asked: Listing) -> Result<Value, Fault> {
        let wrong = |field: &str, wanted| Fault::invalid(format!("`{field}`: expected {wanted}"));
        let size = Some(asked.page_size.unwrap_or(50)).filter(|size| (1..=100).contains(size));
        let size = size.ok_or_else(|| wrong("pageSize", "1 to 100"))?;
        let state = asked.status.as_deref().filter(|state| *state != "TASK_STATE_UNSPECIFIED");
        if state.is_some_and(|state| !STATES.contains(&state)) {
            return Err(wrong("status", "a state such as TASK_STATE_WORKING"));
        }
        let since = asked.status_timestamp_after.as_deref().map_or(Some(i64::MIN), millis);
        let since = since.ok_or_else(|| wrong("statusTimestampAfter", "a time in RFC 3339"))?;
        let before = match asked.page_token.split_once('_').map(|(at, id)| (at.parse(), id)) {
            Some((Ok(at), id)) => (at, id.to_owned()),
            None if asked.page_token.is_empty() => (i64::MAX, String::new()),
            _ => return Err(wrong("pageToken", "a page's `nextPageToken`")),
        };

        let mut found = Vec::new();
        let agent = Some(self.agent.name().to_owned());
        let query = RunQuery { agent, with_rows: true, ..RunQuery::default() };
        for alc_ports::Listing { summary: run, row, .. } in self.service.list(&query).await? {
            let row = match row.as_deref().and_then(Row::parse) {
                Some(row) => row,
                None => match self.service.history(&run.id).await {
                    Ok(history) => history.row(),
                    Err(error) if error.code == Code::Store => return Err(error.into()),
                    // One run that is damaged, or was just pruned, does not hide the others.
                    Err(_) => continue,
                },
            };
            let at = (run.started_at + row.duration_ms) as i64;
            if at >= since
                && state.is_none_or(|state| state == state_of(run.status, row.error(true)))
                && (asked.context_id.is_empty() || asked.context_id == context_of(&run.id, &row))
            {
                found.push((at, run.id));
            }
        }
        let total = found.len();
        found.retain(|place| *place < before);
        found.sort_by(|a, b| b.cmp(a));
        let last = found.get(size).map(|_| &found[size - 1]);
        let next = last.map(|(at, id)| format!("{at}_{id}")).unwrap_or_default();
        let mut tasks = Vec::new();
        for (_, id) in found.iter().take(size) {
            let task = Task::of(self.service, &*self.service.history(id).await?);
            tasks.push(task.shown(asked.history_length, asked.include_artifacts));
        }
        let own = json!({"nextPageToken": next, "pageSize": size, "totalSize": total});
        Ok(object(own, [("tasks", Value::list(tasks))]))
    }
}
