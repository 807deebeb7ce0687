//! Whether a run can be ended for good, where it stands.

use crate::{Address, Code, Event, Failure, History};

impl History {
    /// What ends the run. `None` if it has been cancelled already.
    pub fn cancelling(&self, by: &str) -> Result<Option<Event>, Failure> {
        let refuse = |message: String| Err(Failure::new(Code::NotCancellable, message));
        match (self.result(), self.open_intents(Address::root()).next()) {
            (Some(Err(failure)), _) if failure.code == Code::Cancelled => Ok(None),
            (Some(_), _) => refuse("the run has already finished".to_owned()),
            _ if self.is_rolling_back() => refuse("the run is being rolled back".to_owned()),
            (None, Some((_, call))) => refuse(format!(
                "nobody knows whether the call of `{}` happened: answer that first",
                call.name
            )),
            (None, None) => {
                let failure = Failure::new(Code::Cancelled, format!("{by} cancelled the run"));
                Ok(Some(Event::Finished(Err(failure))))
            }
        }
    }
}
