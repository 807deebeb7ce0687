//! The top level: finds every definition, then checks each.

mod agent;
mod constant;
mod context;
mod deps;
mod eval;
mod examples;
mod executor;
mod gates;
mod harness;
mod knowledge;
mod model;
mod reviewer;
mod sandbox;
mod servers;
mod sql;
mod test;
mod tool;
mod tool_body;
mod toolbox;
mod workers;
mod workflow;

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use alc_ir::{Entry, EntryKind, Expr, ExprId, FnId, HarnessId, ToolId, Type};
use alc_syntax::{Datum, Kind, Span};

pub(crate) use servers::UNNAMED;

use crate::checker::{Checker, Memo};
use crate::expr::{Callable, Signature, Target};
use crate::front::{Form, Origin};
use crate::rules::{self, Gated, duplicate_name, unused};

use crate::types::{Field, Ty};

pub(crate) const FORMS: &[&str] = &[
    "define-type",
    "define-tool",
    "define-harness",
    "define-agent",
    "define-workflow",
    "define",
    "define-test",
    "define-eval",
    "define-skill",
    "define-skill-pack",
    "define-macro",
    "define-pattern",
    "import",
];

/// A top-level definition, and the result of checking it.
pub(crate) struct Decl<'a, T> {
    pub name: &'a str,
    /// Of the name.
    pub at: Span,
    pub span: Span,
    /// What follows the name.
    pub items: &'a [Datum],
    kind: DeclKind<'a>,
    origin: Origin,
    order: usize,
    used: Cell<bool>,
    pub memo: Memo<T>,
}

#[derive(Clone, Copy)]
enum DeclKind<'a> {
    Tool,
    /// An index into [`Notes::agents`].
    Agent(usize),
    Workflow,
    Constant,
    /// With its parameters.
    Function(&'a [Datum]),
    /// It has a namespace of its own.
    Other,
}

#[derive(Clone)]
pub(crate) enum Global<'a> {
    /// A node with no children, which gives the value.
    Constant(Expr, Ty),
    Function(Callable<'a>),
}

/// A tool's name in a gate, and where it stands.
type NamedTool = (String, Span);

type Namespace<'a, T> = HashMap<&'a str, Rc<Decl<'a, T>>>;

#[derive(Default)]
pub(crate) struct Names<'a> {
    /// Tools, agents, workflows, constants and functions.
    pub values: Namespace<'a, Global<'a>>,
    pub types: Namespace<'a, Ty>,
    harnesses: Namespace<'a, Rc<harness::Settings<'a>>>,
    tests: Namespace<'a, ()>,
    evals: Namespace<'a, ()>,
    /// The tools that workers define, each with its worker.
    pub private: HashMap<&'a str, (&'a str, Span)>,
    /// Every field of every `:deps`.
    deps: Vec<(Field, Span)>,
    /// Some definitions could not be read, so an unknown name may be one of theirs.
    pub damaged: bool,
}

impl Names<'_> {
    pub(crate) fn is_constant(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|decl| matches!(decl.kind, DeclKind::Constant))
    }
}

