use std::path::PathBuf;

use super::{assert_none, pages};

/// A block's imports are found beside its page.
struct Beside(PathBuf);

impl alc_check::Files for Beside {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        std::fs::read(self.0.join(path))
    }
}

#[test]
fn every_lisp_block_compiles_unless_it_is_marked_as_an_error() {
    let (mut problems, mut seen) = (Vec::new(), 0);
    // The checker's own tests compile the pages that `errors.md` is made from.
    for page in pages().iter().filter(|page| !page.path.ends_with("errors.md")) {
        for block in page.blocks.iter().filter(|block| block.language.starts_with("lisp")) {
            let compiled =
                alc_check::compile("agent.al", block.code.as_bytes(), &Beside(page.folder()));
            let problem = match (&*block.language, &compiled.program) {
                ("lisp", Some(_)) | ("lisp,error", None) => None,
                ("lisp", None) => {
                    Some(alc_syntax::render_text(&compiled.sources, &compiled.diagnostics, false))
                }
                ("lisp,error", _) => Some("this compiles".to_owned()),
                (other, _) => Some(format!("`{other}` is neither `lisp` nor `lisp,error`")),
            };
            let place = format!("{}:{}", page.path.display(), block.line);
            problems.extend(problem.map(|problem| format!("{place}: {problem}")));
            seen += 1;
        }
    }
    assert!(seen >= 10, "only {seen} blocks were found");
    assert_none(&problems);
}
