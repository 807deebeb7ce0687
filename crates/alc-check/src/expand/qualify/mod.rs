//! Writes each top-level name in full, with the prefix that `(import … :as name)` gives it.
//!
//! It runs on core forms, where a name's place says whether it is a type, a value or only a word. A
//! name is looked up from the file that its text is in, so a library's macro keeps its meaning in
//! the file that uses it.

mod exprs;
mod keys;
mod types;

use alc_syntax::{Datum, FileId, Kind, Mark, Sources, Symbol};

use super::code::{Code, any_part, items};
use super::context::Context;
use super::openapi::{self, Apis};
use super::prefixes::Prefixes;
use crate::elaborate::is_built_in;
use crate::hash::{HashMap, HashSet};

/// Names of different kinds never clash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Value,
    Type,
    Harness,
    /// Tests and evals, which nothing refers to.
    Check,
}

struct Defined<'f> {
    full: String,
    form: &'f Datum,
    file: FileId,
    /// Of an imported schema, which its form does not show.
    fields: Vec<Symbol>,
}

struct Qualifier<'q> {
    sources: &'q Sources,
    prefixes: &'q Prefixes,
    apis: &'q Apis,
    defined: &'q HashMap<(Sort, String), Defined<'q>>,
    /// For a built-in's name, where another file's definition would hide it.
    unhidden: Mark,
    /// The file of the form that is being rewritten.
    home: FileId,
    /// The tools and workers defined within that form, which keep their names.
    inner: HashMap<&'q str, &'q Datum>,
    /// The variables in scope, the innermost last.
    scope: Vec<Variable>,
}

/// A variable is renamed with the definition that it hides, so that it hides just what it did. A
/// field of the input is not, because callers know it by its name.
struct Variable {
    symbol: Symbol,
    is_field: bool,
}

pub(super) fn qualify(
    cx: &mut Context,
    forms: Vec<Datum>,
    files: &dyn crate::Files,
    api_reader: &mut openapi::Reader,
) -> Vec<Datum> {
    if cx.prefixes.is_flat() {
        return forms;
    }
    let (unhidden, mut defined) = (cx.fresh_mark(), HashMap::default());
    let apis = &api_reader.find(cx, &forms);
    for form in &forms {
        let file = cx.file_of(form);
        let operations = apis.of(form).into_iter().flatten().map(|it| (Sort::Value, &it.written));
        for (sort, name) in definition(form).into_iter().chain(operations) {
            let Some(name) = name.as_name() else { continue };
            let full = format!("{}{name}", cx.prefixes.of(file));
            let fields = types::fields_of_schema(form, cx.sources, files).unwrap_or_default();
            defined.entry((sort, full.clone())).or_insert(Defined { full, form, file, fields });
        }
    }
    let rewrite = |form| {
        let (sources, prefixes, home) = (&*cx.sources, &cx.prefixes, cx.file_of(form));
        let (inner, scope) = (inner_definitions(form, apis), Vec::new());
        Qualifier { sources, prefixes, apis, defined: &defined, unhidden, home, inner, scope }
            .top_level(form)
    };
    forms.iter().map(rewrite).collect()
}

/// The name that a top-level form defines.
fn definition(form: &Datum) -> Option<(Sort, &Datum)> {
    let (head, parts) = form.as_form()?;
    let sort = match head {
        "define" | "define-tool" | "define-agent" | "define-workflow" => Sort::Value,
        "define-type" => Sort::Type,
        "import-schema" => return Some((Sort::Type, super::settings::value(parts, "as")?)),
        "define-harness" => Sort::Harness,
        "define-test" | "define-eval" => Sort::Check,
        _ => return None,
    };
    let name = parts.first()?;
    Some((sort, items(name).first().unwrap_or(name)))
}

fn inner_definitions<'f>(form: &'f Datum, apis: &'f Apis) -> HashMap<&'f str, &'f Datum> {
    let (mut found, mut waiting) = (HashMap::default(), Vec::from_iter(items(form)));
    while let Some(part) = waiting.pop() {
        if let Some(("define-tool" | "scoped-worker", [name, ..])) = part.as_form() {
            found.extend(name.as_name().map(|name| (name, part)));
        }
        found.extend(apis.of(part).into_iter().flatten().map(|it| (it.name(), part)));
        waiting.extend(items(part));
    }
    found
}

/// The symbol as the user would write it.
fn plain(name: &str) -> Symbol {
    Symbol { name: name.into(), mark: Mark::default() }
}

