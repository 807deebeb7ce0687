//! Whether a run is of the same work as a program, so that a batch or an evaluation can go on.

use alc_ir::{Program, Value, sha256_hex};
use alc_ports::Policy;

use super::starting::Prepared;
use super::{Engine, stored_settings};

use crate::wiring::Settings;
use crate::{Error, servers};

/// A hash of all that decides what a run does with its input. Prices, places in the source,
/// folders and the release of alc play no part.
fn identity(
    program: &Program,
    entry: &str,
    deps: &Value,
    settings: &Settings,
    policy: &Policy,
) -> String {
    let parts = (program.identity(), entry, deps, &settings.script, &settings.bindings, policy);
    sha256_hex(serde_json::to_string(&parts).unwrap_or_default())
}

impl Engine {
    fn identity_with(&self, prepared: &Prepared, program: &Program) -> String {
        let given = self.options.deps.clone().unwrap_or_else(Value::empty_record);
        let given = crate::without_secrets(program, &given);
        let deps = prepared.entry.deps.conform(&given).unwrap_or(given);
        identity(program, &prepared.entry.name, &deps, &prepared.settings, &prepared.policy)
    }

    /// What the ids of a batch's or an evaluation's runs are made from.
    pub fn identity(&self, prepared: &Prepared) -> String {
        self.identity_with(prepared, prepared.loaded.program())
    }

    /// Another release may have made the run's id otherwise, so its stored program decides.
    pub async fn is_run_of(&self, id: &str, prepared: &Prepared) -> Result<bool, Error> {
        let (stored, history) = self.read(id).await?;
        let (start, settings) = (history.start(), stored_settings(&history)?);
        let mut program = prepared.loaded.program().clone();
        let own = identity(stored.program(), &start.entry, &start.deps, &settings, &start.policy);
        Ok(servers::relink(&mut program, stored.program()).is_ok()
            && own == self.identity_with(prepared, &program))
    }
}
