//! `:examples`, written in place or kept in a file.

use alc_ir::{Example, ExprId, Slot, Value};
use alc_syntax::{Datum, Span};

use crate::constants::Stop;
use crate::diagnostics::{invalid_value, kv_alignment, no_effect, type_mismatch};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::paths;
use crate::tree::{Content, Setting};
use crate::types::Ty;

const PLACE: &str = "an example";
const WANTED: &str = "`((input output) …)`, or the name of a file of JSON lines";

/// An example as it was written, before it meets the agent's types.
pub(crate) struct Sample {
    input: Value,
    output: Value,
    at: Span,
    /// Which one it is, in words.
    which: String,
}

fn split(value: &Value) -> Option<(Value, Value)> {
    match value.as_list().map(alc_ir::List::to_vec).as_deref() {
        Some([input, output]) => Some((input.clone(), output.clone())),
        _ => Some((value.get("input")?.clone(), value.get("output")?.clone())),
    }
}

impl<'a> Checker<'a> {
    /// The text of a file that `datum` names, relative to the source that holds `datum`.
    pub(crate) fn read_beside(&mut self, path: &str, datum: &Datum) -> Option<String> {
        let source = self.sources.name(self.sources.user_span(datum.span).file);
        let bytes =
            self.files.read(&paths::beside(source, path)).map_err(|error| error.to_string());
        match bytes.and_then(|bytes| match alc_ir::decode_text(&bytes) {
            Ok(text) => Ok(text.replace("\r\n", "\n")),
            Err(_) => Err("it is not UTF-8; save it as UTF-8".to_owned()),
        }) {
            Ok(text) => Some(text),
            Err(why) => self.refuse(invalid_value::unreadable(path, &why, datum.span)),
        }
    }

    fn example_value(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Option<Value> {
        let is_data = matches!(datum.as_list(), Some([head, ..]) if head.as_symbol().is_none());
        if is_data || self.is_word(datum, env) {
            return self.quoted(datum);
        }
        let id = self.infer(datum.expr(), env).id;
        self.fixed(id, |at| kv_alignment::varying(PLACE, at, datum.span))
    }

    pub(crate) fn examples(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Vec<Sample> {
        let mut samples = Vec::new();
        let mut add = |c: &mut Self, (input, output): (Value, Value), source: &Datum, which| {
            c.refuse_holes(&format!("{input} {output}"), source, env, PLACE);
            samples.push(Sample { input, output, at: source.span, which });
        };
        if let Content::List(items) = datum.content {
            for item in items {
                let values = self
                    .shaped(item.pair())
                    .map(|(a, b)| (self.example_value(a, env), self.example_value(b, env)));
                if let Some((Some(input), Some(output))) = values {
                    add(self, (input, output), item, "this example".to_owned());
                }
            }
            return samples;
        }
        let id = self.infer(datum.expr(), env).id;
        match self.fixed(id, |at| kv_alignment::varying(PLACE, at, datum.span)) {
            Some(Value::Str(path)) => {
                let text = self.read_beside(&path, datum).unwrap_or_default();
                for (index, line) in
                    text.lines().enumerate().filter(|line| !line.1.trim().is_empty())
                {
                    let which = format!("line {} of `{path}`", index + 1);
                    match Value::from_json(line)
                        .ok()
                        .filter(Value::within_limits)
                        .as_ref()
                        .and_then(split)
                    {
                        Some(pair) => add(self, pair, datum, which),
                        None => {
                            self.report(invalid_value::bad_example(&which, datum.span));
                            break;
                        }
                    }
                }
            }
            Some(value) => {
                let pairs = value
                    .as_list()
                    .and_then(|items| items.iter().map(split).collect::<Option<Vec<_>>>());
                for (index, pair) in
                    pairs.or_else(|| self.invalid(datum, WANTED)).into_iter().flatten().enumerate()
                {
                    add(self, pair, datum, format!("example {}", index + 1));
                }
            }
            None => {}
        }
        samples
    }

    /// The examples as the model sees them. `message` makes the user's message of the input in a
    /// slot. With `is_optional`, one whose answer does not fit is left out with a warning.
    pub(crate) fn fit_examples(
        &mut self,
        samples: &[Sample],
        input: &Ty,
        output: &Ty,
        message: Option<(Slot, ExprId)>,
        is_optional: bool,
    ) -> Vec<Example> {
        if samples.is_empty() {
            return Vec::new();
        }
        let (input_type, output_type) = (input.lower(), output.lower());
        let mut fit = |sample: &Sample| {
            let given = match input.fields() {
                [only] if sample.input.get(&only.name).is_none() => {
                    Value::record([(&*only.name, sample.input.clone())])
                }
                _ => sample.input.clone(),
            };
            let misfit = |side, why| type_mismatch::example(&sample.which, side, &why, sample.at);
            let given =
                input_type.conform(&given).map_err(|why| self.report(misfit("input", why))).ok()?;
            let answer = match output_type.conform(&sample.output) {
                Ok(answer) => answer,
                Err(_) if is_optional => {
                    return self.refuse(no_effect::here(
                        sample.at,
                        &sample.which,
                        "a reviewer answers with `approved` and `feedback`",
                    ));
                }
                Err(why) => return self.refuse(misfit("output", why)),
            };
            let Some((slot, id)) = message else { return Some(Example { message: given, answer }) };
            match self.evaluate(id, &[(slot, given)]) {
                Ok(message) => Some(Example { message, answer }),
                Err(Stop::Varies(at)) => {
                    self.refuse(kv_alignment::varying(PLACE, self.span(at), sample.at))
                }
                Err(Stop::Fails(at, why)) => {
                    self.refuse(invalid_value::fails(self.span(at), &why.message))
                }
                Err(Stop::Reported | Stop::OutOfSteps(_)) => None,
            }
        };
        samples.iter().filter_map(&mut fit).collect()
    }
}
