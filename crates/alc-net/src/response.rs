//! A response, whose body is read as it arrives.

use std::io;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use tokio::time::{Instant, timeout_at};

use crate::error::Stage;
use crate::{Error, Url};

/// The connection, after `101 Switching Protocols`.
pub type Upgraded = TokioIo<hyper::upgrade::Upgraded>;

pub struct Response {
    pub(crate) inner: http::Response<Incoming>,
    pub(crate) url: Url,
    pub(crate) deadline: Option<Instant>,
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    /// How long the server asks a client to wait before it tries again.
    pub fn retry_after(&self) -> Option<Duration> {
        let header = |name: &str| self.headers().get(name)?.to_str().ok();
        let number = |name, per_second: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
        };
        number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(|| {
            let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
            let wait = date.timestamp().duration_since(jiff::Timestamp::now());
            Some(wait.try_into().unwrap_or_default())
        })
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The next part of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        while let Some(frame) = by(self.deadline, Stage::Reading, self.inner.frame()).await? {
            let frame = frame.map_err(|error| Error::new(Stage::Reading, error))?;
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    pub async fn bytes(mut self) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub async fn upgrade(self) -> Result<Upgraded, Error> {
        let upgraded = hyper::upgrade::on(self.inner).await;
        upgraded.map(TokioIo::new).map_err(|error| Error::new(Stage::Reading, error))
    }
}

pub(crate) async fn by<T>(
    deadline: Option<Instant>,
    stage: Stage,
    work: impl Future<Output = T>,
) -> Result<T, Error> {
    let Some(deadline) = deadline else { return Ok(work.await) };
    timeout_at(deadline, work).await.map_err(|late| Error::new(stage, io::Error::from(late)))
}
