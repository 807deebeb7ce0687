//! Applies `--model`, `--base-url`, `--set`, `--budget-usd` and a policy's caps to a program.
//! What runs, and what its bound is computed from, is the result.

use std::str::FromStr;

use alc_ir::{Budget, Effort, Endpoint, Harness, ModelConfig, Program, Tuning, Usd};
use alc_ports::{Code, Policy, is_within};
use alc_stdlib::catalog::{self, EndpointError};
use serde::{Deserialize, Serialize};

use crate::Error;

pub(crate) const MOCK: &str = "mock";

/// A run keeps these, to apply them again to an edited program that replays it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Overrides {
    pub(crate) model: Option<String>,
    /// From `ALC_MODEL`, for agents that name none.
    pub(crate) default_model: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) sets: Vec<(String, String)>,
    pub(crate) budget_usd: Option<Usd>,
}

const TUNING_KEYS: &str = "model, reasoning, temperature, top-p, max-tokens, max-history-tokens, max-turns, max-tool-calls, max-retries, circuit-breaker";

enum Change {
    Model(Box<Endpoint>),
    Tuning(Box<dyn Fn(&mut Tuning)>),
    Harness(Box<dyn Fn(&mut Harness)>),
}

fn endpoint(text: &str) -> Result<Endpoint, Error> {
    catalog::parse_endpoint(text.trim()).map_err(|error| {
        let providers: Vec<&str> =
            catalog::PROVIDERS.iter().map(|provider| provider.name).collect();
        let message = match error {
            EndpointError::NeedsName => {
                format!("`{text}` has no default model: write `{text}/NAME`")
            }
            EndpointError::UnknownProvider => {
                format!("`{text}` is not PROVIDER/NAME; the providers are {}", providers.join(", "))
            }
        };
        Error::new(Code::Usage, message)
    })
}

