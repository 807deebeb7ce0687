//! What the bodies of all the APIs share.

use std::collections::BTreeMap;

use alc_ports::{Attachment, Reply};
use alc_ports::{Code, Failure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use smallvec::SmallVec;

use crate::json::Json;
use crate::long_text;
use crate::wire::{Purpose, Wire};

/// The settings that change a prompt's size. A request for a count may hold no other.
const COUNTED: [&str; 6] =
    ["model", "output_config", "reasoning", "text", "thinking", "tool_choice"];
/// Records in which alc's settings and those of `:extra-body` stand side by side.
const SHARED: [&str; 4] = ["options", "output_config", "reasoning", "text"];

/// A guess, which spares a growing body most of its copying.
const BYTES_OF_A_MESSAGE: usize = 512;

/// A body's settings. They are written in order of name, and then the prompt, so that one
/// request's bytes start with the last one's.
pub(crate) struct Settings<'a>(BTreeMap<&'a str, Box<RawValue>>);

impl<'a> Settings<'a> {
    pub(crate) fn new(wire: &Wire<'_>) -> serde_json::Result<Self> {
        let mut settings = Settings(BTreeMap::new());
        settings.set("model", &wire.request.endpoint.name)?;
        settings.set("stream", true)?;
        Ok(settings)
    }

    /// With the output cap, under its name in this API, and the sampling.
    pub(crate) fn capped(wire: &Wire<'_>, cap_name: &'a str) -> serde_json::Result<Self> {
        let mut settings = Settings::new(wire)?;
        let [temperature, top_p] = wire.sampling();
        settings.set(cap_name, wire.request.output_cap)?;
        settings.set("temperature", temperature)?;
        settings.set("top_p", top_p)?;
        Ok(settings)
    }

    /// Null takes the setting out.
    pub(crate) fn set(&mut self, name: &'a str, value: impl Serialize) -> serde_json::Result<()> {
        let value = to_raw_value(&value)?;
        match value.get() {
            "null" => self.0.remove(name),
            _ => self.0.insert(name, value),
        };
        Ok(())
    }

    /// Lays one of `:extra-body`'s fields over alc's own.
    pub(crate) fn lay(&mut self, name: &'a str, value: &alc_ir::Value) -> serde_json::Result<()> {
        let own = self.0.get(name).filter(|_| SHARED.contains(&name));
        match (own.map(|own| serde_json::from_str(own.get())).transpose()?, value.as_record()) {
            (Some(Json::Object(mut merged)), Some(fields)) => {
                for (key, field) in fields.iter() {
                    merged.insert(key.into(), Json::Scalar(serde_json::to_value(field)?));
                }
                self.set(name, merged)
            }
            _ => self.set(name, value),
        }
    }

    /// The settings with `:extra-body` laid over them, and then the fields of `prompt`.
    pub(crate) fn write(
        mut self,
        wire: &Wire<'a>,
        prompt: impl Serialize,
    ) -> serde_json::Result<Vec<u8>> {
        for (name, value) in wire.request.endpoint.extra_body.fields() {
            self.lay(name, value)?;
        }
        self.0.retain(|name, _| wire.purpose == Purpose::Reply || COUNTED.contains(name));
        self.before(wire, prompt)
    }

    pub(crate) fn before(
        self,
        wire: &Wire<'_>,
        prompt: impl Serialize,
    ) -> serde_json::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Body<S, P> {
            #[serde(flatten)]
            settings: S,
            #[serde(flatten)]
            prompt: P,
        }
        let size = BYTES_OF_A_MESSAGE * (wire.request.history.len() + wire.request.tools.len());
        long_text::write(&Body { settings: self.0, prompt }, size)
    }
}

/// OpenAI's mark at the end of a prefix that is worth keeping.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "mode", rename = "explicit")]
pub(crate) struct Breakpoint {}

/// A part of a message, in either of OpenAI's APIs.
#[derive(Serialize)]
pub(crate) struct Marked<P> {
    #[serde(flatten)]
    pub(crate) part: P,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompt_cache_breakpoint: Option<Breakpoint>,
}

/// A message mostly has one.
pub(crate) type Parts<P> = SmallVec<[Marked<P>; 1]>;

/// With `is_marked`, the last gets a breakpoint.
pub(crate) fn marked<P>(parts: impl IntoIterator<Item = P>, is_marked: bool) -> Parts<P> {
    let unmarked = |part| Marked { part, prompt_cache_breakpoint: None };
    let mut parts: Parts<P> = parts.into_iter().map(unmarked).collect();
    if let Some(last) = parts.last_mut().filter(|_| is_marked) {
        last.prompt_cache_breakpoint = Some(Breakpoint {});
    }
    parts
}

pub(crate) fn data_url(attachment: &Attachment) -> String {
    format!("data:{};base64,{}", attachment.media_type, attachment.base64)
}

pub(crate) fn unwritable(error: serde_json::Error) -> Failure {
    Failure::new(Code::Usage, format!("a schema in the request is not JSON: {error}"))
}

/// What `origin` left on a reply for itself. Any other model gets none of it.
pub(crate) fn kept_for<T: DeserializeOwned + Default>(reply: &Reply, origin: &str) -> T {
    let opaque = reply.opaque.as_ref().filter(|opaque| opaque.origin == origin);
    opaque.and_then(|opaque| serde_json::from_str(&opaque.data).ok()).unwrap_or_default()
}
