//! Reads one file into a tree, and gives the grammar its actions.

use std::cell::Cell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::fast::RandomState;
use lalrpop_util::ParseError;

use crate::lexer::{self, Token};
use crate::{Code, Datum, Diagnostic, FileId, Kind, Mark, Sources, Span, Symbol, balance, literal};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused)]
    al
);

pub const MAX_FILE_BYTES: usize = 16 << 20;
/// The deepest that lists and quotes may nest.
pub const MAX_DEPTH: usize = 256;
/// A file with more errors than this is not source at all.
const MAX_ERRORS: usize = 100;

#[derive(Debug, Default)]
pub struct Tree {
    pub data: Vec<Datum>,
    /// In source order.
    pub comments: Vec<Comment>,
    pub diagnostics: Vec<Diagnostic>,
    /// An error hid the file's structure, so there is no data.
    pub abandoned: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Comment {
    pub kind: CommentKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    Line,
    Block,
    /// `#;` with its datum.
    Datum,
    /// The `#lang` line.
    Lang,
}

pub fn read(sources: &Sources, file: FileId) -> Tree {
    let text = sources.text(file);
    let is_flooded = &Cell::new(false);
    let mut builder = Builder {
        text,
        file,
        tree: Tree::default(),
        names: HashMap::with_capacity_and_hasher(text.len() / 256, Default::default()),
        spare: Vec::new(),
        is_flooded,
    };
    let data = parse(&mut builder).filter(|_| !builder.is_flooded());
    let mut tree = builder.tree;
    tree.abandoned = data.is_none();
    tree.data = data.unwrap_or_default();
    tree.comments.sort_by_key(|comment| comment.span);
    tree.diagnostics.sort_by_key(|diagnostic| diagnostic.primary.span);
    if let Some(last) = tree.diagnostics.get_mut(MAX_ERRORS - 1) {
        last.hints.push(format!("reading stopped after {MAX_ERRORS} errors"));
    }
    tree
}

fn parse(builder: &mut Builder) -> Option<Vec<Datum>> {
    let tokens = balance::balance(lexer::tokens(builder)?, builder)?;
    let is_flooded = builder.is_flooded;
    let tokens = tokens.into_iter().take_while(|_| !is_flooded.get());
    al::FileParser::new().parse(builder, tokens).map_err(|error| builder.recover(error)).ok()
}

pub(crate) struct Builder<'a> {
    pub text: &'a str,
    file: FileId,
    tree: Tree,
    /// Each word's meaning, so that a name is stored once.
    names: HashMap<&'a str, Kind, RandomState>,
    /// Emptied buffers, in which the items of later lists are gathered.
    pub spare: Vec<Vec<Datum>>,
    /// Shared with the stream of tokens, which it ends.
    is_flooded: &'a Cell<bool>,
}

