//! An agent's `(:lisp …)` and `(:macro …)` blocks, and the bodies in its graph that use them.

use std::rc::Rc;

use alc_syntax::{Datum, Kind, MAX_DEPTH, Span};

use super::{quasiquote, racket};
use crate::diagnostics::no_effect;
use crate::expand::code::{Code, any_part, items};
use crate::expand::context::{Context, defined_name};
use crate::expand::macros::Macro;
use crate::expand::settings::{self, Entry};
use crate::expand::walk::{Scope, Walker, walk};
use crate::hash::{HashMap, HashSet};

/// The head around a node's body that gives a hash of fields.
pub(super) const GIVES_FIELDS: &str = "graph.fields";

enum Own {
    /// By its name at the top level.
    Helper(String),
    Macro(Rc<Macro>),
}

/// The agent with its bodies in today's forms, and then its helpers as top-level definitions.
/// `defined` holds the program's own names. `None` for an agent with nothing of Racket in it, whose
/// bodies keep today's meanings.
pub(super) fn agent(cx: &mut Context, form: &Datum, defined: &HashSet<&str>) -> Option<Vec<Datum>> {
    let [head, name, parts @ ..] = items(form) else { return None };
    let is_own = |entry: &Entry| matches!(entry, Entry::Block { name: "lisp" | "macro", .. });
    let (blocks, others): (Vec<_>, Vec<_>) = settings::entries(parts).partition(is_own);
    let workflow = settings::block(parts, "workflow");
    if blocks.is_empty() && !uses_racket(workflow?, parts, defined) {
        return None;
    }
    let fields = settings::value(settings::inside(parts, "state"), "fields").map_or(&[][..], items);
    let fields = fields.iter().filter_map(|field| items(field).first()?.as_name()).collect();
    let (own, scope) = Default::default();
    let mut bodies = Bodies { cx, defined, fields, own, scope, depth: 0 };
    let mut helpers = Vec::new();
    for block in blocks {
        if workflow.is_some() {
            helpers.extend(bodies.declare(name.as_name()?, block));
        } else {
            let key = block.name().unwrap_or_default();
            let why = format!("`:{key}` has no effect without a graph");
            let hint = "outside a graph, use a top-level `define` or `define-macro`";
            bodies.cx.report(no_effect::ignored(block.first().span, why).hint(hint));
        }
    }
    let mut rewritten = vec![head.clone(), name.clone()];
    for entry in others {
        match entry {
            Entry::Block { name: "workflow", whole, .. } => rewritten.push(bodies.graph(whole)),
            _ => rewritten.extend(entry.data()),
        }
    }
    let mut forms = vec![Code::at(form).list(rewritten)];
    forms.extend(helpers.iter().map(|helper| bodies.helper(helper)));
    let sound =
        |form| if cx.check_depth(&form) { form } else { Code::at(&form).datum(Kind::Error) };
    Some(forms.into_iter().map(sound).collect())
}

/// Whether an expression in the graph has a call that only Racket's names can explain.
fn uses_racket(workflow: &Datum, agent: &[Datum], defined: &HashSet<&str>) -> bool {
    let tools = settings::inside(agent, "tools").iter().filter_map(defined_name).collect();
    let mut search = Search { defined, tools, scope: Scope::default(), is_found: false };
    any_part(workflow, &mut |part| {
        for pair in items(part).windows(2) {
            if matches!(pair[0].as_keyword(), Some("body" | "when" | "while" | "dynamic")) {
                search.expression(&pair[1]);
            }
        }
        search.is_found
    })
}

struct Search<'d> {
    defined: &'d HashSet<&'d str>,
    tools: Vec<&'d str>,
    scope: Scope,
    is_found: bool,
}

impl Walker for Search<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        if let [head, args @ ..] = items(datum)
            && let Some(head) = head.as_symbol().filter(|head| self.scope.get(head).is_none())
            && !self.defined.contains(&*head.name)
            && !self.tools.contains(&&*head.name)
        {
            self.is_found |= racket::is_only_rackets(&head.name, args);
        }
        crate::deeper(|| walk(self, datum))
    }
}

struct Bodies<'c, 'a, 'd> {
    cx: &'c mut Context<'a>,
    defined: &'d HashSet<&'d str>,
    fields: HashSet<&'d str>,
    own: HashMap<String, (Own, Span)>,
    scope: Scope,
    depth: usize,
}

