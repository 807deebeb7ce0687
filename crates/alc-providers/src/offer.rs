//! An agent's tools as a vendor is offered them, and its calls there and back.

use std::borrow::Cow;
use std::sync::Arc;

use alc_ports::{ToolCall, ToolSpec};
use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::calls::sendable_arguments;
use crate::names::ToolNames;
use crate::schema::{Adapted, Demands, Schemas};

/// Stands for all the tools past a vendor's limit.
const OTHER_TOOL: &str = "use_another_tool";
const OTHER_TOOL_SCHEMA: &str = r#"{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name","arguments"]}"#;

pub(crate) struct Offered<'a> {
    pub(crate) name: String,
    pub(crate) description: Cow<'a, str>,
    pub(crate) schema: Arc<Adapted>,
}

pub(crate) struct Offer<'a> {
    pub(crate) tools: Vec<Offered<'a>>,
    names: ToolNames<'a>,
    beyond: &'a [ToolSpec],
}

impl<'a> Offer<'a> {
    pub(crate) fn new(
        all: &'a [ToolSpec],
        most: usize,
        demands: Demands,
        schemas: &Schemas,
    ) -> serde_json::Result<Offer<'a>> {
        let (within, beyond) = all.split_at(if all.len() > most { most - 1 } else { all.len() });
        let names = ToolNames::new(within);
        let offered = |name: &str, description, schema| {
            let schema = schemas.adapt(schema, demands, true)?;
            Ok(Offered { name: names.on_wire(name).into_owned(), description, schema })
        };
        let others = (!beyond.is_empty()).then(|| {
            let mut list =
                "Calls one of these tools, each with the schema of its arguments.".to_owned();
            for tool in beyond {
                list.extend(["\n", &tool.name, ": ", &tool.description, " ", &tool.schema]);
            }
            offered(OTHER_TOOL, list.into(), OTHER_TOOL_SCHEMA)
        });
        let own =
            within.iter().map(|it| offered(&it.name, it.description.as_str().into(), &it.schema));
        let tools = own.chain(others).collect::<serde_json::Result<_>>()?;
        Ok(Offer { tools, names, beyond })
    }

    fn renamed(&self, wire_name: &str) -> &[(String, String)] {
        let tool = self.tools.iter().find(|tool| tool.name == wire_name);
        tool.map_or(&[], |tool| &tool.schema.renamed)
    }

    /// The name and the arguments of an earlier call, as the vendor knows them.
    pub(crate) fn on_wire<'b>(&'b self, call: &'b ToolCall) -> (Cow<'b, str>, Cow<'b, str>) {
        let arguments = sendable_arguments(call);
        if self.beyond.iter().any(|tool| tool.name == call.name) {
            let name = Value::from(&*call.name);
            return (
                OTHER_TOOL.into(),
                format!(r#"{{"name":{name},"arguments":{arguments}}}"#).into(),
            );
        }
        let name = self.names.on_wire(&call.name);
        let arguments = match (self.renamed(&name), arguments) {
            (renamed @ [_, ..], text) if let Ok(json) = serde_json::from_str(text) => {
                with_keys_renamed(json, renamed).into()
            }
            (_, text) => text.into(),
        };
        (name, arguments)
    }

    /// Gives a call that has just been made the program's names.
    pub(crate) fn restore(&self, call: &mut ToolCall) {
        if call.name == OTHER_TOOL
            && !self.beyond.is_empty()
            && let Some((name, arguments)) = crate::written::named_call(&call.arguments)
        {
            (call.name, call.arguments) = (name, arguments);
            return;
        }
        // A name on the wire ends in a hash, so it is nothing else.
        for (own, wire) in self.renamed(&call.name) {
            call.arguments =
                call.arguments.replace(&format!("\"{wire}\""), &Value::from(&**own).to_string());
        }
        call.name = self.names.in_program(&call.name).to_owned();
    }
}

/// It works on the text, so that numbers keep their digits.
fn with_keys_renamed(json: &RawValue, renamed: &[(String, String)]) -> String {
    if let Ok(object) = serde_json::from_str::<IndexMap<String, &RawValue>>(json.get()) {
        let members = object.iter().map(|(key, value)| {
            let key = renamed.iter().find(|it| it.0 == *key).map_or(key, |it| &it.1);
            format!("{}:{}", Value::from(&**key), with_keys_renamed(value, renamed))
        });
        format!("{{{}}}", Vec::from_iter(members).join(","))
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.get()) {
        let items = items.iter().map(|item| with_keys_renamed(item, renamed));
        format!("[{}]", Vec::from_iter(items).join(","))
    } else {
        json.get().to_owned()
    }
}
