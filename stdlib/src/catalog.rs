//! The providers that alc knows, and the prices of their models.

use alc_ir::{Endpoint, Price, Usd};

const PRICES: &str = include_str!("../prices.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Anthropic,
    OpenAi,
    ClaudeCode,
    Mock,
}

#[derive(Debug)]
pub struct Provider {
    pub name: &'static str,
    pub protocol: Protocol,
    pub key_variable: Option<&'static str>,
    pub default_model: Option<&'static str>,
    pub base_url: Option<&'static str>,
}

const DASHSCOPE: Provider = Provider {
    name: "dashscope",
    protocol: Protocol::OpenAi,
    key_variable: Some("DASHSCOPE_API_KEY"),
    default_model: Some("qwen-max"),
    base_url: Some("https://dashscope.aliyuncs.com/compatible-mode/v1"),
};

const QWEN: Provider = Provider { name: "qwen", ..DASHSCOPE };

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        protocol: Protocol::Anthropic,
        key_variable: Some("ANTHROPIC_API_KEY"),
        default_model: Some("claude-sonnet-4-20250514"),
        base_url: Some("https://api.anthropic.com/v1"),
    },
    Provider {
        name: "openai",
        protocol: Protocol::OpenAi,
        key_variable: Some("OPENAI_API_KEY"),
        default_model: Some("gpt-4o"),
        base_url: Some("https://api.openai.com/v1"),
    },
    Provider {
        name: "ollama",
        protocol: Protocol::OpenAi,
        key_variable: None,
        default_model: Some("qwen2.5:7b"),
        base_url: Some("http://localhost:11434/v1"),
    },
    DASHSCOPE,
    QWEN,
    Provider {
        name: "deepseek",
        protocol: Protocol::OpenAi,
        key_variable: Some("DEEPSEEK_API_KEY"),
        default_model: None,
        base_url: Some("https://api.deepseek.com/v1"),
    },
    Provider {
        name: "moonshot",
        protocol: Protocol::OpenAi,
        key_variable: Some("MOONSHOT_API_KEY"),
        default_model: None,
        base_url: Some("https://api.moonshot.ai/v1"),
    },
    Provider {
        name: "claude-code",
        protocol: Protocol::ClaudeCode,
        key_variable: None,
        default_model: Some("sonnet"),
        base_url: None,
    },
    Provider {
        name: "mock",
        protocol: Protocol::Mock,
        key_variable: None,
        default_model: Some("mock"),
        base_url: None,
    },
];

/// The fields of a request that `:extra-body` may not set: the model, the prompt, and whatever
/// lifts or multiplies the output cap.
pub const RESERVED_BODY_FIELDS: &[&str] = &[
    "model",
    "messages",
    "system",
    "tools",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "n_predict",
    "n",
    "best_of",
];

/// Whatever its letter case.
pub fn provider(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name.eq_ignore_ascii_case(name))
}

#[derive(Debug, PartialEq, Eq)]
pub enum EndpointError {
    UnknownProvider,
    /// The provider has no default model.
    NeedsName,
}

/// An endpoint with the price and the context window that the table has for it.
pub fn endpoint(provider_name: &str, model: Option<&str>) -> Result<Endpoint, EndpointError> {
    let provider = provider(provider_name).ok_or(EndpointError::UnknownProvider)?;
    let name = model.or(provider.default_model).ok_or(EndpointError::NeedsName)?;
    let listed = listing(provider, name);
    let free = matches!(provider.name, "mock" | "ollama");
    Ok(Endpoint {
        provider: provider.name.to_owned(),
        name: name.to_owned(),
        context_window: listed.map(|(window, _)| window),
        price: listed.map(|(_, price)| price).or(free.then(Price::default)),
        ..Endpoint::default()
    })
}

/// Parses only the row that it finds, since every compile comes here.
fn listing(provider: &Provider, model: &str) -> Option<(u32, Price)> {
    let vendor = if provider.name == QWEN.name { DASHSCOPE.name } else { provider.name };
    let label = format!("{vendor}/{}\t", model.to_ascii_lowercase());
    let mut cells = PRICES.lines().find_map(|row| row.strip_prefix(&label))?.split('\t');
    let window = cells.next()?.parse().ok()?;
    let mut rate = || Usd::from_dollars(cells.next()?.parse().ok()?);
    Some((
        window,
        Price { input: rate()?, output: rate()?, cache_read: rate()?, cache_write: rate()? },
    ))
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
    use super::*;

    fn price(label: &str) -> Option<Price> {
        parse_endpoint(label).unwrap().price
    }

    #[test]
    fn every_row_of_the_table_is_found_once_and_costs_something() {
        let rows = PRICES.lines().filter(|row| !row.starts_with('#'));
        let labels: Vec<&str> = rows.map(|row| row.split('\t').next().unwrap()).collect();
        assert!(labels.is_sorted_by(|a, b| a < b));
        for label in labels {
            let price = price(label).unwrap_or_else(|| panic!("{label} has no price"));
            assert!(Usd(0) < price.cache_read && price.cache_read <= price.input, "{label}");
            assert!(price.input <= price.cache_write && Usd(0) < price.output, "{label}");
        }
    }

    #[test]
    fn a_provider_alone_means_its_default_model() {
        let endpoint = parse_endpoint("OpenAI").unwrap();
        assert_eq!(endpoint.label(), "openai/gpt-4o");
        assert_eq!(endpoint.context_window, Some(128_000));
        assert_eq!(endpoint.price.unwrap().at_most(1_000_000, 100_000).to_string(), "$3.50");
        assert!(price("anthropic").is_some() && price("qwen").is_some());
        assert_eq!(price("qwen"), price("dashscope"));
        assert_eq!(parse_endpoint("deepseek"), Err(EndpointError::NeedsName));
        assert_eq!(parse_endpoint("nobody/x"), Err(EndpointError::UnknownProvider));
    }

    #[test]
    fn an_unknown_price_is_never_zero_and_never_a_similar_models() {
        for label in ["openai/gpt-4o-next", "openai/gpt", "moonshot/gpt-4o", "claude-code"] {
            assert_eq!(price(label), None, "{label}");
        }
        for label in ["mock", "ollama/library/any:1b"] {
            assert_eq!(price(label), Some(Price::default()), "{label}");
        }
    }
}