impl<'a> Builder<'a> {
    pub(crate) fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end, ..Span::default() }
    }

    fn slice(&self, start: u32, end: u32) -> &'a str {
        &self.text[start as usize..end as usize]
    }

    pub(crate) fn is_flooded(&self) -> bool {
        self.is_flooded.get()
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        if !self.is_flooded() {
            self.tree.diagnostics.push(diagnostic);
            self.is_flooded.set(self.tree.diagnostics.len() == MAX_ERRORS);
        }
    }

    pub(crate) fn error(&mut self, span: Span, message: impl Into<String>) -> Kind {
        self.report(Diagnostic::new(Code::Syntax, span, message));
        Kind::Error
    }

    /// Drops the errors that an earlier one has caused.
    pub(crate) fn forget_after(&mut self, start: u32) {
        self.tree.diagnostics.retain(|diagnostic| diagnostic.primary.span.start < start);
    }

    pub(crate) fn comment(&mut self, kind: CommentKind, span: Span) {
        self.tree.comments.push(Comment { kind, span });
    }

    pub(crate) fn skip(&mut self, start: u32, end: u32) {
        self.comment(CommentKind::Datum, self.span(start, end));
    }

    pub(crate) fn word(&mut self, start: u32, end: u32) -> Kind {
        let (word, span) = (self.slice(start, end), self.span(start, end));
        if let Some(kind) = self.names.get(word) {
            return kind.clone();
        }
        let kind = match word.strip_prefix('#').unwrap_or(word).strip_prefix(':') {
            Some("") => return self.error(span, "a key needs a name right after its `:`"),
            Some(key) => Kind::Keyword(key.replace('_', "-").into()),
            None => match (literal::constant(word), word.strip_prefix('：')) {
                (Some(Ok(kind)), _) => return kind,
                (Some(Err(message)), _) => return self.error(span, message),
                (None, Some(key)) => {
                    self.report(lexer::look_alike(span, '：', ":").fix(span, format!(":{key}")));
                    return Kind::Keyword(key.replace('_', "-").into());
                }
                (None, None) => Kind::Symbol(Symbol { name: word.into(), mark: Mark::default() }),
            },
        };
        self.names.insert(word, kind.clone());
        kind
    }

    pub(crate) fn string(&mut self, start: u32, end: u32) -> Kind {
        let body = self.slice(start + 1, end - 1);
        if !body.contains('\\') {
            return Kind::Str(body.into());
        }
        let text = literal::unescape(body, |range| {
            let span = self.span(start + 1 + range.start as u32, start + 1 + range.end as u32);
            let escape = &body[range];
            self.report(
                Diagnostic::new(Code::Syntax, span, format!("`{escape}` is not a valid escape"))
                    .hint(r#"write `\\` for a backslash; the escapes are \n \t \r \e \0 \" \xHH \uHHHH \u{H…}"#)
                    .fix(span, format!("\\{escape}")),
            );
        });
        Kind::Str(text.into())
    }

    pub(crate) fn here_string(&self, start: u32, end: u32) -> Kind {
        let lines = self.slice(start, end).split_once('\n').unwrap_or_default().1;
        Kind::Str(lines.rsplit_once('\n').unwrap_or_default().0.into())
    }

    pub(crate) fn list(&mut self, mut items: Vec<Datum>) -> Kind {
        let list = items.drain(..).collect();
        self.spare.push(items);
        Kind::List(list)
    }

    pub(crate) fn pair(
        &mut self,
        before: Vec<Datum>,
        start: u32,
        end: u32,
        after: Vec<Datum>,
    ) -> Kind {
        match (&before[..], &after[..]) {
            ([first], [second]) => Kind::Pair(Arc::new((first.clone(), second.clone()))),
            _ if after.iter().any(|datum| matches!(datum.kind, Kind::Error)) => Kind::Error,
            _ => self.error(self.span(start, end), "a pair has one item on each side of its `.`"),
        }
    }

    pub(crate) fn hash(&mut self, items: Vec<Datum>) -> Kind {
        let mut entries = Vec::new();
        for item in &items {
            match &item.kind {
                Kind::Pair(pair) => entries.push((**pair).clone()),
                Kind::Error => {}
                _ => drop(self.error(item.span, "an entry of `#hash` is written `(key . value)`")),
            }
        }
        if entries.len() == items.len() { Kind::Hash(entries.into()) } else { Kind::Error }
    }

    /// Keeps only what the form defines, because the rest may belong at another level.
    pub(crate) fn unclosed(mut items: Vec<Datum>) -> Kind {
        let Some(span) = items.last().map(|last| last.span) else { return Kind::Error };
        items.truncate(2);
        items.push(Datum { kind: Kind::Error, span });
        Kind::List(items.into())
    }

    pub(crate) fn recover(&mut self, error: ParseError<u32, Token, Infallible>) -> Datum {
        let (start, token, end) = match error {
            ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token } => token,
            ParseError::UnrecognizedEof { location, .. }
            | ParseError::InvalidToken { location } => (location, Token::Close, location),
        };
        let span = self.span(start, end);
        let kind = match token {
            Token::Unclosed => Kind::Error,
            Token::Dot => self.error(span, "`.` belongs in a pair, as in `(key . value)`"),
            _ => self.error(span, "`'` and `#;` each need a datum after them"),
        };
        Datum { kind, span }
    }
}
