//! Writes a request's body: as JSON, as a form, in parts, or as it is.

use alc_ir::{FILE_KEY, Format, HttpBody, Parameter, Place, Style, Value};
use alc_net::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use alc_ports::{Failure, ToolRequest};
use base64::Engine;

use super::parameters::{pairs, percent_encoded};
use super::style;
use crate::request::refused;

/// The body, which is empty if there is none. Its media type goes into `headers`.
pub(super) fn write(
    http: &HttpBody,
    request: &ToolRequest<'_>,
    headers: &mut HeaderMap,
) -> Result<Vec<u8>, Failure> {
    let Some(value) = value(http, request)? else { return Ok(Vec::new()) };
    let mut kind = http.content_type.as_deref().unwrap_or(Format::JSON).to_owned();
    let bytes = match http.format() {
        Format::Json => value.to_json().into_bytes(),
        Format::Raw => bytes_of(&value)?,
        Format::Form => form(http, &value)?.into_bytes(),
        Format::Multipart => {
            let (boundary, bytes) = multipart(parts(http, &value)?);
            headers.remove(CONTENT_TYPE);
            kind = format!("{}; boundary={boundary}", Format::MULTIPART);
            bytes
        }
    };
    let kind = HeaderValue::try_from(kind).map_err(|_| refused("its media type cannot be sent"))?;
    headers.entry(CONTENT_TYPE).or_insert(kind);
    Ok(bytes)
}

/// The whole body, with each field that is a parameter put in it.
fn value(http: &HttpBody, request: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
    let of = |place| http.parameters.iter().filter(move |it| it.place == place);
    let given = of(Place::Body).find_map(|it| request.args.get(&it.argument));
    let whole = request.body.or(given.filter(|it| !it.is_null())).cloned();
    if of(Place::Field).next().is_none() {
        return Ok(whole);
    }
    let fields = of(Place::Field)
        .filter_map(|it| Some((&*it.name, request.args.get(&it.argument)?.clone())));
    match whole.unwrap_or_else(Value::empty_record).as_record() {
        Some(record) => Ok(Some(record.with(fields))),
        None => Err(refused("the body must be a record, since it has fields")),
    }
}

/// Each field that is not null, with the way that it is written.
fn fields<'v>(http: &HttpBody, body: &'v Value) -> Result<Vec<(Parameter, &'v Value)>, Failure> {
    if body.as_record().is_none() {
        return Err(refused(format!("a form is a record, not {}", body.preview())));
    }
    let declared = http.parameters.iter().filter(|it| it.place == Place::Field);
    let others = body.fields().filter(|field| declared.clone().all(|it| it.name != field.0));
    let others = others.map(|(name, value)| (Parameter::new(name, name, Place::Field), value));
    let declared = declared.clone().filter_map(|it| Some((it.clone(), body.get(&it.name)?)));
    Ok(declared.chain(others).filter(|field| !field.1.is_null()).collect())
}

fn names(http: &HttpBody) -> Vec<&str> {
    http.parameters.iter().map(|it| &*it.name).collect()
}

fn form(http: &HttpBody, body: &Value) -> Result<String, Failure> {
    let mut written = Vec::new();
    for (parameter, value) in fields(http, body)? {
        let pairs = pairs(&parameter, value, &names(http), &percent_encoded)?.into_iter();
        written.extend(pairs.map(|(name, value)| format!("{}={value}", percent_encoded(&name))));
    }
    Ok(written.join("&"))
}

/// The content of a file, or else the text.
fn bytes_of(value: &Value) -> Result<Vec<u8>, Failure> {
    let Some(file) = value.get(FILE_KEY) else { return Ok(value.to_text().into_bytes()) };
    let content = file.get("base64").and_then(Value::as_str);
    let content = content.and_then(|it| base64::engine::general_purpose::STANDARD.decode(it).ok());
    content.ok_or_else(|| refused("this run does not have the content of that file"))
}

struct Part {
    name: String,
    file_name: Option<String>,
    media_type: Option<String>,
    content: Vec<u8>,
}

fn parts(http: &HttpBody, body: &Value) -> Result<Vec<Part>, Failure> {
    let mut parts = Vec::new();
    for (parameter, value) in fields(http, body)? {
        let Parameter { name, style, content_type, .. } = &parameter;
        let json = || Some(Format::JSON.to_owned());
        if !matches!(style, Style::Plain | Style::File) {
            let media_type = content_type.clone().or(json().filter(|_| *style == Style::Json));
            for (name, text) in pairs(&parameter, value, &names(http), &str::to_owned)? {
                let (media_type, content) = (media_type.clone(), text.into_bytes());
                parts.push(Part { name, file_name: None, media_type, content });
            }
            continue;
        }
        for item in style::each(value) {
            let file = item.get(FILE_KEY);
            let about = |key| Some(file?.get(key)?.as_str()?.to_owned());
            let is_file = file.is_some() || *style == Style::File;
            let usual = match item {
                Value::List(_) | Value::Record(_) if file.is_none() => json(),
                _ => is_file.then(|| "application/octet-stream".to_owned()),
            };
            let own = about("media_type").filter(|it| Format::is_media_type(it));
            parts.push(Part {
                name: name.clone(),
                file_name: about("name").or(is_file.then(|| name.clone())),
                media_type: own.or(content_type.clone()).or(usual),
                content: bytes_of(item)?,
            });
        }
    }
    Ok(parts)
}

/// The boundary is a hash of the parts, so none of them can hold it.
fn multipart(parts: Vec<Part>) -> (String, Vec<u8>) {
    // As browsers write them.
    let quoted = |name: &str| {
        name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
    };
    let parts = Vec::from_iter(parts.into_iter().map(|part| {
        let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(&part.name));
        head.extend(part.file_name.map(|name| format!("; filename=\"{}\"", quoted(&name))));
        head.extend(part.media_type.map(|kind| format!("\r\nContent-Type: {kind}")));
        [head.as_bytes(), b"\r\n\r\n", &part.content].concat()
    }));
    let (boundary, mut bytes) = (alc_ir::sha256_hex(parts.concat()), Vec::new());
    for part in parts {
        bytes.extend([b"--", boundary.as_bytes(), b"\r\n", &part, b"\r\n"].concat());
    }
    bytes.extend([b"--", boundary.as_bytes(), b"--\r\n"].concat());
    (boundary, bytes)
}
