//! The deps that come with a caller, and not with what it asks.

use alc_engine::{Code, Value, from_text};
use alc_ir::Type;

use super::Service;
use crate::{Agent, Refusal};

#[derive(Clone, Default)]
pub(super) struct Given {
    /// From who the caller is. Null where its token lacks the claim.
    fixed: Vec<(String, Value)>,
    /// From the body of an answer.
    secrets: Vec<(String, Value)>,
}

fn forbidden(field: &str, why: &str) -> Refusal {
    let mut refusal = Refusal::of_field(format!("deps.{field}"), why);
    refusal.error.code = Code::Forbidden;
    refusal
}

impl Service {
    /// These fields of the deps have these values in each run that it starts, and no request can
    /// set them. A secret among them goes with each answer too.
    #[must_use]
    pub fn fixing_deps(&self, fixed: impl IntoIterator<Item = (String, Value)>) -> Service {
        self.with(|caller| std::sync::Arc::make_mut(&mut caller.given).fixed.extend(fixed))
    }

    /// The deps that are left for a request to give.
    pub(crate) fn open_deps(&self, agent: &Agent) -> Type {
        let is_open = |name: &str| self.1.given.fixed.iter().all(|fixed| fixed.0 != name);
        Type::record(agent.entry().deps.fields().iter().filter(|it| is_open(&it.name)).cloned())
    }

    fn check_unfixed(&self, deps: &Value) -> Result<(), Refusal> {
        let is_set = |name: &str| deps.get(name).is_some_and(|value| !value.is_null());
        let set = self.1.given.fixed.iter().find(|(name, _)| is_set(name));
        set.map_or(Ok(()), |(name, _)| Err(forbidden(name, "it comes from who the caller is")))
    }

    /// The run that it answers next gets these secret deps again, which no run stores.
    pub fn with_secrets(&self, deps: &Value) -> Result<Service, Refusal> {
        let fields =
            deps.as_record().ok_or_else(|| Refusal::of_field("deps", "expected an object"));
        self.check_unfixed(deps)?;
        let secrets = fields?.iter().map(|(name, value)| {
            let is_secret = |it: &Agent| it.program().secret_deps.iter().any(|dep| dep == name);
            if !self.agents().iter().any(is_secret) || value.as_str().is_none() {
                let problem = "an answer gives only secrets, each as a string";
                return Err(Refusal::of_field(format!("deps.{name}"), problem));
            }
            Ok((name.to_owned(), value.clone()))
        });
        let secrets = secrets.collect::<Result<_, _>>()?;
        Ok(self.with(|caller| std::sync::Arc::make_mut(&mut caller.given).secrets = secrets))
    }

    /// What a run that goes on may take its secrets from.
    pub(crate) fn deps_at_hand(&self) -> Option<Value> {
        let Given { fixed, secrets } = &*self.1.given;
        let deps = Vec::from_iter(fixed.iter().chain(secrets).cloned());
        (!deps.is_empty()).then(|| Value::record(deps))
    }

    /// The deps of a new run, as their type holds them.
    pub(super) fn deps_of(&self, agent: &Agent, asked: &Value) -> Result<Value, Refusal> {
        self.check_unfixed(asked)?;
        let (wanted, mut fixed) = (&agent.entry().deps, Vec::new());
        for (name, value) in &self.1.given.fixed {
            let Some(field) = wanted.field(name) else { continue };
            let value = match (field.ty.conform(value), value) {
                (_, Value::Null) if field.is_required() => {
                    return Err(forbidden(name, "the token lacks the claim that fills it"));
                }
                (_, Value::Null) => continue,
                (Ok(value), _) => value,
                // A subject is a string, even where it holds a customer's number.
                (Err(_), _) => from_text(&value.to_text(), &field.ty),
            };
            fixed.push((name.as_str(), value));
        }
        let deps = asked.as_record().map_or_else(|| asked.clone(), |asked| asked.with(fixed));
        Refusal::unless_fits("deps", wanted, &deps)
    }
}
