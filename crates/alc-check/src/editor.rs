//! What an editor asks of the compiler: which names mean what, and what may be written where.

use alc_ir::{Builtin, Prim};
use alc_syntax::{Datum, Span};

use crate::checker::Checker;
use crate::decl::Global;
use crate::env::Binding;
use crate::expr::{Callable, constructs};
use crate::keys::{Key, Table};
use crate::tables;

/// A name in the user's text, which may be its own definition.
#[derive(Clone, Debug)]
pub struct Mention {
    pub at: Span,
    pub defined: Span,
    /// Its type, where that is known here.
    pub ty: Option<String>,
}

/// Something that may be written, and what it is for.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub doc: String,
}

impl<'a> Checker<'a> {
    /// `at` and `defined` hold `name`, perhaps in quotes or at the start of a template's hole.
    pub(crate) fn mention(
        &self,
        name: &str,
        at: Span,
        defined: Span,
        ty: impl FnOnce() -> Option<String>,
    ) {
        let Some(mentions) = &self.mentions else { return };
        let exact = |span: Span| {
            let text = self.sources.text(span.file).get(span.start as usize..span.end as usize)?;
            let rest = text.trim_start_matches(['"', '\'']);
            let is_name = matches!(rest.strip_prefix(name)?.chars().next(), None | Some('"' | '.'));
            let start = span.end - rest.len() as u32;
            let span =
                Span { file: span.file, start, end: start + name.len() as u32, ..Span::default() };
            (is_name && !self.sources.is_library(span.file)).then_some(span)
        };
        let Some((at, defined)) = exact(at).zip(exact(defined)) else { return };
        let (text, ty) = (self.sources.text(at.file), ty());
        let mut places = vec![at, defined];
        // A template gives only the first of its holes that have one name.
        if text[..at.start as usize].ends_with('{') {
            let rest = &text[at.end as usize..];
            let end = rest.match_indices('"').find(|quote| !rest[..quote.0].ends_with('\\'));
            for (offset, hole) in
                rest[..end.map_or(0, |end| end.0)].match_indices(&format!("{{{name}"))
            {
                let end = at.end + (offset + hole.len()) as u32;
                if text[end as usize..].starts_with(['}', '.']) && !rest[..offset].ends_with('{') {
                    places.push(Span { start: end - name.len() as u32, end, ..at });
                }
            }
        }
        mentions.borrow_mut().extend(places.into_iter().map(|at| Mention {
            at,
            defined,
            ty: ty.clone(),
        }));
    }

    pub(crate) fn mention_local(
        &self,
        name: &str,
        at: Span,
        defined: Option<Span>,
        binding: &Binding,
    ) {
        let ty = || {
            if let Binding::Variable(variable) = binding {
                Some(variable.ty.to_string())
            } else {
                None
            }
        };
        defined.into_iter().for_each(|defined| self.mention(name, at, defined, ty));
    }

    pub(crate) fn mention_global(&self, name: &str, at: Span) {
        if let Some(decl) = self.mentions.as_ref().and_then(|_| self.names.values.get(name)) {
            self.mention(name, at, decl.at, || None);
        }
    }

    /// Reads a name that may be that of a top-level definition.
    pub(crate) fn reference(&self, datum: &'a Datum) -> Option<&'a str> {
        self.name(datum).inspect(|name| self.mention_global(name, datum.span))
    }

    /// Last of all, when every definition has its type.
    pub(crate) fn mention_definitions(&mut self) {
        for decl in self.names.values.values().cloned().collect::<Vec<_>>() {
            let ty = match self.is_users(decl.at).then(|| self.global(decl.name, decl.at)).flatten()
            {
                Some(Global::Constant(_, ty)) => Some(ty.to_string()),
                Some(Global::Function(Callable::Declared(f))) => {
                    Some(format!("{} -> {}", f.input, f.output))
                }
                _ => None,
            };
            self.mention(decl.name, decl.at, decl.at, || ty);
        }
    }
}

fn table_of(name: &str) -> Option<&'static Table> {
    Some(match name.replace('_', "-").trim_start_matches('#') {
        "define-agent" | "defagent" | "scoped-worker" => &tables::AGENT,
        "define-workflow" => &tables::WORKFLOW,
        "define-tool" => &tables::TOOL,
        "define-harness" => &tables::HARNESS,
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
    (constructs::all().map(|one| word(one.name, &format!("`{}`", one.usage))))
        .chain(Prim::ALL.iter().map(|prim| word(prim.name(), "A built-in function")))
        .chain(Builtin::NAMES.iter().map(|(name, tool)| word(name, &tool.tool(name).description)))
        .chain(crate::decl::FORMS.iter().map(|form| word(form, "Starts a top-level form")))
        .chain(crate::types::NAMES.iter().map(|name| word(name, "A type")))
        .chain(library)
        .collect()
}
