//! `(import-openapi …)`: makes a tool of each operation that expansion has read.

use std::rc::Rc;

use alc_ir::{Effect, HttpBody, Parameter, Piece, Place, Template, ToolBody};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::tool_body::{Holes, after_scheme};
use crate::diagnostics::{import, no_effect};
use crate::elaborate::checker::Checker;
use crate::expand::Imported;
use crate::tree::{ApiItem, Keys, Setting};
use crate::types::{Field, Signature, Ty};

/// What an import says of all its operations.
pub(super) struct Api<'a> {
    /// `Some(None)` if it has been reported.
    base_url: Option<Option<Template>>,
    headers: Vec<(String, Template)>,
    query: Vec<(String, Template)>,
    fixed: Vec<(&'a str, &'a Setting<'a>)>,
    read_only: Vec<&'a str>,
    idempotent: Vec<&'a str>,
    timeout_millis: Option<u64>,
    untrusted: bool,
    private: Option<bool>,
    is_damaged: bool,
}

impl Api<'_> {
    /// Whether the import itself sends this parameter, which is then no argument.
    fn supplies(&self, parameter: &Parameter) -> bool {
        let has_header = |name| self.headers.iter().any(|it| it.0.eq_ignore_ascii_case(name));
        match parameter.place {
            Place::Header => has_header(&parameter.name),
            Place::Cookie => has_header("cookie"),
            Place::Query => self.query.iter().any(|it| it.0 == parameter.name),
            _ => false,
        }
    }

    /// The operation's request, from the server at `base`.
    fn request(&self, mut base: Template, own: &HttpBody) -> HttpBody {
        if let Some(Piece::Text(end)) = base.0.last_mut() {
            end.truncate(end.trim_end_matches('/').len());
        }
        let mut request = HttpBody { url: base, ..own.clone() };
        request.url.0.extend(own.url.0.iter().cloned());
        for (name, value) in &self.query {
            let has_query = |it: &Piece| matches!(it, Piece::Text(text) if text.contains('?'));
            let mark = if request.url.0.iter().any(has_query) { '&' } else { '?' };
            request.url.0.push(Piece::Text(format!("{mark}{}=", query_text(name))));
            request.url.0.extend(value.0.iter().map(|piece| match piece {
                Piece::Text(text) => Piece::Text(query_text(text)),
                hole => hole.clone(),
            }));
        }
        let is_replaced =
            |name: &str| self.headers.iter().any(|it| it.0.eq_ignore_ascii_case(name));
        request.headers.retain(|header| !is_replaced(&header.0));
        request.headers.extend(self.headers.iter().cloned());
        request.parameters.retain(|parameter| !self.supplies(parameter));
        request
    }
}

