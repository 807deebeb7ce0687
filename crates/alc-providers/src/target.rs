//! From an endpoint to the URL and the headers of its requests.

use alc_ir::{Endpoint, Piece};
use alc_runtime::ports::ModelError;
use alc_runtime::{Code, Failure, Redactor};
use alc_stdlib::catalog::{self, Protocol};
use reqwest::Url;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};

use crate::base_url;
use crate::claude_code::TOKEN_VARIABLE;

const ANTHROPIC_VERSION: &str = "2023-06-01";
const LONGEST_MESSAGE: usize = 1500;

pub(crate) type Env = dyn Fn(&str) -> Option<String> + Send + Sync;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    OpenAi,
    Anthropic,
}

pub(crate) struct Target {
    pub(crate) api: Api,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    /// Marks what this model wants back, and the version of the form in which we store it.
    pub(crate) origin: String,
    /// The variable of an optional key that is not set.
    pub(crate) unset_key: Option<String>,
    label: String,
    redactor: Redactor,
}

/// The environment variables whose values a call of `endpoint` can send.
pub fn secret_variables(endpoint: &Endpoint) -> Vec<String> {
    let in_headers = endpoint.headers.iter().flat_map(|(_, value)| value.secrets());
    let token = (protocol(endpoint) == Some(Protocol::ClaudeCode)).then_some(TOKEN_VARIABLE);
    let keys = key_variable(endpoint).into_iter().chain(token);
    let mut names: Vec<String> = keys.chain(in_headers).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

pub(crate) fn protocol(endpoint: &Endpoint) -> Option<Protocol> {
    catalog::provider(&endpoint.provider).map(|provider| provider.protocol)
}

fn key_variable(endpoint: &Endpoint) -> Option<&str> {
    endpoint.api_key_env.as_deref().or_else(|| catalog::provider(&endpoint.provider)?.key_variable)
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
        let (api, key_header, scheme) = match provider.protocol {
            Protocol::Mock | Protocol::ClaudeCode => return Ok(None),
            Protocol::OpenAi => (Api::OpenAi, "authorization", "Bearer "),
            Protocol::Anthropic => (Api::Anthropic, "x-api-key", ""),
        };
        let base = endpoint.base_url.as_deref().or(provider.base_url).unwrap_or_default();
        let url = base_url::resolve(base, api).map_err(|problem| usage(&problem))?;
        check_extra_body(endpoint).map_err(|problem| usage(&problem))?;

        let mut secrets = Secrets::new(env, &label);
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if api == Api::Anthropic {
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

        let mut unset_key = None;
        if let Some(variable) = key_variable(endpoint).filter(|_| !headers.contains_key(key_header))
        {
            if endpoint.base_url.is_some() && secrets.lookup(variable).is_none() {
                unset_key = Some(variable.to_owned());
            } else {
                let key = sensitive(&format!("{scheme}{}", secrets.required(variable)?));
                let key = key.ok_or_else(|| secrets.fault(variable, "has a control character"))?;
                headers.insert(key_header, key);
            }
        }

        let origin = format!("v1 {label} {}", url.host_str().unwrap_or_default());
        let redactor = secrets.into_redactor();
        Ok(Some(Target { api, url, headers, origin, unset_key, label, redactor }))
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
        Some(value.trim_start_matches('\u{feff}').trim().to_owned()).filter(|v| !v.is_empty())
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
