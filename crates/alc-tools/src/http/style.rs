//! Writes a value in one of OpenAPI's styles. `escape` encodes text for the place that it goes to,
//! and never sees a style's own separators.

use alc_ir::{Parameter, Style, Value};

pub(super) type Escape<'a> = &'a dyn Fn(&str) -> String;

/// A list's items, or a record's fields with their names; any other value is its own one item.
/// Nulls are left out.
fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    let mut members = match value {
        Value::List(_) => value.items().map(|item| (None, item)).collect(),
        Value::Record(_) => value.fields().map(|(name, it)| (Some(name), it)).collect(),
        _ => vec![(None, value)],
    };
    members.retain(|member| !member.1.is_null());
    members
}

/// `assign` stands between a field's name and its value.
fn joined(value: &Value, assign: &str, separator: &str, escape: Escape<'_>) -> String {
    let written = members(value).into_iter().map(|(name, value)| {
        let value = escape(&value.to_text());
        name.map_or_else(|| value.clone(), |name| format!("{}{assign}{value}", escape(name)))
    });
    Vec::from_iter(written).join(separator)
}

/// For a path or a header.
pub(super) fn text(parameter: &Parameter, value: &Value, escape: Escape<'_>) -> String {
    let with = |separator| match parameter.explode {
        true => joined(value, "=", separator, escape),
        false => joined(value, ",", ",", escape),
    };
    match parameter.style {
        Style::Json => escape(&value.to_json()),
        Style::Label => format!(".{}", with(".")),
        Style::Matrix => {
            let pairs = pairs(parameter, value, escape).into_iter();
            let is_bare = |value: &str| if value.is_empty() { "" } else { "=" };
            pairs.map(|(name, it)| format!(";{}{}{it}", escape(&name), is_bare(&it))).collect()
        }
        _ => with(","),
    }
}

/// For a query, a form or cookies. The names are not yet escaped.
pub(super) fn pairs(
    parameter: &Parameter,
    value: &Value,
    escape: Escape<'_>,
) -> Vec<(String, String)> {
    let name = &parameter.name;
    let separator = match parameter.style {
        Style::Json => return vec![(name.clone(), escape(&value.to_json()))],
        Style::DeepObject => return nested(name, value, escape),
        Style::Plain | Style::File => {
            return each(value).map(|it| (name.clone(), escape(&it.to_text()))).collect();
        }
        _ if parameter.explode || members(value).is_empty() => {
            let members = members(value).into_iter();
            return members
                .map(|it| (it.0.unwrap_or(name).into(), escape(&it.1.to_text())))
                .collect();
        }
        Style::SpaceDelimited => escape(" "),
        Style::PipeDelimited => escape("|"),
        _ => ",".to_owned(),
    };
    vec![(name.clone(), joined(value, &separator, &separator, escape))]
}

/// A list's items, or else the value itself.
pub(super) fn each(value: &Value) -> impl Iterator<Item = &Value> {
    let whole = value.as_list().is_none().then_some(value);
    value.items().chain(whole).filter(|it| !it.is_null())
}

/// OpenAPI defines one level of a record. Deeper ones and lists are written as most servers read
/// them: `a[b][0]`.
fn nested(name: &str, value: &Value, escape: Escape<'_>) -> Vec<(String, String)> {
    if value.as_list().is_none() && value.as_record().is_none() {
        return vec![(name.to_owned(), escape(&value.to_text()))];
    }
    let members = members(value).into_iter().enumerate();
    let inner = members.flat_map(|(index, (field, value))| {
        let step = field.map_or_else(|| index.to_string(), str::to_owned);
        nested(&format!("{name}[{step}]"), value, escape)
    });
    inner.collect()
}
