//! From an endpoint to the URL and the headers of its requests.

use alc_ir::{Endpoint, Piece};
use alc_net::Url;
use alc_net::header::{self, HeaderMap, HeaderName, HeaderValue};
use alc_ports::ModelError;
use alc_ports::{Code, Failure, Redactor};
use alc_stdlib::catalog::{self, Listing, Protocol, Trait};

use crate::base_url;
use crate::claude_code::TOKEN_VARIABLE;

const ANTHROPIC_VERSION: &str = "2023-06-01";
const LONGEST_MESSAGE: usize = 1500;

pub(crate) type Env = dyn Fn(&str) -> Option<String> + Send + Sync;

pub(crate) struct Target {
    pub(crate) protocol: Protocol,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    /// Marks what this model wants back, and the version of the form in which we store it.
    pub(crate) origin: String,
    /// Why no key is sent, if none is.
    pub(crate) no_key: Option<String>,
    label: String,
    redactor: Redactor,
}

/// The environment variables whose values a call of `endpoint` can send. One may come twice.
pub fn secret_variables(endpoint: &Endpoint) -> impl Iterator<Item = &str> {
    let in_headers = endpoint.headers.iter().flat_map(|(_, value)| value.secrets());
    let token = crate::Providers::starts_a_program(endpoint).then_some(TOKEN_VARIABLE);
    key_variable(endpoint).into_iter().chain(token).chain(in_headers)
}

/// The provider's own base, with the variable that it names filled in.
fn home(base: &str, secrets: &Secrets<'_>) -> Result<String, Failure> {
    let Some((before, (variable, after))) =
        base.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return Ok(base.to_owned());
    };
    let value = secrets.lookup(variable).ok_or_else(|| secrets.fault(variable, "is not set"))?;
    if !before.is_empty() && !value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(secrets.fault(variable, "is not the name of a region"));
    }
    Ok(format!("{before}{value}{after}"))
}

/// Where a host serves the API, if the base URL does not say.
fn usual_path(endpoint: &Endpoint, protocol: Protocol) -> &'static str {
    let has_openai_path = || Listing::of(endpoint).is_some_and(|it| it.has(Trait::OpenAiPath));
    match (endpoint.provider.as_str(), protocol) {
        ("bedrock", Protocol::Messages) => "/anthropic/v1",
        ("bedrock", _) if has_openai_path() => "/openai/v1",
        ("azure", _) => "/openai/v1",
        _ => "/v1",
    }
}

fn key_variable(endpoint: &Endpoint) -> Option<&str> {
    let provider = catalog::provider(&endpoint.provider).filter(|_| !endpoint.nature.is_a_stranger);
    endpoint.api_key_env.as_deref().or_else(|| provider?.key_variable)
}

impl Target {
    /// `None` for a provider that alc does not reach over HTTP.
    pub(crate) fn resolve(endpoint: &Endpoint, env: &Env) -> Result<Option<Target>, Failure> {
        let label = endpoint.label();
        let usage = |problem: &str| Failure::new(Code::Usage, format!("{label}: {problem}"));
        let provider = catalog::provider(&endpoint.provider).ok_or_else(|| {
            let known: Vec<&str> = catalog::PROVIDERS.iter().map(|known| known.name).collect();
            usage(&format!("there is no such provider; there are {}", known.join(", ")))
        })?;
        let protocol = catalog::protocol(endpoint).unwrap_or(provider.protocol);
        let (key_header, scheme) = match (provider.name, protocol) {
            (_, Protocol::Mock | Protocol::ClaudeCode) => return Ok(None),
            ("anthropic", _) => ("x-api-key", ""),
            ("azure", _) => ("api-key", ""),
            _ => ("authorization", "Bearer "),
        };
        let mut secrets = Secrets::new(env, &label);
        let own_base = || home(provider.base_url.unwrap_or_default(), &secrets);
        let base = endpoint.base_url.clone().map_or_else(own_base, Ok)?;
        let url = base_url::resolve(&base, protocol, usual_path(endpoint, protocol));
        let url = url.map_err(|problem| usage(&problem))?;
        check_extra_body(endpoint).map_err(|problem| usage(&problem))?;

        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if protocol == Protocol::Messages {
            headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
        }
        for (name, template) in &endpoint.headers {
            let bad = |problem: &str| usage(&format!("the header {name:?} {problem}"));
            let name = HeaderName::try_from(name.trim()).map_err(|_| bad("has an invalid name"))?;
            if name == header::CONTENT_LENGTH || name == header::TRANSFER_ENCODING {
                return Err(bad("depends on the body, so alc sets it"));
            }
            let mut value = String::new();
            for piece in &template.0 {
                match piece {
                    Piece::Text(text) => value += text,
                    Piece::Secret(variable) => value += &secrets.required(variable)?,
                    _ => return Err(bad("may hold only text and `{secret.NAME}`")),
                }
            }
            headers.insert(name, sensitive(&value).ok_or_else(|| bad("has a control character"))?);
        }

        let is_unnamed = endpoint.nature.is_a_stranger && endpoint.api_key_env.is_none();
        let mut no_key = (is_unnamed && !headers.contains_key(key_header))
            .then(|| "a `:base-url` gets only the key that `:api-key-env` names".to_owned());
        if let Some(variable) = key_variable(endpoint).filter(|_| !headers.contains_key(key_header))
        {
            if endpoint.base_url.is_some() && secrets.lookup(variable).is_none() {
                no_key = Some(format!("{variable} is not set"));
            } else {
                let key = sensitive(&format!("{scheme}{}", secrets.required(variable)?));
                let key = key.ok_or_else(|| secrets.fault(variable, "has a control character"))?;
                headers.insert(key_header, key);
            }
        }

        let form = match protocol {
            Protocol::Responses => "responses",
            Protocol::Ollama => "ollama",
            _ => "v1",
        };
        let origin = format!("{form} {label} {}", url.host());
        let redactor = secrets.into_redactor();
        Ok(Some(Target { protocol, url, headers, origin, no_key, label, redactor }))
    }

