//! Where evaluation stood when a run paused, so that the same process need not go over all of it
//! again for each answer. They only spare work: without them the journal leads to the same place.

use std::collections::HashMap;

use alc_ir::Value;
use alc_ir::evaluator::RoundsDone;
use alc_journal::{Address, Carried};

use crate::harness::PausedAgent;

#[derive(Default)]
pub(crate) struct Bookmarks {
    pub(crate) repetitions: HashMap<Address, RoundsDone>,
    /// For each branch that has begun, its value, or the questions that it waits on.
    pub(crate) branches: HashMap<Address, Vec<Result<Value, Vec<Address>>>>,
    pub(crate) agents: HashMap<Address, Box<PausedAgent>>,
    pub(crate) answers: HashMap<Address, Value>,
    pub(crate) carried: Carried,
    pub(crate) witness: alc_rules::Witness,
    /// How many retries and moves the journal held. Another voids all of these.
    pub(crate) revisions: usize,
    /// The steps of all the passes that made them.
    pub(crate) steps: u64,
}
