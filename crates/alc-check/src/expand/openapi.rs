//! Reads the document of each `(import-openapi …)`. That cannot wait for elaboration, because the
//! names of its tools are needed to resolve others. The forms stay as they are.

use std::sync::Arc;

use alc_openapi::{Cause, Document, Importer, Listed, Operation};
use alc_syntax::{Datum, Span};

use super::code::{Code, any_part, items};
use super::context::Context;
use super::{Files, settings};
use crate::diagnostics::{import, invalid_value, no_effect, unknown_name};
use crate::hash::{HashMap, HashSet};
use crate::paths::beside;
use crate::suggest::nearest;

const HEAD: &str = "import-openapi";

/// An operation, as one form imports it.
pub(crate) struct Imported {
    /// With the form's prefix. It stands where `:only` lists it, or else at the path.
    pub written: Datum,
    /// What the form may call it: its id, and its name without the prefix.
    pub spellings: [String; 2],
    pub operation: Arc<Operation>,
}

impl Imported {
    pub(crate) fn name(&self) -> &str {
        self.written.as_name().unwrap_or_default()
    }
}

/// By the address of each form's parts. A form that has been reported is not among them.
#[derive(Default)]
pub(crate) struct Apis(HashMap<usize, Vec<Imported>>);

impl Apis {
    pub(crate) fn of(&self, form: &Datum) -> Option<&[Imported]> {
        self.0.get(&items(form).as_ptr().addr()).filter(|_| is_import(form)).map(Vec::as_slice)
    }
}

pub(super) fn is_import(form: &Datum) -> bool {
    matches!(form.as_form(), Some((HEAD, _)))
}

type Translated = Arc<[Result<Arc<Operation>, Cause>]>;

/// It keeps what it has read, since each pass that rewrites the forms asks again.
pub(super) struct Reader<'f> {
    files: &'f dyn Files,
    documents: HashMap<String, Result<Arc<Document>, String>>,
    /// By the path, the indices of the operations, and whether their results are typed.
    translated: HashMap<(String, Vec<usize>, bool), Translated>,
}

impl<'f> Reader<'f> {
    pub(super) fn new(files: &'f dyn Files) -> Self {
        Reader { files, documents: HashMap::default(), translated: HashMap::default() }
    }

    /// Makes the top level's operations known to macros and patterns.
    pub(super) fn declare(&mut self, cx: &mut Context, forms: &[Datum]) {
        for form in forms.iter().filter(|form| is_import(form)) {
            for imported in self.import(cx, form).into_iter().flatten() {
                let effect =
                    if imported.operation.only_reads() { "read" } else { "non-revertible" };
                let code = Code::at(form);
                let parts = [imported.written, code.key("effect"), code.symbol(effect)];
                cx.declare(&code.form("define-tool", parts));
            }
        }
    }

    /// The imports among `forms`, and within them.
    pub(super) fn find(&mut self, cx: &mut Context, forms: &[Datum]) -> Apis {
        let mut apis = Apis::default();
        let may_import = cx.sources.files().any(|file| cx.sources.text(file).contains(HEAD));
        for form in forms.iter().filter(|_| may_import) {
            any_part(form, &mut |part| {
                let found = is_import(part).then(|| self.import(cx, part)).flatten();
                apis.0.extend(found.map(|found| (items(part).as_ptr().addr(), found)));
                false
            });
        }
        apis
    }

