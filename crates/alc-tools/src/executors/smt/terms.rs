//! Reads SMT-LIB's brackets and words, and writes them back.

use std::fmt;

const MAX_DEPTH: usize = 200;

#[derive(Debug)]
pub(super) enum Term {
    /// As it was written, with its quotes or bars.
    Word(String),
    List(Vec<Term>),
}

impl Term {
    pub(super) fn word(&self) -> Option<&str> {
        if let Term::Word(word) = self { Some(word) } else { None }
    }

    pub(super) fn items(&self) -> &[Term] {
        if let Term::List(items) = self { items } else { &[] }
    }

    pub(super) fn head(&self) -> Option<&str> {
        self.items().first()?.word()
    }

    pub(super) fn any_word(&self, test: &impl Fn(&str) -> bool) -> bool {
        self.word().is_some_and(test) || self.items().iter().any(|item| item.any_word(test))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Word(word) => f.write_str(word),
            Term::List(items) => {
                let items: Vec<String> = items.iter().map(Term::to_string).collect();
                write!(f, "({})", items.join(" "))
            }
        }
    }
}

pub(super) fn read(text: &str) -> Result<Vec<Term>, String> {
    let (mut open, mut terms, mut rest) = (Vec::new(), Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '(' if open.len() == MAX_DEPTH => {
                return Err(format!("it nests over {MAX_DEPTH} deep"));
            }
            '(' => {
                open.push(std::mem::take(&mut terms));
                1
            }
            ')' => {
                let outer = open.pop().ok_or("a `)` closes nothing")?;
                let list = Term::List(std::mem::replace(&mut terms, outer));
                terms.push(list);
                1
            }
            _ => {
                let length = word_length(rest).ok_or(format!("a `{first}` is not closed"))?;
                terms.push(Term::Word(rest[..length].to_owned()));
                length
            }
        };
        rest = rest[length..].trim_start();
    }
    if open.is_empty() { Ok(terms) } else { Err("a `(` is not closed".to_owned()) }
}

fn word_length(text: &str) -> Option<usize> {
    if let Some(inside) = text.strip_prefix('|') {
        return Some(inside.find('|')? + 2);
    }
    let mut length = 0;
    // Two quotes in a row are a quote within the string.
    while let Some(inside) = text[length..].strip_prefix('"') {
        length += inside.find('"')? + 2;
    }
    let ends = |c: char| c.is_whitespace() || "();\"|".contains(c);
    Some(if length > 0 { length } else { text.find(ends).unwrap_or(text.len()) })
}
