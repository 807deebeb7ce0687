//! Expands a program in two rounds, so that the order of its definitions does not matter: first
//! it finds what the top level defines, and then it expands inside each definition.

use alc_syntax::{Datum, Kind};

use super::code::{Code, any_part};
use super::context::{Context, defines_global};
use super::definitions::Definition;
use super::expander::{self, Expander};
use crate::diagnostics::import;

pub(super) fn expand(cx: &mut Context, data: Vec<Datum>) -> Vec<Datum> {
    let mut waiting = Vec::with_capacity(data.len());
    cx.globals.reserve(data.len());
    for form in data {
        take_definitions(cx, form, &mut waiting);
    }
    let mut expanded = Vec::with_capacity(waiting.len());
    while !waiting.is_empty() {
        // A macro may define a macro that a form above it uses.
        let declared = declare(cx, waiting);
        for form in declare(cx, declared) {
            cx.file = cx.file_of(&form);
            let form = expand_inside(cx, form);
            // Looked for now, while the form is in the processor's cache.
            cx.has_older_forms = cx.has_older_forms || super::older::is_older(&form);
            expanded.push(form);
        }
        waiting = std::mem::take(&mut cx.lifted);
    }
    expanded
}

fn take_definitions(cx: &mut Context, form: Datum, others: &mut Vec<Datum>) {
    match form.as_form() {
        Some(("begin", forms)) => {
            forms.iter().for_each(|form| take_definitions(cx, form.clone(), others));
        }
        Some(("import", _)) => {
            cx.report(import::misplaced(form.span));
        }
        _ if cx.define(&form) => {}
        Some((head, _)) => {
            if defines_global(head) && !cx.definitions.may_be_macro(head) {
                cx.declare(&form);
            }
            others.push(form);
        }
        None => others.push(form),
    }
}

/// Expands each form until its head is no macro.
fn declare(cx: &mut Context, mut waiting: Vec<Datum>) -> Vec<Datum> {
    let mut declared = Vec::with_capacity(waiting.len());
    waiting.reverse();
    while let Some(form) = waiting.pop() {
        cx.file = cx.file_of(&form);
        match expander::macro_at_head(cx, &form) {
            Some(Definition::Macro(_)) => {
                let (expansion, start) = (expander::expand_head(cx, &form), waiting.len());
                take_definitions(cx, expansion, &mut waiting);
                waiting[start..].reverse();
            }
            found => {
                if found.is_some() {
                    cx.declare(&form);
                }
                declared.push(form);
            }
        }
    }
    declared
}

fn expand_inside(cx: &mut Context, form: Datum) -> Datum {
    let needs_expanding =
        any_part(&form, &mut |part| match part.as_list().and_then(<[Datum]>::first) {
            Some(Datum { kind: Kind::Symbol(head), .. }) => cx.definitions.may_be_macro(&head.name),
            Some(Datum { kind: Kind::Keyword(head), .. }) => {
                &**head == "pattern" || super::topologies::is_team(part)
            }
            _ => false,
        });
    let is_expansion = cx.sources.expansion(form.span.expansion).is_some();
    if !needs_expanding && !is_expansion {
        return form;
    }
    let expanded = Expander::new(cx).top_level(&form);
    if cx.check_depth(&expanded) { expanded } else { Code::at(&form).datum(Kind::Error) }
}
