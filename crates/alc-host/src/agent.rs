//! An entry point that is served.

use std::sync::Arc;

use alc_engine::Prepared;
use alc_engine::trace::Limit;
use alc_engine::{Engine, Error};
use alc_ir::{Bounds, Entry, Program};
use serde_json::value::RawValue;

/// An agent or a workflow.
pub struct Agent {
    pub(crate) engine: Arc<Engine>,
    pub(crate) prepared: Prepared,
    /// Before any flag has changed it. A run that moves to it keeps its own flags.
    pub(crate) written: Arc<Program>,
}

impl Agent {
    pub(crate) fn new(
        engine: Arc<Engine>,
        written: Arc<Program>,
        name: &str,
    ) -> Result<Agent, Error> {
        let prepared = engine.prepare(Program::clone(&written), Some(name))?;
        engine.check(&prepared, false)?;
        Ok(Agent { engine, prepared, written })
    }

    pub fn name(&self) -> &str {
        &self.entry().name
    }

    pub fn description(&self) -> &str {
        &self.entry().description
    }

    /// JSON Schema, with its properties in the order in which the program declares them.
    pub fn input_schema(&self) -> Box<RawValue> {
        schema(&self.entry().input)
    }

    pub fn output_schema(&self) -> Box<RawValue> {
        schema(&self.entry().output)
    }

    pub fn deps_schema(&self) -> Box<RawValue> {
        schema(&self.entry().deps)
    }

    /// The most that one run can use.
    pub fn bound(&self) -> Limit {
        let bound = Bounds::new(self.program()).of(self.entry().function);
        bound.within(self.prepared.policy.budget).into()
    }

    /// The most that one run can do with nobody asked, for each tool with a side effect.
    pub fn unattended(&self) -> Vec<alc_engine::Unattended> {
        self.prepared.unattended([self.entry()]).remove(0)
    }

    /// Whether a run of it can be part of a session.
    pub fn takes_sessions(&self) -> bool {
        let in_session = self.prepared.for_request(Some("any".to_owned()), String::new());
        self.engine.check(&in_session, false).is_ok()
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.prepared.entry
    }

    pub(crate) fn program(&self) -> &Program {
        self.prepared.loaded.program()
    }
}

pub(crate) fn schema(ty: &alc_ir::Type) -> Box<RawValue> {
    RawValue::from_string(ty.json_schema()).expect("a schema is JSON")
}
