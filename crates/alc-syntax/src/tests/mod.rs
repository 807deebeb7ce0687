mod formatting;
mod properties;
mod reading;
mod rendering;

use crate::{Sources, Tree, read};

fn tree(text: &str) -> (Sources, Tree) {
    let mut sources = Sources::default();
    let file = sources.add("a.al", text);
    let tree = read(&sources, file);
    (sources, tree)
}

/// The data on one line. The text must have no errors.
fn data(text: &str) -> String {
    let (_, tree) = tree(text);
    assert!(tree.diagnostics.is_empty(), "{text}: {:?}", tree.diagnostics);
    tree.data.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
