//! `(:tools …)`.

use std::rc::Rc;

use alc_ir::{Builtin, FnId, ToolBody, ToolId};
use alc_syntax::{Datum, Span};

use crate::diagnostics::{context_leakage, duplicate_name, unbound};
use crate::elaborate::checker::Checker;
use crate::elaborate::env::Env;
use crate::hash::HashMap;
use crate::tree::{ApiItem, Content, ItemKind, Keys, Setting, ToolEntry, ToolItem};
use crate::types::{Signature, Ty};

/// What the checking of one tool leaves for another, or for the agents that list it.
#[derive(Default)]
pub(crate) struct ToolTable<'a> {
    /// Built-ins by name, and unbound externals by name and input.
    shared: HashMap<(String, Option<Ty>), Rc<Signature>>,
    pub(super) descriptions: HashMap<ToolId, &'a Setting<'a>>,
    /// The settings of each `import-openapi`, which its operations share.
    pub(super) apis: HashMap<*const ApiItem<'a>, Rc<super::openapi::Api<'a>>>,
    /// Of the tools with fixed arguments, whose signatures lack them.
    pub(super) whole_inputs: HashMap<ToolId, Ty>,
    /// Agents and workflows that serve as tools.
    pub(super) as_tools: HashMap<FnId, Rc<Signature>>,
    /// A tool, the name of its compensation, and that tool if it is one of the same agent's.
    pub(super) compensations: Vec<(ToolId, &'a Setting<'a>, Option<ToolId>)>,
}

/// One of an agent's tools.
#[derive(Clone)]
pub(crate) struct Listed<'a> {
    pub name: &'a str,
    pub tool: ToolId,
    pub at: Span,
    /// Defined right there, in its `:tools`.
    pub is_own: bool,
}

pub(super) fn tool_entries<'a>(agent: &Keys<'a>) -> &'a [ToolEntry<'a>] {
    match agent.get("tools") {
        Some(Setting { content: Content::Tools(entries), .. }) => entries,
        _ => &[],
    }
}

#[derive(Default)]
pub(crate) struct Toolbox<'a> {
    pub listed: Vec<Listed<'a>>,
    pub by_name: Rc<HashMap<String, Rc<Signature>>>,
    pub servers: Vec<super::servers::Import>,
    /// It may have tools that the compiler cannot see.
    pub is_partial: bool,
}

