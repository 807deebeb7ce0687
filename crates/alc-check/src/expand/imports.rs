//! Reads the main file and all that it imports, each file once.

use std::borrow::Cow;
use std::collections::HashSet;

use alc_syntax::Datum;

use super::Files;
use super::context::Context;
use crate::diagnostics::{import, limit_exceeded};
use crate::paths::beside;

/// A file whose forms are being taken.
struct Open {
    path: String,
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
    let mut seen = HashSet::from([path.clone()]);
    let mut open = vec![Open { path, rest: read_file(cx, main, bytes, files)?.into_iter() }];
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
        let Some(written) =
            arguments.first().and_then(Datum::as_str).filter(|_| arguments.len() == 1)
        else {
            cx.misshapen(&form, "`(import \"file.al\")`");
            is_whole = false;
            continue;
        };
        let (path, span) = (beside(&file.path, &written.replace('\\', "/")), arguments[0].span);
        if let Some(start) = open.iter().position(|file| file.path == path) {
            let cycle: Vec<_> =
                open[start..].iter().map(|file| &*file.path).chain([&*path]).collect();
            cx.report(import::cycle(&cycle, span));
        } else if open.len() > alc_syntax::MAX_DEPTH {
            cx.report(limit_exceeded::imports_too_deep(span));
            return None;
        } else if seen.insert(path.clone()) {
            let bytes = files
                .read(&path)
                .map_err(|error| cx.report(import::unreadable(&path, &error, span)));
            match bytes.ok().and_then(|bytes| read_file(cx, &path, bytes.into(), files)) {
                Some(data) => open.push(Open { path, rest: data.into_iter() }),
                None => is_whole = false,
            }
        }
    }
    is_whole.then_some(forms)
}

fn read_file(
    cx: &mut Context,
    name: &str,
    bytes: Cow<[u8]>,
    files: &dyn Files,
) -> Option<Vec<Datum>> {
    let file = cx.sources.decode(name, bytes).map_err(|error| cx.report(*error)).ok()?;
    let tree = if alc_import::is_yaml(name) {
        let read_beside = |from: &str, written: &str| {
            let path = beside(from, written);
            files.read(&path).map(|bytes| (path, bytes))
        };
        let (translation, diagnostics) = alc_import::translate(cx.sources, file, &read_beside);
        cx.diagnostics.extend(diagnostics);
        translation?.read()
    } else {
        alc_syntax::read(cx.sources, file)
    };
    cx.diagnostics.extend(tree.diagnostics);
    (!tree.abandoned).then_some(tree.data)
}
