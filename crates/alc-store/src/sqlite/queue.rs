//! Writes that wait for the writer. Those that wait together are committed together, with one sync.

use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::fault::Fault;
use super::writer::Writer;

/// With fewer runs than this at work, a sync waits for none of the others.
const CROWD: usize = 4;
/// It waits for as long as more writes keep coming, but not for long.
pub(super) const LULL: Duration = Duration::from_micros(400);
const LONGEST_WAIT: Duration = Duration::from_millis(5);

trait Work: Send {
    fn run(&mut self, tables: &Connection) -> Result<(), Fault>;

    fn finish(self: Box<Self>, committed: Result<(), Fault>);
}

struct Asked<T, F> {
    work: F,
    result: Option<T>,
    reply: oneshot::Sender<Result<T, Fault>>,
}

impl<T: Send, F: Fn(&Connection) -> Result<T, Fault> + Send> Work for Asked<T, F> {
    fn run(&mut self, tables: &Connection) -> Result<(), Fault> {
        (self.work)(tables).map(|result| self.result = Some(result))
    }

    fn finish(self: Box<Self>, committed: Result<(), Fault>) {
        // The work may hold a run's lock, which whoever hears of it expects to be their own.
        let Asked { work, result, reply } = *self;
        drop(work);
        committed.map(|()| result).transpose().map(|result| reply.send(result));
    }
}

pub(super) struct Write {
    work: Box<dyn Work>,
    syncs: bool,
    since: Instant,
    ending: Option<Result<(), Fault>>,
}

impl Write {
    pub(super) fn new<T: Send + 'static>(
        syncs: bool,
        work: impl Fn(&Connection) -> Result<T, Fault> + Send + 'static,
    ) -> (Write, oneshot::Receiver<Result<T, Fault>>) {
        let (reply, heard) = oneshot::channel();
        let work = Box::new(Asked { work, result: None, reply });
        (Write { work, syncs, since: Instant::now(), ending: None }, heard)
    }

    pub(super) fn reply(self) {
        self.ending.into_iter().zip([self.work]).for_each(|(ending, work)| work.finish(ending));
    }
}

/// Whether more of the `runs` that are held may soon join these writes in their sync.
pub(super) fn may_gain_company(writes: &[Write], runs: usize) -> bool {
    runs >= CROWD
        && writes.len() < runs
        && writes.iter().any(|write| write.syncs)
        && writes[0].since.elapsed() < LONGEST_WAIT
}

pub(super) fn commit(writes: &mut [Write], writer: &mut Writer) {
    let Some(since) = writes.first().map(|write| write.since) else { return };
    let syncs = writes.iter().any(|write| write.syncs);
    let all = |tables: &Connection| writes.iter_mut().try_for_each(|write| write.work.run(tables));
    match (writer.transact(syncs, since, all), writes) {
        (Ok(()), writes) => writes.iter_mut().for_each(|write| write.ending = Some(Ok(()))),
        (Err(fault), [only]) => only.ending = Some(Err(fault)),
        // One that is refused, or does not fit, must not fail the others.
        (Err(_), writes) => writes.chunks_mut(1).for_each(|alone| commit(alone, writer)),
    }
}
