//! Prints core forms as source. Text has no marks, so variables that differ only in their marks
//! get different names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use alc_syntax::{Datum, Kind, Mark, Sources, Symbol};

use super::code::{Code, any_part, items};
use super::walk::{Scope, Walker, walk};
use super::{Form, Origin, settings};

pub(crate) fn dump_expanded(forms: &[Form], _: &Sources) -> String {
    let has_own_entry =
        forms.iter().any(|form| form.origin == Origin::Main && is_entry(&form.datum));
    let as_source = |form: &Form| {
        let (renamed, code) = (rename(&form.datum), Code::at(&form.datum));
        // In one file, an imported agent would compete to be the default entry.
        if has_own_entry && form.origin != Origin::Main && is_entry(&form.datum) {
            return code.list([items(&renamed), &[code.key("internal"), code.bool(true)]].concat());
        }
        renamed
    };
    let renamed: Vec<_> = forms.iter().map(as_source).collect();
    alc_syntax::print(&renamed)
}

fn is_entry(form: &Datum) -> bool {
    matches!(form.as_form(), Some(("define-agent" | "define-workflow", parts)) if settings::value(parts, "internal").is_none())
}

fn rename(form: &Datum) -> Datum {
    let mut marks: HashMap<Arc<str>, HashSet<Mark>> = HashMap::new();
    any_part(form, &mut |part| {
        if let Some(symbol) = part.as_symbol() {
            marks.entry(symbol.name.clone()).or_default().insert(symbol.mark);
        }
        false
    });
    Renamer { marks, scope: Scope::default() }.expression(form)
}

struct Renamer {
    /// The marks that each name has within one top-level form.
    marks: HashMap<Arc<str>, HashSet<Mark>>,
    scope: Scope,
}

impl Renamer {
    /// Renames the variable at the start of each hole.
    fn holes(&self, template: &str, mark: Mark) -> String {
        let piece = |text: &str| {
            let mut parts = text.split('{');
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |done, part| {
                let (name, rest) = part.split_at(part.find(['}', '.']).unwrap_or(0));
                let local = self.scope.get(&Symbol { name: name.into(), mark });
                format!("{done}{{{}{rest}", local.map_or(name, |local| local))
            })
        };
        template.split("{{").map(piece).collect::<Vec<_>>().join("{{")
    }
}

impl Walker for Renamer {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        if let Some(symbol) = datum.as_symbol() {
            return Code::at(datum).symbol(self.scope.get(symbol).unwrap_or(&symbol.name));
        }
        let walked = stacker::maybe_grow(256 << 10, 4 << 20, || walk(self, datum));
        match items(&walked) {
            [
                head @ Datum { kind: Kind::Symbol(symbol), .. },
                Datum { kind: Kind::Str(text), .. },
                rest @ ..,
            ] if &*symbol.name == "format" => {
                let code = Code::at(datum);
                let start = [head.clone(), code.string(&self.holes(text, symbol.mark))];
                code.list(start.into_iter().chain(rest.iter().cloned()))
            }
            _ => walked,
        }
    }

    fn local_name(&self, variable: &Symbol) -> Arc<str> {
        if self.marks.get(&variable.name).is_none_or(|marks| marks.len() == 1) {
            return variable.name.clone();
        }
        let mut name = format!("{}~{}", variable.name, variable.mark.0);
        while self.marks.contains_key(name.as_str()) {
            name.push('~');
        }
        name.into()
    }
}
