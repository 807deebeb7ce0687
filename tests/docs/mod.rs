//! The manual and the examples hold true: programs compile, links lead somewhere, and the reference
//! of the command line is whole.

mod command_line;
mod examples;
mod links;
mod programs;

use std::path::{Path, PathBuf};

use crate::support::repository;

struct Page {
    /// From the repository's root.
    path: PathBuf,
    /// The lines outside code blocks.
    prose: Vec<String>,
    blocks: Vec<Block>,
}

struct Block {
    line: usize,
    language: String,
    code: String,
}

impl Page {
    fn read(path: impl AsRef<Path>) -> Page {
        let path = path.as_ref().to_owned();
        let text = std::fs::read_to_string(repository().join(&path)).unwrap();
        let (mut prose, mut blocks) = (Vec::new(), Vec::new());
        let mut lines = text.lines().enumerate();
        while let Some((index, line)) = lines.next() {
            let language = line.trim_start().trim_start_matches('`');
            let fence = &line.trim_start()[..line.trim_start().len() - language.len()];
            if fence.len() < 3 || language.contains('`') {
                prose.push(line.to_owned());
                continue;
            }
            let inside = lines.by_ref().take_while(|(_, line)| line.trim() != fence);
            let code = inside.map(|(_, line)| format!("{line}\n")).collect();
            blocks.push(Block { line: index + 1, language: language.trim().to_owned(), code });
        }
        Page { path, prose, blocks }
    }

    fn folder(&self) -> PathBuf {
        repository().join(self.path.parent().unwrap())
    }
}

/// The Markdown at the root, in `docs/` and in `examples/`.
fn pages() -> Vec<Page> {
    let walk = |folder, depth| {
        ignore::WalkBuilder::new(repository().join(folder)).max_depth(depth).build()
    };
    let files = walk("", Some(1)).chain(walk("docs", None)).chain(walk("examples", None));
    let paths = files.map(|file| file.unwrap().into_path());
    let markdown = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    markdown.map(|path| Page::read(path.strip_prefix(repository()).unwrap())).collect()
}

#[track_caller]
fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
