//! The manual's tables are the checker's own.

use alc_ir::Prim;

use super::{compile, programs, report};
use crate::tree::constructs;
use crate::tree::tables::ALL;

const HEADING: &str = "## Keys\n";

fn path(page: &str) -> String {
    format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))
}

fn page(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap().replace("\r\n", "\n")
}

fn key_reference() -> String {
    let mut text = String::new();
    for table in ALL {
        text += &format!(
            "\n### Keys of {}\n\n| Key | Value | Meaning |\n| --- | --- | --- |\n",
            table.title
        );
        for key in table.keys {
            let value = if key.block { "block" } else { key.value };
            text += &format!("| `{}` | {value} | {} |\n", key.spelling(), key.doc);
        }
    }
    text
}

#[test]
fn the_manual_lists_the_keys_of_the_tables() {
    let written = page("language.md");
    let expected = [written.split(HEADING).next().unwrap(), HEADING, &key_reference()].concat();
    if std::env::var_os("ALC_UPDATE_DOCS").is_some() {
        std::fs::write(path("language.md"), &expected).unwrap();
    } else {
        assert!(
            written == expected,
            "docs/language.md is stale: run this test with ALC_UPDATE_DOCS=1"
        );
    }
}

#[test]
fn the_manual_has_every_construct_and_function() {
    let written = page("workflows.md");
    let functions = Prim::ALL.iter().map(|prim| format!("({} ", prim.name()));
    let missing = constructs::all().map(|construct| construct.usage.to_owned()).chain(functions);
    assert_eq!(missing.filter(|form| !written.contains(form)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_manuals_programs_draw_no_diagnostic() {
    for name in ["language.md", "workflows.md"] {
        programs(&page(name)).iter().for_each(|source| assert_eq!(report(&compile(source)), ""));
    }
}
