//! The providers that alc knows, and the prices of their models.

use alc_ir::Endpoint;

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

pub const PROVIDERS: &[Provider] = &[];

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
    Ok(Endpoint {
        provider: provider.name.to_owned(),
        name: name.to_owned(),
        ..Endpoint::default()
    })
}

/// From `provider/name` or `provider`. The name may hold more slashes.
pub fn parse_endpoint(text: &str) -> Result<Endpoint, EndpointError> {
    match text.split_once('/') {
        Some((provider, name)) => endpoint(provider, Some(name).filter(|name| !name.is_empty())),
        None => endpoint(text, None),
    }
}
