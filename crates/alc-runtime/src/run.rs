//! A run that this process holds. Everything that drives a run goes through [`Run::advance`].

use std::sync::Arc;
use std::sync::atomic::Ordering;

use alc_ir::{Endpoint, Loaded, Value};
use alc_journal::{Address, Answer, Ending, Event, History, Journals, Record, Writer};
use alc_ports::Durability;
use tokio_util::sync::CancellationToken;

use crate::bookmarks::Bookmarks;
use crate::eval::MAX_STEPS;
use crate::machine::{Flow, Machine, Mode, Stop};
use crate::{Code, Failure, Ports};

/// Where a run stands when [`Run::advance`] returns.
#[derive(Clone, Debug, PartialEq)]
pub enum Advanced {
    Done(Result<Value, Failure>),
    /// Its history says for what.
    Paused,
    /// It was told to stop, or is parked until the time that its history gives. It can be resumed.
    Interrupted,
}

pub struct Run {
    loaded: Arc<Loaded>,
    writer: Writer,
    bookmarks: Bookmarks,
    /// For a caller that will wake the run: it is parked when all it has to do is to wait for this
    /// many milliseconds or more.
    pub parks_after: Option<u64>,
}

pub(crate) fn program_of(journal: &alc_journal::Journal) -> Result<Arc<Loaded>, Failure> {
    journal.snapshot().program(journal.bundle())
}

impl Run {
    /// Adds a new run, a fork or an imported run to the store. It began with the program `first`.
    pub async fn adopt(
        journals: &Journals,
        first: Arc<Loaded>,
        history: History,
    ) -> Result<Run, Failure> {
        let loaded = match history.moved_to() {
            Some(_) => history.program(first.bundle())?,
            None => history.check_against(&first).map(|()| first.clone())?,
        };
        let writer = journals.create(&first, history).await?;
        Ok(Run { loaded, writer, bookmarks: Bookmarks::default(), parks_after: None })
    }

    pub async fn open(journals: &Journals, id: &str) -> Result<Run, Failure> {
        let writer = journals.hold(id).await?;
        let afresh = || Ok((program_of(writer.journal())?, Bookmarks::default()));
        // Another process may have moved the run since this one left it.
        let hash = writer.journal().history().start().program_hash.clone();
        let kept: Option<(Arc<Loaded>, Bookmarks)> = writer.journal().take_kept();
        match kept.filter(|kept| kept.0.hash() == hash).map_or_else(afresh, Ok) {
            Ok((loaded, bookmarks)) => Ok(Run { loaded, writer, bookmarks, parks_after: None }),
            Err(failure) => {
                writer.release().await;
                Err(failure)
            }
        }
    }

    /// A run's program and journal, without holding it.
    pub async fn read(
        journals: &Journals,
        id: &str,
    ) -> Result<(Arc<Loaded>, Arc<History>), Failure> {
        let journal = journals.read(id).await?;
        Ok((program_of(&journal)?, journal.snapshot()))
    }

    pub fn loaded(&self) -> &Arc<Loaded> {
        &self.loaded
    }

    pub fn history<T>(&self, read: impl FnOnce(&History) -> T) -> T {
        read(&self.writer.journal().history())
    }

    /// As [`alc_journal::Journal::snapshot`].
    pub fn snapshot(&self) -> Arc<History> {
        self.writer.journal().snapshot()
    }

    async fn append(&self, event: Option<Event>, now: u64) -> Result<(), Failure> {
        let Some(event) = event else { return Ok(()) };
        self.writer.append(Record::new(Address::root(), now, event), Durability::Synced).await
    }

    /// Answers the question with this id, or the only one.
    pub async fn answer(
        &mut self,
        id: Option<&str>,
        answer: Answer,
        by: &str,
        now: u64,
    ) -> Result<(), Failure> {
        let record = self.history(|history| history.answering(id, answer, by, now))?;
        self.writer.append(record, Durability::Synced).await
    }

    /// Lets a failed run go on from the steps that failed. `instead` is a model to take the place
    /// of all others, and the program with that change.
    pub async fn retry(
        &mut self,
        instead: Option<(Endpoint, &Loaded)>,
        now: u64,
    ) -> Result<(), Failure> {
        let (model, changed) = instead.unzip();
        let event =
            self.history(|history| history.retrying(changed.unwrap_or(&self.loaded), model))?;
        self.append(Some(event), now).await
    }

