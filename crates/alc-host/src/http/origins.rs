//! The other origins whose pages may call. They send a token, so no cookie is ever allowed.

use alc_engine::{Code, Error};
use axum::http::{HeaderMap, HeaderValue, Method, header};

const EXPOSED: &str = "location, retry-after, www-authenticate, alc-view, mcp-session-id, \
    x-vercel-ai-ui-message-stream";

#[derive(Default)]
pub(super) struct Origins(Vec<String>);

impl Origins {
    pub(super) fn allow(&mut self, origin: &str) -> Result<(), Error> {
        let url = alc_net::Url::parse(origin)
            .ok()
            .filter(|url| url.path() == "/" && !origin.contains(['*', '?', '#', '@']));
        let message = format!("`{origin}` is no origin: give one such as `https://shop.example`");
        self.0.push(url.ok_or_else(|| Error::new(Code::Usage, message))?.origin());
        Ok(())
    }

    /// The request's origin, if it is one of them.
    pub(super) fn of<'a>(&self, headers: &'a HeaderMap) -> Option<&'a HeaderValue> {
        let is_allowed = |origin: &&HeaderValue| self.0.iter().any(|it| *origin == it);
        headers.get(header::ORIGIN).filter(is_allowed)
    }

    /// What the response must say, and whether that is all that the browser asks for.
    pub(super) fn grant(&self, method: &Method, headers: &HeaderMap) -> (HeaderMap, bool) {
        let (mut granted, fixed) = (HeaderMap::new(), HeaderValue::from_static);
        granted.extend((!self.0.is_empty()).then(|| (header::VARY, fixed("origin"))));
        let Some(origin) = self.of(headers) else { return (granted, false) };
        granted.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
        granted.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, fixed(EXPOSED));
        let is_preflight = method == Method::OPTIONS
            && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
        if is_preflight {
            let asked = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
            granted.extend(asked.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names)));
            granted.insert(header::ACCESS_CONTROL_ALLOW_METHODS, fixed("GET, POST, DELETE"));
            granted.insert(header::ACCESS_CONTROL_MAX_AGE, fixed("600"));
        }
        (granted, is_preflight)
    }
}
