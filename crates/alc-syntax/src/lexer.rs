//! Cuts text into tokens, and names the characters that only look like syntax.

use logos::{Lexer, Logos};

use crate::read::Builder;
use crate::{Code, CommentKind, Diagnostic};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
pub(crate) enum Token {
    #[regex(r"[(\[{（［【｛]")]
    Open,
    #[regex(r"#hash(eq|eqv)?[(\[]")]
    OpenHash,
    #[regex(r"[)\]}）］】｝]")]
    Close,
    #[token("'")]
    Quote,
    #[token("#;")]
    Skip,
    #[token(".", priority = 3)]
    Dot,
    /// A symbol, a keyword, a number, a duration or a bool.
    #[regex(r##"([^#\s()\[\]{}（）［］【】｛｝"';“”‘’＂＇「」；\p{Cc}\u{200b}\u{feff}]|#[:\w])[^\s()\[\]{}（）［］【】｛｝"';“”‘’＂＇「」；\p{Cc}\u{200b}\u{feff}]*"##)]
    Word,
    #[token("\"", string)]
    Str,
    #[token("#<<", here_string)]
    HereString,
    #[token(";", rest_of_line)]
    #[token("；", rest_of_line)]
    #[token("#lang ", rest_of_line)]
    LineComment,
    #[token("#|", block_comment)]
    BlockComment,
    #[regex("[“”‘’＂＇「」]", false_string)]
    FalseString,
    /// Stands for text that has been reported.
    Reported,
    /// Ends a list whose closing bracket is missing.
    Unclosed,
}

pub(crate) type Spanned = (u32, Token, u32);

fn string(lexer: &mut Lexer<Token>) -> bool {
    let mut escaped = false;
    let end = lexer.remainder().bytes().position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 1));
    end.is_some()
}

fn here_string(lexer: &mut Lexer<Token>) -> bool {
    let rest = lexer.remainder();
    let mut lines = rest.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let (tag, mut length) = (first.trim(), first.len());
    for line in lines {
        if !tag.is_empty() && line.trim_end() == tag {
            lexer.bump(length + tag.len());
            return true;
        }
        length += line.len();
    }
    lexer.bump(rest.len());
    false
}

