//! What the bodies of both APIs share.

use std::collections::BTreeMap;

use alc_runtime::ports::{ModelRequest, Reply};
use alc_runtime::{Code, Failure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

/// A body's settings. They are written in order of name, and then the prompt, so that one
/// request's bytes start with the last one's.
pub(crate) struct Settings<'a>(BTreeMap<&'a str, Box<RawValue>>);

impl<'a> Settings<'a> {
    pub(crate) fn new(request: &ModelRequest<'_>, cap_name: &'a str) -> serde_json::Result<Self> {
        let mut settings = Settings(BTreeMap::new());
        settings.set("model", &request.endpoint.name)?;
        settings.set("stream", true)?;
        settings.set(cap_name, request.tuning.output_cap())?;
        settings.set("temperature", request.tuning.temperature)?;
        settings.set("top_p", request.tuning.top_p)?;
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

    /// The settings with `:extra-body` laid over them, and then the fields of `prompt`.
    pub(crate) fn write(
        mut self,
        request: &ModelRequest<'a>,
        prompt: impl Serialize,
    ) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Body<S, P> {
            #[serde(flatten)]
            settings: S,
            #[serde(flatten)]
            prompt: P,
        }
        for (name, value) in request.endpoint.extra_body.as_record().into_iter().flatten() {
            self.set(name, value)?;
        }
        serde_json::to_string(&Body { settings: self.0, prompt })
    }
}

pub(crate) fn unwritable(error: serde_json::Error) -> Failure {
    Failure::new(Code::Usage, format!("a schema in the request is not JSON: {error}"))
}

/// What `origin` left on a reply for itself. Any other model gets none of it.
pub(crate) fn kept_for<T: DeserializeOwned + Default>(reply: &Reply, origin: &str) -> T {
    let opaque = reply.opaque.as_ref().filter(|opaque| opaque.origin == origin);
    opaque.and_then(|opaque| serde_json::from_str(&opaque.data).ok()).unwrap_or_default()
}
