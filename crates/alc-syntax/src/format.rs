//! The formatter. It changes only white space: the author breaks the lines, and it indents them.

use logos::Logos;
use unicode_width::UnicodeWidthStr;

use crate::lexer::Token;
use crate::{Diagnostic, FileId, Sources, read};

/// Forms that end in a body, which is indented by two rather than lined up with their arguments.
const WITH_A_BODY: &[&str] = &[
    "begin",
    "catch",
    "guard",
    "lambda",
    "let",
    "let*",
    "loop",
    "match",
    "route",
    "scoped-worker",
    "try",
    "unless",
    "when",
];

/// After a longer name, arguments that lined up would be too far to the right.
const LONGEST_HEAD: usize = 15;

/// A list that is still open.
#[derive(Default)]
struct Open<'a> {
    column: usize,
    line: usize,
    items: usize,
    /// Its first item, if that is a name or a key.
    head: Option<&'a str>,
    /// The columns of the second item, and of the first key after the head, if on the first line.
    argument: Option<usize>,
    key: Option<usize>,
    /// It is the value of a key, or an item of plain data. A key at its head is then no block's name.
    is_value: bool,
    ends_in_a_key: bool,
}

fn is_key(word: &str) -> bool {
    word.starts_with(':') || word.starts_with("#:")
}

impl Open<'_> {
    fn indent(&self, next: &str) -> usize {
        let head = self.head.filter(|head| !(self.is_value && is_key(head)));
        let Some(head) = head else { return self.column + 1 };
        let has_body =
            WITH_A_BODY.contains(&head) || head.starts_with("def") || head.starts_with("with-");
        let aligned = match () {
            () if has_body || head.width() > LONGEST_HEAD => None,
            () if is_key(next) => self.key.or(self.argument),
            () if is_key(head) && self.key.is_some() => None,
            () => self.argument,
        };
        aligned.unwrap_or(self.column + 2)
    }
}

/// The file laid out, with LF line ends; or its syntax errors.
pub fn format(sources: &Sources, file: FileId) -> Result<String, Vec<Diagnostic>> {
    let diagnostics = read(sources, file).diagnostics;
    if !diagnostics.is_empty() {
        return Err(diagnostics);
    }
    let source = sources.text(file);
    let (mut out, mut open) = (String::with_capacity(source.len()), Vec::<Open>::new());
    let (mut before, mut end, mut line, mut column) = (None, 0, 0, 0);
    let tokens: Vec<_> = Token::lexer(source).spanned().collect();
    // A comment is indented as what it stands before.
    let (mut code, mut following) = ("", vec![""; tokens.len()]);
    for (index, (token, span)) in tokens.iter().enumerate().rev() {
        if !matches!(token, Ok(Token::LineComment | Token::BlockComment)) {
            code = &source[span.clone()];
        }
        following[index] = code;
    }
    for ((token, span), next) in tokens.into_iter().zip(following) {
        let (token, gap) = (token.unwrap_or(Token::Reported), &source[end..span.start]);
        let text = &source[span.clone()];
        let text = if text.starts_with(';') { text.trim_end() } else { text };
        let is_comment = matches!(token, Token::LineComment | Token::BlockComment);
        let breaks = gap.matches('\n').count().min(2);
        // To the reader a backquote is a word, which belongs to the list right after it.
        let is_template =
            token == Token::Open && source[..span.start].ends_with('`') && gap.is_empty();
        let is_prefixed = is_template || matches!(before, Some(Token::Quote | Token::Skip));
        let (breaks, spaces) = match (before, token) {
            (None, _) => (0, 0),
            (Some(Token::LineComment | Token::HereString), Token::Close) => (1, 0),
            (Some(Token::LineComment | Token::HereString), _) => (breaks.max(1), 0),
            (_, Token::Close) => (0, 0),
            // Comments that were lined up stay so.
            (_, Token::LineComment) => (breaks, gap.len().max(1)),
            (Some(Token::Open | Token::OpenHash), _) => (0, 0),
            _ if is_prefixed => (0, 0),
            (Some(Token::Close), Token::Open) if open.is_empty() => (breaks.max(1), 0),
            _ => (breaks, 1),
        };
        let spaces = match breaks {
            0 => spaces,
            _ => open.last().map_or(0, |list| list.indent(next)),
        };
        out.extend(std::iter::repeat_n('\n', breaks).chain(std::iter::repeat_n(' ', spaces)));
        (line, column) = (line + breaks, spaces + if breaks == 0 { column } else { 0 });

        let is_value = open.last().is_some_and(|list| list.ends_in_a_key || list.head.is_none());
        if let Some(list) = open.last_mut().filter(|_| !is_comment && !is_prefixed) {
            let is_name = token == Token::Word && !text.starts_with(|c: char| c.is_ascii_digit());
            let on_first_line = (list.line == line).then_some(column);
            match list.items {
                0 => list.head = is_name.then_some(text),
                1 => list.argument = on_first_line,
                _ => {}
            }
            list.key = list.key.or(on_first_line.filter(|_| list.items > 0 && is_key(text)));
            list.ends_in_a_key = list.items > 0 && is_key(text);
            list.items += 1;
        }
        out.push_str(text);
        column = match text.rsplit_once('\n') {
            Some((_, last)) => last.width(),
            None => column + text.width(),
        };
        line += usize::from(text.contains('\n'));
        match token {
            Token::Open | Token::OpenHash => {
                open.push(Open { column: column - 1, line, is_value, ..Open::default() })
            }
            Token::Close => drop(open.pop()),
            _ => {}
        }
        (before, end) = (Some(token), span.end);
    }
    out.extend(before.map(|_| '\n'));
    Ok(out)
}
