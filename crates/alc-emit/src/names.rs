//! Identifiers for the program's names, which may be any text.
//!
//! They are ASCII, because rustc's lints on confusable characters cannot be allowed for one module.

use std::collections::{HashMap, HashSet};

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// These have no raw form.
const PATH_KEYWORDS: &str = "crate self super Self";

/// A module of such a name would hide the crate from the code that includes it.
const CRATES: &str = "alc_agent alloc core std rustfmt clippy";

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[derive(Clone, Copy)]
pub(crate) enum Case {
    Snake,
    Camel,
    LowerCamel,
}

impl Case {
    fn convert(self, name: &str) -> String {
        let ascii = deunicode::deunicode_with_tofu(name, " ");
        let words =
            if ascii.contains(|c: char| c.is_ascii_alphanumeric()) { &ascii } else { "unnamed" };
        match self {
            Case::Snake => words.to_snake_case(),
            Case::Camel => words.to_upper_camel_case(),
            Case::LowerCamel => words.to_lower_camel_case(),
        }
    }

    fn numbered(self, base: &str, number: u32) -> String {
        let base = base.trim_end_matches('_');
        match self {
            Case::Snake => format!("{base}_{number}"),
            Case::Camel | Case::LowerCamel => format!("{base}{number}"),
        }
    }
}

/// Identifiers that must differ from one another.
pub(crate) struct Namespace {
    case: Case,
    taken: HashSet<String>,
    last_numbers: HashMap<String, u32>,
    /// For Python or TypeScript, the words that get a `_` at their end. `None` for Rust.
    avoided: Option<&'static [&'static str]>,
}

impl Namespace {
    pub(crate) fn new(case: Case, reserved: &str) -> Namespace {
        let taken = reserved.split(' ').map(String::from).collect();
        Namespace { case, taken, last_numbers: HashMap::new(), avoided: None }
    }

    /// For Python or TypeScript. Each of `avoided` is a list of words.
    pub(crate) fn avoiding(case: Case, avoided: &'static [&'static str]) -> Namespace {
        Namespace { avoided: Some(avoided), ..Namespace::new(case, "") }
    }

    /// Keeps any identifier from being spelt as another's name is, where both could be keys.
    pub(crate) fn reserve_changed<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let changed = Vec::from_iter(names.filter(|name| self.convert(name) != *name));
        self.taken.extend(changed.into_iter().map(String::from));
    }

    fn convert(&self, name: &str) -> String {
        let converted = self.case.convert(name);
        let (prefix, avoided) = match (self.avoided, self.case) {
            (None, _) => ("_", &[PATH_KEYWORDS][..]),
            // Pydantic takes no field that starts with `_`.
            (Some(avoided), Case::Camel) => ("N", avoided),
            (Some(avoided), _) => ("n", avoided),
        };
        if converted.starts_with(|c: char| c.is_ascii_digit()) {
            format!("{prefix}{converted}")
        } else if avoided.iter().any(|words| lists(words, &converted)) {
            converted + "_"
        } else {
            converted
        }
    }

    pub(crate) fn claim(&mut self, name: &str) -> String {
        let base = self.convert(name);
        let mut ident = base.clone();
        while !self.taken.insert(ident.clone()) {
            let number = self.last_numbers.entry(base.clone()).or_insert(1);
            *number += 1;
            ident = self.case.numbered(&base, *number);
        }
        if self.avoided.is_none() && lists(KEYWORDS, &ident) { format!("r#{ident}") } else { ident }
    }

    /// An identifier for each name. One that needs no change has first claim, and the rest go by
    /// spelling, so that reordering a source never swaps two of them.
    pub(crate) fn claim_all<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut names: Vec<(usize, &str)> = names.enumerate().collect();
        names.sort_by_cached_key(|&(_, name)| (self.convert(name) != name, name));
        let mut idents = vec![String::new(); names.len()];
        for (index, name) in names {
            idents[index] = self.claim(name);
        }
        idents
    }
}

pub(crate) fn module(name: &str) -> String {
    Namespace::new(Case::Snake, CRATES).claim(name)
}

/// Whether a module can have this name as it stands, or as a raw identifier.
pub fn is_module_name(name: &str) -> bool {
    module(name).trim_start_matches("r#") == name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_of_the_basic_plane_gets_an_identifier_of_its_own() {
        for case in [Case::Snake, Case::Camel] {
            let mut namespace = Namespace::new(case, "");
            let mut seen = HashSet::new();
            for c in '\0'..='\u{ffff}' {
                let ident = namespace.claim(&c.to_string());
                let bare = ident.trim_start_matches("r#");
                assert!(bare.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'), "{ident}");
                assert!(bare != "_" && !bare.starts_with(|c: char| c.is_ascii_digit()), "{ident}");
                assert!(!lists(KEYWORDS, &ident) && !lists(PATH_KEYWORDS, bare), "{ident}");
                assert!(seen.insert(ident), "{c:?} shares its identifier");
            }
        }
    }

    #[test]
    fn the_order_of_names_does_not_decide_their_identifiers() {
        let idents =
            |names: [&str; 3]| Namespace::new(Case::Snake, "").claim_all(names.into_iter());
        assert_eq!(idents(["a-b", "a_b", "a_b_2"]), ["a_b_3", "a_b", "a_b_2"]);
        assert_eq!(idents(["a_b_2", "a_b", "a-b"]), ["a_b_2", "a_b", "a_b_3"]);
    }
}
