//! The providers that alc knows, and the protocol that each endpoint speaks.

use alc_ir::{Api, Endpoint};

use super::{Listing, Trait};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Anthropic's.
    Messages,
    /// OpenAI's Chat Completions.
    Chat,
    /// OpenAI's.
    Responses,
    Ollama,
    ClaudeCode,
    Mock,
}

#[derive(Debug)]
pub struct Provider {
    pub name: &'static str,
    /// On its own host, unless the model or the program calls for another.
    pub protocol: Protocol,
    pub key_variable: Option<&'static str>,
    pub default_model: Option<&'static str>,
    /// `{NAME}` stands for an environment variable.
    pub base_url: Option<&'static str>,
}

const fn chat(name: &'static str, key: &'static str, base_url: &'static str) -> Provider {
    Provider {
        name,
        protocol: Protocol::Chat,
        key_variable: Some(key),
        default_model: None,
        base_url: Some(base_url),
    }
}

const fn local(name: &'static str, protocol: Protocol, model: &'static str) -> Provider {
    Provider { name, protocol, key_variable: None, default_model: Some(model), base_url: None }
}

impl Provider {
    const fn with_default(self, model: &'static str) -> Provider {
        Provider { default_model: Some(model), ..self }
    }

    /// Whether a program can choose between OpenAI's two APIs.
    pub fn takes_api(&self) -> bool {
        matches!(self.protocol, Protocol::Chat | Protocol::Responses | Protocol::Ollama)
    }
}

const DASHSCOPE: Provider =
    chat("dashscope", "DASHSCOPE_API_KEY", "https://dashscope.aliyuncs.com/compatible-mode/v1")
        .with_default("qwen3.8-max");

pub const PROVIDERS: &[Provider] = &[
    Provider {
        protocol: Protocol::Messages,
        ..chat("anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1")
            .with_default("claude-sonnet-5-6")
    },
    Provider {
        protocol: Protocol::Responses,
        ..chat("openai", "OPENAI_API_KEY", "https://api.openai.com/v1").with_default("gpt-6.2-sol")
    },
    Provider {
        base_url: Some("http://localhost:11434"),
        ..local("ollama", Protocol::Ollama, "qwen2.5:7b")
    },
    chat("azure", "AZURE_OPENAI_API_KEY", "{AZURE_OPENAI_ENDPOINT}"),
    chat("bedrock", "AWS_BEARER_TOKEN_BEDROCK", "https://bedrock-mantle.{AWS_REGION}.api.aws"),
    DASHSCOPE,
    Provider { name: "qwen", ..DASHSCOPE },
    chat("deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/v1"),
    chat("gemini", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai")
        .with_default("gemini-3.8-flash"),
    chat("groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1")
        .with_default("openai/gpt-oss-120b"),
    chat("mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1")
        .with_default("mistral-large-latest"),
    chat("moonshot", "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1"),
    chat("openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    chat("xai", "XAI_API_KEY", "https://api.x.ai/v1").with_default("grok-4.7"),
    local("claude-code", Protocol::ClaudeCode, "sonnet"),
    local("mock", Protocol::Mock, "mock"),
];

/// Fields of Chat Completions that the Responses API refuses.
const ONLY_IN_CHAT: &[&str] = &[
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "prediction",
    "presence_penalty",
    "reasoning_effort",
    "response_format",
    "seed",
    "stop",
    "verbosity",
    "web_search_options",
];

/// Whatever its letter case.
pub fn provider(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name.eq_ignore_ascii_case(name))
}

/// Whether its requests go to its provider's own host, and not to a gateway or an imitation.
pub fn is_at_home(endpoint: &Endpoint) -> bool {
    fn host(url: &str) -> Option<&str> {
        url.trim().trim_start_matches("https://").split('/').next()
    }
    let home = provider(&endpoint.provider).and_then(|provider| host(provider.base_url?));
    endpoint
        .base_url
        .as_deref()
        .and_then(host)
        .is_none_or(|given| home.is_some_and(|home| home.eq_ignore_ascii_case(given)))
}

/// `None` for a provider that alc does not know.
pub fn protocol(endpoint: &Endpoint) -> Option<Protocol> {
    let provider = provider(&endpoint.provider)?;
    let has = |wanted| Listing::of(endpoint).is_some_and(|listing| listing.has(wanted));
    let is_for_chat = || ONLY_IN_CHAT.iter().any(|field| endpoint.extra_body.get(field).is_some());
    Some(match (endpoint.api.filter(|_| provider.takes_api()), provider.name) {
        (Some(Api::Chat), _) => Protocol::Chat,
        (Some(Api::Responses), _) => Protocol::Responses,
        (None, "bedrock") if endpoint.name.contains("anthropic.") => Protocol::Messages,
        (None, "openai" | "azure" | "bedrock") if has(Trait::ResponsesOnly) => Protocol::Responses,
        (None, "azure" | "bedrock") if has(Trait::ChatToolsWithoutReasoning) => Protocol::Responses,
        (None, "openai") if !is_at_home(endpoint) || is_for_chat() => Protocol::Chat,
        (None, _) => provider.protocol,
    })
}
