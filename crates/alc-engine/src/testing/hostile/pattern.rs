//! A string that is likely to match a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

const LONGEST: usize = 4096;

/// A repetition goes up to `stretch` times past its least. Anchors are not heeded, so the caller
/// checks the result.
pub(super) fn example(pattern: &str, stretch: u32, rng: &mut fastrand::Rng) -> Option<String> {
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, stretch, rng, &mut text).map(|()| text)
}

fn write(hir: &Hir, stretch: u32, rng: &mut fastrand::Rng, text: &mut String) -> Option<()> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(class) => text.push(member(class, rng)?),
        HirKind::Capture(capture) => write(&capture.sub, stretch, rng, text)?,
        HirKind::Alternation(cases) => write(rng.choice(cases)?, stretch, rng, text)?,
        HirKind::Concat(parts) => {
            parts.iter().try_for_each(|part| write(part, stretch, rng, text))?;
        }
        HirKind::Repetition(repetition) => {
            let most =
                repetition.min.saturating_add(stretch).min(repetition.max.unwrap_or(u32::MAX));
            let times = rng.u32(repetition.min..=most).max(rng.u32(repetition.min..=most));
            (0..times).try_for_each(|_| write(&repetition.sub, stretch, rng, text))?;
        }
    }
    (text.len() <= LONGEST).then_some(())
}

/// In ASCII if it can be, since that is all that `\d` and `\w` mean in a type.
fn member(class: &Class, rng: &mut fastrand::Rng) -> Option<char> {
    let class = match class {
        Class::Unicode(class) => class,
        Class::Bytes(class) => &class.to_unicode_class()?,
    };
    let all = || class.iter().flat_map(|range| range.start()..=range.end());
    let ascii = Vec::from_iter(all().take_while(char::is_ascii).filter(|c| !c.is_control()));
    let letters = Vec::from_iter(ascii.iter().copied().filter(char::is_ascii_alphanumeric));
    rng.choice(letters).or_else(|| rng.choice(ascii)).or_else(|| all().next())
}
