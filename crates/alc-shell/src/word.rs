//! What can be known of a shell word before it runs.

const MAX_EXPANSIONS: usize = 256;

/// A word after quote removal. A computed one is `prefix`, then anything, then `suffix`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub prefix: String,
    pub suffix: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    #[default]
    Known,
    /// One file's name, which never starts with a dash: `find`'s `{}`.
    File,
    /// Any number of words, each of that shape.
    Glob,
    /// One word of that shape.
    Computed,
    /// Any words at all, as the shell splits an unquoted value.
    Split,
}

impl Word {
    pub(crate) fn known(text: &str) -> Word {
        Word { prefix: text.to_owned(), ..Word::default() }
    }

    pub(crate) fn any(kind: Kind) -> Word {
        Word { kind, ..Word::default() }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        (self.kind == Kind::Known).then_some(&self.prefix)
    }

    pub(crate) fn could_be(&self, text: &str) -> bool {
        match self.kind {
            Kind::Known => self.prefix == text,
            Kind::Split => true,
            Kind::File if text.starts_with('-') => false,
            _ => text.strip_prefix(&self.prefix).is_some_and(|rest| rest.ends_with(&self.suffix)),
        }
    }

    /// Whether running decides if this is an option, or which.
    pub(crate) fn could_be_any_option(&self) -> bool {
        let plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        match self.kind {
            Kind::Known | Kind::File => false,
            Kind::Split => true,
            Kind::Glob | Kind::Computed => {
                (self.prefix.is_empty() || self.prefix.starts_with('-'))
                    && plain(&self.prefix)
                    && plain(&self.suffix)
            }
        }
    }

    /// The program that this word names, without its folder.
    pub(crate) fn program(&self) -> Option<String> {
        let name = match self.kind {
            Kind::Known => self.prefix.rsplit('/').next()?,
            Kind::Computed => self.suffix.rsplit_once('/')?.1,
            _ => return None,
        };
        // Some file systems ignore case.
        Some(name.to_lowercase())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Atom {
    Bare(char),
    Quoted(char),
    Hole(Kind),
}

/// Expands one pair of braces, if there is one to expand. A range becomes a glob.
pub(crate) fn expand_braces(atoms: &[Atom]) -> Option<Vec<Vec<Atom>>> {
    // The places of each open brace and of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Bare('{') => open.push(vec![at]),
            Atom::Bare(',') => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            Atom::Bare('}') => {
                let Some(mut marks) = open.pop() else { continue };
                let (before, inner) = (&atoms[..marks[0]], &atoms[marks[0]..at]);
                let with = |middle: &[Atom]| [before, middle, &atoms[at + 1..]].concat();
                let is_range = || inner.windows(2).any(|pair| pair == [Atom::Bare('.'); 2]);
                if marks.len() > MAX_EXPANSIONS {
                    return Some(vec![with(&[Atom::Hole(Kind::Split)])]);
                } else if marks.len() > 1 {
                    marks.push(at);
                    return Some(marks.windows(2).map(|m| with(&atoms[m[0] + 1..m[1]])).collect());
                } else if is_range() {
                    return Some(vec![with(&[Atom::Hole(Kind::Glob)])]);
                }
            }
            _ => {}
        }
    }
    None
}

pub(crate) fn summarise(atoms: &[Atom]) -> Word {
    let last_bracket = atoms.iter().rposition(|atom| *atom == Atom::Bare(']'));
    let mut word = Word::default();
    for (at, atom) in atoms.iter().enumerate() {
        let hole = match *atom {
            // It only marks that the word has quotes, and so survives being empty.
            Atom::Hole(Kind::Known) => continue,
            Atom::Hole(kind) => kind,
            Atom::Bare('*' | '?' | '(' | ')') => Kind::Glob,
            Atom::Bare('[') if last_bracket > Some(at) => Kind::Glob,
            Atom::Bare(']') if word.kind != Kind::Known => Kind::Glob,
            Atom::Bare(c) | Atom::Quoted(c) => {
                if word.kind == Kind::Known { &mut word.prefix } else { &mut word.suffix }.push(c);
                continue;
            }
        };
        word.kind = word.kind.max(hole);
        word.suffix.clear();
    }
    if word.kind == Kind::File && word.prefix.starts_with('-') {
        word.kind = Kind::Computed;
    }
    word
}
