//! The failures that every store gives in the same words.

use std::fmt::Display;

use alc_ports::{Code, Failure};

use crate::FORMAT_VERSION;

pub(crate) fn unknown(id: &str) -> Failure {
    Failure::new(Code::UnknownRun, format!("the store has no run `{id}`"))
}

pub(crate) fn exists(id: &str) -> Failure {
    Failure::new(Code::RunExists, format!("the store already has a run `{id}`"))
}

pub(crate) fn busy(id: &str) -> Failure {
    Failure::new(Code::RunBusy, format!("the run `{id}` is held by someone who is advancing it"))
}

pub(crate) fn lost(id: &str) -> Failure {
    Failure::new(Code::RunBusy, format!("the run `{id}` has passed to another holder"))
}

pub(crate) fn out_of_order(id: &str, seq: impl Display) -> Failure {
    let message = format!("record {seq} is not the next in the journal of `{id}`: resume the run");
    Failure::new(Code::Store, message)
}

pub(crate) fn damaged(store: impl Display, why: impl Display) -> Failure {
    Failure::new(Code::StoreDamaged, format!("the store {store} is damaged or is not alc's: {why}"))
}

pub(crate) fn incomplete(store: impl Display, id: &str) -> Failure {
    damaged(store, format_args!("part of the run `{id}` is missing"))
}

pub(crate) fn unavailable(store: impl Display, why: impl Display) -> Failure {
    Failure::new(Code::Store, format!("cannot use the store {store}: {why}"))
}

pub(crate) fn newer(store: impl Display, version: impl Display) -> Failure {
    let message = format!(
        "the store {store} is of version {version}, and this alc reads up to version \
         {FORMAT_VERSION}: upgrade alc"
    );
    Failure::new(Code::NewerFormat, message)
}
