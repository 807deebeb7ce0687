//! Values from the host. It sends a file as a name and its content, which decides its media type.

use alc_engine::{File, Value};
use alc_ir::FILE_KEY;
use base64::Engine;
use serde_json::value::RawValue;

pub(crate) fn value_from_host(json: &RawValue) -> Result<Value, String> {
    let value = Value::from_json(json.get())
        .map_err(|error| format!("a value is not JSON that alc can hold: {error}"))?;
    if json.get().contains(FILE_KEY) { with_media_types(&value) } else { Ok(value) }
}

fn with_media_types(value: &Value) -> Result<Value, String> {
    let part = |name| value.get(FILE_KEY)?.get(name)?.as_str();
    if let (Some(name), Some(content), None) = (part("name"), part("base64"), part("media_type")) {
        let bytes = base64::engine::general_purpose::STANDARD.decode(content);
        let bytes = bytes.map_err(|_| format!("the content of {name} is not base64"))?;
        let file = File::new(name, &bytes).map_err(|error| error.message)?;
        return Value::of(&file).map_err(|error| error.to_string());
    }
    let mut problem = None;
    let changed = value.map_parts(|part| {
        with_media_types(part).unwrap_or_else(|why| {
            problem.get_or_insert(why);
            Value::Null
        })
    });
    problem.map_or(Ok(changed), Err)
}