impl<'a> Checker<'a> {
    /// `scope` is that of the agent's prompts, of which the tools' descriptions are part.
    pub(super) fn toolbox(&mut self, agent: &Keys<'a>, scope: &Env<'a>) -> Toolbox<'a> {
        let mut toolbox = Toolbox::default();
        let compensations = self.tools.compensations.len();
        for entry in tool_entries(agent) {
            match *entry {
                ToolEntry::Builtins(names) => {
                    names.iter().for_each(|name| self.list_named(&mut toolbox, name, true));
                }
                ToolEntry::Defined(item @ &ToolItem { written: name, .. }) => {
                    let Some(text) = self.name(name) else { continue };
                    let mut siblings = Env::default();
                    siblings.tools = Some(toolbox.by_name.clone());
                    let (tool, _) = self.tool(text, item, &siblings);
                    drop(siblings);
                    self.list_tool(&mut toolbox, Some(tool), text, name.span, true);
                }
                ToolEntry::Api(api) => {
                    for imported in api.operations {
                        let (tool, at) = (self.operation(api, imported), imported.written.span);
                        self.list_tool(&mut toolbox, Some(tool), imported.name(), at, false);
                    }
                }
                ToolEntry::Server(address, keys) => {
                    let server = self.server(address, keys);
                    toolbox.is_partial |= server.is_none();
                    toolbox.servers.extend(server);
                }
                ToolEntry::Index(index, keys) => {
                    let keys = self.open(keys);
                    let name =
                        keys.get("name").and_then(|name| self.name(name)).unwrap_or("retrieve");
                    let description = self.read(&keys, "description", |c, datum| {
                        c.static_text(datum, scope, "a tool's description")
                    });
                    let tool = self.retriever(index, &keys, &Env::default()).map(|tool| {
                        let description = description.unwrap_or(tool.description);
                        self.ready_made(
                            alc_ir::Tool { name: name.to_owned(), description, ..tool },
                            index.span,
                        )
                    });
                    self.list_tool(&mut toolbox, tool, name, index.span, false);
                }
                ToolEntry::Named(name) => self.list_named(&mut toolbox, name, false),
                ToolEntry::Malformed(errors) => {
                    self.report_shape(errors);
                    toolbox.is_partial = true;
                }
            }
        }
        let own: Vec<ToolId> = toolbox.listed.iter().filter(|l| l.is_own).map(|l| l.tool).collect();
        for (tool, name, found) in &mut self.tools.compensations[compensations..] {
            if own.contains(tool) {
                *found = name.as_name().and_then(|name| toolbox.by_name.get(name)?.tool());
            }
        }
        for listed in &toolbox.listed {
            let tool = &self.out.tools[listed.tool.index()];
            if tool.description.contains('{') {
                let (text, source) =
                    (tool.description.clone(), self.tools.descriptions.get(&listed.tool).copied());
                source.iter().for_each(|source| {
                    self.refuse_holes(&text, source, scope, "a tool's description")
                });
            }
        }
        toolbox
    }

    /// With `may_be_unbound`, a name that nothing defines is an external.
    fn list_named(&mut self, toolbox: &mut Toolbox<'a>, datum: &'a Datum, may_be_unbound: bool) {
        let Some(name) = self.reference(datum) else { return };
        let at = datum.span;
        let tool = if self.names.values.has(name) && !(may_be_unbound && self.hides_builtin(name)) {
            self.declared(datum, "a tool, an agent or a workflow")
                .map(|callee| self.as_tool(callee, at))
        } else if Builtin::named(name).is_some() {
            self.builtin_tool(name, at)
        } else if let Some((worker, defined)) = self.names.private.get(name) {
            self.refuse(context_leakage::reference(name, at, worker, *defined))
        } else if may_be_unbound {
            Some(self.unbound(name, at, Ty::Dict, Ty::Any))
        } else {
            self.refuse(self.undefined("tool", name, at, self.tool_names()))
        };
        self.list_tool(toolbox, tool, name, at, false);
    }

    /// Only a tool can shadow a built-in that is asked for as one: an agent may be named `grep`.
    fn hides_builtin(&self, name: &str) -> bool {
        Builtin::named(name).is_some()
            && self.names.values.find(name).is_some_and(|(_, item)| {
                !matches!(item.kind, ItemKind::Tool(_) | ItemKind::Operation(..))
            })
    }

    pub(super) fn list_tool(
        &mut self,
        toolbox: &mut Toolbox<'a>,
        tool: Option<Rc<Signature>>,
        name: &'a str,
        at: Span,
        is_own: bool,
    ) {
        let Some((id, signature)) = tool.and_then(|signature| Some((signature.tool()?, signature)))
        else {
            toolbox.is_partial = true;
            return;
        };
        let listed = Listed { name, tool: id, at, is_own };
        if Rc::make_mut(&mut toolbox.by_name).insert(name.to_owned(), signature).is_none() {
            return toolbox.listed.push(listed);
        }
        let Some(first) = toolbox.listed.iter_mut().find(|first| first.name == name) else {
            return;
        };
        if is_own && self.out.program[first.tool].builtin().is_some() {
            *first = listed;
        } else if first.is_own && self.out.program[id].builtin().is_some() {
            Rc::make_mut(&mut toolbox.by_name)
                .insert(name.to_owned(), self.out.tools[first.tool.index()].clone());
        } else {
            self.report(duplicate_name::twice("tool", name, at, first.at));
        }
    }

    pub(super) fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.names.values.names().chain(Builtin::NAMES.iter().map(|builtin| builtin.0))
    }

    pub(crate) fn builtin_tool(&mut self, name: &str, at: Span) -> Option<Rc<Signature>> {
        let builtin = Builtin::named(name)?;
        let key = (name.to_owned(), None);
        if !self.tools.shared.contains_key(&key) {
            let signature = self.ready_made(builtin.tool(name), at);
            self.tools.shared.insert(key.clone(), signature);
        }
        self.tools.shared.get(&key).cloned()
    }

    /// An external for a name that nothing defines.
    pub(super) fn unbound(&mut self, name: &str, at: Span, input: Ty, output: Ty) -> Rc<Signature> {
        if !self.tree.is_damaged {
            self.report(unbound::external(name, at, self.suggest(name, self.tool_names())));
        }
        let key = (name.to_owned(), Some(input.clone()));
        if !self.tools.shared.contains_key(&key) {
            let tool = self.plain_tool(name, &input, &output, ToolBody::External);
            let signature = self.add_tool(tool, (input, at), (output, at));
            self.tools.shared.insert(key.clone(), signature);
        }
        self.tools.shared[&key].clone()
    }
}
