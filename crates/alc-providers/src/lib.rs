//! Model APIs for the alc runtime. Each call is one attempt: the runtime owns the retries.

mod anthropic;
mod base_url;
mod body;
mod calls;
mod claude_code;
mod constraint;
mod dialect;
mod events;
mod faults;
mod http;
mod mock;
mod names;
mod openai;
mod providers;
mod target;
mod text_protocol;
mod transcript;

pub use http::client_for;
pub use mock::Mock;
pub use providers::Providers;
pub use target::secret_variables;

type OnText<'a> = &'a (dyn Fn(&str) + Send + Sync);
