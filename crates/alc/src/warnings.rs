//! Prints what alc's libraries log as a warning or an error. Other crates' logs are not for users.

use std::io::Write;

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

struct Warnings;

pub(crate) fn print_to_stderr() {
    tracing::subscriber::set_global_default(Warnings).ok();
}

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let is_ours = metadata.target().split([':', '_']).next() == Some("alc");
        metadata.is_event() && is_ours && *metadata.level() <= Level::WARN
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::WARN)
    }

    fn event(&self, event: &Event<'_>) {
        let is_error = *event.metadata().level() == Level::ERROR;
        let mut line = String::from(if is_error { "error:" } else { "warning:" });
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            line += &match field.name() {
                "message" => format!(" {value:?}"),
                name => format!(" {name}={value:?}"),
            };
        });
        writeln!(std::io::stderr(), "{line}").ok();
    }

    // No span is enabled, so none of these has anything to keep.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
