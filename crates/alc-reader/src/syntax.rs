//! JSON as models write it. A word with no quotes stays a word, until a type says what it is.

use std::borrow::Cow;
use std::collections::BTreeSet;

use alc_ir::MAX_VALUE_DEPTH;

#[derive(Debug)]
pub(crate) enum Node<'a> {
    Quoted(Cow<'a, str>),
    /// A number, `true`, `null`, or text that has lost its quotes.
    Bare(&'a str),
    List(Vec<Node<'a>>),
    Record(Vec<Member<'a>>),
}

#[derive(Debug)]
pub(crate) struct Member<'a> {
    pub(crate) key: Cow<'a, str>,
    pub(crate) is_key_bare: bool,
    pub(crate) value: Node<'a>,
    /// The value, as it was written.
    pub(crate) source: &'a str,
}

pub(crate) struct Parsed<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) length: usize,
    pub(crate) repairs: BTreeSet<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Broken {
    /// Nothing after this byte has been looked at.
    pub(crate) at: usize,
    pub(crate) problem: Problem,
    /// Whether a key and its colon, or a quoted item, came before the fault.
    pub(crate) was_json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    CutOff,
    TooDeep,
    Expected(&'static str),
}

/// The value that `text` starts with.
pub(crate) fn parse(text: &str) -> Result<Parsed<'_>, Broken> {
    let mut parser = Parser { text, at: 0, was_json: false, repairs: BTreeSet::new() };
    match parser.value(0, None) {
        Ok(node) => Ok(Parsed { node, length: parser.at, repairs: parser.repairs }),
        Err(problem) => Err(Broken { at: parser.at, problem, was_json: parser.was_json }),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    was_json: bool,
    repairs: BTreeSet<&'static str>,
}

/// Each opening quote, with the one that closes it.
const QUOTES: [(&str, &str); 6] =
    [("\"\"\"", "\"\"\""), ("\"", "\""), ("'''", "'''"), ("'", "'"), ("“", "”"), ("‘", "’")];

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_there = self.rest().starts_with(wanted);
        self.at += if is_there { wanted.len_utf8() } else { 0 };
        is_there
    }

    fn expected(&self, what: &'static str) -> Problem {
        if self.rest().is_empty() { Problem::CutOff } else { Problem::Expected(what) }
    }

    /// Passes space and comments, and gives them.
    fn skip(&mut self) -> &'a str {
        let start = self.at;
        loop {
            let rest = self.rest().trim_start();
            self.at = self.text.len() - rest.len();
            let end = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n'),
                [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
                _ => return &self.text[start..self.at],
            };
            self.at += end.unwrap_or(rest.len());
            self.repairs.insert("a comment");
        }
    }

    /// `closer` ends the list or the record that the value is in.
    fn value(&mut self, depth: usize, closer: Option<char>) -> Result<Node<'a>, Problem> {
        if depth >= MAX_VALUE_DEPTH && self.rest().starts_with(['{', '[', '(']) {
            Err(Problem::TooDeep)
        } else if self.eat('{') {
            self.record(depth + 1)
        } else if self.eat('[') {
            self.list(depth + 1, ']')
        } else if closer.is_some() && self.eat('(') {
            self.repairs.insert("a list in round brackets");
            self.list(depth + 1, ')')
        } else if let Some(text) = self.quoted()? {
            Ok(Node::Quoted(text))
        } else {
            self.bare(closer.ok_or(Problem::Expected("a value"))?).map(Node::Bare)
        }
    }

    fn list(&mut self, depth: usize, closer: char) -> Result<Node<'a>, Problem> {
        let mut items = Vec::new();
        self.skip();
        while !self.eat(closer) {
            let item = self.value(depth, Some(closer))?;
            let gap = self.skip();
            self.comma(closer, !gap.is_empty() && !matches!(item, Node::Bare(_)))?;
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn record(&mut self, depth: usize) -> Result<Node<'a>, Problem> {
        let mut members = Vec::new();
        self.skip();
        while !self.eat('}') {
            let quoted = self.quoted()?;
            let is_key_bare = quoted.is_none();
            let key = quoted.map_or_else(|| self.bare_key().map(Cow::from), Ok)?;
            self.skip();
            if !self.eat(':') {
                return Err(self.expected("`:`"));
            }
            self.was_json = true;
            self.skip();
            let start = self.at;
            let value = self.value(depth, Some('}'))?;
            members.push(Member { key, is_key_bare, value, source: &self.text[start..self.at] });
            let gap = self.skip();
            self.comma('}', gap.contains('\n'))?;
        }
        Ok(Node::Record(members))
    }

    /// What stands between two items. With `is_apart`, the gap alone can part them.
    fn comma(&mut self, closer: char, is_apart: bool) -> Result<(), Problem> {
        let of_record = closer == '}';
        if self.eat(',') {
            self.skip();
            if self.rest().starts_with(closer) {
                self.repairs.insert("a comma at the end");
            }
        } else if !self.rest().starts_with(closer) {
            // A bare word after a string may be the rest of it, with its quotes not escaped.
            if !(is_apart && (of_record || self.rest().starts_with(['"', '\'', '{', '[']))) {
                return Err(self.expected(if of_record { "`,` or `}`" } else { "`,` or `]`" }));
            }
            self.repairs.insert("a missing comma");
        }
        Ok(())
    }

    fn bare_key(&mut self) -> Result<&'a str, Problem> {
        let rest = self.rest();
        let is_of_a_name = |c: char| c.is_alphanumeric() || "_-$?!. ".contains(c);
        let key = &rest[..rest.find(|c| !is_of_a_name(c)).unwrap_or(rest.len())];
        self.at += key.len();
        self.repairs.insert("a key with no quotes");
        if key.is_empty() { Err(self.expected("a key")) } else { Ok(key.trim_end()) }
    }

    /// It ends with its line, and holds nothing that could be the start of another value.
    fn bare(&mut self, closer: char) -> Result<&'a str, Problem> {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        // Between a key's value and the next key, digits after a comma are still the value.
        let mut end = if closer == '}' { crate::number::grouped_length(rest) } else { 0 };
        loop {
            match bytes[end..] {
                [b',' | b'\n' | b'\r' | b']' | b'}', ..]
                | [b' ' | b'\t', b'/', b'/' | b'*', ..] => {
                    break;
                }
                [b')', ..] if closer == ')' => break,
                [] | [b'"' | b'{' | b'[', ..] | [b':', b' ', ..] => {
                    self.at += end;
                    return Err(self.expected("quotes around the text"));
                }
                _ => end += 1,
            }
        }
        let word = rest[..end].trim_end();
        self.at += word.len();
        // An ellipsis stands for values that the model did not write.
        if word.is_empty() || word.contains("...") || word.contains('…') {
            return Err(Problem::Expected("a value"));
        }
        Ok(word)
    }

    fn quoted(&mut self) -> Result<Option<Cow<'a, str>>, Problem> {
        let Some((opening, closing)) = QUOTES.into_iter().find(|it| self.rest().starts_with(it.0))
        else {
            return Ok(None);
        };
        self.at += opening.len();
        self.was_json = true;
        let (start, mut escapes) = (self.at, false);
        let first = closing.chars().next().unwrap_or('"');
        loop {
            self.at += self.rest().find([first, '\\']).unwrap_or(self.rest().len());
            if self.rest().starts_with(closing) {
                break;
            }
            escapes |= self.eat('\\');
            self.at += self.rest().chars().next().ok_or(Problem::CutOff)?.len_utf8();
        }
        let raw = &self.text[start..self.at];
        if opening != "\"" {
            self.repairs.insert("other quotes than JSON's");
        }
        if raw.bytes().any(|byte| byte < b' ') {
            self.repairs.insert("a line break or a tab in a string");
        }
        let text = if escapes { self.unescape(raw)?.into() } else { raw.into() };
        self.at += closing.len();
        Ok(Some(text))
    }

    fn unescape(&mut self, mut raw: &str) -> Result<String, Problem> {
        let mut text = String::with_capacity(raw.len());
        let (mut has_known, mut has_unknown) = (false, false);
        while let Some((plain, rest)) = raw.split_once('\\') {
            text += plain;
            let mut chars = rest.chars();
            let letter = chars.next().unwrap_or('\\');
            raw = chars.as_str();
            has_known |= "bfnrtu\\".contains(letter);
            text.push(match letter {
                '"' | '\\' | '/' => letter,
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => code_point(&mut raw).ok_or(Problem::Expected("a whole `\\u` escape"))?,
                '\'' => {
                    self.repairs.insert("an escape that JSON lacks");
                    letter
                }
                _ => {
                    self.repairs.insert("a backslash that was not doubled");
                    has_unknown = true;
                    raw = rest;
                    '\\'
                }
            });
        }
        // In `C:\new\docs`, nobody can tell whether `\n` is a line break.
        if has_known && has_unknown {
            return Err(Problem::Expected("each backslash of the string to be doubled"));
        }
        Ok(text + raw)
    }
}

/// After `\u`. A surrogate takes its other half with it.
fn code_point(raw: &mut &str) -> Option<char> {
    let unit = |raw: &mut &str| {
        let (digits, rest) = raw.split_at_checked(4).filter(|it| !it.0.starts_with('+'))?;
        *raw = rest;
        u16::from_str_radix(digits, 16).ok()
    };
    let first = unit(raw)?;
    char::from_u32(first.into()).or_else(|| {
        *raw = raw.strip_prefix("\\u")?;
        char::decode_utf16([first, unit(raw)?]).next()?.ok()
    })
}
