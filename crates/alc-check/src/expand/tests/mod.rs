mod damage;
mod imports;
mod macros;
mod older;
mod patterns;

use std::io;

use alc_syntax::{Diagnostic, Sources};

use super::{Files, TopLevel, dump_expanded, expand};

/// The first is the main file.
struct Folder<'a>(&'a [(&'a str, &'a str)]);

impl Files for Folder<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = self.0.iter().find(|file| file.0 == path);
        found.map(|file| file.1.into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

struct Loaded {
    forms: Vec<TopLevel>,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl Loaded {
    fn folder(files: &[(&str, &str)]) -> Loaded {
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let (main, text) = files[0];
        let forms =
            expand(main, text.as_bytes().into(), &Folder(files), &mut sources, &mut diagnostics)
                .forms;
        Loaded { forms, sources, diagnostics }
    }

    fn file(text: &str) -> Loaded {
        Loaded::folder(&[("main.al", text)])
    }

    /// The expansion, with single spaces for all white space.
    fn text(&self) -> String {
        let dump = dump_expanded(&self.forms, &self.sources);
        dump.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Each diagnostic as its code and the start of the user's text that it points at.
    fn found(&self) -> Vec<String> {
        let describe = |one: &Diagnostic| {
            let text = self.sources.slice(self.sources.user_span(one.primary.span));
            format!("{} {}", one.code, text.split_whitespace().next().unwrap_or_default())
        };
        self.diagnostics.iter().map(describe).collect()
    }
}

/// The expansion of a source that draws no diagnostic.
#[track_caller]
fn expanded(text: &str) -> String {
    let loaded = Loaded::file(text);
    assert_eq!(alc_syntax::render_text(&loaded.sources, &loaded.diagnostics, false), "");
    loaded.text()
}

fn found(text: &str) -> Vec<String> {
    Loaded::file(text).found()
}

#[test]
fn the_expansion_of_each_test_of_the_library_compiles_as_cleanly_as_its_source() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../stdlib/tests");
    let kit = std::fs::read_to_string(folder.join("kit.al")).unwrap();
    let compile = |text: &str| {
        let compiled = crate::compile("main.al", text.as_bytes(), &Folder(&[("kit.al", &kit)]));
        let errors: Vec<_> =
            compiled.diagnostics.iter().filter(|one| one.is_error()).cloned().collect();
        assert_eq!(alc_syntax::render_text(&compiled.sources, &errors, false), "");
        compiled
    };
    for file in std::fs::read_dir(&folder).unwrap() {
        let first = compile(&std::fs::read_to_string(file.unwrap().path()).unwrap());
        let second = compile(&first.dump_expanded());
        let sizes =
            [first, second].map(|one| one.program.map(|all| (all.nodes.len(), all.tests.len())));
        assert_eq!(sizes[0], sizes[1]);
    }
}
