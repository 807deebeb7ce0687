//! The parts of a request that alc chooses, and that a server may refuse.

use alc_runtime::Code;
use alc_runtime::ports::ModelError;

const NOT_TAKEN: &[&str] =
    &["unsupported", "not supported", "unknown", "unrecognized", "not permitted", "unexpected"];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Dialect {
    /// The output cap goes under the other of its two names.
    pub(crate) other_cap_name: bool,
    pub(crate) no_stream_options: bool,
    pub(crate) no_response_format: bool,
    /// Anthropic can bind a thinking block to all that preceded it, which compression and the
    /// status bar change.
    pub(crate) no_thinking: bool,
}

impl Dialect {
    /// With whatever `error` objects to given up.
    pub(crate) fn after(mut self, error: &ModelError) -> Dialect {
        if error.failure.code == Code::ModelRejected {
            let before = self;
            let message = error.failure.message.to_lowercase();
            let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
            self.other_cap_name |=
                says(&["max_tokens", "max_completion_tokens"]) && says(NOT_TAKEN);
            self.no_stream_options |= says(&["stream_options"]);
            self.no_response_format |= says(&["response_format", "json_schema"]);
            self.no_thinking |= says(&["thinking"]) && says(&["signature", "binding", "bound to"]);
            // Servers refuse a schema in too many wordings to list.
            self.no_response_format |= self == before && says(&["http 400", "http 422"]);
        }
        self
    }

    /// What holds for the server, and not just for one conversation.
    pub(crate) fn lasting(self) -> Dialect {
        Dialect { no_thinking: false, ..self }
    }
}
