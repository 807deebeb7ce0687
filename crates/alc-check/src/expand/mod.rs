//! From the bytes of a main file to core forms: imports, macros, patterns and the older dialect.

mod code;
mod context;
mod definitions;
mod dump;
mod expander;
mod imports;
mod includes;
mod macros;
mod older;
mod openapi;
mod patterns;
mod prefixes;
mod presets;
mod qualify;
mod settings;
#[cfg(test)]
mod tests;
mod top_level;
mod topologies;
mod walk;

use std::borrow::Cow;

use alc_syntax::{Datum, Diagnostic, FileId, Sources, Span};

use context::Context;
pub(crate) use dump::dump_expanded;
pub(crate) use openapi::{Apis, Imported};
pub use patterns::patterns_report;
pub(crate) use prefixes::Prefixes;

/// Where imported and included files come from.
pub trait Files {
    /// `path` uses `/`. It is the import joined to its importer's folder, with `.` and `..` resolved.
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>>;
}

/// A program with no import, macro, pattern or older form left.
pub(crate) struct Expanded {
    pub forms: Vec<TopLevel>,
    pub prefixes: Prefixes,
    pub apis: Apis,
}

impl Expanded {
    /// Of the last form.
    pub(crate) fn end(&self) -> Span {
        self.forms.last().map(|form| form.datum.span).unwrap_or_default()
    }
}

pub(crate) struct TopLevel {
    pub datum: Datum,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Main,
    Imported,
    Library,
}

/// The program's core forms. There are none if a file could not be read, because every name that
/// it defines would be reported as unknown.
pub(crate) fn expand(
    main: &str,
    bytes: Cow<[u8]>,
    files: &dyn Files,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Expanded {
    let mut cx = Context::new(sources, diagnostics);
    let Some(mut data) = imports::read_program(&mut cx, main, bytes, files) else {
        let (forms, prefixes, apis) = Default::default();
        return Expanded { forms, prefixes, apis };
    };
    includes::replace(&mut cx, &mut data, files);
    let mut api_reader = openapi::Reader::new(files);
    api_reader.declare(&mut cx, &data);
    let data = older::prepare(&mut cx, data);
    let data = top_level::expand(&mut cx, data);
    let data = older::rewrite(&mut cx, data);
    let mut data = qualify::qualify(&mut cx, data, files, &mut api_reader);
    presets::include(&mut cx, &mut data);
    let apis = api_reader.find(&mut cx, &data);
    let prefixes = cx.prefixes;
    let origin = |datum: &Datum| match sources.user_span(datum.span).file {
        FileId(0) => Origin::Main,
        file if sources.is_library(file) => Origin::Library,
        _ => Origin::Imported,
    };
    Expanded {
        forms: data.into_iter().map(|datum| TopLevel { origin: origin(&datum), datum }).collect(),
        prefixes,
        apis,
    }
}