fn rest_of_line(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<Token>) -> bool {
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut at) = (1, 0);
    while depth > 0 && at < rest.len() {
        (depth, at) = match rest[at..] {
            [b'#', b'|', ..] => (depth + 1, at + 2),
            [b'|', b'#', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    lexer.bump(at);
    depth == 0
}

/// Takes in the text up to the quote that was meant to end it, so that one slip is one error.
fn false_string(lexer: &mut Lexer<Token>) {
    let ends = if "‘’＇".contains(lexer.slice()) { "‘’＇'" } else { "“”＂」\"" };
    let line = lexer.remainder().char_indices().take(2000).take_while(|(_, c)| *c != '\n');
    if let Some((at, c)) = { line }.find(|(_, c)| ends.contains(*c)) {
        lexer.bump(at + c.len_utf8());
    }
}

/// The ASCII bracket that a bracket is, or stands for.
pub(crate) fn plain_bracket(bracket: char) -> char {
    match bracket {
        '（' | '{' | '｛' => '(',
        '）' | '}' | '｝' => ')',
        '［' | '【' => '[',
        '］' | '】' => ']',
        _ => bracket,
    }
}

/// Names a character that an input method or a word processor put in place of `meant`.
pub(crate) fn look_alike(span: crate::Span, found: char, meant: &str) -> Diagnostic {
    let what = match found {
        '“' | '”' | '‘' | '’' => "a curly quote",
        '＂' | '＇' | '「' | '」' => "a full-width quote",
        '{' | '}' => "a brace",
        '；' => "a full-width semicolon",
        '：' => "a full-width colon",
        _ => "a full-width bracket",
    };
    let message = format!("`{found}` is {what} (U+{:04X}), which is not syntax", u32::from(found));
    Diagnostic::new(Code::Syntax, span, message).label(what).hint(format!("write `{meant}`"))
}

/// The tokens without the comments, or `None` if the rest of the file cannot be read.
pub(crate) fn tokens(builder: &mut Builder) -> Option<Vec<Spanned>> {
    let mut tokens = Vec::new();
    let mut lexer = Token::lexer(builder.text);
    while let Some(token) = lexer.next() {
        let (start, end) = (lexer.span().start as u32, lexer.span().end as u32);
        let (span, text) = (builder.span(start, end), lexer.slice());
        let first = text.chars().next().unwrap_or_default();
        match token {
            Ok(Token::LineComment) if first == '#' && !tokens.is_empty() => {
                builder.error(span, "`#lang` must come before every form");
            }
            Ok(Token::LineComment) => {
                if first == '；' {
                    let span = builder.span(start, start + first.len_utf8() as u32);
                    builder.report(look_alike(span, first, ";").fix(span, ";"));
                }
                let kind = if first == '#' { CommentKind::Lang } else { CommentKind::Line };
                builder.comment(kind, span);
            }
            Ok(Token::BlockComment) => builder.comment(CommentKind::Block, span),
            Ok(Token::FalseString) => {
                let mut diagnostic = look_alike(span, first, "\"");
                let mut inside = text[first.len_utf8()..].chars();
                if inside.next_back().is_some() {
                    diagnostic = diagnostic.fix(span, format!("\"{}\"", inside.as_str()));
                }
                builder.report(diagnostic);
                tokens.push((start, Token::Reported, end));
            }
            Ok(token) => {
                if matches!(token, Token::Open | Token::Close) && plain_bracket(first) != first {
                    let meant = plain_bracket(first).to_string();
                    builder.report(look_alike(span, first, &meant).fix(span, meant));
                }
                tokens.push((start, token, end));
            }
            Err(()) if ["\"", "#<<", "#|"].iter().any(|open| text.starts_with(open)) => {
                never_ends(builder, &tokens, start, text);
                return None;
            }
            Err(()) if first == '#' => {
                builder.error(span, "`#` starts nothing here; a name cannot begin with it");
                tokens.push((start, Token::Reported, end));
            }
            Err(()) => {
                let message = format!("U+{:04X} is an invisible character", u32::from(first));
                let diagnostic = Diagnostic::new(Code::Syntax, span, message);
                builder.report(diagnostic.hint("delete it").fix(span, ""));
            }
        }
        if builder.is_flooded() {
            return None;
        }
    }
    Some(tokens)
}

fn never_ends(builder: &mut Builder, tokens: &[Spanned], start: u32, text: &str) {
    let (what, length, hint) = match text.as_bytes() {
        [b'"', ..] => ("string", 1, "end it with `\"`; a quote inside it is written `\\\"`"),
        [_, b'|', ..] => ("comment", 2, "end it with `|#`"),
        _ => ("here-string", 3, "end it with the word after `#<<`, alone and unindented on a line"),
    };
    let span = builder.span(start, start + length);
    let mut diagnostic = Diagnostic::new(Code::Syntax, span, format!("this {what} never ends"))
        .label("it starts here")
        .hint(hint);
    // One missing quote turns every later string inside out, so the last quote is rarely at fault.
    let runs_on = |&&(from, token, to): &&Spanned| {
        token == Token::Str
            && builder.text[from as usize..to as usize].contains('\n')
            && builder.text[to as usize..]
                .starts_with(|c: char| !c.is_whitespace() && !")]".contains(c))
    };
    if let Some(&(from, ..)) = tokens.iter().find(runs_on).filter(|_| what == "string") {
        builder.forget_after(from);
        diagnostic.primary.span = builder.span(from, from + 1);
        diagnostic = diagnostic.related(span, "so this quote has no partner");
    }
    builder.report(diagnostic);
}
