//! Decides whether a call keeps its rules, and whether it could leak.
//!
//! It is pure. A [`Witness`] follows a run's records, and gives a [`Judgement`] of a call that is
//! about to be made. The runtime asks the person, and the store, and puts the decision on record.

mod corpus;
mod counts;
mod fetches;
mod judgement;
mod parts;
mod private;
mod sightings;
mod sources;
mod witness;
mod words;

pub use judgement::{Call, Judgement};
pub use witness::{Run, Witness};
