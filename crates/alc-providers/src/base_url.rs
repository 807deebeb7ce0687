//! Base URLs as people type them.

use alc_net::{Url, UrlError};
use alc_stdlib::catalog::Protocol;

const ENDINGS: [(Protocol, &str); 4] = [
    (Protocol::Chat, "/chat/completions"),
    (Protocol::Responses, "/responses"),
    (Protocol::Messages, "/messages"),
    (Protocol::Ollama, "/api/chat"),
];

/// The URL to post to. A base with no path gets `usual`. An error never repeats `base`, which may
/// hold a password.
pub(crate) fn resolve(base: &str, protocol: Protocol, usual: &str) -> Result<Url, String> {
    let base = base.trim();
    let parse = |text: &str| {
        Url::parse(text).map_err(|error| match error {
            UrlError::Scheme => "the base URL must start with http:// or https://".to_owned(),
            _ => format!("the base URL is invalid: {error}"),
        })
    };
    let mut url = if base.contains("://") {
        parse(base)?
    } else {
        let secure = parse(&format!("https://{base}"))?;
        if secure.is_loopback() { parse(&format!("http://{base}"))? } else { secure }
    };
    if url.credentials().is_some() {
        return Err("the base URL holds a user name or a password, which the journal would keep; \
                    send it in `:headers`, as `{secret.NAME}`"
            .to_owned());
    }
    let given = url.path().trim_end_matches('/');
    let ending = ENDINGS.iter().find(|it| it.0 == protocol).map_or("", |it| it.1);
    let path = ENDINGS.iter().find_map(|it| given.strip_suffix(it.1)).unwrap_or(given);
    // Each vendor's SDK has its own idea of a base: OpenAI's includes the version.
    url.set_path(&match (protocol, if path.is_empty() { usual } else { path }) {
        _ if given.ends_with(ending) => given.to_owned(),
        (Protocol::Ollama, path) => format!("{}{ending}", path.trim_end_matches("/v1")),
        (Protocol::Messages, path) if !path.ends_with("/v1") => format!("{path}/v1{ending}"),
        (_, path) => format!("{path}{ending}"),
    });
    Ok(url)
}

/// Without the query, which may hold a key.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin(), url.path())
}