    /// From now on, the run's program is `loaded`, which `migration` holds.
    pub async fn migrate(
        &mut self,
        migration: alc_journal::Migration,
        loaded: Arc<Loaded>,
        now: u64,
    ) -> Result<(), Failure> {
        self.append(Some(Event::Migrated(migration.into())), now).await?;
        self.loaded = loaded;
        Ok(())
    }

    /// From now on, advancing the run undoes it.
    pub async fn begin_rollback(&mut self, now: u64) -> Result<(), Failure> {
        let is_due = !self.history(History::is_rolling_back);
        self.append(is_due.then_some(Event::RollbackBegan), now).await
    }

    /// Evaluates the program from its start, taking finished effects from the journal, until it
    /// is done or waits for a person. An error leaves the run as it was, to be opened again.
    pub async fn advance(
        &mut self,
        ports: &Ports,
        interrupt: &CancellationToken,
    ) -> Result<Advanced, Failure> {
        let (finished, rollback, revisions) =
            self.history(|it| (it.result().cloned(), it.rolling_back(), it.revisions()));
        if let (Some(result), None) = (&finished, rollback) {
            return Ok(Advanced::Done(result.clone()));
        }
        self.append(self.history(|it| it.renewed_bound(&self.loaded)), ports.clock.now()).await?;
        self.history(|history| ports.model.already_served(&history.served()));
        let (journal, mode) = (self.writer.journal(), Mode::Live(ports, &self.writer));
        let mut machine = Machine::new(&self.loaded, journal, mode, interrupt.child_token());
        machine.parks_after = self.parks_after;
        // The steps that bookmarks spare count too, and only a pass from the start can count them.
        let earlier = std::mem::take(&mut self.bookmarks);
        let is_sound = earlier.revisions == revisions && earlier.steps < MAX_STEPS / 2;
        *machine.bookmarks() =
            if is_sound { earlier } else { Bookmarks { revisions, ..Default::default() } };
        let flow = match rollback {
            None => Box::pin(machine.go_on(ports)).await,
            Some(number) => Box::pin(machine.roll_back(number, finished, ports)).await,
        };
        let (advanced, event) = match flow {
            Ok(value) => (Advanced::Done(Ok(value.clone())), Some(Event::Finished(Ok(value)))),
            Err(Stop::Failed(why)) => {
                (Advanced::Done(Err(why.clone())), Some(Event::Finished(Err(why))))
            }
            Err(Stop::Paused(questions)) => {
                self.bookmarks = std::mem::take(&mut machine.bookmarks());
                self.bookmarks.steps += machine.steps.load(Ordering::Relaxed);
                (Advanced::Paused, self.history(|history| history.pause(questions)))
            }
            Err(Stop::Aborted(failure)) => return Err(failure),
            Err(Stop::Cancelled) => {
                let time = machine
                    .stalls
                    .parked()
                    .filter(|it| self.history(History::wakes_at) != Some(*it));
                (Advanced::Interrupted, time.map(Event::Parked))
            }
        };
        // A rollback puts its own end on record.
        let is_due = rollback.is_none() || !matches!(advanced, Advanced::Done(_));
        self.append(event.filter(|_| is_due), ports.clock.now()).await.map(|()| advanced)
    }

    pub async fn close(self) {
        self.writer.journal().keep((self.loaded, self.bookmarks));
        self.writer.release().await;
    }
}

impl Machine<'_> {
    async fn go_on(&self, ports: &Ports) -> Flow {
        self.recover(ports).await?;
        let flow = self.evaluate().await;
        if let Some(ending) = self.start.thread.as_ref().and_then(|_| crate::session::ending(&flow))
        {
            let told = self.tell_session(&*ports.memory, ending, ports.clock.now()).await;
            told.map_err(|failure| self.abort(failure))?;
        }
        flow
    }

    async fn roll_back(
        &self,
        number: u64,
        finished: Option<Result<Value, Failure>>,
        ports: &Ports,
    ) -> Flow {
        self.recover(ports).await?;
        let (report, root) = (self.undo_all(number, ports).await?, Address::root());
        let ending = (Ending::RolledBack, String::new());
        let told = self.tell_session(&*ports.memory, ending, ports.clock.now()).await;
        told.map_err(|failure| self.abort(failure))?;
        let cut_short =
            Failure::new(Code::RolledBack, "the run was rolled back before it finished");
        let result = finished.clone().unwrap_or(Err(cut_short));
        if finished.is_none() {
            self.append_at(root, "", Event::Finished(result.clone()), Durability::Written).await?;
        }
        self.append_at(root, "", Event::RolledBack(report), Durability::Synced).await?;
        Ok(result?)
    }
}
