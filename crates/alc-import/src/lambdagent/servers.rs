//! `mcp.onlineTool`, and the servers of `app.mcp.custom.nodes`.

use alc_syntax::{Code, Diagnostic, Span};

use super::model::seconds;
use crate::code::{at, block, name, string};
use crate::section::Section;

pub(super) struct Server {
    pub name: String,
    address: String,
    headers: Option<String>,
    timeout: Option<String>,
}

impl Server {
    /// The `(import-mcp …)` of these tools.
    pub(super) fn import(&self, tools: &[(&str, Span)], timeout: Option<&str>) -> Option<String> {
        let names: Vec<_> = tools.iter().map(|(tool, span)| at(*span, name(tool))).collect();
        let only = format!(":only ({})", names.join(" "));
        let timeout = self.timeout.as_deref().or(timeout).map(|time| format!(":timeout {time}"));
        let keys = [Some(self.address.clone()), self.headers.clone(), Some(only), timeout];
        block("import-mcp", keys.into_iter().flatten())
    }
}

pub(super) fn declared(agent: Section) -> Vec<Server> {
    let custom = agent.section("app", "mcp").section("mcp", "custom").section("custom", "nodes");
    let server = |(name, span, node): (&str, Span, _)| {
        let server = agent.log.section(node, "a server", "url endpoint headers timeout");
        let url = server.text("url");
        let url = url.or_else(|| agent.log.invalid(span, format!("`{name}` has no `url`")));
        let address = match server.text("endpoint") {
            Some(path) => {
                let url = url.unwrap_or_default().trim_end_matches('/');
                format!("{url}/{}", path.trim_start_matches('/'))
            }
            None => url.unwrap_or_default().to_owned(),
        };
        refuse_variables(server, "url");
        refuse_variables(server, "endpoint");
        let header = |(header, span, value): (&str, Span, &crate::yaml::Node)| {
            let template = value.text().and_then(with_secrets).or_else(|| {
                agent.log.invalid(value.span, "a header is text, in which a variable is `${NAME}`")
            })?;
            Some(at(span, format!("({} {})", string(header), at(value.span, string(&template)))))
        };
        let headers: Vec<_> = server.named("headers").into_iter().filter_map(header).collect();
        Server {
            name: name.to_owned(),
            address: at(server.span("url"), string(&address)),
            headers: headers.first().map(|_| format!(":headers ({})", headers.join("\n"))),
            timeout: seconds(server, "timeout"),
        }
    };
    custom.named("nodes").into_iter().map(server).collect()
}

/// A template in which each `${NAME}` is read when the run needs it.
fn with_secrets(text: &str) -> Option<String> {
    let literal = |text: &str| text.replace('{', "{{").replace('}', "}}");
    let literal = |text: &str| if text.contains('{') { literal(text) } else { text.to_owned() };
    let mut parts = text.split("${");
    let mut template = literal(parts.next()?);
    for part in parts {
        let (variable, rest) = part.split_once('}')?;
        if variable.is_empty()
            || variable.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        {
            return None;
        }
        template += &format!("{{secret.{variable}}}{}", literal(rest));
    }
    Some(template)
}

pub(super) fn refuse_variables(section: Section, key: &str) {
    if section.node.get(key).and_then(|node| node.text()).is_some_and(|text| text.contains("${")) {
        let message = format!("`{key}` cannot hold a variable");
        let hint = "write the value here; only a server's `headers` may hold `${NAME}`";
        let diagnostic = Diagnostic::new(Code::InvalidValue, section.span(key), message);
        section.log.report(diagnostic.hint(hint));
    }
}
