//! What one agent can learn from another, and what untrusted text can make it do.

mod injection;
mod isolation;
