//! End-to-end tests, through the surfaces that users have.

mod compiler;
mod harness;
mod journal;
mod support;
mod workflows;
