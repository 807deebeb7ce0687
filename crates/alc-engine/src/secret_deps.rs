//! Deps with `:secret #t`. A run stores a mask in the place of each, and its program sees only that.
//! The value stays in the engine that was given it, which hands it to the tools that take it.

use alc_ir::{Program, Tool, Value};
use alc_journal::Start;
use alc_ports::Code;

use crate::{Error, Options};

#[derive(Clone, Default)]
pub(crate) struct SecretDeps {
    /// Each of the program's, with its value if the options have one.
    given: Vec<(String, Option<String>)>,
}

fn label(name: &str) -> String {
    format!("deps.{name}")
}

/// `deps` as a run stores them. A secret that is no string is left for its type to refuse.
pub fn without_secrets(program: &Program, deps: &Value) -> Value {
    let masks = program.secret_deps.iter().filter_map(|name| {
        deps.get(name)?.as_str()?;
        Some((name.as_str(), format!("[secret.{}]", label(name)).into()))
    });
    deps.as_record().map_or_else(|| deps.clone(), |fields| fields.with(masks))
}

impl SecretDeps {
    pub(crate) fn of(program: &Program, options: &Options) -> SecretDeps {
        let value = |name| Some(options.deps.as_ref()?.get(name)?.as_str()?.to_owned());
        let given = program.secret_deps.iter().map(|name| (name.clone(), value(name)));
        SecretDeps { given: given.collect() }
    }

    /// For a redactor.
    pub(crate) fn labelled(&self) -> impl Iterator<Item = (String, String)> {
        self.given.iter().filter_map(|(name, value)| Some((label(name), value.clone()?)))
    }

    /// The other deps, in which no secret may stand.
    pub(crate) fn others(&self, deps: &Value) -> Value {
        let is_other = |name: &str| self.given.iter().all(|secret| secret.0 != name);
        Value::record(deps.fields().filter(|it| is_other(it.0)).map(|(k, v)| (k, v.clone())))
    }

    /// Only those that the run began with, since it can need no other.
    pub(crate) fn within(mut self, start: &Start) -> SecretDeps {
        self.given.retain(|(name, _)| start.deps.get(name).is_some_and(|mask| !mask.is_null()));
        self
    }

    pub(crate) fn lacking(&self, tool: &Tool) -> Vec<String> {
        let lacking = self.given.iter().filter(|it| it.1.is_none() && tool.takes_dep(&it.0));
        lacking.map(|it| it.0.clone()).collect()
    }

    /// `deps`, with the value of each secret that is `wanted`.
    pub(crate) fn revealed(&self, deps: &Value, wanted: impl Fn(&str) -> bool) -> Value {
        let wanted = self.given.iter().filter(|secret| wanted(&secret.0));
        let values = wanted.filter_map(|(name, it)| Some((name.as_str(), it.as_deref()?.into())));
        match deps.as_record() {
            Some(fields) if !self.given.is_empty() => fields.with(values),
            _ => deps.clone(),
        }
    }

    /// Fails unless it has each of these.
    pub(crate) fn check(&self, names: &[String]) -> Result<(), Error> {
        let is_given = |name: &String| self.given.iter().any(|it| it.0 == *name && it.1.is_some());
        let Some(name) = names.iter().find(|name| !is_given(name)) else { return Ok(()) };
        let message = format!("the run needs its secret `{name}` again: give it in the deps");
        Err(Error::new(Code::InvalidInput, message))
    }
}
