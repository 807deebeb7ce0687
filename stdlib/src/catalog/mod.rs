//! The providers and the models that alc knows.

mod listing;
mod providers;

use alc_ir::{Endpoint, Nature, Price, Sizing};
pub use listing::{End, Listing, Trait, table_date};
pub use providers::{PROVIDERS, Protocol, Provider, is_at_home, protocol, provider};

/// The context that Ollama is asked for, unless the program says. Its own default is 4,096.
pub const OLLAMA_WINDOW: u32 = 32_768;

/// The fields of a request that `:extra-body` may not set: the model, the prompt, and whatever
/// lifts or multiplies the output cap.
pub const RESERVED_BODY_FIELDS: &[&str] = &[
    "model",
    "messages",
    "input",
    "system",
    "instructions",
    "previous_response_id",
    "conversation",
    "tools",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "n_predict",
    "num_predict",
    "n",
    "best_of",
];

#[derive(Debug, PartialEq, Eq)]
pub enum EndpointError {
    UnknownProvider,
    /// The provider has no default model.
    NeedsName,
}

/// An endpoint with all that the table has for it.
pub fn endpoint(provider_name: &str, model: Option<&str>) -> Result<Endpoint, EndpointError> {
    let provider = provider(provider_name).ok_or(EndpointError::UnknownProvider)?;
    let name = model.or(provider.default_model).ok_or(EndpointError::NeedsName)?;
    let listing = Listing::find(provider.name, name);
    let mut tiers = listing.iter().flat_map(Listing::tiers);
    let is_ollama = provider.protocol == Protocol::Ollama;
    let is_free = is_ollama || provider.protocol == Protocol::Mock;
    let mut endpoint = Endpoint {
        provider: provider.name.to_owned(),
        name: name.to_owned(),
        context_window: listing.and_then(|it| it.window()).or(is_ollama.then_some(OLLAMA_WINDOW)),
        price: tiers.next().map(|tier| tier.price).or(is_free.then(Price::default)),
        tiers: tiers.collect(),
        ..Endpoint::default()
    };
    endpoint.nature = nature(&endpoint);
    Ok(endpoint)
}

/// It depends on the host too, so whoever changes an endpoint sets it again.
pub fn nature(endpoint: &Endpoint) -> Nature {
    let listing = Listing::of(endpoint);
    let counts = match (endpoint.provider.as_str(), protocol(endpoint)) {
        ("openai", Some(Protocol::Responses)) | ("anthropic", _) => is_at_home(endpoint),
        (_, protocol) => protocol == Some(Protocol::Mock),
    };
    Nature {
        sizing: if counts { Sizing::Counted } else { Sizing::Estimated },
        reasons: listing.is_some_and(|listing| listing.has(Trait::Reasons)),
        most_output: listing.and_then(|listing| listing.most_output()),
        is_a_stranger: !is_at_home(endpoint),
    }
}

/// From `provider/name` or `provider`. The name may hold more slashes.
pub fn parse_endpoint(text: &str) -> Result<Endpoint, EndpointError> {
    match text.split_once('/') {
        Some((provider, name)) => endpoint(provider, Some(name).filter(|name| !name.is_empty())),
        None => endpoint(text, None),
    }
}

#[cfg(test)]
mod tests {
    use alc_ir::{Api, Effort, Tokens, Usd, Value};

    use super::*;

    fn model(label: &str) -> Endpoint {
        parse_endpoint(label).unwrap()
    }

    #[test]
    fn every_row_of_the_table_is_found_and_costs_something() {
        let rows = listing::TABLE.lines().filter(|row| !row.starts_with('#'));
        let labels: Vec<&str> = rows.map(|row| row.split('\t').next().unwrap()).collect();
        assert!(labels.is_sorted_by(|a, b| a < b) && listing::TABLE.is_ascii());
        for label in labels {
            let listing = Listing::of(&model(label)).unwrap_or_else(|| panic!("{label} is lost"));
            assert_eq!(listing.tiers().next().map(|tier| tier.above), Some(0), "{label}");
            for price in listing.tiers().map(|tier| tier.price) {
                assert!(Usd(0) < price.cache_read && price.cache_read <= price.input, "{label}");
                assert!(price.input <= price.cache_write && Usd(0) < price.output, "{label}");
            }
            let is_known = |name| Trait::NAMED.iter().any(|known| known.0 == name);
            assert!(listing.traits.split_whitespace().all(is_known), "{label}");
        }
    }

