//! `(import-mcp …)`, and a tool's `:mcp`.
//!
//! Compiling starts no server, so the rules look at stand-ins for its tools, which linking drops.

use std::collections::BTreeSet;

use alc_ir::{Builtin, Effect, Piece, Server, ServerTool, ToolBody};
use alc_syntax::Span;

use super::harness::Settings;
use super::tool_body::{Holes, after_scheme};
use super::toolbox::{Listed, Toolbox};
use crate::checked::UNNAMED;
use crate::diagnostics::duplicate_name;
use crate::elaborate::checker::Checker;
use crate::tree::{Content, Keys, Setting};
use crate::types::Ty;

const WANTED: &str = "a server: `stdio://PROGRAM`, `https://…`, `http://…` or `http+unix://…`";

#[derive(Clone)]
pub(crate) struct Import {
    pub server: Server,
    at: Span,
}

impl<'a> Checker<'a> {
    /// Where a server is, and what it is given.
    fn connection(&mut self, address: &'a Setting<'a>, keys: &Keys<'a>) -> Option<Server> {
        let mut url = self.template(address, &Holes::SECRETS_ONLY)?;
        if let [Piece::Text(text)] = &mut url.0[..] {
            if let Some(program) = text.strip_prefix("stdio://").filter(|it| it.contains('/')) {
                *text = format!("stdio://{}", self.seen_from_main(program, address));
            } else if let Some(rest) = text.strip_prefix("http+unix://") {
                let (socket, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let socket = socket.replace("%2F", "/").replace("%2f", "/");
                let moved = self.seen_from_main(&socket, address);
                if moved != socket {
                    *text = format!("http+unix://{}{path}", moved.replace('/', "%2F"));
                }
            }
        }
        let start = if let Some(Piece::Text(text)) = url.0.first() { &**text } else { "" };
        let is_local = start.starts_with("stdio://");
        let place = after_scheme(start)
            .or(start.strip_prefix("stdio://"))
            .or(start.strip_prefix("http+unix://"));
        let is_supplied = matches!(url.0.first(), Some(Piece::Secret(_)));
        if !is_supplied && place.is_none_or(|place| place.trim().is_empty() && url.0.len() == 1) {
            return self.invalid(address, WANTED);
        } else if is_local {
            // Any user of the machine can read a process's arguments.
            self.template(address, &Holes { input: None, secrets: false })?;
            self.ignore(keys, &["headers"], "only a server on HTTP gets headers");
        } else {
            self.ignore(keys, &["args", "env"], "only a `stdio://` server is started");
        }
        let headers = keys.get("headers").filter(|_| !is_local).and_then(|datum| {
            let headers =
                self.headers(datum, &Holes { input: Some(&Ty::record([])), secrets: true });
            if headers.iter().any(|header| header.1.0.contains(&Piece::CallKey)) {
                return self
                    .invalid(datum, "headers without `{call.key}`: a session has many calls");
            }
            Some(headers)
        });
        Some(Server {
            args: self.read(keys, "args", Self::words).unwrap_or_default(),
            env: self.environment(keys.get("env"), &Holes::SECRETS_ONLY),
            headers: headers.unwrap_or_default(),
            shared: self.read(keys, "shared", Self::flag) == Some(true),
            stateless: self.read(keys, "stateless", Self::flag) == Some(true),
            url,
            ..Server::default()
        })
    }

    pub(super) fn server_tool(&mut self, datum: &'a Setting<'a>) -> Option<ToolBody> {
        let (address, written, keys) = self.shaped(match datum.content {
            Content::ServerTool(address, name, keys) => Ok((address, name, keys)),
            Content::Malformed(errors) => Err(errors),
            _ => datum.is_not("a server's tool"),
        })?;
        let keys = self.open(keys);
        let (server, name) = (self.connection(address, &keys), self.word(written)?);
        if name.trim().is_empty() {
            return self.invalid(written, "the server's name for the tool");
        }
        Some(ToolBody::Mcp(Box::new(ServerTool { server: server?, name, schema: String::new() })))
    }

    pub(super) fn server(&mut self, address: &'a Setting<'a>, keys: &Keys<'a>) -> Option<Import> {
        let keys = self.open(keys);
        let connection = self.connection(address, &keys)?;
        let only = self.read(&keys, "only", Self::words);
        let read_only = self.read(&keys, "read-only", Self::words).unwrap_or_default();
        if let (Some(only), Some(datum)) = (&only, keys.get("read-only")) {
            for name in read_only.iter().filter(|name| !only.contains(name)) {
                let known = only.iter().map(String::as_str);
                self.report(self.unknown("imported tool", name, datum.span, known));
            }
        }
        let server = Server {
            prefix: self.read(&keys, "prefix", Self::word).unwrap_or_default(),
            timeout_millis: self.read(&keys, "timeout", Self::millis),
            trusted: self.read(&keys, "untrusted", Self::flag) == Some(false),
            fixed: self.fixed_arguments(&keys, &Ty::Dict),
            only,
            read_only,
            ..connection
        };
        Some(Import { server, at: address.span })
    }

    pub(super) fn add_stand_ins(&mut self, toolbox: &mut Toolbox<'a>, settings: &Settings<'a>) {
        let mut taken: Vec<(String, Span)> =
            toolbox.listed.iter().map(|listed| (listed.name.to_owned(), listed.at)).collect();
        let imports = toolbox.servers.clone();
        for import @ Import { server, at, .. } in &imports {
            for name in server.only.as_ref().unwrap_or(&server.read_only) {
                let full = format!("{}{name}", server.prefix);
                if let Some(first) = taken.iter().find(|first| first.0 == full) {
                    let twice = duplicate_name::twice("tool", &full, *at, first.1);
                    self.report(twice.hint("give `import-mcp` a `:prefix`"));
                }
                self.stand_in(toolbox, &full, server.read_only.contains(name), import);
                taken.push((full, *at));
            }
        }
        let open = imports.iter().filter(|import| import.server.only.is_none());
        let Some(import) = open.min_by_key(|import| import.server.trusted) else { return };
        let allowed = settings.harness.constrain.allow.iter().map(String::as_str);
        for name in BTreeSet::from_iter(allowed.chain(settings.rules.iter().map(|it| it.tool()))) {
            let is_known = taken.iter().any(|tool| tool.0 == name)
                || self.names.values.has(name)
                || Builtin::named(name).is_some();
            if !is_known && name != UNNAMED {
                self.stand_in(toolbox, name, false, import);
            }
        }
        self.stand_in(toolbox, UNNAMED, false, import);
        toolbox.is_partial = true;
    }

    fn stand_in(&mut self, toolbox: &mut Toolbox<'a>, name: &str, only_reads: bool, from: &Import) {
        let at = from.at;
        let (server, schema) = Default::default();
        let body = ToolBody::Mcp(Box::new(ServerTool { server, name: name.to_owned(), schema }));
        let mut tool = self.plain_tool(name, &Ty::Dict, &Ty::Any, body);
        (tool.untrusted, tool.fixed) = (!from.server.trusted, from.server.fixed.clone());
        if only_reads {
            tool.effect = Effect::Read;
        }
        let tool = self.ready_made(tool, at).tool();
        toolbox.listed.extend(tool.map(|tool| Listed { name: "", tool, at, is_own: false }));
    }
}
