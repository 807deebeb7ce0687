//! OpenTelemetry's standard variables.

use std::collections::BTreeMap;
use std::time::Duration;

use alc_net::Url;
use alc_net::header::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

pub(crate) struct Config {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) timeout: Duration,
    pub(crate) resource: BTreeMap<String, String>,
    pub(crate) with_content: bool,
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_any(name: &str, values: &[&str]) -> bool {
    variable(name).is_some_and(|value| values.contains(&&*value.to_lowercase()))
}

/// The variable for traces comes before the one for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// Reads `a=1,b=2`. No error repeats a value, which may be a key.
fn pairs(name: &str, list: Option<String>) -> Result<BTreeMap<String, String>, String> {
    let decoded = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let items = list.iter().flat_map(|list| list.split(',')).filter(|it| !it.trim().is_empty());
    items
        .map(|item| item.split_once('=').map(|(key, value)| (decoded(key), decoded(value))))
        .collect::<Option<_>>()
        .ok_or_else(|| format!("{name} is not a list such as `a=1,b=2`"))
}

fn headers() -> Result<HeaderMap, String> {
    let name = "OTEL_EXPORTER_OTLP_HEADERS";
    let header = |(key, value): (String, String)| {
        Some((HeaderName::try_from(key).ok()?, HeaderValue::try_from(value).ok()?))
    };
    let headers: Option<_> = pairs(name, setting("HEADERS"))?.into_iter().map(header).collect();
    headers.ok_or_else(|| format!("{name} has a character that no HTTP header may"))
}

impl Config {
    /// `None` when telemetry is off.
    pub(crate) fn from_env() -> Result<Option<Config>, String> {
        let is_off =
            is_any("OTEL_SDK_DISABLED", &["true"]) || is_any("OTEL_TRACES_EXPORTER", &["none"]);
        let url = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(|| {
            let base = variable("OTEL_EXPORTER_OTLP_ENDPOINT")?;
            Some(format!("{}/v1/traces", base.trim_end_matches('/')))
        });
        let Some(url) = url.filter(|_| !is_off) else { return Ok(None) };
        let url = Url::parse(&url).ok();
        let url = url.ok_or("OTEL_EXPORTER_OTLP_ENDPOINT is no http:// or https:// URL")?;
        if setting("PROTOCOL").is_some_and(|it| !it.eq_ignore_ascii_case("http/protobuf")) {
            return Err("OTEL_EXPORTER_OTLP_PROTOCOL can only be http/protobuf".to_owned());
        }
        let millis = setting("TIMEOUT").map_or(Some(10_000), |it| it.parse::<u32>().ok());
        let millis = millis.ok_or("OTEL_EXPORTER_OTLP_TIMEOUT is no count of milliseconds")?;
        // By the specification, 0 means no limit.
        let timeout = Duration::from_millis(if millis == 0 { u32::MAX } else { millis }.into());
        let attributes = "OTEL_RESOURCE_ATTRIBUTES";
        let mut resource = pairs(attributes, variable(attributes))?;
        resource.extend(variable("OTEL_SERVICE_NAME").map(|name| ("service.name".into(), name)));
        resource.entry("service.name".into()).or_insert_with(|| "alc".into());
        let with_content = is_any(
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
            &["true", "span_only", "span_and_event"],
        );
        Ok(Some(Config { url, headers: headers()?, timeout, resource, with_content }))
    }
}
