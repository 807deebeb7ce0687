//! Ends a run for good, where it stands.

use crate::journal::{Event, History, Journal, Record};
use crate::{Code, Failure};
use alc_ports::{Durability, Store};

/// Nobody may hold the run. Cancelling it twice is no error.
pub async fn cancel(store: &dyn Store, id: &str, by: &str, now: u64) -> Result<(), Failure> {
    let lease = store.acquire(id).await?;
    let history = match store.read(id).await.and_then(|run| History::decode(&run.records)) {
        Ok(history) => history,
        Err(failure) => {
            lease.release().await;
            return Err(failure);
        }
    };
    let is_due = is_due(&history);
    let journal = Journal::new(history, Some(lease));
    let result = match is_due {
        Ok(true) => {
            let failure = Failure::new(Code::Cancelled, format!("{by} cancelled the run"));
            let event = Event::Finished(Err(failure));
            let record = Record { path: String::new(), at: now, request: String::new(), event };
            journal.append(record, Durability::Synced).await
        }
        other => other.map(drop),
    };
    journal.release().await;
    result
}

fn is_due(history: &History) -> Result<bool, Failure> {
    let refuse = |message: String| Err(Failure::new(Code::NotCancellable, message));
    match (history.result(), history.open_intents("").next()) {
        (Some(Err(failure)), _) if failure.code == Code::Cancelled => Ok(false),
        (Some(_), _) => refuse("the run has already finished".to_owned()),
        _ if history.is_rolling_back() => refuse("the run is being rolled back".to_owned()),
        (None, Some((_, call))) => refuse(format!(
            "nobody knows whether the call of `{}` happened: answer that first",
            call.name
        )),
        (None, None) => Ok(true),
    }
}
