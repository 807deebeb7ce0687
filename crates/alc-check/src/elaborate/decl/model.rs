//! `(:model …)`.

use alc_ir::{Api, Effort, Endpoint, ModelConfig, ModelId, Price, ToolProtocol, Tuning, Value};
use alc_stdlib::catalog::{self, EndpointError, Listing, Trait};
use alc_syntax::Span;

use super::tool_body::Holes;
use crate::diagnostics::{invalid_value, retired_model};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::tree::{Content, Keys, Setting};

const PROTOCOLS: &[(&str, ToolProtocol)] =
    &[("native", ToolProtocol::Native), ("text", ToolProtocol::Text), ("both", ToolProtocol::Both)];

const APIS: &[(&str, Api)] = &[("responses", Api::Responses), ("chat", Api::Chat)];

/// The keys that mean nothing without a provider.
const OF_AN_ENDPOINT: &[&str] = &[
    "name",
    "fallback",
    "api",
    "base-url",
    "api-key-env",
    "headers",
    "extra-body",
    "context-window",
    "price",
];

impl<'a> Checker<'a> {
    /// The model of an agent or a workflow, and its keys.
    pub(super) fn model_block(
        &mut self,
        owner: &Keys<'a>,
        env: &Env<'a>,
    ) -> (Option<ModelId>, Keys<'a>) {
        let Some(block) = owner.find("model") else { return (None, Keys::default()) };
        let errors = self.reporter.errors();
        let mut keys = self.block(block);
        let model = self.model(&keys, env);
        keys.damaged = self.reporter.errors() > errors;
        (model, keys)
    }