    #[test]
    fn a_provider_alone_means_a_model_that_has_a_price_and_no_end() {
        for provider in
            PROVIDERS.iter().filter(|it| it.default_model.and(it.key_variable).is_some())
        {
            let endpoint = model(&provider.name.to_uppercase());
            assert_eq!(Listing::of(&endpoint).unwrap().end(), None, "{}", endpoint.label());
            assert!(endpoint.price.is_some());
        }
        assert_eq!(parse_endpoint("deepseek"), Err(EndpointError::NeedsName));
        assert_eq!(parse_endpoint("nobody/x"), Err(EndpointError::UnknownProvider));
    }

    #[test]
    fn an_unknown_price_is_never_zero_and_never_a_similar_models() {
        for label in ["openai/gpt-4o-next", "openai/gpt", "moonshot/gpt-4o", "claude-code"] {
            assert_eq!(model(label).price, None, "{label}");
        }
        for label in ["mock", "ollama/library/any:1b"] {
            assert_eq!(model(label).price, Some(Price::default()), "{label}");
        }
    }

    #[test]
    fn a_call_costs_what_its_tier_says_and_its_bound_what_it_can_reach() {
        let haiku = model("anthropic/claude-haiku-5-5");
        let cost = |input| haiku.cost(Tokens { input, output: 1000, ..Tokens::default() }).unwrap();
        assert_eq!((cost(100_000).dollars(), cost(200_000).dollars()), (0.0105, 0.1025));
        let most = |input| haiku.cost_at_most(input, 1000).unwrap().dollars();
        assert_eq!((most(80_000), most(200_000)), (0.0105, 0.1275));
    }

    #[test]
    fn the_protocol_follows_the_program_then_the_model_then_the_host() {
        let at = |url: &str| Endpoint { base_url: Some(url.into()), ..model("openai") };
        let seeded = Value::record([("seed", 1.into())]);
        for (endpoint, wanted) in [
            (model("openai"), Protocol::Responses),
            (at("https://API.openai.com/v1"), Protocol::Responses),
            (at("https://api.openai.com.example/v1"), Protocol::Chat),
            (
                Endpoint { api: Some(Api::Responses), ..at("http://localhost:1") },
                Protocol::Responses,
            ),
            (Endpoint { api: Some(Api::Chat), ..model("ollama") }, Protocol::Chat),
            (Endpoint { extra_body: seeded, ..model("openai") }, Protocol::Chat),
            (model("azure/gpt-6-luna"), Protocol::Responses),
            (model("azure/my-deployment"), Protocol::Chat),
            (model("bedrock/anthropic.claude-sonnet-5-5"), Protocol::Messages),
            (model("ollama"), Protocol::Ollama),
        ] {
            assert_eq!(protocol(&endpoint), Some(wanted), "{endpoint:?}");
        }
    }

    #[test]
    fn an_effort_that_a_model_lacks_becomes_the_nearest_that_it_has() {
        let nearest = |label, wanted| Listing::of(&model(label)).unwrap().nearest_effort(wanted);
        assert_eq!(nearest("openai/gpt-6.2-sol", Effort::None), Some(Effort::Low));
        assert_eq!(nearest("openai/gpt-6-luna", Effort::Minimal), Some(Effort::Low));
        assert_eq!(nearest("moonshot/kimi-k3", Effort::Medium), Some(Effort::High));
        assert_eq!(nearest("openai/gpt-4o", Effort::High), None);
    }
}
