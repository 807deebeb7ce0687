//! `model`, which a nested agent takes from its parent key by key.

use alc_syntax::Span;

use crate::code::{at, block, string};
use crate::section::Section;

const KEYS: &str = "provider name temperature maxTokens timeout conversation maxHistoryTokens \
                    contextWindow fallback baseUrl";

/// Keys of `:model`, with their values as code.
#[derive(Clone)]
pub(super) struct Model(Vec<(&'static str, String)>);

impl Default for Model {
    fn default() -> Model {
        Model(vec![("provider", ":provider \"anthropic\"".to_owned())])
    }
}

impl Model {
    /// This model, changed by the `model` of `owner`.
    pub(super) fn under(&self, owner: Section) -> Model {
        let (section, mut model) = (owner.section("model", KEYS), self.clone());
        let provider = section.text("provider").map(|provider| provider.trim().to_lowercase());
        // These describe one provider's model, so they do not pass to another's.
        if provider.as_ref().is_some_and(|name| !self.0[0].1.contains(&string(name))) {
            model.0.retain(|(key, _)| !["name", "base-url", "context-window"].contains(key));
        }
        let text = |key| section.text(key).map(|text| string(text.trim()));
        let count = |key| section.count(key).map(|count| count.to_string());
        let fallbacks = section.names("fallback").into_iter();
        let fallbacks: Vec<_> = fallbacks.map(|(name, span)| at(span, string(name))).collect();
        let given = [
            ("provider", "provider", provider.map(|name| string(&name))),
            ("name", "name", text("name")),
            ("temperature", "temperature", section.number("temperature").map(|n| n.to_string())),
            ("maxTokens", "max-tokens", count("maxTokens")),
            ("timeout", "timeout", seconds(section, "timeout")),
            ("conversation", "conversation", section.flag("conversation").map(boolean)),
            ("maxHistoryTokens", "max-history-tokens", count("maxHistoryTokens")),
            ("contextWindow", "context-window", count("contextWindow")),
            ("baseUrl", "base-url", text("baseUrl")),
            (
                "fallback",
                "fallback",
                fallbacks.first().map(|_| format!("({})", fallbacks.join(" "))),
            ),
        ];
        for (written, key, value) in given {
            if let Some(value) = value {
                model.set(key, section.span(written), &value);
            }
        }
        for key in ["name", "baseUrl"] {
            super::servers::refuse_variables(section, key);
        }
        model
    }

    pub(super) fn set(&mut self, key: &'static str, span: Span, value: &str) {
        let code = at(span, format!(":{key} {value}"));
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = code,
            None if key == "name" => self.0.insert(1, (key, code)),
            None => self.0.push((key, code)),
        }
    }

    pub(super) fn code(self) -> Option<String> {
        block(":model", self.0.into_iter().map(|entry| entry.1))
    }
}

fn boolean(flag: bool) -> String {
    if flag { "#t" } else { "#f" }.to_owned()
}

pub(super) fn seconds(section: Section, key: &str) -> Option<String> {
    let seconds = (section.number(key)? * 1e3).round() / 1e3;
    Some(at(section.span(key), format!("{seconds}s")))
}