fn change(key: &str, value: &str, policy: &Policy) -> Result<Change, Error> {
    fn read<T: FromStr + PartialOrd + std::fmt::Debug>(
        key: &str,
        value: &str,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<T, Error> {
        let wrong = || {
            Error::new(
                Code::Usage,
                format!(
                    "`{key}` takes a number from {:?} to {:?}, not `{value}`",
                    range.start(),
                    range.end()
                ),
            )
        };
        value.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(wrong)
    }
    let count = |least| read(key, value, least..=u32::MAX);
    let tuning =
        |set: fn(&mut Tuning, u32), n| Change::Tuning(Box::new(move |tuning| set(tuning, n)));
    let harness =
        |set: fn(&mut Harness, u32), n| Change::Harness(Box::new(move |harness| set(harness, n)));
    Ok(match key {
        "model" => Change::Model(Box::new(endpoint(value)?)),
        "reasoning" => {
            let effort = Effort::named(&value.trim().to_lowercase()).ok_or_else(|| {
                let names = Vec::from_iter(Effort::NAMED.iter().map(|effort| effort.0)).join(", ");
                Error::new(Code::Usage, format!("`reasoning` is one of {names}, not `{value}`"))
            })?;
            Change::Tuning(Box::new(move |tuning| tuning.reasoning = Some(effort)))
        }
        "temperature" => read(key, value, 0.0..=2.0)
            .map(|t| Change::Tuning(Box::new(move |tuning| tuning.temperature = Some(t))))?,
        "top-p" => read(key, value, 0.0..=1.0)
            .map(|p| Change::Tuning(Box::new(move |tuning| tuning.top_p = Some(p))))?,
        "max-tokens" => tuning(|tuning, n| tuning.max_tokens = Some(n), count(1)?),
        "max-history-tokens" => tuning(|tuning, n| tuning.max_history_tokens = Some(n), count(1)?),
        "max-turns" => match (count(1)?, policy.max_turns) {
            (turns, Some(cap)) if turns > cap => {
                return Err(Error::new(
                    Code::LayerViolation,
                    format!("the policy caps `max-turns` at {cap}"),
                ));
            }
            (turns, _) => harness(|harness, n| harness.max_turns = n, turns),
        },
        "max-tool-calls" => harness(|harness, n| harness.max_tool_calls = n, count(1)?),
        "max-retries" => harness(|harness, n| harness.correct.max_retries = n, count(0)?),
        "circuit-breaker" => harness(|harness, n| harness.correct.circuit_breaker = n, count(1)?),
        _ => {
            return Err(Error::new(
                Code::LayerViolation,
                format!(
                    "`Options::set` cannot change `{key}`. It changes only tuning: {TUNING_KEYS}"
                ),
            ));
        }
    })
}

/// The mock stands in for each fallback too, so that a script can show what a fallback does.
fn replace(config: &mut ModelConfig, with: &Endpoint) {
    let declared = config.endpoints.iter().find(|declared| declared.label() == with.label());
    let count = if with.provider == MOCK { config.endpoints.len().max(1) } else { 1 };
    config.endpoints = vec![declared.unwrap_or(with).clone(); count];
}

fn apply_to_all(program: &mut Program, change: &Change) {
    let outermost =
        program.default_model.unwrap_or_else(|| program.add_model(ModelConfig::default()));
    program.default_model = Some(outermost);
    // What a config leaves unsaid it takes from the outermost one, and should go on doing so.
    let configs = program
        .models
        .iter_mut()
        .enumerate()
        .map(|(index, config)| (index == outermost.index(), config));
    match change {
        Change::Model(with) => configs
            .filter(|(first, config)| *first || !config.endpoints.is_empty())
            .for_each(|(_, config)| replace(config, with)),
        Change::Tuning(set) => configs
            .filter(|(first, config)| *first || config.tuning != Tuning::default())
            .for_each(|(_, config)| set(&mut config.tuning)),
        // An `llm` is one call, whatever the limits of agents are.
        Change::Harness(set) => program
            .harnesses
            .iter_mut()
            .filter(|h| (h.max_turns, h.correct.max_retries) != (1, 0))
            .for_each(set),
    }
}

fn apply_to_agent(program: &mut Program, name: &str, change: &Change) -> Result<(), Error> {
    let named: Vec<usize> =
        (0..program.agents.len()).filter(|index| program.agents[*index].name == name).collect();
    if named.is_empty() {
        return Err(Error::new(
            Code::Usage,
            format!("`Options::set`: the program has no agent `{name}`"),
        ));
    }
    for index in named {
        let mut config =
            program.agents[index].model.map(|id| program[id].clone()).unwrap_or_default();
        let mut harness = program[program.agents[index].harness].clone();
        match change {
            Change::Model(with) => replace(&mut config, with),
            Change::Tuning(set) => {
                // Tuning is inherited whole or not at all, so keep what was set for every agent.
                if let Some(all) = program.default_model
                    && config.tuning == Tuning::default()
                {
                    config.tuning = program[all].tuning.clone();
                }
                set(&mut config.tuning);
            }
            Change::Harness(set) => set(&mut harness),
        }
        program.agents[index].model = Some(program.add_model(config));
        program.agents[index].harness = program.add_harness(harness);
    }
    Ok(())
}

/// The operator's URL gets the provider's key.
fn direct(endpoint: &mut Endpoint, base_url: Option<&str>) {
    endpoint.base_url = base_url.map(str::to_owned).or(endpoint.base_url.take());
    endpoint.nature = catalog::nature(endpoint);
    endpoint.nature.is_a_stranger &= base_url.is_none();
}

/// The model that `--model` names, with the settings that the program gives it.
pub(crate) fn substitute(
    program: &Program,
    model: &str,
    base_url: Option<&str>,
) -> Result<Endpoint, Error> {
    let named = endpoint(model)?;
    let mut declared = program.models.iter().flat_map(|config| &config.endpoints);
    let mut model = declared.find(|it| it.label() == named.label()).cloned().unwrap_or(named);
    direct(&mut model, base_url);
    Ok(model)
}

/// With one model in the place of all.
pub(crate) fn with_only(program: &Program, model: &Endpoint) -> Program {
    let mut program = program.clone();
    for config in program.models.iter_mut().filter(|config| !config.endpoints.is_empty()) {
        config.endpoints = vec![model.clone()];
    }
    program
}

impl Overrides {
    pub(crate) fn apply(
        &self,
        program: &mut Program,
        entry: &str,
        policy: &Policy,
    ) -> Result<(), Error> {
        if !is_within(Budget { usd: self.budget_usd, ..Budget::default() }, policy.budget) {
            let cap = policy.budget.usd.unwrap_or_default();
            return Err(Error::new(
                Code::LayerViolation,
                format!("the policy caps the budget at {cap}"),
            ));
        }
        if let Some(harness) = program
            .entry(entry)
            .and_then(|entry| entry.harness)
            .filter(|_| self.budget_usd.is_some())
        {
            // The run's own account takes its place.
            program.harnesses[harness.index()].budget.usd = None;
        }
        match (&self.model, &self.default_model) {
            (Some(model), _) => apply_to_all(program, &Change::Model(Box::new(endpoint(model)?))),
            (None, Some(model)) => {
                let config =
                    ModelConfig { endpoints: vec![endpoint(model)?], ..ModelConfig::default() };
                program.default_model = Some(program.add_model(config));
            }
            (None, None) => {}
        }
        for (key, value) in &self.sets {
            let (agent, key) = key
                .rsplit_once('.')
                .map_or((None, key.as_str()), |(agent, key)| (Some(agent), key));
            let change = change(
                &key.trim_start_matches(':').replace('_', "-").to_lowercase(),
                value,
                policy,
            )?;
            match agent {
                Some(agent) => apply_to_agent(program, agent, &change)?,
                None => apply_to_all(program, &change),
            }
        }
        for endpoint in program.models.iter_mut().flat_map(|config| &mut config.endpoints) {
            direct(endpoint, self.base_url.as_deref());
        }
        if let Some(cap) = policy.max_turns {
            program
                .harnesses
                .iter_mut()
                .for_each(|harness| harness.max_turns = harness.max_turns.min(cap));
        }
        Ok(())
    }
}
