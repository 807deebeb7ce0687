//! Reads and edits the inside of a form: `:key value` pairs, `(:block …)`s and other items.

use alc_syntax::Datum;

use super::code::{Code, is_false, items};

#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    Pair { name: &'a str, key: &'a Datum, value: &'a Datum },
    Block { name: &'a str, whole: &'a Datum, inside: &'a [Datum] },
    Other(&'a Datum),
}

impl<'a> Entry<'a> {
    pub(super) fn name(self) -> Option<&'a str> {
        match self {
            Entry::Pair { name, .. } | Entry::Block { name, .. } => Some(name),
            Entry::Other(_) => None,
        }
    }

    pub(super) fn first(self) -> &'a Datum {
        match self {
            Entry::Pair { key: first, .. }
            | Entry::Block { whole: first, .. }
            | Entry::Other(first) => first,
        }
    }

    /// As it was written.
    pub(super) fn data(self) -> impl Iterator<Item = Datum> {
        let value = if let Entry::Pair { value, .. } = self { Some(value) } else { None };
        [self.first()].into_iter().chain(value).cloned()
    }
}

pub(super) fn entries(mut rest: &[Datum]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let first = rest.split_off_first()?;
        if let Some(name) = first.as_keyword()
            && let Some(value) = rest.split_off_first()
        {
            return Some(Entry::Pair { name, key: first, value });
        }
        Some(match first.as_block() {
            Some((name, inside)) => Entry::Block { name, whole: first, inside },
            None => Entry::Other(first),
        })
    })
}

pub(super) fn value<'a>(settings: &'a [Datum], wanted: &str) -> Option<&'a Datum> {
    entries(settings).find_map(|entry| match entry {
        Entry::Pair { name, value, .. } if name == wanted => Some(value),
        _ => None,
    })
}

pub(super) fn block<'a>(settings: &'a [Datum], wanted: &str) -> Option<&'a Datum> {
    entries(settings).find_map(|entry| match entry {
        Entry::Block { name, whole, .. } if name == wanted => Some(whole),
        _ => None,
    })
}

/// What follows a block's keyword; nothing if there is no such block.
pub(super) fn inside<'a>(settings: &'a [Datum], wanted: &str) -> &'a [Datum] {
    block(settings, wanted).map_or(&[], |whole| &items(whole)[1..])
}

/// Without the pairs and blocks of these names.
pub(super) fn without(settings: &[Datum], names: &[&str]) -> Vec<Datum> {
    let kept = entries(settings).filter(|entry| entry.name().is_none_or(|n| !names.contains(&n)));
    kept.flat_map(Entry::data).collect()
}

/// Gives a key another value, where it stands within these blocks.
pub(super) fn replace(settings: &mut [Datum], blocks: &[&str], key: &str, value: Datum) {
    let wanted = blocks.first().unwrap_or(&key);
    let before = entries(settings).take_while(|entry| entry.name() != Some(wanted));
    let at = before.flat_map(Entry::data).count();
    match (blocks, &mut settings[at..]) {
        ([], [_, old, ..]) => *old = value,
        ([_, within @ ..], [block, ..]) if block.as_block().is_some() => {
            let mut parts = items(block).to_vec();
            replace(&mut parts[1..], within, key, value);
            *block = Code::at(block).list(parts);
        }
        _ => {}
    }
}

/// Keys whose lists grow when settings are merged, so that no merge takes a gate away.
const GROWING: &[&str] =
    &["require-human-approval", "forbidden-commands", "allow", "rules", "workers", "skills"];

/// Adds settings to an agent's. Blocks merge, lists of gates, tools and workers grow, a system
/// prompt continues, and any other value replaces the one that was there.
pub(super) fn merge(settings: &mut Vec<Datum>, additions: &[Datum]) {
    for addition in entries(additions) {
        let is_same = |entry: Entry| {
            entry.name() == addition.name()
                && std::mem::discriminant(&entry) == std::mem::discriminant(&addition)
        };
        let before = entries(settings).take_while(|entry| !is_same(*entry));
        let at: usize =
            before.map(|entry| 1 + usize::from(matches!(entry, Entry::Pair { .. }))).sum();
        match addition {
            Entry::Pair { name, value, .. } if at < settings.len() => {
                settings[at + 1] = merged_value(name, &settings[at + 1], value);
            }
            Entry::Block { name, inside, .. }
                if at < settings.len() && !matches!(name, "wrap" | "pattern") =>
            {
                let mut merged = items(&settings[at]).to_vec();
                let mut rest = merged.split_off(1);
                // The name of a harness to extend must come first.
                let (base, inside) = inside.split_at(usize::from(
                    name == "harness"
                        && inside.first().is_some_and(|first| first.as_name().is_some()),
                ));
                rest.splice(0..0, base.iter().cloned());
                merge(&mut rest, inside);
                settings[at] = Code::at(&settings[at]).list(merged.into_iter().chain(rest));
            }
            // The static blocks must come before `:context`.
            Entry::Block { name: "model" | "tools", whole, .. } => {
                let before = entries(settings).take_while(|entry| entry.name() != Some("context"));
                settings.insert(before.flat_map(Entry::data).count(), whole.clone());
            }
            _ => settings.extend(addition.data()),
        }
    }
}

fn merged_value(key: &str, old: &Datum, new: &Datum) -> Datum {
    let code = Code::at(old);
    match (key, old.as_list(), new.as_list()) {
        ("system-prompt", ..) => match (old.as_str(), new.as_str()) {
            (Some(old), Some(new)) => code.string(&format!("{old}\n\n{new}")),
            _ => code.form("string-append", [old.clone(), code.string("\n\n"), new.clone()]),
        },
        // `#t` asks about every tool already.
        ("require-human-approval", None, _) if !is_false(old) => old.clone(),
        (_, Some(old), Some(new)) if GROWING.contains(&key) => code.list([old, new].concat()),
        _ => new.clone(),
    }
}
