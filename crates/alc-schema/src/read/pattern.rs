//! Spells a pattern so that Rust's engines read it as ECMAScript does.

use alc_ir::{JsonSchema, pattern};

use crate::json::Json;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const DOT: &str = r"[^\n\r\u2028\u2029]";

/// The error says what is wrong with it.
pub(super) fn portable(given: &str) -> Result<String, String> {
    let linear = spelled_out(given, false);
    let Err(problem) = pattern::matches(&linear, "") else { return Ok(linear) };
    // The validator of schemas has look-around and backreferences, but its `\d` is then Unicode.
    let backtracking = spelled_out(given, true);
    match JsonSchema::new(&Json::object([("pattern", backtracking.as_str().into())]).to_text()) {
        Ok(_) => Ok(backtracking),
        Err(_) => Err(format!("the pattern {given:?} is not valid: {problem}")),
    }
}

fn spelled_out(given: &str, with_classes: bool) -> String {
    let (mut result, mut rest, mut is_in_class) = (String::new(), given, false);
    while let Some(first) = rest.chars().next() {
        let second = rest[first.len_utf8()..].chars().next();
        let whole = [r"[\s\S]", r"[\S\s]", "[^]", "[]"].into_iter();
        let length = match whole.into_iter().find(|it| !is_in_class && rest.starts_with(it)) {
            Some(class) => class.len(),
            None if first == '\\' => 1 + second.map_or(0, char::len_utf8),
            None => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let class = |set: &str| if is_in_class { set.to_owned() } else { format!("[{set}]") };
        result += &match (token, is_in_class) {
            (r"\s", _) => class(SPACE),
            (r"\S", false) => format!("[^{SPACE}]"),
            (r"\d", _) if with_classes => class(DIGIT),
            (r"\w", _) if with_classes => class(WORD),
            (r"\D", false) if with_classes => format!("[^{DIGIT}]"),
            (r"\W", false) if with_classes => format!("[^{WORD}]"),
            (r"\B", false) => format!("(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))"),
            (r"\b", false) if with_classes => {
                format!("(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))")
            }
            (".", false) => DOT.into(),
            ("[^]", _) => r"[\s\S]".into(),
            ("[]", _) => r"[^\s\S]".into(),
            (r"\b", true) => r"\x08".into(),
            (r"\0", _) => r"\x00".into(),
            // In Rust these are the edges of a word, a class within a class, and operators on sets.
            (r"\<" | r"\>", _) => token[1..].into(),
            ("[", true) => r"\[".into(),
            ("&" | "~" | "-", true) if result.ends_with(first) => format!(r"\x{:X}", first as u32),
            _ => token.into(),
        };
        is_in_class = token == "[" || (is_in_class && token != "]");
    }
    result
}
