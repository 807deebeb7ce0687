//! The queue of spans, and the thread that posts them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;

use alc_net::{Client, Method};
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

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

pub(crate) struct Sender {
    pub(crate) with_content: bool,
    timeout: Duration,
    queue: mpsc::Sender<Vec<Span>>,
    backlog: Arc<Backlog>,
}

impl Sender {
    pub(crate) fn start(config: Config) -> Result<Sender, String> {
        let (queue, queued) = mpsc::channel();
        let Config { with_content, timeout, .. } = config;
        let client = Client::for_apis();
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

    pub(crate) fn send(&self, spans: Vec<Span>) {
        let size: usize = spans.iter().map(Span::encoded_len).sum();
        let mut bytes = self.backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if *bytes < MAX_QUEUED_BYTES && self.queue.send(spans).is_ok() {
            *bytes += size;
        } else {
            self.backlog.runs_dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub(crate) fn flush(&self) {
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
    queued: &mpsc::Receiver<Vec<Span>>,
    backlog: &Backlog,
) {
    let mut was_failing = false;
    while let Ok(first) = queued.recv() {
        let mut spans = first.into_iter().chain(queued.try_iter().flatten()).peekable();
        while spans.peek().is_some() {
            let (mut batch, mut size) = (Vec::new(), 0);
            while let Some(span) = spans.next_if(|_| size < BATCH_BYTES) {
                size += span.encoded_len();
                batch.push(span);
            }
            let sent = runtime.block_on(post(client, config, batch));
            // One line for an outage, however many runs finish in it.
            if let (Err(problem), false) = (&sent, was_failing) {
                let collector = config.url.origin();
                warn(format!("spans are lost: {collector} {problem}"));
            }
            was_failing = sent.is_err();
            if let dropped @ 1.. = backlog.runs_dropped.swap(0, Ordering::Relaxed) {
                warn(format!("the collector is behind, so the spans of {dropped} runs are lost"));
            }
            *backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner) -= size;
            backlog.shrank.notify_all();
        }
    }
}

async fn post(client: &Client, config: &Config, spans: Vec<Span>) -> Result<(), String> {
    let request = client.request(Method::POST, &config.url).headers(config.headers.clone());
    let request = request.header("content-type", "application/x-protobuf").timeout(config.timeout);
    let request = request.body(otlp::request(&config.resource, spans));
    let mut pauses = RETRY_PAUSES.into_iter();
    loop {
        let (problem, may_pass) = match request.send().await {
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