/// The symbol, string or quoted symbol `name`, with another text.
fn spelt(name: &Datum, text: &str) -> Datum {
    Code::at(name).datum(match &name.kind {
        Kind::Symbol(symbol) => Kind::Symbol(Symbol { name: text.into(), mark: symbol.mark }),
        Kind::Quote(quoted) => Kind::Quote(spelt(quoted, text).into()),
        _ => Kind::Str(text.into()),
    })
}

/// Changes the items of a list, which may be quoted.
fn edit(list: &mut Datum, change: impl FnOnce(&mut [Datum])) {
    match &list.kind {
        Kind::List(parts) => {
            let mut parts = parts.to_vec();
            crate::deeper(|| change(&mut parts));
            list.kind = Kind::List(parts.into());
        }
        Kind::Quote(quoted) if quoted.as_list().is_some() => {
            let mut quoted = Datum::clone(quoted);
            edit(&mut quoted, change);
            list.kind = Kind::Quote(quoted.into());
        }
        _ => {}
    }
}

impl<'q> Qualifier<'q> {
    fn top_level(&mut self, form: &Datum) -> Datum {
        let (mut form, head) = (form.clone(), form.as_form().map_or("", |(head, _)| head));
        let prefix = self.prefixes.of(self.home);
        if let ("import-openapi", [head, path, keys @ ..]) = (head, items(&form)) {
            let (code, own) = (Code::at(path), super::settings::value(keys, "prefix"));
            let full = format!("{prefix}{}", own.and_then(Datum::as_str).unwrap_or_default());
            let mut keys = super::settings::without(keys, &["prefix"]);
            self.api(&mut keys);
            let start = [head.clone(), path.clone(), code.key("prefix"), code.string(&full)];
            return Code::at(&form).list(start.into_iter().chain(keys));
        }
        let prefixed = |name: &mut Datum| {
            if let Some(text) = name.as_name().filter(|text| !text.is_empty()) {
                *name = spelt(name, &format!("{prefix}{text}"));
            }
        };
        edit(&mut form, |parts| match (head, parts) {
            ("import-schema", [.., key, name]) if key.as_keyword() == Some("as") => prefixed(name),
            ("define", [_, signature, body @ ..]) if signature.as_list().is_some() => {
                edit(signature, |names| {
                    if let [name, parameters @ ..] = names {
                        prefixed(name);
                        parameters.iter_mut().for_each(|one| self.binder(one));
                    }
                });
                self.body(body);
            }
            (_, [_, name, rest @ ..]) => {
                prefixed(name);
                match head {
                    "define" => self.body(rest),
                    "define-type" => rest.iter_mut().for_each(|ty| self.ty(ty)),
                    "define-tool" => self.tool(rest),
                    "define-harness" => self.harness(rest),
                    "define-workflow" => self.workflow(rest),
                    "define-test" => self.test(rest),
                    _ => self.keys(rest),
                }
            }
            _ => {}
        });
        form
    }

    fn find(&self, sort: Sort, name: &Datum) -> Option<&'q Defined<'q>> {
        let (text, defined) = (name.as_name()?, self.defined);
        let is_macros = name.as_symbol().is_some_and(|symbol| symbol.mark != Mark::default());
        if sort == Sort::Value
            && (self.inner.contains_key(text) || (is_macros && is_built_in(text)))
        {
            return None;
        }
        let find = |full: &str| defined.get(&(sort, full.to_owned())).map(|one| (one, one.file));
        let from = |file| self.prefixes.resolve(file, text, find);
        // The standard library has no prefix, and writes names for the file that uses it.
        let written_in = Some(name.span.file).filter(|file| !self.sources.is_library(*file));
        written_in.and_then(from).or_else(|| from(self.home))
    }

    fn rename(&self, sort: Sort, name: &mut Datum) {
        if let Some(defined) = self.find(sort, name) {
            *name = spelt(name, &defined.full);
        }
    }

    /// Runs `body`, and drops the variables that it binds.
    fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        body(self);
        self.scope.truncate(outer);
    }

    fn bind_fields(&mut self, fields: impl IntoIterator<Item = Symbol>) {
        self.scope.extend(fields.into_iter().map(|symbol| Variable { symbol, is_field: true }));
    }

    /// Binds these names under each mark that `within` has them with.
    fn bind_names(&mut self, names: &HashSet<&str>, within: &Datum) {
        let mut symbols: Vec<_> = names.iter().copied().map(plain).collect();
        any_part(within, &mut |part| {
            symbols.extend(part.as_symbol().filter(|one| names.contains(&*one.name)).cloned());
            false
        });
        self.bind_fields(symbols);
    }
}
