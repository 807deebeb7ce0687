//! Finds what a misspelt name was meant to be.

/// The closest of `known`, if any is close enough to be a slip of the hand.
pub(crate) fn nearest<'k>(typed: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    if !(1..=64).contains(&length) {
        return None;
    }
    let allowed = (length / 3).max(1).min(length - 1);
    let distance = |name: &str| {
        let is_part = |part: &str, whole: &str| whole.split('-').any(|word| word == part);
        let abridged = length > 3 && (name.starts_with(&typed) || is_part(&typed, name));
        let edits = (name.chars().count().abs_diff(length) <= allowed)
            .then(|| strsim::osa_distance(&typed, &name.to_lowercase()));
        edits.filter(|edits| *edits <= allowed).or(abridged.then_some(allowed + 1))
    };
    known.filter_map(|name| Some((distance(name)?, name))).min().map(|best| best.1)
}
