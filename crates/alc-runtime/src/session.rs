//! What a run tells its session, each time that it comes to rest.

use alc_journal::sessions::Log;
use alc_journal::{Address, Ending, Exchange, Journal, Journals, Record};
use alc_ports::{Durability, Memory};
use tokio_util::sync::CancellationToken;

use crate::machine::{Flow, Machine, Mode, Stop};
use crate::replay::Replaying;
use crate::{Code, Failure};

impl Machine<'_> {
    pub(crate) async fn tell_session(
        &self,
        memory: &dyn Memory,
        ending: (Ending, String),
        now: u64,
    ) -> Result<(), Failure> {
        let Some(log) = Log::of(&self.start) else { return Ok(()) };
        let (history, mut carried) =
            (self.journal.snapshot(), std::mem::take(&mut self.bookmarks().carried));
        let seen =
            |it: &Exchange| self.bookmarks().witness.seen(self.for_rules(), history.records(), it);
        log.add(memory, &history, &carried, ending, seen, now).await?;
        (carried.calls, carried.said) = Default::default();
        self.bookmarks().carried = carried;
        Ok(())
    }
}

/// `None` for a run that is not at rest.
pub(crate) fn ending(flow: &Flow) -> Option<(Ending, String)> {
    match flow {
        Ok(answer) => Some((Ending::Answered, answer.to_text())),
        Err(Stop::Failed(failure)) => Some((Ending::Failed(failure.code), String::new())),
        Err(Stop::Paused(_)) => Some((Ending::Waiting, String::new())),
        Err(_) => None,
    }
}

/// What the run's models saw is found by a replay, which performs nothing.
async fn tell_of_cancelling(
    journal: &Journal,
    memory: &dyn Memory,
    now: u64,
) -> Result<(), Failure> {
    let (loaded, replaying) = (crate::run::program_of(journal)?, Replaying::ignoring_prompts());
    let machine =
        Machine::new(&loaded, journal, Mode::Replay(&replaying), CancellationToken::new());
    drop(Box::pin(machine.evaluate()).await);
    machine.tell_session(memory, (Ending::Failed(Code::Cancelled), String::new()), now).await
}

/// Ends a run for good, where it stands. Nobody may hold it. Cancelling it twice is no error.
pub async fn cancel(journals: &Journals, id: &str, by: &str, now: u64) -> Result<(), Failure> {
    let writer = journals.hold(id).await?;
    let (event, start) = {
        let history = writer.journal().history();
        (history.cancelling(by), history.start().clone())
    };
    let ending = async {
        let Some(event) = event? else { return Ok(()) };
        if Log::of(&start).is_some() {
            match tell_of_cancelling(writer.journal(), &**journals.store(), now).await {
                Err(failure) if failure.code == Code::Store => return Err(failure),
                // A run whose program or session is damaged can still be cancelled.
                _ => {}
            }
        }
        writer.append(Record::new(Address::root(), now, event), Durability::Synced).await
    };
    let result = ending.await;
    writer.release().await;
    result
}
