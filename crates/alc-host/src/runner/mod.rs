//! Where a run is advanced, once it is on record.

mod direct;
mod job;

use alc_engine::Error;
use async_trait::async_trait;

use crate::Service;
pub(crate) use direct::Direct;
pub use job::{Job, Rest, Ticket};

/// The service puts every start, answer and cancellation on record itself. A runner only sees to
/// it that [`Job::advance`] is called somewhere, for as long as the run has something to do.
#[async_trait]
pub trait Runner: Send + Sync + 'static {
    /// The run is new, or has been given an answer. To advance it in another process, release the
    /// job, and call [`Service::take`] there.
    async fn wake(&self, job: Job) -> Result<(), Error>;

    /// Whether a job is advanced by the process that made it, which alone has its secret deps.
    fn advances_here(&self) -> bool {
        true
    }

    /// The run is to be cancelled, so whoever advances it must stop at a safe point and let it go.
    /// The service does that for the jobs of this process. It may ask more than once.
    async fn halt(&self, _id: &str) -> Result<(), Error> {
        Ok(())
    }

    /// Takes up the runs that another process left, and wakes those whose deadlines pass: see
    /// [`Service::due`]. It is dropped when the service drains.
    async fn tend(&self, service: &Service);
}
