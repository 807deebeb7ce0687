//! Ends a run for good, where it stands.

use alc_ports::Durability;

use crate::{Address, Code, Event, Failure, History, Journals, Record};

/// Nobody may hold the run. Cancelling it twice is no error.
pub async fn cancel(journals: &Journals, id: &str, by: &str, now: u64) -> Result<(), Failure> {
    let writer = journals.hold(id).await?;
    let is_due = is_due(&writer.journal().history());
    let result = match is_due {
        Ok(true) => {
            let failure = Failure::new(Code::Cancelled, format!("{by} cancelled the run"));
            let record = Record::new(Address::root(), now, Event::Finished(Err(failure)));
            writer.append(record, Durability::Synced).await
        }
        other => other.map(drop),
    };
    writer.release().await;
    result
}

fn is_due(history: &History) -> Result<bool, Failure> {
    let refuse = |message: String| Err(Failure::new(Code::NotCancellable, message));
    match (history.result(), history.open_intents(Address::root()).next()) {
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
