//! Model APIs for the alc runtime. Each call is one attempt: the runtime owns the retries.

mod anthropic;
mod base_url;
mod body;
mod calls;
mod chat;
mod claude_code;
mod constraint;
mod dialect;
mod events;
mod faults;
mod http;
mod json;
mod keywords;
mod long_text;
mod mock;
mod names;
mod offer;
mod ollama;
mod providers;
mod quoting;
mod responses;
mod schema;
mod slots;
mod strict;
mod target;
mod text_protocol;
mod thinking;
mod transcript;
mod wire;
mod wrapped;
mod written;

pub use mock::Mock;
pub use providers::Providers;
pub use target::secret_variables;

type OnText<'a> = &'a (dyn Fn(&str) + Send + Sync);
