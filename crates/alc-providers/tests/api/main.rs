//! The providers, against a server on loopback. No test reaches a vendor.

mod chat;
mod endpoints;
mod faults;
mod loopback;
mod mock;
mod replies;
mod requests;
mod text_protocol;
