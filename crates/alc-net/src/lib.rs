//! The one place that builds an HTTP client, and so the one rule for proxies, TLS and redirects.
//!
//! It stands on `hyper` and not on `reqwest`, whose URLs bring Unicode's tables and some thirty
//! crates into every generated program.

mod client;
mod connector;
mod error;
#[cfg(feature = "reqwest")]
pub mod for_reqwest;
#[cfg(feature = "postgres")]
pub mod postgres;
mod proxy;
mod public;
mod response;
#[cfg(test)]
mod tests;
pub mod tls;
mod url;

pub use client::{Client, MAX_REDIRECTS, RequestBuilder};
pub use error::Error;
pub use http::{Method, StatusCode, header};
pub use hyper::body::Bytes;
pub use public::{NotPublic, is_public};
pub use response::{Response, Upgraded};
pub use url::{Url, UrlError};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

const USER_AGENT: &str = concat!("alc/", env!("CARGO_PKG_VERSION"));