/// What checking one definition leaves for another, or for the rules.
#[derive(Default)]
pub(crate) struct Notes<'a> {
    agents: Vec<Rc<agent::AgentDecl<'a>>>,
    /// Built-ins by name, and unbound externals by name and input.
    shared_tools: HashMap<(String, Option<Ty>), Rc<Signature>>,
    descriptions: HashMap<ToolId, &'a Datum>,
    /// Agents and workflows that serve as tools.
    as_tools: HashMap<FnId, Rc<Signature>>,
    /// Every tool, in the order of their ids.
    pub tools: Vec<Rc<Signature>>,
    /// A tool, the name of its compensation, and that tool if it is one of the same agent's.
    compensations: Vec<(ToolId, &'a Datum, Option<ToolId>)>,
    /// For each entry point's function, its harness.
    entries: HashMap<FnId, Option<HarnessId>>,
    /// For a function's body, the indices of the deps that it declares.
    declared_deps: HashMap<ExprId, Vec<usize>>,
    pub llm_harness: Option<HarnessId>,
    pub gated: HashMap<ExprId, Gated<'a>>,
    /// For a body, its owner and the tools that its harness names.
    pub named_tools: Vec<(ExprId, &'a str, Vec<NamedTool>)>,
    pub test_spans: Vec<Span>,
    /// For each use of a channel or a shared memory, the node that makes it.
    pub makers: HashMap<ExprId, ExprId>,
    /// Whether any field is marked `:untrusted`.
    pub has_marks: bool,
    /// The input of each function that has such a field, and where it is declared.
    pub marked_inputs: HashMap<FnId, (Ty, Span)>,
}

impl Notes<'_> {
    fn note_input(&mut self, function: FnId, input: &Ty, at: Span) {
        if input.has_mark() {
            self.marked_inputs.insert(function, (input.clone(), at));
        }
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn program(&mut self, forms: &'a [Form]) {
        forms.iter().for_each(|form| self.declare(form));
        let values = in_order(&self.names.values);
        values.iter().for_each(|decl| self.declare_deps(decl.items));
        for decl in in_order(&self.names.types) {
            self.named_type(decl.name, decl.at);
        }
        for decl in in_order(&self.names.harnesses) {
            self.named_harness(decl.name, decl.at);
        }
        for decl in &values {
            if decl.origin != Origin::Library {
                let global = self.define(decl, decl.at);
                self.add_entry(decl, global);
            }
        }
        for decl in in_order(&self.names.tests) {
            self.once(&decl.memo, decl.name, decl.at, |c| c.test(&decl));
        }
        for decl in in_order(&self.names.evals).iter().filter(|decl| decl.origin == Origin::Main) {
            self.once(&decl.memo, decl.name, decl.at, |c| c.eval(decl));
        }
        self.link_compensations();
        values.iter().for_each(|decl| self.check_unused(decl));
        self.fill_deps();
        rules::run(self);
    }

    fn declare(&mut self, form: &'a Form) {
        let datum = &form.datum;
        let Some((head, rest)) = datum.as_form() else {
            self.names.damaged |= matches!(datum.kind, Kind::Error);
            self.invalid::<()>(datum, "a definition, such as `(define-agent name …)`");
            return;
        };
        if !FORMS[..8].contains(&head) {
            let at = datum.as_list().map_or(datum.span, |items| items[0].span);
            let unknown = self.unknown("kind of definition", head, at, FORMS.iter().copied());
            self.names.damaged = true;
            return self.report(unknown.hint("a file holds only definitions and imports"));
        }
        let named = rest
            .split_first()
            .or_else(|| self.misshapen(rest, datum.span, &format!("({head} name …)")));
        let Some((name, items)) = named else { return };
        let (name, kind) = match (head, name.as_list()) {
            ("define", Some([name, params @ ..])) => (name, DeclKind::Function(params)),
            ("define", _) => (name, DeclKind::Constant),
            ("define-tool", _) => (name, DeclKind::Tool),
            ("define-workflow", _) => (name, DeclKind::Workflow),

            ("define-agent", _) => (name, DeclKind::Agent(self.notes.agents.len())),
            _ => (name, DeclKind::Other),
        };
        let Some(text) = self.name(name) else {
            self.names.damaged = true;
            return;
        };
        if let DeclKind::Agent(_) = kind {
            self.declare_agent(text, name.span, items, None);
        }
        let new = (text, name.span, form, items, kind);
        let first = match head {
            "define-type" => add(&mut self.names.types, new),
            "define-harness" => add(&mut self.names.harnesses, new),
            "define-test" => add(&mut self.names.tests, new),
            "define-eval" => add(&mut self.names.evals, new),
            _ => add(&mut self.names.values, new),
        };
        if let Some(first) = first {
            self.report(duplicate_name::twice("name", text, name.span, first));
        }
    }

    /// What a top-level name stands for.
    pub(crate) fn global(&mut self, name: &str, needed_at: Span) -> Option<Global<'a>> {
        let decl = self.names.values.get(name)?.clone();
        decl.used.set(true);

        self.define(&decl, needed_at)
    }

    /// The agent, workflow or tool that a top-level name stands for.
    fn declared(&mut self, name: &'a Datum, wanted: &str) -> Option<Rc<Signature>> {
        self.mention_global(name.as_name()?, name.span);
        match self.global(name.as_name()?, name.span)? {
            Global::Function(Callable::Declared(signature)) => Some(signature),
            Global::Function(Callable::Broken) => None,
            _ => self.invalid(name, wanted),
        }
    }

    fn define(&mut self, decl: &Decl<'a, Global<'a>>, needed_at: Span) -> Option<Global<'a>> {
        self.once(&decl.memo, decl.name, needed_at, |c| {
            let signature = match decl.kind {
                DeclKind::Tool => {
                    let (tool, unused_ok) =
                        c.tool(decl.name, decl.at, decl.items, &Default::default());
                    decl.used.set(decl.used.get() || unused_ok);
                    tool
                }
                DeclKind::Agent(index) => c.agent(index, needed_at)?,
                DeclKind::Workflow => c.workflow(decl)?,
                DeclKind::Constant => return c.define_constant(decl),
                DeclKind::Function(params) => return Some(c.define_function(decl, params)),
                DeclKind::Other => return None,
            };
            Some(Global::Function(Callable::Declared(signature)))
        })
    }

    fn add_entry(&mut self, decl: &Decl<'a, Global<'a>>, global: Option<Global<'a>>) -> Option<()> {
        let kind = match decl.kind {
            DeclKind::Agent(_) => EntryKind::Agent,
            DeclKind::Workflow => EntryKind::Workflow,
            _ => return None,
        };
        let Global::Function(Callable::Declared(signature)) = global? else { return None };
        let Target::Function(function) = signature.target else { return None };
        self.program.entries.push(Entry {
            name: decl.name.to_owned(),
            kind,
            description: signature.description.clone(),
            function,
            input: signature.input.lower(),
            output: signature.output.lower(),
            deps: Type::record([]),
            harness: *self.notes.entries.get(&function)?,
            imported: decl.origin != Origin::Main,
        });
        Some(())
    }

    fn check_unused(&mut self, decl: &Decl<'a, Global<'a>>) {
        let is_plain = matches!(decl.kind, DeclKind::Constant | DeclKind::Function(_));
        if decl.used.get() || decl.origin == Origin::Library {
            return;
        }
        let is_sound = self.errors.get() == 0 && !self.names.damaged;
        if is_plain && let Some(Global::Function(callable)) = self.define(decl, decl.at) {
            self.rehearse(&callable, decl.at);
        }
        // A file with nothing to run is a library, and code with errors may have meant to use it.
        if (is_plain || matches!(decl.kind, DeclKind::Tool))
            && (is_sound && !self.program.entries.is_empty())
            && (decl.origin == Origin::Main && self.is_users(decl.span))
        {
            self.report(unused::definition(decl.name, decl.at, !is_plain));
        }
    }
}

/// Gives the place of an earlier definition of the name, which then stays.
fn add<'a, T>(
    namespace: &mut Namespace<'a, T>,
    (name, at, form, items, kind): (&'a str, Span, &'a Form, &'a [Datum], DeclKind<'a>),
) -> Option<Span> {
    if let Some(first) = namespace.get(name) {
        return Some(first.at);
    }
    let (span, origin, used, memo) =
        (form.datum.span, form.origin, Cell::new(false), Memo::default());
    let order = namespace.len();
    namespace
        .insert(name, Rc::new(Decl { name, at, span, items, kind, origin, order, used, memo }));
    None
}

fn in_order<'a, T>(namespace: &Namespace<'a, T>) -> Vec<Rc<Decl<'a, T>>> {
    let mut decls: Vec<_> = namespace.values().cloned().collect();
    decls.sort_by_key(|decl| decl.order);
    decls
}
