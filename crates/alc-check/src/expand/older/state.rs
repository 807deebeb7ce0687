//! A graph's `(:state …)`: its fields, their first values, and how a node's output joins them.

use alc_syntax::{Datum, Kind};

use crate::diagnostics::{invalid_value, type_mismatch};
use crate::expand::code::{Code, items};
use crate::expand::context::{Context, suggest};
use crate::expand::settings;

const REDUCERS: [&str; 3] = ["append", "merge", "sum"];

pub(super) struct Field {
    pub name: Datum,
    pub ty: Datum,
    default: Datum,
    pub reducer: Option<&'static str>,
}

impl Field {
    pub(super) fn text(&self) -> &str {
        self.name.as_name().unwrap_or_default()
    }

    pub(super) fn is_string(&self) -> bool {
        family(&self.ty) == "string"
    }

    /// The field's next value, given its old one and what a node wrote.
    fn reduced(&self, code: Code, old: Datum, written: Datum) -> Datum {
        let cast = |value| code.form("cast", [self.ty.clone(), value]);
        match self.reducer {
            None => cast(written),
            Some("append") if self.is_string() => code.form("string-append", [old, written]),
            Some("append") => {
                let one = cast(code.form("list", [written.clone()]));
                code.form("append", [old, code.unless_mistyped(cast(written), one)])
            }
            Some("merge") => {
                cast(code.form("merge", [old, code.form("cast", [code.symbol("dict"), written])]))
            }
            Some(_) => code.form("+", [old, cast(written)]),
        }
    }
}

/// What kind of value a type holds, whichever way it is spelt.
fn family(ty: &Datum) -> &str {
    let name = items(ty).first().unwrap_or(ty).as_name().unwrap_or_default();
    match name.trim_end_matches('?') {
        "str" | "string" => "string",
        "int" | "integer" | "number" | "float" => "number",
        "bool" | "boolean" => "bool",
        "hash" | "object" => "dict",
        other => other,
    }
}

pub(super) fn read(cx: &mut Context, code: Code, block: &[Datum]) -> Vec<Field> {
    cx.check_keys("`:state`", block, &["fields"]);
    let listed = settings::value(block, "fields");
    if let Some(listed) = listed.filter(|listed| listed.as_list().is_none()) {
        cx.misshapen(listed, "`((field :type T) …)`");
    }
    let mut fields: Vec<Field> = Vec::new();
    for entry in listed.map_or(&[][..], items) {
        let Some(field) = read_field(cx, code.moved_to(entry), entry) else { continue };
        match fields.iter().find(|first| first.text() == field.text()) {
            Some(first) => cx.duplicate("the field", &field.name, first.name.span),
            None => fields.push(field),
        }
    }
    fields
}

fn read_field(cx: &mut Context, code: Code, entry: &Datum) -> Option<Field> {
    let Some((name, keys)) =
        items(entry).split_first().filter(|(name, _)| name.as_name().is_some())
    else {
        cx.misshapen(entry, "`(field :type T :default value :reducer name)`");
        return None;
    };
    cx.check_keys("a field", keys, &["type", "default", "reducer"]);
    let mut ty = settings::value(keys, "type").cloned().unwrap_or(code.symbol("any"));
    let reducer =
        settings::value(keys, "reducer").and_then(|reducer| read_reducer(cx, reducer, &ty));
    let default = match (settings::value(keys, "default"), family(&ty)) {
        (Some(list), _)
            if list.as_list().is_some_and(<[Datum]>::is_empty) && family(&ty) == "dict" =>
        {
            code.record([])
        }
        (Some(list), _) if list.as_list().is_some() && list.as_form().is_none() => {
            code.datum(Kind::Quote(list.clone().into()))
        }
        (Some(default), _) => default.clone(),
        (None, "string") => code.string(""),
        (None, "number") => code.int(0),
        (None, "bool") => code.bool(false),
        (None, "list") => code.form("list", []),
        (None, "dict") => code.record([]),
        (None, "any" | "optional") => code.null(),
        (None, _) => {
            ty = code.form("optional", [ty]);
            code.null()
        }
    };
    Some(Field { name: name.clone(), ty, default, reducer })
}

fn read_reducer(cx: &mut Context, given: &Datum, ty: &Datum) -> Option<&'static str> {
    let text = given.as_name().unwrap_or_default();
    let Some(reducer) = REDUCERS.into_iter().find(|reducer| *reducer == text) else {
        cx.report(suggest(invalid_value::reducer(given), "", text, &REDUCERS));
        return None;
    };
    let wanted = match (reducer, family(ty)) {
        ("append", "list" | "string") | ("merge", "dict" | "record") | ("sum", "number") => {
            return Some(reducer);
        }
        ("append", _) => "a list or a string",
        ("merge", _) => "a dict or a record",
        _ => "a number",
    };
    cx.report(type_mismatch::reducer(reducer, wanted, given.span, ty.span));
    None
}

/// The state that the record `given` starts.
pub(super) fn initial(code: Code, fields: &[Field], given: &Datum) -> Datum {
    code.record(fields.iter().map(|field| {
        let code = code.moved_to(&field.name);
        let cast = |value| code.form("cast", [field.ty.clone(), value]);
        let value = code.form("lookup", [given.clone(), code.string(field.text())]);
        let is_absent = code.form("null?", [value.clone()]);
        [field.name.clone(), code.form("if", [is_absent, cast(field.default.clone()), cast(value)])]
    }))
}

/// `state` after the record `output`. A field that it leaves out, or leaves null, stays as it was.
pub(super) fn updated<'f>(
    code: Code,
    state: &Datum,
    written: impl Iterator<Item = &'f Field>,
    output: &Datum,
) -> Datum {
    let changes = code.record(written.map(|field| {
        let old = code.form("get", [state.clone(), field.name.clone()]);
        let new = code.form("lookup", [output.clone(), code.string(field.text())]);
        let is_absent = code.form("null?", [new.clone()]);
        [
            field.name.clone(),
            code.form("if", [is_absent, old.clone(), field.reduced(code, old, new)]),
        ]
    }));
    code.form("merge", [state.clone(), changes])
}
