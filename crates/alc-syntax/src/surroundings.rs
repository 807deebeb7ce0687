//! Where a cursor is, in text that need not be whole.

use logos::Logos;

use crate::lexer::Token;

/// The lists that are open at the end of `text`, the outermost first. Each holds its items so far:
/// a word as it is written, and anything else as the empty string. A last word that the cursor still
/// touches is among them. `None` inside a string or a comment.
pub fn open_lists(text: &str) -> Option<Vec<Vec<&str>>> {
    let mut open: Vec<Vec<&str>> = Vec::new();
    for (token, span) in Token::lexer(text).spanned() {
        let item = match token {
            Err(()) | Ok(Token::LineComment)
                if span.end == text.len() && &text[span.start..] != "#" =>
            {
                return None;
            }
            Ok(Token::Open | Token::OpenHash) => {
                open.push(Vec::new());
                continue;
            }
            Ok(Token::Close) => open.pop().map(|_| ""),
            Ok(Token::Word) => Some(&text[span]),
            Ok(Token::Str | Token::HereString) => Some(""),
            _ => None,
        };
        open.last_mut().into_iter().for_each(|list| list.extend(item));
    }
    Some(open)
}
