//! Runs brush-parser within limits. It recurses and backtracks, so hostile text is stopped first.

use brush_parser::{ParserOptions, Token, ast, parse_tokens, uncached_tokenize_str};

/// Linux passes no longer argument to a shell.
const MAX_BYTES: usize = 128 << 10;
/// The deepest that commands, or substitutions, may nest.
pub(crate) const MAX_DEPTH: usize = 12;
/// Brackets of any kind, even in quotes, where they may be another language's.
const MAX_BRACKETS: usize = 200;

/// The parsing and expansion that one line may cost, in bytes or the like.
pub(crate) const FUEL: usize = 2 << 20;

pub(crate) fn burn(fuel: &mut usize, bytes: usize) -> Result<(), String> {
    *fuel = fuel.checked_sub(bytes).ok_or("it is too complex")?;
    Ok(())
}

pub(crate) fn too_deep() -> String {
    format!("it nests more than {MAX_DEPTH} deep")
}

/// Gives room for the deepest tree that fits in [`MAX_BYTES`]. Only the part used is committed.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(256 << 20, work)
}

pub(crate) enum Unparsed {
    Syntax(String),
    Limit(String),
}

impl From<Unparsed> for String {
    fn from(unparsed: Unparsed) -> String {
        match unparsed {
            Unparsed::Syntax(why) => format!("it cannot be parsed: {why}"),
            Unparsed::Limit(why) => why,
        }
    }
}

pub(crate) fn program(text: &str, fuel: &mut usize) -> Result<ast::Program, Unparsed> {
    if text.len() > MAX_BYTES {
        return Err(Unparsed::Limit(format!("it is longer than {} KiB", MAX_BYTES >> 10)));
    }
    let brackets =
        text.bytes().map(|b| b"({[".contains(&b) as isize - b")}]".contains(&b) as isize);
    if deepest(brackets) > MAX_BRACKETS {
        return Err(Unparsed::Limit(too_deep()));
    }
    burn(fuel, text.len()).map_err(Unparsed::Limit)?;
    // The tokenizer never returns if the text ends on the line of a here-document with an empty
    // tag. A backslash may take the first of these, and the second must be followed by something.
    let text = &format!("{text}\n\n\n");
    let options = ParserOptions::default();
    let parse = || {
        let tokens = uncached_tokenize_str(text, &options.tokenizer_options())
            .map_err(|error| Unparsed::Syntax(error.to_string()))?;
        let tokens = without_strays(tokens)?;
        let depths @ [brackets, cases, ..] = nesting(&tokens);
        if depths.iter().any(|depth| *depth > MAX_DEPTH) {
            return Err(Unparsed::Limit(too_deep()));
        }
        // The parser may read what is inside one of these twice.
        burn(fuel, tokens.len().saturating_mul(1 << (brackets + cases)))
            .map_err(Unparsed::Limit)?;
        parse_tokens(&part_subshells(&tokens), &options)
            .map_err(|error| Unparsed::Syntax(error.to_string()))
    };
    // The parser unwraps some numbers that it reads, such as a descriptor too large for an i32.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(parse))
        .unwrap_or_else(|_| Err(Unparsed::Syntax("the parser gave up".to_owned())))
}

/// `None` if the script is past the limits, and otherwise whether it parses.
pub fn check_syntax(script: &str) -> Option<Result<(), String>> {
    with_stack(|| match program(script, &mut { FUEL }) {
        Ok(_) => Some(Ok(())),
        Err(Unparsed::Syntax(why)) => Some(Err(why)),
        Err(Unparsed::Limit(_)) => None,
    })
}

fn deepest(steps: impl Iterator<Item = isize>) -> usize {
    let depths = steps.scan(0usize, |depth, step| {
        *depth = depth.saturating_add_signed(step);
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Each kind of bracket is counted apart, because a `case` arm closes one that it never opened.
fn nesting(tokens: &[Token]) -> [usize; 5] {
    let pairs = [("(", ")"), ("case", "esac"), ("{", "}"), ("if", "fi"), ("do", "done")];
    let depth = |(open, close): (&str, &str)| {
        let mut after_operator = true;
        deepest(tokens.iter().map(|token| {
            let is_operator = matches!(token, Token::Operator(..));
            let can_close = std::mem::replace(&mut after_operator, is_operator) || is_operator;
            (token.to_str() == open) as isize - (can_close && token.to_str() == close) as isize
        }))
    };
    pairs.map(depth)
}

/// The parser takes `( (a) )` for a sum, as it does `((a))`, where a shell runs `a`. A line break
/// between the two brackets makes it agree.
fn part_subshells(tokens: &[Token]) -> Vec<Token> {
    let is =
        |at: usize, bracket| matches!(tokens.get(at), Some(Token::Operator(o, _)) if o == bracket);
    let touches =
        |at: usize| tokens[at].location().start.index + 1 == tokens[at + 1].location().start.index;
    let (mut open, mut parted) = (Vec::new(), vec![false; tokens.len()]);
    for at in 0..tokens.len() {
        if is(at, "(") {
            open.push(at);
        } else if is(at, ")")
            && let Some(inner) = open.pop()
        {
            let is_double = inner > 0 && is(inner - 1, "(") && is(at + 1, ")");
            parted[inner] = is_double && !(touches(inner - 1) && touches(at));
        }
    }
    let mut result = Vec::new();
    for (token, is_parted) in tokens.iter().zip(parted) {
        result
            .extend(is_parted.then(|| Token::Operator("\n".to_owned(), token.location().clone())));
        result.push(token.clone());
    }
    result
}

/// On the line of a here-document, the tokenizer moves what is inside `${…}` or `$(…)` out in front
/// of its word. A variable's name can be dropped, but a command would go unseen.
fn without_strays(tokens: Vec<Token>) -> Result<Vec<Token>, Unparsed> {
    let mut kept: Vec<Token> = Vec::new();
    for token in tokens {
        let (span, text) = (token.location(), token.to_str());
        let is_inside = |inner: &mut Token| {
            let inner = inner.location();
            inner.start.index > span.start.index && inner.end.index < span.end.index
        };
        let strays: Vec<Token> = std::iter::from_fn(|| kept.pop_if(is_inside)).collect();
        let has_command = |token: &Token| token.to_str().contains(['(', '`']);
        if !strays.is_empty() && (text.contains("$(") || strays.iter().any(has_command)) {
            let why = "it has a substitution after `<<` on one line; move it before the `<<`";
            return Err(Unparsed::Limit(why.to_owned()));
        }
        kept.push(token);
    }
    Ok(kept)
}
