//! Reads the main file and all that it imports, each file once.

use std::borrow::Cow;
use std::collections::HashMap;

use alc_syntax::{Datum, FileId};

use super::Files;
use super::context::Context;
use crate::diagnostics::{import, limit_exceeded};
use crate::paths::beside;

/// A file whose forms are being taken.
struct Open {
    path: String,
    file: FileId,
    rest: std::vec::IntoIter<Datum>,
}

/// Every form, with each import replaced by its file's forms. `None` if a file could not be read.
pub(super) fn read_program(
    cx: &mut Context,
    main: &str,
    bytes: Cow<[u8]>,
    files: &dyn Files,
) -> Option<Vec<Datum>> {
    let path = beside("_", &main.replace(std::path::MAIN_SEPARATOR, "/"));
    let mut seen = HashMap::from([(path.clone(), Some(FileId(0)))]);
    let (file, data) = read_file(cx, main, bytes, files)?;
    let mut open = vec![Open { path, file, rest: data.into_iter() }];
    let (mut forms, mut is_whole) = (Vec::new(), true);
    while let Some(file) = open.last_mut() {
        let Some(form) = file.rest.next() else {
            open.pop();
            continue;
        };
        let Some(("import", arguments)) = form.as_form() else {
            forms.push(form);
            continue;
        };
        let Some((written, prefix)) = path_and_prefix(arguments) else {
            cx.misshapen(&form, "`(import \"file.al\")`, or `(import \"file.al\" :as name)` with no `/` in the name");
            is_whole = false;
            continue;
        };
        let (path, span) = (beside(&file.path, &written.replace('\\', "/")), arguments[0].span);
        let importer = file.file;
        if let Some(start) = open.iter().position(|file| file.path == path) {
            let cycle: Vec<_> =
                open[start..].iter().map(|file| &*file.path).chain([&*path]).collect();
            cx.report(import::cycle(&cycle, span));
        } else if open.len() > alc_syntax::MAX_DEPTH {
            cx.report(limit_exceeded::imports_too_deep(span));
            return None;
        } else {
            let imported = *seen.entry(path.clone()).or_insert_with(|| {
                let bytes = files.read(&path);
                let bytes =
                    bytes.map_err(|error| cx.report(import::unreadable(&path, &error, span)));
                let (file, data) = read_file(cx, &path, bytes.ok()?.into(), files)?;
                open.push(Open { path, file, rest: data.into_iter() });
                Some(file)
            });
            match imported {
                Some(imported) => cx.prefixes.add_import(importer, prefix, imported),
                None => is_whole = false,
            }
        }
    }
    cx.prefixes.settle();
    is_whole.then_some(forms)
}

/// The prefix is `name/`, or empty.
fn path_and_prefix(arguments: &[Datum]) -> Option<(&str, String)> {
    let prefix = match arguments {
        [_] => String::new(),
        [_, key, name] if key.as_keyword() == Some("as") => {
            let is_plain = |name: &&str| alc_syntax::is_symbol_name(name) && !name.contains('/');
            format!("{}/", name.as_name().filter(is_plain)?)
        }
        _ => return None,
    };
    Some((arguments[0].as_str()?, prefix))
}

fn read_file(
    cx: &mut Context,
    name: &str,
    bytes: Cow<[u8]>,
    files: &dyn Files,
) -> Option<(FileId, Vec<Datum>)> {
    let file = cx.sources.decode(name, bytes).map_err(|error| cx.report(*error)).ok()?;
    let tree = if alc_import::is_yaml(name) {
        let read_beside = |from: &str, written: &str| {
            let path = beside(from, written);
            files.read(&path).map(|bytes| (path, bytes))
        };
        let (translation, diagnostics) = alc_import::translate(cx.sources, file, &read_beside);
        cx.diagnostics.extend(diagnostics);
        for part in cx.sources.files().filter(|part| *part > file) {
            cx.prefixes.add_import(file, String::new(), part);
        }
        translation?.read()
    } else {
        alc_syntax::read(cx.sources, file)
    };
    cx.diagnostics.extend(tree.diagnostics);
    (!tree.abandoned).then_some((file, tree.data))
}
