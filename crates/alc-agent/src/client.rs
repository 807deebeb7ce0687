//! A program that is ready for any number of runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use alc_engine::{Prepared, Program};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Engine, Error, Options, Run};

/// Reads its program, its script and its policy once, and keeps its store and its connections open.
/// Its clones share all of those.
#[derive(Clone)]
pub struct Client {
    engine: Arc<Engine>,
    bundle: &'static str,
    prepared: Arc<Mutex<HashMap<String, Prepared>>>,
    session: Option<String>,
}

impl Client {
    pub fn new(engine: Engine, bundle: &'static str) -> Client {
        Client { engine: Arc::new(engine), bundle, prepared: Arc::default(), session: None }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// One whose runs carry on the conversation with this id.
    #[must_use]
    pub fn session(&self, id: impl Into<String>) -> Client {
        Client { session: Some(id.into()), ..self.clone() }
    }

    fn prepare(&self, entry: &str) -> Result<Prepared, Error> {
        let mut known = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(entry) {
            let program = Program::from_bundle(self.bundle.as_bytes())?;
            known.insert(entry.to_owned(), self.engine.0.prepare(program, Some(entry))?);
        }
        let prepared = &known[entry];
        Ok(self
            .session
            .clone()
            .map_or_else(|| prepared.clone(), |id| prepared.in_session(Some(id))))
    }

    /// Runs an entry point until it is done, fails or pauses.
    pub async fn run<O: DeserializeOwned>(
        &self,
        entry: &str,
        deps: Option<impl Serialize>,
        input: &impl Serialize,
    ) -> Result<Run<O>, Error> {
        let engine =
            self.engine.0.adjusted(|options| deps.into_iter().fold(options, Options::deps));
        engine.run_prepared(&self.prepare(entry)?, input).await
    }
}
