//! What a server asks for, as a question with a type; and a person's answer, as the server takes it.

use alc_ir::{Type, Value};
use alc_ports::{Failure, Inquiry};
use alc_tools::Config;
use alc_tools::request::failed;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::arguments;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Form {
    question: String,
    /// A record; or a bool, where there is nothing to fill in.
    output: Type,
    is_link: bool,
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// A line with what the type of a field does not say.
fn hint(form: &Json, name: &str, field: &Json) -> Option<String> {
    let titled = items(&field["oneOf"]).chain(items(&field["items"]["anyOf"]));
    let titles = titled.map(|choice| (&choice["const"], &choice["title"]));
    let titles = titles.chain(items(&field["enum"]).zip(items(&field["enumNames"])));
    let about = ["description", "title"].iter().find_map(|key| field[key].as_str());
    let mut words =
        Vec::from_iter(about.filter(|it| !it.eq_ignore_ascii_case(name)).map(str::to_owned));
    words.extend(
        titles.filter_map(|(choice, title)| Some(format!("{choice} is {}", title.as_str()?))),
    );
    match field.get("default") {
        _ if items(&form["required"]).any(|required| required == name) => {}
        Some(default) => words.push(format!("by default {default}")),
        None => words.push("optional".to_owned()),
    }
    (!words.is_empty()).then(|| format!("\n  {name}: {}", words.join("; ")))
}

fn type_of(schema: &str) -> Result<Type, String> {
    Ok(match alc_schema::import(schema, "form")? {
        ty if ty.fields().is_empty() => Type::Bool,
        // Without a name, a person is shown its fields.
        Type::Record { fields, others, .. } => Type::Record { name: None, fields, others },
        other => other,
    })
}

impl Form {
    pub(crate) fn of(
        params: ElicitRequestParams,
        tool: &str,
        config: &Config,
    ) -> Result<Form, Failure> {
        let unusable = |why| failed(format!("`{tool}` has a question that cannot be asked: {why}"));
        let (message, output, is_link) = match params {
            ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } => {
                let schema = serde_json::json!(requested_schema);
                let output =
                    type_of(&config.redactor.text(&schema.to_string())).map_err(unusable)?;
                let fields = schema["properties"].as_object().into_iter().flatten();
                let hints = fields.filter_map(|(name, field)| hint(&schema, name, field));
                (message + &String::from_iter(hints), output, false)
            }
            ElicitRequestParams::UrlElicitationParams { message, url, .. } => {
                let page = format!("\nIf you trust this page, open it, and then say yes: {url}");
                (message + &page, Type::Bool, true)
            }
            _ => return Err(unusable("it is of an unknown kind".to_owned())),
        };
        let question = format!("The MCP server of `{tool}` asks: {}", config.clean(&message));
        Ok(Form { question, output, is_link })
    }

    pub(crate) fn inquiry(&self, state: String) -> Inquiry {
        Inquiry { question: self.question.clone(), output: self.output.clone(), state }
    }

    pub(crate) fn result(&self, answer: Option<&Value>) -> ElicitResult {
        let accepted = ElicitResult::new(ElicitationAction::Accept);
        match answer {
            None | Some(Value::Bool(false)) => ElicitResult::new(ElicitationAction::Decline),
            Some(_) if self.is_link => accepted,
            Some(Value::Bool(true)) => accepted.with_content(serde_json::json!({})),
            Some(fields) => accepted.with_content(arguments::json(fields, &self.output)),
        }
    }
}
