//! Embeddings, from an OpenAI-compatible `/embeddings` endpoint.

use std::sync::Arc;
use std::time::Duration;

use alc_net::header::{AUTHORIZATION, HeaderMap};
use alc_net::{Client, Method, RequestBuilder, Response, Url};
use alc_ports::{Code, Failure};
use alc_stdlib::catalog::{self, Protocol};
use serde::{Deserialize, Serialize};

const PATIENCE: Duration = Duration::from_secs(120);
/// Before each further attempt, unless the server names a time.
const WAITS_MILLIS: [u64; 3] = [500, 2000, 8000];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub type Env = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// An index keeps this, so that queries are embedded as its passages were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Embedder {
    pub base_url: String,
    pub model: String,
    pub key_variable: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

pub(crate) struct Connection {
    request: RequestBuilder,
    url: Url,
    model: String,
    key: Option<String>,
}

impl Embedder {
    /// The model `PROVIDER/NAME`, at its provider's address unless another is given.
    pub fn named(label: &str, base_url: Option<&str>, env: &Env) -> Result<Embedder, Failure> {
        let refuse = |why| Failure::new(Code::Usage, format!("`{label}` {why}"));
        let (provider, model) = label
            .split_once('/')
            .and_then(|(provider, model)| Some((catalog::provider(provider)?, model)))
            .filter(|(provider, model)| provider.takes_api() && !model.is_empty())
            .ok_or_else(|| refuse("is not PROVIDER/NAME of an OpenAI-compatible provider"))?;
        // A server of the user's own needs no key.
        let key = provider.key_variable.filter(|key| base_url.is_none() || env(key).is_some());
        let base_url = match (base_url, provider.base_url.unwrap_or_default()) {
            (Some(given), _) => given.to_owned(),
            (None, home) if provider.protocol == Protocol::Ollama => format!("{home}/v1"),
            (None, home) if !home.contains('{') => home.to_owned(),
            (None, _) => return Err(refuse("needs a `Options::base_url`")),
        };
        Ok(Embedder { base_url, model: model.to_owned(), key_variable: key.map(str::to_owned) })
    }

    pub(crate) fn connect(&self, env: &Env) -> Result<Connection, Failure> {
        let key = self.key_variable.as_deref().map(|name| {
            let message = format!("the index's embeddings need a key: set {name}");
            env(name).ok_or_else(|| Failure::new(Code::MissingKey, message))
        });
        let unusable = |why: String| Failure::new(Code::Usage, format!("{}: {why}", self.base_url));
        let url = Url::parse(&format!("{}/embeddings", self.base_url.trim_end_matches('/')))
            .map_err(|error| unusable(error.to_string()))?;
        let (key, mut headers) = (key.transpose()?, HeaderMap::new());
        if let Some(key) = &key {
            let bearer = format!("Bearer {key}").try_into();
            headers.insert(
                AUTHORIZATION,
                bearer.map_err(|_| unusable("its key is not plain text".into()))?,
            );
        }
        let request = Client::for_apis().request(Method::POST, &url).headers(headers);
        let request = request.header("content-type", "application/json").timeout(PATIENCE);
        Ok(Connection { request, url, model: self.model.clone(), key })
    }
}

impl Connection {
    /// Tries again while the server is busy or out of reach. A request that timed out may have been
    /// charged for, and is not repeated.
    async fn send(&self, body: &str) -> Result<Response, alc_net::Error> {
        let mut waits = WAITS_MILLIS.map(Duration::from_millis).into_iter();
        loop {
            let sent = self.request.clone().body(body.to_owned()).send().await;
            let wait = waits.next().and_then(|usual| match &sent {
                Ok(reply) if reply.status() == 429 || reply.status().is_server_error() => {
                    Some(reply.retry_after().unwrap_or(usual)).filter(|it| *it <= LONGEST_WAIT)
                }
                Err(error) if !error.is_timeout() => Some(usual),
                _ => None,
            });
            let Some(wait) = wait else { return sent };
            tokio::time::sleep(wait).await;
        }
    }

    /// One vector of length 1 for each text, as little-endian bytes.
    pub(crate) async fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<u8>>, Failure> {
        let failed = |code, why: &str| {
            let why = self.key.iter().fold(why.to_owned(), |why, key| why.replace(key, "…"));
            let why: String = why.chars().take(500).collect();
            Failure::new(code, format!("no embeddings from {}: {why}", self.url))
        };
        let broken = |error: alc_net::Error| failed(Code::ModelUnavailable, &error.to_string());
        let body = serde_json::json!({"model": self.model, "input": texts}).to_string();
        let response = self.send(&body).await.map_err(broken)?;
        let status = response.status();
        let reply = response.bytes().await.map_err(broken)?;
        let text = alc_ir::decode_text_lossy(&reply);
        if !status.is_success() {
            return Err(failed(Code::ModelRejected, &format!("HTTP {status}: {text}")));
        }
        let mut items = serde_json::from_str::<Reply>(&text)
            .map_err(|error| failed(Code::MalformedReply, &error.to_string()))?
            .data;
        if items.len() != texts.len() {
            return Err(failed(Code::MalformedReply, "it did not give one for each text"));
        }
        items.sort_by_key(|item| item.index);
        Ok(items.iter().map(|item| normalised(&item.embedding)).collect())
    }
}

fn normalised(vector: &[f32]) -> Vec<u8> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().flat_map(|x| (x / length).to_le_bytes()).collect()
}
