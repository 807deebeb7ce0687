//! What this process has done since it started, for Prometheus.

use std::sync::atomic::AtomicU64;

use alc_journal::History;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

type By<M> = Family<Vec<(&'static str, String)>, M>;

pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) active: Gauge,
    pub(crate) followers: Gauge,
    started: By<Counter>,
    stopped: By<Counter>,
    responses: By<Counter>,
    model_calls: By<Counter>,
    tool_calls: By<Counter>,
    tokens: By<Counter>,
    usd: By<Counter<f64, AtomicU64>>,
    seconds: By<Histogram>,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn labels(agent: &str, more: Option<(&'static str, &str)>) -> Vec<(&'static str, String)> {
    // The encoder writes a label's value as it is.
    let escape = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    [("agent", agent)].into_iter().chain(more).map(|(name, value)| (name, escape(value))).collect()
}

impl Metrics {
    pub(crate) fn new() -> Metrics {
        let mut registry = Registry::with_prefix("alc");
        let r = &mut registry;
        let seconds: By<Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.25, 2.0, 14)));
        Metrics {
            active: add(r, "runs_active", "Runs that this process holds", Gauge::default()),
            followers: add(r, "followers", "Callers that wait on a run", Gauge::default()),
            started: add(r, "runs_started", "Runs put on record", By::default()),
            stopped: add(r, "runs_stopped", "Times that a run finished or paused", By::default()),
            responses: add(r, "http_responses", "Responses, by status code", By::default()),
            model_calls: add(r, "model_calls", "Model calls of finished runs", By::default()),
            tool_calls: add(r, "tool_calls", "Tool calls of finished runs", By::default()),
            tokens: add(r, "tokens", "Tokens of finished runs", By::default()),
            usd: add(r, "cost_usd", "The known cost of finished runs", By::default()),
            seconds: add(r, "run_duration_seconds", "From start to finish", seconds),
            registry,
        }
    }

    pub(crate) fn started(&self, agent: &str) {
        self.started.get_or_create(&labels(agent, None)).inc();
    }

    pub(crate) fn responded(&self, status: u16) {
        self.responses.get_or_create(&vec![("code", status.to_string())]).inc();
    }

    pub(crate) fn stopped(&self, run: &History) {
        let (agent, usage, status) = (run.start().entry.as_str(), run.usage(), run.status());
        self.stopped.get_or_create(&labels(agent, Some(("status", status.name())))).inc();
        if !status.is_finished() {
            return;
        }
        let own = labels(agent, None);
        self.model_calls.get_or_create(&own).inc_by(usage.model_calls);
        self.tool_calls.get_or_create(&own).inc_by(usage.tool_calls);
        self.usd.get_or_create(&own).inc_by(usage.usd.unwrap_or_default());
        self.seconds.get_or_create(&own).observe(run.row().duration_ms as f64 / 1000.0);
        for (kind, count) in [
            ("input", usage.input_tokens),
            ("cached", usage.cached_tokens),
            ("output", usage.output_tokens),
        ] {
            self.tokens.get_or_create(&labels(agent, Some(("kind", kind)))).inc_by(count);
        }
    }

    /// In the OpenMetrics text format.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
