//! Regular expressions. They take time linear in the text, so none can stall a run.

#[cfg(feature = "patterns")]
pub use compiled::*;
#[cfg(not(feature = "patterns"))]
pub use missing::*;

#[cfg(feature = "patterns")]
mod compiled {
    use std::cell::RefCell;
    use std::collections::HashMap;
    use std::rc::Rc;

    use regex::Regex;

    use crate::MAX_VALUE_BYTES;

    const MOST_KEPT: usize = 256;

    thread_local! {
        static KEPT: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
    }

    /// `\d`, `\w` and `\b` are ASCII, as in JSON Schema, where a pattern is also sent.
    fn with_ascii_classes(pattern: &str) -> String {
        let (mut ascii, mut chars) = (String::new(), pattern.chars());
        while let Some(c) = chars.next() {
            match (c == '\\').then(|| chars.next()).flatten() {
                Some('d') => ascii += "[0-9]",
                Some('D') => ascii += "[^0-9]",
                Some('w') => ascii += "[0-9A-Za-z_]",
                Some('W') => ascii += "[^0-9A-Za-z_]",
                Some('b') => ascii += r"(?-u:\b)",
                escaped => ascii.extend([c].into_iter().chain(escaped)),
            }
        }
        ascii
    }

    fn compiled(pattern: &str) -> Result<Rc<Regex>, String> {
        KEPT.with_borrow_mut(|kept| {
            if let Some(regex) = kept.get(pattern) {
                return Ok(regex.clone());
            }
            let regex = Regex::new(&with_ascii_classes(pattern)).map_err(|error| {
                let text = error.to_string();
                text.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
            })?;
            if kept.len() == MOST_KEPT {
                kept.clear();
            }
            Ok(kept.entry(pattern.to_owned()).or_insert(regex.into()).clone())
        })
    }

    /// Whether it matches anywhere in the text. The error says what is wrong with the pattern.
    pub fn matches(pattern: &str, text: &str) -> Result<bool, String> {
        Ok(compiled(pattern)?.is_match(text))
    }

    /// The first match, or its first group if the pattern has one.
    pub fn find<'t>(pattern: &str, text: &'t str) -> Result<Option<&'t str>, String> {
        let regex = compiled(pattern)?;
        let group = usize::from(regex.captures_len() > 1);
        Ok(regex.captures(text).and_then(|found| found.get(group)).map(|it| it.as_str()))
    }

    /// Every match. `$1` in `with` is a group. `None` if the result is too large for a value.
    pub fn replace(pattern: &str, text: &str, with: &str) -> Result<Option<String>, String> {
        let (mut result, mut copied) = (String::new(), 0);
        let groups = with.matches('$').count();
        for found in compiled(pattern)?.captures_iter(text) {
            let whole = found.get_match();
            if result.len().saturating_add(groups.saturating_mul(whole.len())) > MAX_VALUE_BYTES {
                return Ok(None);
            }
            result += &text[copied..whole.start()];
            found.expand(with, &mut result);
            copied = whole.end();
        }
        Ok(Some(result + &text[copied..]))
    }
}

#[cfg(not(feature = "patterns"))]
mod missing {
    fn refusal<T>() -> Result<T, String> {
        Err(crate::Feature::Patterns.missing("a pattern").message)
    }

    pub fn matches(_: &str, _: &str) -> Result<bool, String> {
        refusal()
    }

    pub fn find<'t>(_: &str, _: &'t str) -> Result<Option<&'t str>, String> {
        refusal()
    }

    pub fn replace(_: &str, _: &str, _: &str) -> Result<Option<String>, String> {
        refusal()
    }
}