    fn import(&mut self, cx: &mut Context, form: &Datum) -> Option<Vec<Imported>> {
        let Some((file, keys)) =
            items(form)[1..].split_first().filter(|it| it.0.as_str().is_some())
        else {
            cx.misshapen(form, "`(import-openapi \"file.yaml\" key …)`, with the path in quotes");
            return None;
        };
        let (written, at) = (file.as_str()?, file.span);
        let path = beside(cx.sources.name(cx.file_of(file)), &written.replace('\\', "/"));
        let document =
            self.document(&path).map_err(|why| cx.report(import::api(written, &why, at)));
        let (document, all) = (document.ok()?, Choice::read(cx, keys)?);
        let chosen = all.operations(cx, document.operations(), at)?;
        let indices = Vec::from_iter(chosen.iter().map(|it| it.0));
        let key = (path, indices, all.types_results);
        let translated = self.translated.entry(key).or_insert_with(|| {
            let mut importer = Importer::new(&document, all.types_results);
            let listed = chosen.iter().map(|it| &document.operations()[it.0]);
            listed.map(|listed| importer.operation(listed).map(Arc::new)).collect()
        });
        if translated.iter().any(|it| matches!(it, Err(Cause::TooMuchWork))) {
            cx.report(import::api_too_large(written, at));
            return None;
        }
        let (mut imported, mut left_out) = (Vec::new(), Vec::new());
        for ((index, span), operation) in chosen.into_iter().zip(translated.iter()) {
            let Listed { id, name, .. } = &document.operations()[index];
            match operation {
                Ok(operation) => imported.push(Imported {
                    written: Code { span, ..Code::at(file) }
                        .symbol(&format!("{}{name}", all.prefix)),
                    spellings: [id.clone(), name.clone()],
                    operation: operation.clone(),
                }),
                Err(cause) if all.only.is_some() => cx.report(import::operation(name, cause, span)),
                Err(cause) => left_out.push((&**name, cause)),
            }
        }
        if !left_out.is_empty() {
            cx.report(no_effect::operations_left_out(&left_out, at));
        } else if all.only.is_some() && imported.len() < translated.len() {
            return None;
        } else if imported.is_empty() {
            cx.report(no_effect::here(at, "this import", "it has no operation"));
        }
        Some(imported)
    }

    fn document(&mut self, path: &str) -> Result<Arc<Document>, String> {
        let read = || {
            let bytes = self.files.read(path).map_err(|error| error.to_string())?;
            let text = alc_ir::decode_text(&bytes).map_err(|_| "it is not UTF-8".to_owned())?;
            Document::read(&text).map(Arc::new)
        };
        self.documents.entry(path.to_owned()).or_insert_with(read).clone()
    }
}

/// The keys that decide which tools there are. They are literal: no constant is known yet.
struct Choice<'k> {
    only: Option<&'k [Datum]>,
    except: &'k [Datum],
    prefix: &'k str,
    types_results: bool,
}

impl<'k> Choice<'k> {
    fn read(cx: &mut Context, keys: &'k [Datum]) -> Option<Self> {
        fn literal<'k, T>(
            cx: &mut Context,
            given: Option<&'k Datum>,
            wanted: &str,
            read: impl Fn(&'k Datum) -> Option<T>,
        ) -> Option<Option<T>> {
            let Some(given) = given else { return Some(None) };
            let found = read(given);
            let unfit = invalid_value::unless_reported(given, wanted).filter(|_| found.is_none());
            cx.diagnostics.extend(unfit);
            found.map(Some)
        }
        let given = |key| settings::value(keys, key);
        let names = |list: &'k Datum| {
            list.as_list().filter(|names| names.iter().all(|name| name.as_name().is_some()))
        };
        let [only, except] = ["only", "except"]
            .map(|key| literal(cx, given(key), "a list of operations, written out", names));
        let prefix = literal(cx, given("prefix"), "a prefix in quotes", Datum::as_str);
        let types_results = literal(cx, given("typed-results"), "`#t` or `#f`", |flag| {
            if let alc_syntax::Kind::Bool(flag) = flag.kind { Some(flag) } else { None }
        });
        Some(Choice {
            only: only?,
            except: except?.unwrap_or_default(),
            prefix: prefix?.unwrap_or_default(),
            types_results: types_results?.unwrap_or(true),
        })
    }

    /// The index of each, and where it is named.
    fn operations(&self, cx: &mut Context, all: &[Listed], at: Span) -> Option<Vec<(usize, Span)>> {
        let ids = all.iter().enumerate().rev().map(|(index, it)| (&*it.id, index));
        let names = all.iter().enumerate().map(|(index, it)| (&*it.name, index));
        let indices = HashMap::from_iter(ids.chain(names));
        let mut find = |names: &[Datum]| {
            let found = Vec::from_iter(names.iter().map(|written| {
                let name = written.as_name()?;
                if !indices.contains_key(name) {
                    let meant = nearest(name, all.iter().map(|it| &*it.name));
                    cx.report(unknown_name::unknown("operation", name, written.span, meant));
                }
                Some((*indices.get(name)?, written.span))
            }));
            found.into_iter().collect::<Option<Vec<_>>>()
        };
        let (only, except) = (self.only.map(&mut find), find(self.except));
        let except = HashSet::from_iter(except?.into_iter().map(|it| it.0));
        let mut chosen =
            only.unwrap_or_else(|| Some((0..all.len()).map(|it| (it, at)).collect()))?;
        chosen.retain(|it| !except.contains(&it.0));
        Some(chosen)
    }
}