    /// Where the API counts a request's tokens, if it has such a place.
    pub(crate) fn counter(&self) -> Option<Url> {
        let ending = match self.protocol {
            Protocol::Messages => "count_tokens",
            Protocol::Responses => "input_tokens",
            _ => return None,
        };
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{ending}", self.url.path()));
        Some(url)
    }

    pub(crate) fn report(&self, error: ModelError) -> ModelError {
        report(error, &self.label, &self.redactor)
    }
}

/// The error as a person may see it. It is cut after redaction, so no half of a key is left.
pub(crate) fn report(mut error: ModelError, label: &str, redactor: &Redactor) -> ModelError {
    let redacted = redactor.text(error.failure.message.trim());
    let mut chars = redacted.chars().map(|c| if c.is_control() { ' ' } else { c });
    let shown: String = chars.by_ref().take(LONGEST_MESSAGE).collect();
    let more = if chars.next().is_some() { "…" } else { "" };
    error.failure.message = format!("{label}: {shown}{more}");
    error
}

pub(crate) struct Secrets<'a> {
    env: &'a Env,
    label: &'a str,
    read: Vec<(String, String)>,
}

impl<'a> Secrets<'a> {
    pub(crate) fn new(env: &'a Env, label: &'a str) -> Secrets<'a> {
        Secrets { env, label, read: Vec::new() }
    }

    pub(crate) fn into_redactor(self) -> Redactor {
        Redactor::new(self.read)
    }

    fn lookup(&self, variable: &str) -> Option<String> {
        let value = (self.env)(variable)?;
        Some(alc_ir::decode_text_lossy(value.as_bytes()).trim().to_owned())
            .filter(|v| !v.is_empty())
    }

    pub(crate) fn required(&mut self, variable: &str) -> Result<String, Failure> {
        let value = self.lookup(variable).ok_or_else(|| self.fault(variable, "is not set"))?;
        self.read.push((variable.to_owned(), value.clone()));
        Ok(value)
    }

    fn fault(&self, variable: &str, problem: &str) -> Failure {
        let message =
            format!("{} needs the environment variable {variable}, which {problem}", self.label);
        Failure::new(Code::MissingKey, message)
    }
}

fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(text.as_bytes()).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn check_extra_body(endpoint: &Endpoint) -> Result<(), String> {
    let extra = &endpoint.extra_body;
    if !extra.is_null() && extra.as_record().is_none() {
        return Err("`:extra-body` must be a record".to_owned());
    }
    match catalog::RESERVED_BODY_FIELDS.iter().find(|field| extra.get(field).is_some()) {
        Some(field) => Err(format!(
            "`:extra-body` may not set `{field}`, on which the bound or the prompt cache rests"
        )),
        None => Ok(()),
    }
}