fn query_text(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// `:fix` may name an argument as the tool does, or as the server does.
fn is_named(parameter: &Parameter, name: &str) -> bool {
    parameter.argument == name || parameter.name == name
}

impl<'a> Checker<'a> {
    pub(super) fn operation(
        &mut self,
        item: &'a ApiItem<'a>,
        imported: &'a Imported,
    ) -> Rc<Signature> {
        let (api, operation, at) = (self.api(item), &imported.operation, imported.written.span);
        let server = operation.server.as_deref().filter(|url| after_scheme(url).is_some());
        let base = api.base_url.clone().unwrap_or_else(|| {
            server.map(Template::text).or_else(|| {
                let first =
                    item.operations.iter().find(|it| it.operation.server == operation.server);
                let missing = import::no_server(first.unwrap_or(imported).name(), item.at);
                self.refuse((!api.is_damaged).then_some(missing))
            })
        });
        let mut request = api.request(base.unwrap_or_default(), &operation.request);
        let declared = Ty::lift(&operation.input);
        let mut fields = declared.fields().to_vec();
        fields.retain(|field| request.parameters.iter().any(|it| *it.argument == *field.name));
        let mut fixed = Vec::new();
        for (name, value) in &api.fixed {
            // It replaces the field of a body that is one argument.
            if operation.fields_within_body.iter().any(|it| it == name) {
                let is_taken = fields.iter().any(|it| *it.name == **name);
                let argument = if is_taken { format!("body.{name}") } else { (*name).to_owned() };
                request.parameters.push(Parameter::new(&argument, name, Place::Field));
                fields.push(Field::new(argument, Ty::Any));
            }
            for parameter in request.parameters.iter().filter(|it| is_named(it, name)) {
                let Some(field) = fields.iter_mut().find(|it| *it.name == *parameter.argument)
                else {
                    continue;
                };
                // A null would leave it out, and most servers then answer for everyone.
                *field = Field::new(field.name.clone(), field.ty.present().clone());
                fixed.extend(self.fixed_value(&field.name, value, &field.ty));
            }
        }
        let input = self.limited(Ty::record(fields), at);
        let output = Some(Ty::lift(&operation.output)).filter(Ty::is_within_limits);
        let output = output.unwrap_or(Ty::Any);
        let is_among = |names: &[&str]| imported.spellings.iter().any(|it| names.contains(&&**it));
        let only_reads = operation.only_reads() || is_among(&api.read_only);
        let mut tool = self.plain_tool(imported.name(), &input, &output, ToolBody::Http(request));
        tool.description.clone_from(&operation.description);
        (tool.fixed, tool.idempotent) = (fixed, is_among(&api.idempotent));
        (tool.timeout_millis, tool.untrusted) = (api.timeout_millis, api.untrusted);
        tool.private = api.private;
        if only_reads || api.is_damaged {
            tool.effect = Effect::Read;
        }
        self.add_tool(tool, (input, at), (output, at))
    }

    fn api(&mut self, item: &'a ApiItem<'a>) -> Rc<Api<'a>> {
        let key = std::ptr::from_ref(item);
        if let Some(api) = self.tools.apis.get(&key) {
            return api.clone();
        }
        let keys = self.open(item.keys);
        let holes = Holes { input: Some(&Ty::record([])), secrets: true };
        let query = keys.get("query").map(|datum| self.pairs(datum)).unwrap_or_default();
        let query = query.into_iter().filter_map(|(name, value)| {
            Some((self.name(name)?.to_owned(), self.template(value, &holes)?))
        });
        let mut api = Api {
            query: query.collect(),
            base_url: keys.get("base-url").map(|datum| self.base_url(datum, &holes)),
            headers: keys.get("headers").map(|it| self.headers(it, &holes)).unwrap_or_default(),
            fixed: Vec::new(),
            read_only: self.named_operations(&keys, "read-only", item),
            idempotent: self.named_operations(&keys, "idempotent", item),
            timeout_millis: self.read(&keys, "timeout", Self::millis),
            untrusted: self.read(&keys, "untrusted", Self::flag) == Some(true),
            private: self.read(&keys, "private", Self::flag),
            is_damaged: keys.damaged,
        };
        let operations = || item.operations.iter().map(|it| &it.operation);
        let parameters = || operations().flat_map(|it| &it.request.parameters);
        let within = || operations().flat_map(|it| &it.fields_within_body).map(String::as_str);
        for (written, value) in self.fix_pairs(&keys) {
            let name = written.as_name().unwrap_or_default();
            let mut named = parameters().filter(|it| is_named(it, name)).peekable();
            if named.peek().is_none() && !within().any(|it| it == name) {
                let known = parameters().map(|it| &*it.argument).chain(within());
                self.report(self.unknown("argument", name, written.span, known));
            } else if named.peek().is_some() && named.all(|it| api.supplies(it)) {
                let why = "`:headers` or `:query` gives this parameter";
                self.report(no_effect::here(written.span, "this fixed argument", why));
            }
            api.fixed.push((name, value));
        }
        self.tools.apis.entry(key).or_insert(Rc::new(api)).clone()
    }

    fn base_url(&mut self, datum: &'a Setting<'a>, holes: &Holes) -> Option<Template> {
        let url = self.request_url(datum, holes)?;
        if url.0.iter().any(|it| matches!(it, Piece::Text(text) if text.contains(['?', '#']))) {
            return self.invalid(datum, "a URL with no query, which goes in `:query`");
        }
        Some(url)
    }

    fn named_operations(&mut self, keys: &Keys<'a>, key: &str, item: &ApiItem) -> Vec<&'a str> {
        let known = || item.operations.iter().flat_map(|it| &it.spellings).map(String::as_str);
        let listed = keys.get(key).map(|list| self.items(list)).unwrap_or_default();
        let named = listed.iter().filter_map(|written| match self.name(written)? {
            name if known().any(|it| it == name) => Some(name),
            name => self.refuse(self.unknown("imported operation", name, written.span, known())),
        });
        named.collect()
    }
}
