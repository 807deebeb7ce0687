//! Hands a finished run to OpenTelemetry, in a build that has it.

use alc_journal::History;

/// For the process in which the run has just finished.
#[cfg(feature = "otlp")]
pub fn export_spans(history: &History) {
    alc_otlp::export_spans(history);
}

/// Says once that the spans that the operator asks for will not come.
#[cfg(not(feature = "otlp"))]
pub fn export_spans(_: &History) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let endpoints = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];
        if endpoints.iter().filter_map(std::env::var_os).any(|url| !url.is_empty()) {
            tracing::warn!("OpenTelemetry: this build lacks the feature `otlp`; no span is sent");
        }
    });
}

/// Blocks until the spans of finished runs are sent, for at most `OTEL_EXPORTER_OTLP_TIMEOUT`.
/// [`block_on`](crate::block_on) calls it; a program with a runtime of its own does so before it ends.
pub fn flush_telemetry() {
    #[cfg(feature = "otlp")]
    alc_otlp::flush();
}
