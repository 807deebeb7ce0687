//! Definitions, references, renaming and the outline.

use std::collections::BTreeMap;

use alc_syntax::Span;
use lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, Location, SymbolKind, TextEdit, WorkspaceEdit,
};

use crate::analysis::{Analysis, Definition, OWN};
use crate::workspace::Workspace;

pub(crate) fn definition(analysis: &Analysis, offset: usize) -> Option<Location> {
    // Macros are gone before names are resolved, so they are found by their spelling.
    let by_spelling = || {
        let word = analysis.sources().slice(analysis.word_at(offset));
        Some(analysis.users_definitions().find(|one| analysis.in_full(one) == word)?.name_at)
    };
    Some(
        analysis.location(
            analysis.mention_at(offset).map(|mention| mention.defined).or_else(by_spelling)?,
        ),
    )
}

/// A path, and an offset in that file.
type Place<'a> = (&'a str, u32);

fn place(analysis: &Analysis, span: Span) -> Place<'_> {
    (analysis.sources().name(span.file), span.start)
}

/// Every mention of a definition, in the programs of all the open documents.
fn uses<'a>(
    workspace: &'a Workspace,
    defined: Place<'_>,
) -> BTreeMap<Place<'a>, (&'a Analysis, Span)> {
    let all = workspace
        .all()
        .flat_map(|one| one.document.mentions().iter().map(move |mention| (one, mention)));
    let same = all.filter(|(one, mention)| place(one, mention.defined) == defined);
    same.map(|(one, mention)| (place(one, mention.at), (one, mention.at))).collect()
}

pub(crate) fn references(
    workspace: &Workspace,
    analysis: &Analysis,
    offset: usize,
    with_definition: bool,
) -> Option<Vec<Location>> {
    let defined = place(analysis, analysis.mention_at(offset)?.defined);
    let wanted =
        uses(workspace, defined).into_iter().filter(|one| with_definition || one.0 != defined);
    Some(wanted.map(|(_, (one, span))| one.location(span)).collect())
}

/// It compiles the result, and refuses if that has a new diagnostic, or a name has changed its meaning.
pub(crate) fn rename(
    workspace: &Workspace,
    analysis: &Analysis,
    offset: usize,
    name: &str,
) -> Result<WorkspaceEdit, String> {
    let mention = analysis.mention_at(offset).ok_or("there is no variable or definition here")?;
    if !alc_syntax::is_symbol_name(name) {
        return Err(format!("`{name}` is not a name"));
    }
    let (mut edited, mut changes) = (workspace.texts.clone(), Vec::new());
    let uses = Vec::from_iter(uses(workspace, place(analysis, mention.defined)));
    for in_file in uses.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
        let ((path, _), (one, Span { file, .. })) = in_file[0];
        let spans = in_file.iter().map(|(_, (_, span))| Span { file, ..*span });
        edited.0.insert(path.to_owned(), replaced(one.sources().text(file), spans.clone(), name));
        let edits = spans.map(|span| TextEdit::new(one.range(span), name.to_owned()));
        changes.push((one.uri_of(file), edits.rev().collect()));
    }
    for before in workspace.all() {
        let after = Analysis::of(&before.uri, before.sources().name(OWN), &edited);
        let mut old: Vec<_> = before.document.diagnostics().map(|one| one.code).collect();
        for diagnostic in after.document.diagnostics() {
            let known = old.iter().position(|code| *code == diagnostic.code);
            old.swap_remove(
                known.ok_or_else(|| format!("after that rename, {}", diagnostic.message))?,
            );
        }
        if bindings(&after) != bindings(before) {
            return Err(format!("`{name}` already means something else there"));
        }
    }
    Ok(WorkspaceEdit::new(changes.into_iter().collect()))
}

/// `spans` are in order.
fn replaced(text: &str, spans: impl Iterator<Item = Span>, name: &str) -> String {
    let (mut new, mut at) = (String::with_capacity(text.len()), 0);
    for span in spans {
        new.extend([text.get(at..span.start as usize).unwrap_or_default(), name]);
        at = span.end as usize;
    }
    new + text.get(at..).unwrap_or_default()
}

/// For each mention in order, which of them is its definition.
fn bindings(analysis: &Analysis) -> Vec<Option<usize>> {
    let mentions: BTreeMap<Span, Span> =
        analysis.document.mentions().iter().map(|one| (one.at, one.defined)).collect();
    let places: Vec<&Span> = mentions.keys().collect();
    mentions.values().map(|defined| places.binary_search(&defined).ok()).collect()
}

pub(crate) fn symbols(analysis: &Analysis) -> DocumentSymbolResponse {
    let symbol = |one: &Definition| {
        let kind = match &*one.head {
            "define-type" => SymbolKind::STRUCT,
            agent if agent.ends_with("agent") => SymbolKind::CLASS,
            _ => SymbolKind::FUNCTION,
        };
        #[expect(deprecated, reason = "the type has no other way to leave `deprecated` out")]
        DocumentSymbol {
            name: one.name.clone(),
            detail: Some(one.head.clone()),
            kind,
            range: analysis.range(one.whole),
            selection_range: analysis.range(one.name_at),
            tags: None,
            deprecated: None,
            children: None,
        }
    };
    let named = analysis.definitions(OWN).iter().filter(|one| !one.name.is_empty());
    DocumentSymbolResponse::Nested(named.map(symbol).collect())
}
