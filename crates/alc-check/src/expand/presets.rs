//! Brings in the library's harnesses that a program names and does not define.

use alc_syntax::Datum;

use super::code::{any_part, items};
use super::context::{Context, defined_name};
use super::definitions::{Definition, Space};
use super::settings;
use crate::hash::HashSet;

pub(super) fn include(cx: &mut Context, forms: &mut Vec<Datum>) {
    let is_harness = |form: &&Datum| matches!(form.as_form(), Some(("define-harness", _)));
    let mut known: HashSet<String> =
        forms.iter().filter(is_harness).filter_map(defined_name).map(str::to_owned).collect();
    let mut next = 0;
    while let Some(form) = forms.get(next).cloned() {
        next += 1;
        for name in named_harnesses(&form) {
            if name.as_name().is_some_and(|name| known.insert(name.to_owned()))
                && let Some(Definition::Form(preset)) = cx.find(Space::Preset, &name)
            {
                forms.push(preset);
            }
        }
    }
}

fn named_harnesses(form: &Datum) -> Vec<Datum> {
    let Some((head, [_, rest @ ..])) = form.as_form() else { return Vec::new() };
    let own = if head == "define-harness" { rest } else { settings::inside(rest, "harness") };
    let mut names: Vec<_> = own.first().cloned().into_iter().collect();
    if let Some(workers) = settings::block(rest, "multiagent") {
        any_part(workers, &mut |part| {
            if matches!(part.as_block(), Some(("harness", _))) {
                names.extend(items(part).get(1).cloned());
            }
            false
        });
    }
    names
}
