//! A parameter or a part of a body, on its way to being an argument of the tool.

use alc_ir::{Parameter, Place, Style};
use alc_schema::Json;

use crate::Cause;

pub(crate) struct Argument<'d> {
    /// Its `argument` is empty until all are known.
    pub parameter: Parameter,
    pub takes: Takes<'d>,
    pub doc: &'d str,
    pub is_required: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Takes<'d> {
    Schema(&'d Json),
    Text,
    /// Text, or a file.
    Bytes,
    Anything,
}

impl<'d> Argument<'d> {
    /// `declared` may have its `description`.
    pub(crate) fn new(
        name: &str,
        place: Place,
        takes: Takes<'d>,
        declared: Option<&'d Json>,
    ) -> Self {
        let doc = declared.and_then(|it| it.text_at("description")).unwrap_or_default();
        let is_required = declared.and_then(|it| it.get("required")?.as_bool()) == Some(true);
        let is_required = is_required || place == Place::Path;
        Argument { parameter: Parameter::new("", name, place), takes, doc, is_required }
    }

    /// Takes the `style` and the `explode` of a parameter or of an encoding.
    pub(crate) fn set_style(&mut self, declared: &Json, default: Style) -> Result<(), Cause> {
        let Parameter { name, place, style, explode, .. } = &mut self.parameter;
        *style = match declared.text_at("style") {
            None => default,
            Some(given) => {
                let is_it = |it: &&Style| it.name().replace('-', "").eq_ignore_ascii_case(given);
                let problem = format!("has the style `{given}`, which a {} cannot", place.name());
                let found = place.styles().iter().find(is_it);
                *found.ok_or_else(|| Cause::Parameter(name.clone(), problem))?
            }
        };
        *explode = declared.get("explode").and_then(Json::as_bool).unwrap_or(style.explodes());
        Ok(())
    }
}

/// Whether a schema describes the bytes of a file, rather than text that encodes them.
pub(crate) fn is_binary(schema: &Json) -> bool {
    schema.text_at("format") == Some("binary")
        || (schema.has("contentMediaType") && !schema.has("contentEncoding"))
}
