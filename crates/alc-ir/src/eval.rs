//! A `define-eval`: how to run a case, and how to score its answer.

use serde::{Deserialize, Serialize};

use crate::{Entry, Type, Usd};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Eval {
    pub name: String,
    /// Relative to the program's folder.
    pub dataset: String,
    /// The fields that every case must have. Its other columns are kept as they are.
    pub columns: Type,
    /// Takes a case.
    pub run: Entry,
    /// Takes a record of `answer` and `case`. Gives a bool, a number, or a record with one of them
    /// as `pass` or `score` and, if it likes, a `reason`.
    pub score: Entry,
    /// The least score that passes a case.
    pub pass_mark: f64,
    /// The least share of cases that must pass.
    pub threshold: Option<f64>,
    pub concurrency: Option<u32>,
    pub budget: Option<Usd>,
}
