//! Pairs up brackets before the parser runs, so that it can go on past one that is missing.

use crate::lexer::{Spanned, Token, plain_bracket};
use crate::read::Builder;
use crate::{Code, Diagnostic, MAX_DEPTH};

/// Tokens whose brackets all pair up, or `None` if they nest too deeply.
pub(crate) fn balance(all: Vec<Spanned>, builder: &mut Builder) -> Option<Vec<Spanned>> {
    let tokens = &all[..];
    let first_unclosed = first_unclosed(tokens);
    let mut repairs = Vec::new();
    // Brackets, and the quotes and `#;` that still wait for their datum, by their index.
    let mut open: Vec<usize> = Vec::new();
    for (index, &(start, token, end)) in tokens.iter().enumerate() {
        // Once a form is known never to close, a bracket in the first column starts the next.
        if index > first_unclosed
            && token == Token::Open
            && builder.text[..start as usize].ends_with('\n')
        {
            close_all(&tokens[..index], &mut open, &mut repairs, builder);
        }
        match token {
            Token::Open | Token::OpenHash | Token::Quote | Token::Skip => open.push(index),
            Token::Dot => {}
            Token::Close => {
                let Some(depth) = open.iter().rposition(|at| is_bracket(tokens[*at].1)) else {
                    let span = builder.span(start, end);
                    let message = format!("this `{}` closes nothing", bracket(builder, end));
                    let hint = "delete it, or look above for a list that closes too early";
                    builder.report(Diagnostic::new(Code::Syntax, span, message).hint(hint));
                    repairs.push((index, None));
                    continue;
                };
                check_shapes(tokens[open[depth]], tokens[index], builder);
                open.truncate(depth);
                end_datum(tokens, &mut open);
            }
            _ => end_datum(tokens, &mut open),
        }
        if open.len() > MAX_DEPTH {
            let message = format!("this nests more than {MAX_DEPTH} levels deep");
            let diagnostic =
                Diagnostic::new(Code::LimitExceeded, builder.span(start, end), message);
            builder.report(diagnostic.hint("give the inner parts names of their own"));
            return None;
        }
    }
    close_all(tokens, &mut open, &mut repairs, builder);
    if repairs.is_empty() {
        return Some(all);
    }
    let (mut balanced, mut next) = (Vec::with_capacity(tokens.len()), 0);
    for (index, inserted) in repairs {
        balanced.extend_from_slice(&tokens[next..index]);
        balanced.extend(inserted);
        next = index + usize::from(inserted.is_none());
    }
    balanced.extend_from_slice(&tokens[next..]);
    Some(balanced)
}

/// At an index, a token to insert, or else the removal of the one there.
type Repair = (usize, Option<Spanned>);

fn is_bracket(token: Token) -> bool {
    matches!(token, Token::Open | Token::OpenHash)
}

fn bracket(builder: &Builder, end: u32) -> char {
    builder.text[..end as usize].chars().next_back().map_or('(', plain_bracket)
}

fn partner(opening: char) -> char {
    if opening == '[' { ']' } else { ')' }
}

/// The index of the top-level bracket that never closes, or else the number of tokens.
fn first_unclosed(tokens: &[Spanned]) -> usize {
    let (mut depth, mut outermost) = (0usize, 0);
    for (index, &(_, token, _)) in tokens.iter().enumerate() {
        if is_bracket(token) {
            outermost = if depth == 0 { index } else { outermost };
            depth += 1;
        } else if token == Token::Close {
            depth = depth.saturating_sub(1);
        }
    }
    if depth > 0 { outermost } else { tokens.len() }
}

/// A datum ends every quote before it, and then one `#;`.
fn end_datum(tokens: &[Spanned], open: &mut Vec<usize>) {
    while open.pop_if(|at| tokens[*at].1 == Token::Quote).is_some() {}
    open.pop_if(|at| tokens[*at].1 == Token::Skip);
}

fn check_shapes(opening: Spanned, closing: Spanned, builder: &mut Builder) {
    let (opened, found) = (bracket(builder, opening.2), bracket(builder, closing.2));
    let wanted = partner(opened);
    if found != wanted {
        let span = builder.span(closing.0, closing.2);
        builder.report(
            Diagnostic::new(Code::Syntax, span, format!("`{found}` cannot close `{opened}`"))
                .label(format!("expected `{wanted}`"))
                .related(builder.span(opening.0, opening.2), "opened here")
                .fix(span, wanted),
        );
    }
}

fn close_all(
    tokens: &[Spanned],
    open: &mut Vec<usize>,
    repairs: &mut Vec<Repair>,
    builder: &mut Builder,
) {
    open.retain(|at| is_bracket(tokens[*at].1));
    let (Some(&innermost), Some(&(.., last))) = (open.last(), tokens.last()) else { return };
    let (start, _, end) = tokens[innermost];
    let opened = bracket(builder, end);
    let missing: String =
        open.iter().rev().map(|at| partner(bracket(builder, tokens[*at].2))).collect();
    let message = format!("this `{opened}` is never closed");
    let mut diagnostic = Diagnostic::new(Code::Syntax, builder.span(start, end), message)
        .label("opened here")
        .hint(format!("add the missing `{missing}`"));
    diagnostic = match outdented(&tokens[innermost..], builder.text) {
        Some(at) if at != start => diagnostic
            .related(builder.span(at, at + 1), "by the indentation, this is the list to close"),
        _ => diagnostic.fix(builder.span(last, last), missing),
    };
    builder.report(diagnostic);
    repairs.extend(open.drain(..).map(|_| (tokens.len(), Some((last, Token::Unclosed, last)))));
}

/// The first bracket that starts a line, and holds a list that starts a line no further in.
fn outdented(tokens: &[Spanned], text: &str) -> Option<u32> {
    let mut open: Vec<(u32, Option<usize>)> = Vec::new();
    for pair in tokens.windows(2) {
        let (start, token, _) = pair[1];
        if is_bracket(token) {
            let gap = &text[pair[0].2 as usize..start as usize];
            let indent = gap.rsplit_once('\n').map(|(_, indent)| indent.len());
            if let (Some(&(at, Some(outer))), Some(inner)) = (open.last(), indent)
                && inner <= outer
            {
                return Some(at).filter(|at| text.is_char_boundary(*at as usize + 1));
            }
            open.push((start, indent));
        } else if token == Token::Close {
            open.pop();
        }
    }
    None
}
