//! Replaces each `(include "file")` with the file's text. It runs before macros, so the text may
//! stand wherever a string literal may.

use std::io;
use std::sync::Arc;

use alc_syntax::{Datum, Kind};

use super::Files;
use super::code::{Code, any_part};
use super::context::{Context, defined_name};
use super::walk::{Scope, Walker, walk};
use crate::diagnostics::import;
use crate::hash::{HashMap, HashSet};
use crate::paths::beside;

pub(super) fn replace(cx: &mut Context, forms: &mut [Datum], files: &dyn Files) {
    let is_source = |file: &_| !alc_import::is_yaml(cx.sources.name(*file));
    let may_include = |file: &_| cx.sources.text(*file).contains("include");
    let wanted: HashSet<_> = cx.sources.files().filter(is_source).filter(may_include).collect();
    if wanted.is_empty() {
        return;
    }
    let is_value = |form: &&Datum| {
        !matches!(form.as_form(), Some(("define-type" | "define-harness" | "define-test", _)))
    };
    let own = forms.iter().filter(|form| defined_name(form) == Some("include")).filter(is_value);
    let hidden: Vec<_> = own.map(|form| cx.prefixes.of(form.span.file).to_owned()).collect();
    let mut includer = Includer { cx, files, texts: HashMap::default(), scope: Scope::default() };
    for form in forms.iter_mut().filter(|form| wanted.contains(&form.span.file)) {
        if !hidden.iter().any(|prefix| prefix == includer.cx.prefixes.of(form.span.file))
            && any_part(form, &mut |part| written_path(part).is_some())
        {
            *form = includer.expression(form);
        }
    }
}

fn written_path(form: &Datum) -> Option<&str> {
    let ("include", [path]) = form.as_form()? else { return None };
    path.as_str()
}

struct Includer<'c, 'a> {
    cx: &'c mut Context<'a>,
    files: &'c dyn Files,
    texts: HashMap<String, Arc<str>>,
    scope: Scope,
}

impl Includer<'_, '_> {
    fn text(&mut self, path: &str) -> io::Result<Arc<str>> {
        if !self.texts.contains_key(path) {
            let text = alc_ir::decode_text(&self.files.read(path)?)?.replace("\r\n", "\n");
            self.texts.insert(path.to_owned(), text.into());
        }
        Ok(self.texts[path].clone())
    }
}

impl Walker for Includer<'_, '_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expression(&mut self, datum: &Datum) -> Datum {
        let head = datum.as_list().and_then(|parts| parts.first()?.as_symbol());
        let is_free = head.is_some_and(|head| self.scope.get(head).is_none());
        let Some(written) = written_path(datum).filter(|_| is_free) else {
            return crate::deeper(|| walk(self, datum));
        };
        let path = beside(self.cx.sources.name(datum.span.file), &written.replace('\\', "/"));
        let text = self
            .text(&path)
            .map_err(|why| self.cx.report(import::unincludable(&path, &why, datum.span)));
        Code::at(datum).datum(text.map_or(Kind::Error, Kind::Str))
    }
}
