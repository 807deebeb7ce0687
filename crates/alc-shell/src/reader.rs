//! Reads the quotes and substitutions of a shell word.
//!
//! brush-parser's own reader of words backtracks at each level of nested substitutions, with no
//! limit on the work.

use super::parse::{self, MAX_DEPTH, Unparsed, burn};
use super::word::{Atom, Kind, Word, expand_braces, summarise};

/// Reads words, and collects the lines that their substitutions run.
pub(crate) struct Reader<'a> {
    rest: &'a str,
    atoms: Vec<Atom>,
    pub lines: Vec<String>,
    fuel: &'a mut usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(source: &'a str, fuel: &'a mut usize) -> Reader<'a> {
        Reader { rest: source, atoms: Vec::new(), lines: Vec::new(), fuel }
    }

    /// The words that the source becomes by brace expansion.
    pub(crate) fn words(&mut self) -> Result<Vec<Word>, String> {
        self.read(None, false, 0)?;
        let (mut words, mut pending) = (Vec::new(), vec![std::mem::take(&mut self.atoms)]);
        while let Some(atoms) = pending.pop() {
            match expand_braces(&atoms) {
                Some(expanded) => {
                    burn(self.fuel, expanded.iter().map(Vec::len).sum())?;
                    pending.extend(expanded.into_iter().rev());
                }
                // An unquoted word that expands to nothing is dropped.
                None if atoms.is_empty() => {}
                None => words.push(summarise(&atoms)),
            }
        }
        Ok(words)
    }

    /// The source as a here-document or a sum, in which quotes are ordinary characters.
    pub(crate) fn document(&mut self) -> Result<Word, String> {
        self.read(None, true, 0)?;
        Ok(summarise(&self.atoms))
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn inside(&mut self) -> Result<char, String> {
        self.next().ok_or_else(|| "a quote or a substitution is not closed".to_owned())
    }

    fn read(&mut self, end: Option<char>, quoted: bool, depth: usize) -> Result<(), String> {
        if depth > 2 * MAX_DEPTH {
            return Err(parse::too_deep());
        }
        while end.is_some() || !self.rest.is_empty() {
            match self.inside()? {
                c if Some(c) == end => break,
                '\\' => match self.next() {
                    Some('\n') => {}
                    Some(c) if !quoted || "$`\\".contains(c) || Some(c) == end => {
                        self.atoms.push(Atom::Quoted(c));
                    }
                    other => self.atoms.extend(['\\'].into_iter().chain(other).map(Atom::Quoted)),
                },
                '\'' if !quoted => {
                    self.atoms.push(Atom::Hole(Kind::Known));
                    while !self.eat("'") {
                        let c = self.inside()?;
                        self.atoms.push(Atom::Quoted(c));
                    }
                }
                '"' if !quoted || end == Some('}') => {
                    self.atoms.push(Atom::Hole(Kind::Known));
                    self.read(Some('"'), true, depth + 1)?;
                }
                '(' if end == Some(')') => self.read(end, quoted, depth + 1)?,
                '`' => self.backquotes(quoted, end == Some('"'))?,
                '$' => self.dollar(quoted, depth)?,
                c => self.atoms.push(if quoted { Atom::Quoted(c) } else { Atom::Bare(c) }),
            }
        }
        Ok(())
    }

    fn hole(&mut self, quoted: bool) {
        self.atoms.push(Atom::Hole(if quoted { Kind::Computed } else { Kind::Split }));
    }

    fn backquotes(&mut self, quoted: bool, in_double_quotes: bool) -> Result<(), String> {
        let mut line = String::new();
        while !self.eat("`") {
            let escapes = ["\\`", "\\$", "\\\\"].iter().any(|pair| self.rest.starts_with(pair));
            if escapes || in_double_quotes && self.rest.starts_with("\\\"") {
                self.next();
            }
            line.push(self.inside()?);
        }
        self.lines.push(line);
        self.hole(quoted);
        Ok(())
    }

    fn dollar(&mut self, quoted: bool, depth: usize) -> Result<(), String> {
        let (source, start) = (self.rest, self.atoms.len());
        if self.eat("((") {
            self.read(Some(')'), true, depth + 1)?;
            self.atoms.truncate(start);
            if self.eat(")") {
                self.atoms.push(Atom::Hole(Kind::File));
                return Ok(());
            }
            // It was a substitution that starts with a subshell.
            burn(self.fuel, source.len())?;
            self.rest = source;
        }
        if self.eat("(") {
            self.substitution()?;
            self.hole(quoted);
        } else if self.eat("{") {
            if self.rest.starts_with([' ', '\t', '\n', '|']) {
                return Err("it has a `${ …; }` substitution".to_owned());
            }
            self.read(Some('}'), quoted, depth + 1)?;
            let is_list = self.atoms.drain(start..).any(|atom| atom == Atom::Quoted('@'));
            self.hole(quoted && !is_list);
        } else if !quoted && self.eat("'") {
            self.ansi_c()?;
        } else if self.eat("@") {
            self.hole(false);
        } else if ["?", "$", "#", "!"].iter().any(|name| self.eat(name)) {
            self.atoms.push(Atom::Hole(Kind::File));
        } else if self.rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_*-[".contains(c)) {
            self.next();
            self.rest =
                self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            self.hole(quoted);
        } else if quoted || !self.rest.starts_with('"') {
            self.atoms.push(Atom::Quoted('$'));
        }
        Ok(())
    }

    /// Only the parser knows which bracket ends it: others are in quotes, comments and `case` arms.
    fn substitution(&mut self) -> Result<(), String> {
        for (end, _) in self.rest.match_indices(')') {
            let line = &self.rest[..end];
            match parse::program(&format!("( :\n{line})"), self.fuel) {
                Ok(_) => {
                    self.lines.push(line.to_owned());
                    self.rest = &self.rest[end + 1..];
                    return Ok(());
                }
                Err(Unparsed::Limit(why)) => return Err(why),
                Err(Unparsed::Syntax(_)) => {}
            }
        }
        Err("a command substitution cannot be parsed".to_owned())
    }

    /// In `$'…'`, an escape that gives a character by its number counts as computed.
    fn ansi_c(&mut self) -> Result<(), String> {
        self.atoms.push(Atom::Hole(Kind::Known));
        let mut by_number = false;
        while !self.eat("'") {
            let c = match self.inside()? {
                '\\' => match self.inside()? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    c @ ('\\' | '\'' | '"') => c,
                    c => {
                        by_number = true;
                        c
                    }
                },
                c => c,
            };
            self.atoms.push(if by_number { Atom::Hole(Kind::Computed) } else { Atom::Quoted(c) });
        }
        Ok(())
    }
}
