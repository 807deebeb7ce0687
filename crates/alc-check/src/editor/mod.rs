//! What an editor asks of the compiler: which names mean what, and what may be written where.

mod document;
mod mentions;

use alc_ir::{Builtin, Prim};

use crate::tree::{FORMS, Key, Table, constructs, tables};
use crate::types::NAMES;

pub use document::Document;
pub use mentions::Mention;

/// Something that may be written, and what it is for.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub doc: String,
}

fn table_of(name: &str) -> Option<&'static Table> {
    Some(match name.replace('_', "-").trim_start_matches('#') {
        "define-agent" | "defagent" | "scoped-worker" => &tables::AGENT,
        "define-workflow" => &tables::WORKFLOW,
        "define-tool" => &tables::TOOL,
        "define-harness" => &tables::HARNESS,
        "int" | "number" => &tables::NUMBER_TYPE,
        "decimal" => &tables::DECIMAL_TYPE,
        "string" => &tables::STRING_TYPE,
        "list" => &tables::LIST_TYPE,
        "union" => &tables::UNION_TYPE,
        name => {
            return tables::ALL.iter().copied().find(|table| table.title.trim_matches('`') == name);
        }
    })
}

/// The keys and blocks of the form with this head, or of the value of this key.
pub fn keys_of(name: &str) -> Vec<Word> {
    let of_construct = || constructs::all().find(|one| one.name == name).map(|one| one.keys);
    let word = |key: &Key| match key.block {
        true => Word { text: format!("(:{}", key.name), doc: key.doc.to_owned() },
        false => Word { text: key.spelling(), doc: format!("{}. {}", key.value, key.doc) },
    };
    table_of(name)
        .map(|table| table.keys)
        .or_else(of_construct)
        .unwrap_or_default()
        .iter()
        .map(word)
        .collect()
}

/// Every name that needs no definition.
pub fn built_in_names() -> Vec<Word> {
    let word = |text: &str, doc: &str| Word { text: text.to_owned(), doc: doc.to_owned() };
    let library = alc_stdlib::library::FILES.iter().flat_map(|file| {
        file.names.iter().map(|name| word(name, &format!("From `stdlib/{}`", file.path)))
    });
    (constructs::all().map(|one| word(one.name, &format!("`{}`: {}", one.usage, one.doc))))
        .chain(Prim::ALL.iter().map(|prim| word(prim.name(), prim.doc())))
        .chain(Builtin::NAMES.iter().map(|(name, tool)| word(name, &tool.tool(name).description)))
        .chain(FORMS.iter().map(|form| word(form, "Starts a top-level form")))
        .chain(NAMES.iter().map(|name| word(name, "A type")))
        .chain([word("include", "`(include \"file\")` is the file's text, as a constant")])
        .chain([word("union", "`(union (case T) … [:tag field])` is one of several records")])
        .chain([word("where", "`(where T test message)` is a `T` that passes a test")])
        .chain(library)
        .collect()
}
