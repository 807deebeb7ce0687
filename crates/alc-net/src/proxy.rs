//! Which requests go through a proxy.

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::url::is_loopback;

/// What `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` say.
pub(crate) struct Proxies(pub(crate) Matcher);

impl Proxies {
    pub(crate) fn from_env() -> Proxies {
        Proxies(Matcher::from_env())
    }

    /// None for this machine, which a proxy would take for itself.
    pub(crate) fn to(&self, uri: &Uri) -> Option<Intercept> {
        self.0.intercept(uri).filter(|_| !uri.host().is_some_and(is_loopback))
    }
}
