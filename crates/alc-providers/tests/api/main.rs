//! The providers, against a server on loopback. No test reaches a vendor.

mod attachments;
mod chat;
#[cfg(unix)]
mod claude_code;
mod connections;
mod endpoints;
mod faults;
mod loopback;
mod mock;
mod replies;
mod requests;
mod sdk_types;
mod text_protocol;
