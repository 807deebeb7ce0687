//! The parts of a request that alc chooses, and that a server may refuse. The table of models says
//! much of this in advance. This is for the servers and the models that it lacks.

use alc_ports::Code;
use alc_ports::ModelError;

const NOT_TAKEN: &[&str] = &[
    "unsupported",
    "not support",
    "unknown",
    "unrecognized",
    "not permitted",
    "not allowed",
    "unexpected",
    "deprecated",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Dialect {
    /// The output cap goes under the other of its two names.
    pub(crate) other_cap_name: bool,
    pub(crate) no_stream_options: bool,
    /// The server is asked to enforce no schema.
    pub(crate) no_schemas: bool,
    pub(crate) no_sampling: bool,
    pub(crate) no_effort: bool,
    pub(crate) no_breakpoints: bool,
    /// No user's message follows a user's or a tool's.
    pub(crate) alternates: bool,
    pub(crate) no_system: bool,
    /// It takes no reasoning back, or gives none.
    pub(crate) no_reasoning_fields: bool,
    pub(crate) needs_reasoning_content: bool,
    pub(crate) needs_signature: bool,
    /// It does not know the sealed reasoning in this conversation, as after a change of keys.
    pub(crate) no_thinking: bool,
}

impl Dialect {
    /// Journals store their positions, so add only at the end.
    fn flags(&mut self) -> [&mut bool; 12] {
        [
            &mut self.other_cap_name,
            &mut self.no_stream_options,
            &mut self.no_schemas,
            &mut self.no_sampling,
            &mut self.no_effort,
            &mut self.no_breakpoints,
            &mut self.alternates,
            &mut self.no_system,
            &mut self.no_reasoning_fields,
            &mut self.needs_reasoning_content,
            &mut self.needs_signature,
            &mut self.no_thinking,
        ]
    }

    pub(crate) fn stored(mut self) -> Option<u32> {
        let bits = self.flags().into_iter().rfold(0, |bits, flag| bits << 1 | u32::from(*flag));
        (bits != 0).then_some(bits)
    }

    pub(crate) fn from_stored(bits: Option<u32>) -> Dialect {
        let mut dialect = Dialect::default();
        for (position, flag) in dialect.flags().into_iter().enumerate() {
            *flag = bits.unwrap_or(0) >> position & 1 == 1;
        }
        dialect
    }

    /// With whatever `error` objects to given up.
    pub(crate) fn after(mut self, error: &ModelError) -> Dialect {
        let (before, message) = (self, error.failure.message.to_lowercase());
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        // A chat template that raises an error makes it a 500.
        if error.billed || error.remedy.is_some() || !says(&["http 400", "http 422", "http 500"]) {
            return self;
        }
        self.no_system |=
            says(&["system role not supported", "developer instruction is not enabled"]);
        self.alternates |= self.no_system
            || says(&["must alternate", "after role", "successive user", "consecutive user"]);
        if error.failure.code != Code::ModelRejected {
            return self;
        }
        let refuses = |names: &[&str]| says(names) && says(NOT_TAKEN);
        self.other_cap_name |= refuses(&["max_tokens", "max_completion_tokens"]);
        self.no_stream_options |= says(&["stream_options"]);
        self.no_schemas |=
            says(&["response_format", "json_schema", "output_config.format", "strict"]);
        self.no_sampling |= says(&["temperature", "top_p"]) && (says(NOT_TAKEN) || says(&["only"]));
        self.no_breakpoints |= says(&["prompt_cache_breakpoint"]);
        self.needs_signature |= says(&["thought_signature"]);
        if refuses(&["reasoning_content", "reasoning_details", "'reasoning'", "encrypted content"])
        {
            self.no_reasoning_fields = true;
        } else if says(&["reasoning_content"]) {
            self.needs_reasoning_content = true;
        } else if says(&["thinking", "encrypted"])
            && says(&["signature", "binding", "bound to", "verified"])
        {
            self.no_thinking = true;
        }
        // To drop an effort so that tools are taken would be to answer another question.
        self.no_effort |= self == before
            && refuses(&["reasoning", "thinking", "effort"])
            && !says(&["/v1/responses"]);
        // Servers refuse a schema in too many wordings to list.
        self.no_schemas |= self == before;
        self
    }

    /// What holds for the server, and not just for one conversation.
    pub(crate) fn lasting(self) -> Dialect {
        Dialect { no_thinking: false, ..self }
    }
}