impl Bodies<'_, '_, '_> {
    /// Takes in a block's names, and gives its helpers.
    fn declare(&mut self, agent: &str, block: Entry) -> Vec<Datum> {
        let mut helpers = Vec::new();
        for form in &items(block.first())[1..] {
            let (name, own) = if block.name() == Some("macro") {
                let Some(read) = quasiquote::as_macro(self.cx, form) else { continue };
                (&items(form)[0], Own::Macro(Rc::new(read)))
            } else if let Some(("define", [name, _, ..])) = form.as_form()
                && let Some(text) = defined_name(form)
            {
                (items(name).first().unwrap_or(name), Own::Helper(format!("{agent}.{text}")))
            } else {
                self.cx.misshapen(form, "`(define (name parameter …) body …)`");
                continue;
            };
            let text = name.as_name().unwrap_or_default();
            if let Some(&(_, first)) = self.own.get(text) {
                self.cx.duplicate("the name", name, first);
                continue;
            }
            helpers.extend(matches!(own, Own::Helper(_)).then(|| form.clone()));
            self.own.insert(text.to_owned(), (own, name.span));
        }
        helpers
    }

    fn as_helper(&self, name: &Datum) -> Option<Datum> {
        let (Own::Helper(global), _) = self.own.get(name.as_name()?)? else { return None };
        Some(Code::at(name).symbol(global))
    }

    fn helper(&mut self, form: &Datum) -> Datum {
        let mut parts = items(&walk(self, form)).to_vec();
        let mut signature = items(&parts[1]).to_vec();
        match signature.first_mut() {
            Some(name) => {
                *name = self.as_helper(name).unwrap_or(name.clone());
                parts[1] = Code::at(&parts[1]).list(signature);
            }
            None => {
                let name = &items(form)[1];
                parts[1] = self.as_helper(name).unwrap_or(name.clone());
            }
        }
        Code::at(form).list(parts)
    }

    /// Rewrites each expression within a part of `(:workflow …)`.
    fn graph(&mut self, datum: &Datum) -> Datum {
        let Some(parts) = datum.as_list() else { return datum.clone() };
        let keys = [None].into_iter().chain(parts.iter().map(Datum::as_keyword));
        let rewritten = keys.zip(parts).map(|(key, part)| match key {
            Some("body") => Code::at(part).form(GIVES_FIELDS, [self.expression(part)]),
            Some("when" | "while") if part.as_str().is_none() => {
                let test = self.expression(part);
                racket::truth(self.cx.code(part), test)
            }
            Some("dynamic") => self.expression(part),
            Some("handler" | "when" | "while") => self.as_helper(part).unwrap_or(part.clone()),
            _ => crate::deeper(|| self.graph(part)),
        });
        Code::at(datum).list(rewritten.collect::<Vec<_>>())
    }

    fn variable(&mut self, datum: &Datum, name: &str) -> Datum {
        // A macro's template may name the state of the body that it is used in.
        if name == "state" {
            return Code::at(datum).symbol(name);
        }
        if let Some(helper) = self.as_helper(datum) {
            return helper;
        }
        let is_free = !self.fields.contains(name) && !self.defined.contains(name);
        match racket::as_function(self.cx.code(datum), name).filter(|_| is_free) {
            Some(lambda) => self.expression(&lambda),
            None => datum.clone(),
        }
    }

    fn call(&mut self, datum: &Datum, parts: &[Datum]) -> Datum {
        let Some(head) = parts.first() else { return self.cx.code(datum).form("list", []) };
        let Some(symbol) = head.as_symbol().filter(|head| self.scope.get(head).is_none()) else {
            return walk(self, datum);
        };
        if let Some((Own::Macro(found), _)) = self.own.get(&*symbol.name) {
            let expansion = found.clone().expand(self.cx, datum);
            return self.expression(&expansion);
        }
        if let Some(helper) = self.as_helper(head) {
            return walk(self, &Code::at(datum).list([&[helper], &parts[1..]].concat()));
        }
        let walked = walk(self, datum);
        if self.defined.contains(&*symbol.name) {
            return walked;
        }
        racket::call(self.cx, datum, &symbol.name, &items(&walked)[1..]).unwrap_or(walked)
    }
}

impl Walker for Bodies<'_, '_, '_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        match &datum.kind {
            Kind::Symbol(symbol) if self.scope.get(symbol).is_none() => {
                self.variable(datum, &symbol.name)
            }
            Kind::List(_) if self.depth >= MAX_DEPTH => {
                self.cx.too_deep(datum.span);
                Code::at(datum).datum(Kind::Error)
            }
            Kind::List(parts) => {
                self.depth += 1;
                let rewritten = crate::deeper(|| self.call(datum, parts));
                self.depth -= 1;
                rewritten
            }
            _ => datum.clone(),
        }
    }
}
