//! The queue of spans, and the thread that posts them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;

use reqwest::Client;
use reqwest::header::CONTENT_TYPE;

use super::config::Config;
use super::{otlp, warn};

const MAX_QUEUED_BYTES: usize = 32 << 20;
const BATCH_BYTES: usize = 1 << 20;
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

#[derive(Default)]
struct Backlog {
    bytes: Mutex<usize>,
    shrank: Condvar,
    runs_dropped: AtomicUsize,
}

pub(super) struct Sender {
    pub(super) with_content: bool,
    timeout: Duration,
    queue: mpsc::Sender<Vec<Vec<u8>>>,
    backlog: Arc<Backlog>,
}

impl Sender {
    pub(super) fn start(config: Config) -> Result<Sender, String> {
        let (queue, queued) = mpsc::channel();
        let Config { with_content, timeout, .. } = config;
        let client = alc_providers::client_for(&config.url).map_err(|error| error.to_string())?;
        let backlog = Arc::<Backlog>::default();
        let shared = backlog.clone();
        let work = move || match tokio::runtime::Builder::new_current_thread().enable_all().build()
        {
            Ok(runtime) => post_all(&runtime, &client, &config, &queued, &shared),
            Err(error) => warn(error),
        };
        let thread = std::thread::Builder::new().name("otlp".to_owned());
        thread.spawn(work).map_err(|error| error.to_string())?;
        Ok(Sender { with_content, timeout, queue, backlog })
    }

    pub(super) fn send(&self, spans: Vec<Vec<u8>>) {
        let size: usize = spans.iter().map(Vec::len).sum();
        let mut bytes = self.backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if *bytes < MAX_QUEUED_BYTES && self.queue.send(spans).is_ok() {
            *bytes += size;
        } else {
            self.backlog.runs_dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub(super) fn flush(&self) {
        let bytes = self.backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.backlog.shrank.wait_timeout_while(bytes, self.timeout, |it| *it > 0);
        if waited.is_ok_and(|(_, wait)| wait.timed_out()) {
            warn("the collector did not take every span in time");
        }
    }
}

fn post_all(
    runtime: &tokio::runtime::Runtime,
    client: &Client,
    config: &Config,
    queued: &mpsc::Receiver<Vec<Vec<u8>>>,
    backlog: &Backlog,
) {
    let mut was_failing = false;
    while let Ok(first) = queued.recv() {
        let mut spans = first.into_iter().chain(queued.try_iter().flatten()).peekable();
        while spans.peek().is_some() {
            let mut batch = Vec::new();
            while let Some(span) = spans.next_if(|_| batch.len() < BATCH_BYTES) {
                batch.extend(span);
            }
            let sent = runtime.block_on(post(client, config, &batch));
            // One line for an outage, however many runs finish in it.
            if let (Err(problem), false) = (&sent, was_failing) {
                let collector = config.url.origin().ascii_serialization();
                warn(format!("spans are lost: {collector} {problem}"));
            }
            was_failing = sent.is_err();
            if let dropped @ 1.. = backlog.runs_dropped.swap(0, Ordering::Relaxed) {
                warn(format!("the collector is behind, so the spans of {dropped} runs are lost"));
            }
            *backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner) -= batch.len();
            backlog.shrank.notify_all();
        }
    }
}

async fn post(client: &Client, config: &Config, spans: &[u8]) -> Result<(), String> {
    let (body, mut pauses) = (otlp::request(&config.resource, spans), RETRY_PAUSES.into_iter());
    loop {
        let request = client.post(config.url.clone()).headers(config.headers.clone());
        let request = request.header(CONTENT_TYPE, "application/x-protobuf").body(body.clone());
        let (problem, may_pass) = match request.timeout(config.timeout).send().await {
            Ok(reply) if reply.status().is_success() => return Ok(()),
            Ok(reply) => {
                let status = reply.status();
                (format!("answered {status}"), matches!(status.as_u16(), 429 | 502..=504))
            }
            Err(error) if error.is_timeout() => ("did not answer in time".to_owned(), false),
            Err(_) => ("cannot be reached".to_owned(), true),
        };
        match pauses.next().filter(|_| may_pass) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return Err(problem),
        }
    }
}