    /// `"provider/name"` or `(:model …)`, in an expression.
    pub(crate) fn model_value(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Option<ModelId> {
        if let Content::Keys(keys) = datum.content {
            let keys = self.open(keys);
            self.ignore(
                &keys,
                &["system-prompt", "examples", "conversation"],
                "each agent and each `llm` has its own",
            );
            return self.model(&keys, env);
        }
        let label = self.word_in(datum, env)?;
        let endpoints = vec![self.endpoint(catalog::parse_endpoint(&label), &label, datum.span)?];
        Some(self.out.program.add_model(ModelConfig { endpoints, ..ModelConfig::default() }))
    }

    fn model(&mut self, keys: &Keys<'a>, env: &Env<'a>) -> Option<ModelId> {
        let tuning = Tuning {
            temperature: self.read(keys, "temperature", |c, datum| c.between(datum, 0.0..=2.0)),
            top_p: self.read(keys, "top-p", |c, datum| c.between(datum, 0.0..=1.0)),
            max_tokens: self.read(keys, "max-tokens", |c, datum| c.whole(datum, env, 1)),
            max_history_tokens: self.read(keys, "max-history-tokens", Self::positive),
            timeout_millis: self.read(keys, "timeout", Self::millis),
            tool_protocol: self.read(keys, "tool-protocol", |c, datum| c.choice(datum, PROTOCOLS)),
            reasoning: self.read(keys, "reasoning", |c, datum| c.choice(datum, Effort::NAMED)),
            retry_for_millis: self.read(keys, "retry-for", |c, datum| match c.millis(datum)? {
                millis @ ..=86_400_000 => Some(millis),
                _ => c.invalid(datum, "a duration of at most `24h`"),
            }),
        };

        let mut endpoints: Vec<Endpoint> = self.first_endpoint(keys, env).into_iter().collect();
        // Ollama's context is as large as it is asked to be.
        if let (Some(first), Some(cap)) = (endpoints.first_mut(), tuning.max_history_tokens)
            && first.provider == "ollama"
            && keys.get("context-window").is_none()
        {
            let needed = cap.saturating_add(tuning.output_caps(&Endpoint::default())[1]);
            first.context_window = first.context_window.max(Some(needed));
        }
        if let Some(datum) = keys.get("fallback") {
            let labels = if datum.as_str().is_some() {
                self.text(datum).map(|one| vec![one])
            } else {
                self.words(datum)
            };
            for (index, label) in labels.unwrap_or_default().iter().enumerate() {
                let at =
                    datum.as_list().and_then(|items| items.get(index)).unwrap_or(datum.datum).span;
                endpoints.extend(self.endpoint(catalog::parse_endpoint(label), label, at));
            }
        }
        if let (Some(datum), Some(window)) =
            (keys.get("max-tokens"), endpoints.first().and_then(|e| e.context_window))
            && tuning.max_tokens >= Some(window)
        {
            self.invalid::<()>(datum, &format!("fewer tokens than the context window of {window}"));
        }
        self.refused_tuning(keys, &endpoints, &tuning);
        let config = ModelConfig { endpoints, tuning };
        (config != ModelConfig::default()).then(|| self.out.program.add_model(config))
    }

    /// Reports the tuning that is sent to none of `endpoints`, since each would refuse it.
    fn refused_tuning(&mut self, keys: &Keys<'a>, endpoints: &[Endpoint], tuning: &Tuning) {
        let Some(first) = endpoints.first() else { return };
        if endpoints.iter().all(|endpoint| endpoint.provider == "claude-code") {
            return self.ignore(
                keys,
                &["temperature", "top-p", "reasoning"],
                "alc passes `claude` no such setting",
            );
        }
        let all = |holds: &dyn Fn(Listing) -> bool| {
            endpoints.iter().all(|endpoint| Listing::of(endpoint).is_some_and(holds))
        };
        let mut refuses = |names, how: &str| {
            self.ignore(keys, names, &format!("{} {how}, so it is not sent", first.label()));
        };
        if all(&|it| !it.takes_sampling(Some(Effort::None))) {
            refuses(&["temperature", "top-p"], "refuses it");
        } else if all(&|it| !it.takes_sampling(tuning.reasoning)) {
            refuses(&["temperature", "top-p"], "takes it only with `:reasoning none`");
        } else if tuning.temperature.is_some() && all(&|it| it.has(Trait::OneSampling)) {
            refuses(&["top-p"], "refuses it beside a temperature");
        }
        if all(&|it| tuning.reasoning.and_then(|effort| it.nearest_effort(effort)).is_none()) {
            refuses(&["reasoning"], "takes no effort");
        }
    }

    fn endpoint(
        &mut self,
        found: Result<Endpoint, EndpointError>,
        label: &str,
        at: Span,
    ) -> Option<Endpoint> {
        let provider = label.split('/').next().unwrap_or(label);
        match found {
            Ok(endpoint) => {
                retired_model::check(&endpoint, at).into_iter().for_each(|it| self.report(it));
                Some(endpoint)
            }
            Err(EndpointError::NeedsName) => {
                self.refuse(invalid_value::no_default_model(provider, at))
            }
            Err(EndpointError::UnknownProvider) => {
                let known: Vec<&str> =
                    catalog::PROVIDERS.iter().map(|provider| provider.name).collect();
                let meant = self.suggest(provider, known.iter().copied());
                self.refuse(invalid_value::unknown_provider(label, at, &known, meant))
            }
        }
    }

    fn first_endpoint(&mut self, keys: &Keys<'a>, env: &Env<'a>) -> Option<Endpoint> {
        let provider = self.read(keys, "provider", |c, datum| c.word_in(datum, env));
        let name = self.read(keys, "name", |c, datum| c.word_in(datum, env));
        let base_url = self.read(keys, "base-url", |c, datum| {
            let url = c.text(datum)?;
            let is_url = super::tool_body::after_scheme(&url).is_some_and(|rest| !rest.is_empty());
            if is_url {
                Some(url)
            } else {
                c.invalid(datum, "a URL that starts with `http://` or `https://`")
            }
        });
        let api_key_env = self.read(keys, "api-key-env", Self::variable_name);
        let headers = keys.get("headers").map(|datum| self.headers(datum, &Holes::SECRETS_ONLY));
        let extra_body = self.read(keys, "extra-body", Self::extra_body);
        let context_window = self.read(keys, "context-window", Self::positive);
        let price = self.read(keys, "price", Self::price);
        let api = self.read(keys, "api", |c, datum| c.choice(datum, APIS));

        let at = keys.get("provider").or(keys.get("name")).map(|datum| datum.span);
        let found = match (&provider, &name, at) {
            (Some(provider), _, Some(at)) if name.is_some() == keys.get("name").is_some() => {
                let found = catalog::endpoint(provider, name.as_deref());
                let named_at = keys.get("name").filter(|_| found.is_ok()).map(|datum| datum.span);
                self.endpoint(found, provider, named_at.unwrap_or(at))?
            }
            _ if keys.get("provider").is_some() || keys.damaged => return None,
            (_, Some(name), Some(at)) if base_url.is_some() => {
                self.endpoint(catalog::endpoint("openai", Some(name)), name, at)?
            }
            (_, Some(label), Some(at)) if label.contains('/') => {
                self.endpoint(catalog::parse_endpoint(label), label, at)?
            }
            _ => {
                let given = OF_AN_ENDPOINT.iter().find_map(|name| keys.find(name))?;
                return self.refuse(invalid_value::no_provider(given.key.name, given.at));
            }
        };
        if catalog::provider(&found.provider).is_some_and(|provider| !provider.takes_api()) {
            self.ignore(keys, &["api"], &format!("`{}` has only one API", found.provider));
        }
        let endpoint = Endpoint {
            headers: headers.unwrap_or_default(),
            extra_body: extra_body.unwrap_or_default(),
            context_window: context_window.or(found.context_window),
            price: price.or(found.price),
            tiers: if price.is_some() { Vec::new() } else { found.tiers },
            base_url,
            api_key_env,
            api,
            ..found
        };
        Some(Endpoint { nature: catalog::nature(&endpoint), ..endpoint })
    }

    fn extra_body(&mut self, datum: &'a Setting<'a>) -> Option<Value> {
        let value = self.constant(datum.expr(), &Env::default())?;
        let fields = value
            .as_record()
            .or_else(|| self.invalid(datum, "a record, such as `(record (seed 1))`"))?;
        match catalog::RESERVED_BODY_FIELDS.iter().find(|name| fields.contains_key(name)) {
            Some(name) => self.refuse(invalid_value::reserved_setting(name, datum.span)),
            None => Some(value),
        }
    }

    fn price(&mut self, datum: &'a Setting<'a>) -> Option<Price> {
        let keys = self.nested(datum)?;
        let [input, output] = ["input", "output"]
            .map(|name| self.require(&keys, name, datum.span).and_then(|d| self.dollars(d)));
        let [read, write] = ["cache-read", "cache-write"]
            .map(|name| self.read(&keys, name, Self::dollars).or(input));
        Some(Price { input: input?, output: output?, cache_read: read?, cache_write: write? })
    }
}
