//! Base URLs as people type them.

use std::net::IpAddr;

use reqwest::Url;

use crate::target::Api;

/// The URL to post to. An error never repeats `base`, which may hold a password.
pub(crate) fn resolve(base: &str, api: Api) -> Result<Url, String> {
    let base = base.trim();
    let parse = |text: &str| Url::parse(text).map_err(|e| format!("the base URL is invalid: {e}"));
    let mut url = if base.contains("://") {
        parse(base)?
    } else {
        let secure = parse(&format!("https://{base}"))?;
        if is_loopback(&secure) { parse(&format!("http://{base}"))? } else { secure }
    };
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the base URL must start with http:// or https://".to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the base URL holds a user name or a password, which the journal would keep; \
                    send it in `:headers`, as `{secret.NAME}`"
            .to_owned());
    }
    let path = url.path().trim_end_matches('/');
    // Each vendor's SDK has its own idea of a base: OpenAI's includes the version.
    let rest = match api {
        Api::OpenAi if path.ends_with("/chat/completions") => "",
        Api::OpenAi if path.is_empty() => "/v1/chat/completions",
        Api::OpenAi => "/chat/completions",
        Api::Anthropic if path.ends_with("/messages") => "",
        Api::Anthropic if path.ends_with("/v1") => "/messages",
        Api::Anthropic => "/v1/messages",
    };
    url.set_path(&format!("{path}{rest}"));
    Ok(url)
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

/// Without the query, which may hold a key.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
