//! The providers, against a server on loopback. No test reaches a vendor.

mod attachments;
mod chat;
#[cfg(unix)]
mod claude_code;
mod connections;
mod decimals;
mod dialects;
mod endpoints;
mod faults;
mod loopback;
mod mock;
mod ollama;
mod reasoning;
mod replies;
mod requests;
mod responses;
mod schemas;
mod sdk_types;
mod text_protocol;
mod written_calls;
