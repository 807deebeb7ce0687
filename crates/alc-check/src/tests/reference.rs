//! The manual's references are generated from the checker's tables and the library's comments.

use alc_ir::Prim;
use alc_stdlib::library::FILES;

use super::{compile, programs, report};
use crate::tree::{constructs, tables};

/// Ends the hand-written start of a page.
const MARK: &str = "with ALC_UPDATE_DOCS=1. -->\n";

fn path(page: &str) -> String {
    format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))
}

fn page(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap().replace("\r\n", "\n")
}

#[track_caller]
fn assert_ends_with(name: &str, generated: &str) {
    let written = page(name);
    let expected = [written.split_once(MARK).unwrap().0, MARK, generated].concat();
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        std::fs::write(path(name), &expected).unwrap();
    } else {
        assert!(written == expected, "docs/{name} is stale: run this test with ALC_UPDATE_DOCS=1");
    }
}

#[test]
fn the_reference_lists_every_form_function_and_key() {
    let mut text = String::from("\n## Forms\n\n| Form | Meaning |\n| --- | --- |\n");
    for construct in constructs::all() {
        text += &format!("| `{}` | {} |\n", construct.usage, construct.doc);
    }
    text += "\n## Functions\n\n| Function | Meaning |\n| --- | --- |\n";
    for prim in Prim::ALL.iter().filter(|prim| constructs::named(prim.name()).is_none()) {
        let (usage, meaning) = prim.doc().split_once(": ").unwrap();
        assert!(usage.starts_with(&format!("`({} ", prim.name())), "{usage}");
        text += &format!("| {usage} | {meaning} |\n");
    }
    text += "\n## Keys\n";
    for table in tables::ALL {
        text += &format!(
            "\n### Keys of {}\n\n| Key | Value | Meaning |\n| --- | --- | --- |\n",
            table.title
        );
        for key in table.keys {
            let value = if key.block { "block" } else { key.value };
            text += &format!("| `{}` | {value} | {} |\n", key.spelling(), key.doc);
        }
    }
    assert_ends_with("reference.md", &text);
}

#[test]
fn the_manual_has_the_opening_comment_of_every_pattern() {
    let mut text = String::new();
    for file in FILES {
        let Some(kind) = file.pattern() else { continue };
        text += &format!("\n## {kind}\n\nDefined with `{}`.\n\n", file.names.join("` or `"));
        for line in file.text.lines().map_while(|line| line.strip_prefix(";;")) {
            text += line.strip_prefix(' ').unwrap_or(line);
            text += "\n";
        }
    }
    assert_ends_with("patterns.md", &text);
}

#[test]
fn the_manuals_programs_draw_no_diagnostic() {
    for name in ["language.md", "workflows.md"] {
        programs(&page(name)).iter().for_each(|source| assert_eq!(report(&compile(source)), ""));
    }
}
