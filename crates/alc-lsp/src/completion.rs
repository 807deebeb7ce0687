//! Keys, from the checker's own tables, and names.

use std::collections::BTreeMap;

use alc_check::editor::{Word, built_in_names, keys_of};
use alc_syntax::{Span, open_lists};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionResponse, Documentation, MarkupContent,
    MarkupKind, TextEdit,
};

use crate::analysis::{Analysis, is_in_word};

const FUNCTION: CompletionItemKind = CompletionItemKind::FUNCTION;
const PROPERTY: CompletionItemKind = CompletionItemKind::PROPERTY;

/// The keys that may stand at `offset`, less those already given, and whether a name may.
pub(crate) fn keys_at(text: &str, offset: usize) -> Option<(Vec<Word>, bool)> {
    let open = open_lists(&text[..offset])?;
    let mut lists = open.iter().rev();
    let (Some(own), outer) = (lists.next(), lists.next()) else { return Some((Vec::new(), true)) };
    let of_head = |list: &Vec<&str>| list.first().map(|head| keys_of(head)).unwrap_or_default();
    // In `:budget (:usd 1)`, the key before the list says what it holds.
    let before = outer.filter(|outer| outer.len() > 1).and_then(|outer| outer.last());
    let mut keys =
        before.filter(|key| key.contains(':')).map(|key| keys_of(key)).unwrap_or_default();
    if keys.is_empty() && own.is_empty() {
        let blocks = outer.map(of_head).unwrap_or_default().into_iter();
        keys.extend(blocks.filter_map(|word| {
            Some(Word { text: word.text.strip_prefix('(')?.to_owned(), ..word })
        }));
    } else if keys.is_empty() {
        keys = of_head(own);
    }
    keys.retain(|key| !own.contains(&&*key.text));
    Some((keys, !text[offset..].starts_with([':', '#'])))
}

/// The names of definitions come from `checked`, which may be of an earlier text.
pub(crate) fn complete(
    analysis: &Analysis,
    offset: usize,
    checked: &Analysis,
) -> Option<CompletionResponse> {
    let word = Span { end: offset as u32, ..analysis.word_at(offset) };
    let (keys, may_be_name) = keys_at(analysis.text(), word.start as usize)?;
    let mut items = BTreeMap::new();
    if may_be_name {
        items.extend(built_in_names().into_iter().map(|word| (word.text, (FUNCTION, word.doc))));
        // The words of this form are its variables and fields, however broken it is so far.
        let before = &analysis.text()[..word.start as usize];
        let form = &before[before.rfind("\n(").unwrap_or(0)..];
        let words = form
            .split('"')
            .step_by(2)
            .flat_map(|code| code.lines().filter_map(|line| line.split(';').next()));
        for own in words.flat_map(|code| code.split(|c| !is_in_word(c))) {
            if own.starts_with(char::is_alphabetic) {
                items.entry(own.to_owned()).or_insert((FUNCTION, String::new()));
            }
        }
        for one in checked.users_definitions() {
            items.insert(checked.in_full(one), (FUNCTION, format!("`{}`", one.head)));
        }
    }
    items.extend(keys.into_iter().map(|word| (word.text, (PROPERTY, word.doc))));
    let range = analysis.range(word);
    let item = |(label, (kind, doc)): (String, (CompletionItemKind, String))| {
        let written = if label.starts_with('(') { format!("{label})") } else { label.clone() };
        CompletionItem {
            text_edit: Some(TextEdit::new(range, written.clone()).into()),
            label: written,
            kind: Some(kind),
            filter_text: Some(label.trim_start_matches('(').to_owned()),
            documentation: Some(Documentation::MarkupContent(MarkupContent {
                kind: MarkupKind::Markdown,
                value: doc,
            })),
            ..CompletionItem::default()
        }
    };
    Some(CompletionResponse::Array(items.into_iter().map(item).collect()))
}
