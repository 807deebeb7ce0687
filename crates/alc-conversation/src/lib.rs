//! What an agent's requests hold: a prefix that never moves, and a history that is cut to fit.
//! It makes decisions, and does no IO.

mod earlier;
mod history;
mod prompt;

pub use earlier::Earlier;
pub use history::{Conversation, Size, cut, weight};
pub use prompt::{Prefix, Standing, describe, settings, status_bar, transcript, user_text};
