//! The first answer to an edit of a long document. It checks only the definitions that changed, and
//! those that they name. The other lines keep their diagnostics until the whole is checked again.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use alc_syntax::Sources;
use lsp_types::Diagnostic;

use crate::analysis::{Analysis, Definition, is_in_word};
use crate::diagnostics;
use crate::workspace::Texts;

/// A shorter document, of about 5,000 lines, is checked whole as fast as anyone types.
const LONG_BYTES: usize = 200_000;

/// The forms that matter to others only by their name.
const SEPARABLE: [&str; 8] = [
    "define",
    "define-type",
    "define-tool",
    "define-harness",
    "define-agent",
    "define-workflow",
    "define-test",
    "define-eval",
];

/// Where a document's separable definitions stand.
#[derive(Default)]
pub(crate) struct Outline {
    /// In source order.
    places: Vec<Range<usize>>,
    /// Indexes of `places`.
    by_name: HashMap<String, Vec<usize>>,
}

impl Outline {
    pub(crate) fn of(definitions: &[Definition]) -> Outline {
        let mut outline = Outline::default();
        for one in definitions.iter().filter(|it| SEPARABLE.contains(&&*it.head)) {
            outline.by_name.entry(one.name.clone()).or_default().push(outline.places.len());
            outline.places.push(one.whole.start as usize..one.whole.end as usize);
        }
        outline
    }

    /// Every definition that `text` may mean, also in a template such as `"{order.id}"`.
    fn named_in(&self, text: &str) -> impl Iterator<Item = usize> {
        let words = text.split(|c| !is_in_word(c));
        let names = words.flat_map(|word| word.split('.').chain([word]));
        names.filter_map(|name| self.by_name.get(name)).flatten().copied()
    }
}

/// Two texts that are the same before `start`, and in their last `tail` bytes. What lies between is
/// whole lines and whole definitions.
struct Edit<'a> {
    old: &'a str,
    new: &'a str,
    start: usize,
    tail: usize,
}

impl<'a> Edit<'a> {
    fn between(old: &'a str, new: &'a str, outline: &Outline) -> Edit<'a> {
        let same = |(a, b): &(u8, u8)| a == b;
        let head = old.bytes().zip(new.bytes()).take_while(same).count();
        let mut start = old.floor_char_boundary(head);
        let backwards = old[start..].bytes().rev().zip(new[start..].bytes().rev());
        let mut end = old.ceil_char_boundary(old.len() - backwards.take_while(same).count());
        for place in &outline.places {
            if place.start <= end && start <= place.end {
                (start, end) = (start.min(place.start), end.max(place.end));
            }
        }
        let start = old[..start].rfind('\n').map_or(0, |at| at + 1);
        let tail = old[end..].find('\n').map_or(0, |at| old.len() - end - at);
        Edit { old, new, start, tail }
    }

    /// Where a place of the old text is now, if the edit did not touch it.
    fn moved(&self, place: &Range<usize>) -> Option<Range<usize>> {
        let from_end = |at: usize| self.new.len() - (self.old.len() - at);
        match place.start > self.old.len() - self.tail {
            true => Some(from_end(place.start)..from_end(place.end)),
            false => (place.end < self.start).then(|| place.clone()),
        }
    }

    /// The edited lines, in the old or the new text.
    fn lines(&self, text: &str) -> Range<u32> {
        let line = |at: usize| text[..at].matches('\n').count() as u32;
        line(self.start)..line(text.len() - self.tail) + 1
    }

    /// The new text without the definitions that the edit does not need. Nothing else changes its
    /// line or its column.
    fn excerpt(&self, outline: &Outline) -> String {
        let mut spare = Vec::from_iter(outline.places.iter().map(|place| self.moved(place)));
        let (mut unread, mut at) = (Vec::new(), 0);
        for place in spare.iter().flatten() {
            unread.push(at..place.start);
            at = place.end;
        }
        unread.push(at..self.new.len());
        while let Some(place) = unread.pop() {
            unread.extend(outline.named_in(&self.new[place]).filter_map(|it| spare[it].take()));
        }
        let (mut excerpt, mut at) = (String::new(), 0);
        for place in spare.into_iter().flatten() {
            excerpt += &self.new[at..place.start];
            at = place.end;
            let left_out = &self.new[place];
            excerpt.extend(left_out.matches('\n'));
            if !self.new[at..].starts_with('\n') {
                let last_line = left_out.rsplit('\n').next().unwrap_or_default();
                excerpt.extend(last_line.encode_utf16().map(|_| ' '));
            }
        }
        excerpt + &self.new[at..]
    }
}

/// What a diagnostic says, without its place and its hints.
fn gist(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.message.lines().next()
}

pub(crate) fn is_long(analysis: &Analysis) -> bool {
    analysis.text().len() >= LONG_BYTES
}

/// The diagnostics of a document that has changed since `last`. `None` if checking the whole would
/// take little longer.
pub(crate) fn diagnostics(last: &Analysis, path: &str, texts: &Texts) -> Option<Vec<Diagnostic>> {
    if !is_long(last) {
        return None;
    }
    // As the compiler reads it, whatever ends its lines.
    let mut sources = Sources::default();
    let file = sources.add(path, texts.0.get(path)?);
    let edit = Edit::between(last.text(), sources.text(file), last.outline());
    let (before, after) = (edit.lines(edit.old), edit.lines(edit.new));
    let checked_alone = |edit: &Edit, lines: &Range<u32>| {
        let text = Some(edit.excerpt(last.outline())).filter(|it| it.len() < edit.new.len() / 4)?;
        let mut found = diagnostics::all(&Analysis::of_text(&last.uri, path, &text, texts));
        found.retain(|it| lines.contains(&it.range.start.line));
        Some(found)
    };
    let mut found = checked_alone(&edit, &after)?;
    let (replaced, mut kept): (Vec<_>, Vec<_>) =
        diagnostics::all(last).into_iter().partition(|it| before.contains(&it.range.start.line));

    // An excerpt lacks what uses a definition, and what declares its `:deps`. The old lines show
    // which diagnostics come of that alone.
    if !found.is_empty() {
        let alone = checked_alone(&Edit { new: edit.old, ..edit }, &before)?;
        let real: HashSet<_> = replaced.iter().map(gist).collect();
        let unreal: HashSet<_> = alone.iter().map(gist).filter(|it| !real.contains(it)).collect();
        found.retain(|it| !unreal.contains(&gist(it)));
    }
    for diagnostic in &mut kept {
        let related = diagnostic.related_information.iter_mut().flatten();
        let related = related.map(|it| &mut it.location).filter(|it| it.uri == last.uri);
        let ranges = related.map(|it| &mut it.range).chain([&mut diagnostic.range]);
        for position in ranges.flat_map(|range| [&mut range.start, &mut range.end]) {
            if position.line >= before.end {
                position.line = position.line - before.end + after.end;
            }
        }
    }
    kept.extend(found);
    kept.sort_by_key(|it| it.range.start);
    Some(kept)
}
