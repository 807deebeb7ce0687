//! OpenTelemetry. A run's spans are made from its journal when it finishes, and are sent over
//! OTLP/HTTP by a thread of their own, so that no run waits for a collector.

mod config;
mod conventions;
mod otlp;
mod sender;

use std::sync::OnceLock;

use alc_journal::History;

use config::Config;
use sender::Sender;

static SENDER: OnceLock<Option<Sender>> = OnceLock::new();

/// A fault of telemetry is no fault of a run, so there is no caller to give it to.
fn warn(problem: impl std::fmt::Display) {
    tracing::warn!("OpenTelemetry: {problem}");
}

/// For the process in which the run has just finished.
pub fn export_spans(history: &History) {
    let start = || Config::from_env()?.map(Sender::start).transpose();
    let started = || start().inspect_err(|why| warn(format!("{why}; no span is sent"))).ok()?;
    if let Some(sender) = SENDER.get_or_init(started) {
        sender.send(conventions::spans(history, sender.with_content));
    }
}

/// Blocks until the spans of finished runs are sent, for at most `OTEL_EXPORTER_OTLP_TIMEOUT`.
pub fn flush() {
    if let Some(Some(sender)) = SENDER.get() {
        sender.flush();
    }
}
