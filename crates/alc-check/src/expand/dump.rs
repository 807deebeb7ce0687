//! Prints core forms as source. Text has no marks, so variables that differ only in their marks
//! get different names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use alc_syntax::{Datum, Mark, Sources, Span, Symbol};

use super::code::{Code, any_part, items};
use super::walk::{Scope, Walker, walk};
use super::{Origin, TopLevel, settings};
use crate::template::{Part, parts};
use crate::tree::constructs;

pub(crate) fn dump_expanded(forms: &[TopLevel], _: &Sources) -> String {
    let has_own_entry =
        forms.iter().any(|form| form.origin == Origin::Main && is_entry(&form.datum));
    let mut aliases = Aliases::new();
    let as_source = |form: &TopLevel| {
        let (renamed, code) = (rename(&form.datum, &mut aliases), Code::at(&form.datum));
        // In one file, an imported agent would compete to be the default entry.
        if has_own_entry && form.origin != Origin::Main && is_entry(&form.datum) {
            return code.list([items(&renamed), &[code.key("internal"), code.bool(true)]].concat());
        }
        renamed
    };
    let mut renamed: Vec<_> = forms.iter().map(as_source).collect();
    let code = Code { span: Span::default(), mark: Mark::default() };
    renamed.extend(aliases.iter().map(|(alias, name)| define_alias(code, alias, name)));
    alc_syntax::print(&renamed)
}

/// A special form is no value, so its second name is a macro.
fn define_alias(code: Code, alias: &str, name: &str) -> Datum {
    if constructs::all().any(|construct| construct.name == name) {
        let form = |head| code.form(head, [code.symbol("part"), code.symbol("...")]);
        return code.form("define-macro", [form(alias), form(name)]);
    }
    code.form("define", [code.symbol(alias), code.symbol(name)])
}

fn is_entry(form: &Datum) -> bool {
    matches!(form.as_form(), Some(("define-agent" | "define-workflow", parts)) if settings::value(parts, "internal").is_none())
}

fn rename(form: &Datum, aliases: &mut Aliases) -> Datum {
    let mut marks: HashMap<Arc<str>, HashSet<Mark>> = HashMap::new();
    any_part(form, &mut |part| {
        if let Some(symbol) = part.as_symbol() {
            marks.entry(symbol.name.clone()).or_default().insert(symbol.mark);
        }
        false
    });
    Renamer { aliases, marks, scope: Scope::default() }.expression(form)
}

/// Second names for globals, each with the first.
type Aliases = BTreeMap<Arc<str>, Arc<str>>;

struct Renamer<'a> {
    aliases: &'a mut Aliases,
    /// The marks that each name has within one top-level form.
    marks: HashMap<Arc<str>, HashSet<Mark>>,
    scope: Scope,
}

impl Renamer<'_> {
    fn unused(&self, mut name: String) -> Arc<str> {
        while self.marks.contains_key(name.as_str()) {
            name.push('_');
        }
        name.into()
    }

    fn reference(&mut self, symbol: &Symbol) -> Arc<str> {
        if let Some(local) = self.scope.get(symbol) {
            return local.clone();
        }
        // A field of the input keeps its name, so a global that it would hide needs a second one.
        if !self.is_hidden(symbol) {
            return symbol.name.clone();
        }
        let alias = self.unused(format!("{}_global", symbol.name));
        self.aliases.insert(alias.clone(), symbol.name.clone());
        alias
    }

    fn is_hidden(&self, symbol: &Symbol) -> bool {
        let hides = |mark: &Mark| {
            self.scope.get(&Symbol { mark: *mark, ..symbol.clone() }) == Some(&symbol.name)
        };
        self.marks.get(&symbol.name).is_some_and(|marks| marks.iter().any(hides))
    }

    /// A hidden `format` as a `string-append`. Through a second name, its holes would see no
    /// variables.
    fn unformat(&self, datum: &Datum) -> Option<Datum> {
        let [head, template, values @ ..] = items(datum) else { return None };
        let head = head.as_symbol().filter(|head| &*head.name == "format")?;
        if self.scope.get(head).is_some() || !self.is_hidden(head) {
            return None;
        }
        let (code, mut values) = (Code { span: datum.span, mark: head.mark }, values.iter());
        let pieces = parts(template.as_str()?).into_iter().filter_map(|part| match part {
            Part::Text(text) => Some(code.string(&text)),
            Part::Hole("") => values.next().cloned(),
            Part::Hole(name) if !name.contains('.') => Some(code.symbol(name)),
            Part::Hole(path) => Some(code.form("get", path.split('.').map(|one| code.symbol(one)))),
        });
        Some(code.form("string-append", pieces))
    }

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

impl Walker for Renamer<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        if let Some(symbol) = datum.as_symbol() {
            return Code::at(datum).symbol(&self.reference(symbol));
        }
        if let Some(appended) = self.unformat(datum) {
            return self.expression(&appended);
        }
        let walked = stacker::maybe_grow(256 << 10, 4 << 20, || walk(self, datum));
        // The walk leaves a head alone unless it is a local variable.
        let head = items(datum).first().and_then(Datum::as_symbol);
        let Some(head) = head.filter(|head| self.scope.get(head).is_none()) else { return walked };
        let (code, mut parts) = (Code::at(datum), items(&walked).to_vec());
        parts[0] = code.symbol(&self.reference(head));
        if let Some(template) = parts.get_mut(1).filter(|_| &*head.name == "format")
            && let Some(text) = template.as_str()
        {
            *template = code.string(&self.holes(text, head.mark));
        }
        code.list(parts)
    }

    fn local_name(&self, variable: &Symbol) -> Arc<str> {
        if self.marks.get(&variable.name).is_none_or(|marks| marks.len() == 1) {
            return variable.name.clone();
        }
        self.unused(format!("{}_{}", variable.name, variable.mark.0))
    }
}
