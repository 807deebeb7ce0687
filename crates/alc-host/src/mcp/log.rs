//! A line for each tool that a run calls, for a client that has asked for logs.
#![allow(deprecated, reason = "the revisions with `initialize` have logging")]

use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::RoleServer;
use rmcp::model::{LoggingLevel, LoggingMessageNotificationParam};
use rmcp::service::RequestContext;

/// Whether the session has asked for them.
#[derive(Default)]
pub(super) struct Log(AtomicBool);

fn takes_info(level: LoggingLevel) -> bool {
    matches!(level, LoggingLevel::Debug | LoggingLevel::Info)
}

impl Log {
    pub(super) fn set_level(&self, level: LoggingLevel) {
        self.0.store(takes_info(level), Ordering::Relaxed);
    }

    pub(super) async fn write(&self, call: &RequestContext<RoleServer>, line: Option<&str>) {
        let is_wanted = call.meta.log_level().map_or(self.0.load(Ordering::Relaxed), takes_info);
        if let Some(line) = line.filter(|_| is_wanted) {
            let message = LoggingMessageNotificationParam::new(LoggingLevel::Info, line.into());
            // A client that has gone cancels the call.
            let _ = call.peer.notify_logging_message(message).await;
        }
    }
}
