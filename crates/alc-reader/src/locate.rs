//! Finds the one value in a reply, among prose and fences.

use std::collections::BTreeSet;
use std::ops::Range;

use alc_ir::Value;

use crate::coerce::{is_wrapped, scalar, shares_a_key};
use crate::shape::Shape;
use crate::syntax::{self, Broken, Node, Parsed, Problem};
use crate::{Unreadable, brief};

const FENCE: &str = "```";
/// The fields by which reviewers, guards, judges and the patterns give a verdict.
const VERDICTS: [&str; 9] =
    ["approved", "allowed", "pass", "passed", "safe", "score", "scores", "verdict", "happened"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caution {
    Usual,
    /// It is a verdict on a text that it may quote, so it counts only outside a sentence.
    Verdict,
}

struct Found<'a> {
    parsed: Parsed<'a>,
    span: Range<usize>,
}

impl<'a> Found<'a> {
    fn take(self, text: &str, caution: Caution) -> Result<Parsed<'a>, Unreadable> {
        let Found { mut parsed, span } = self;
        let around = Around::of(text, &span);
        let is_verdict = |key: &str| VERDICTS.iter().any(|name| key.eq_ignore_ascii_case(name));
        let has_verdict = matches!(&parsed.node, Node::Record(members)
            if members.iter().any(|member| is_verdict(&member.key)));
        if (caution == Caution::Verdict || has_verdict) && around.is_in_a_sentence() {
            return Err(Unreadable::Malformed(format!(
                "the verdict {} is inside a sentence, where it may be a quotation: give it by itself",
                brief(&text[span])
            )));
        }
        parsed.repairs.extend(around.is_fenced.then_some("a fence around it"));
        parsed.repairs.extend(around.has_prose().then_some("prose around it"));
        Ok(parsed)
    }
}

fn bare(word: &str) -> Parsed<'_> {
    Parsed { node: Node::Bare(word), length: word.len(), repairs: BTreeSet::new() }
}

fn whole(text: &str) -> Option<Parsed<'_>> {
    syntax::parse(text).ok().filter(|parsed| parsed.length == text.len())
}

/// Where no type leads: plain JSON that is the whole reply, or the whole of its only fence.
pub(crate) fn json(text: &str, caution: Caution) -> Option<Parsed<'_>> {
    let plain = |text| {
        let value = Value::from_json(text).ok()?;
        if value.depth() == 0 && value.as_str().is_none() { Some(bare(text)) } else { whole(text) }
    };
    plain(text).or_else(|| {
        let inside = text.split_once(FENCE)?.1;
        let rest = inside.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_start();
        let parsed = plain(rest.rsplit_once(FENCE)?.0.trim_end())?;
        let start = text.len() - rest.len();
        Found { span: start..start + parsed.length, parsed }.take(text, caution).ok()
    })
}

/// `text` is trimmed.
pub(crate) fn value<'a>(
    text: &'a str,
    shape: &Shape,
    caution: Caution,
) -> Result<Parsed<'a>, Unreadable> {
    if let Some(parsed) = whole(text).filter(|it| !is_decorated_word(it, shape)) {
        return Ok(parsed);
    }
    let found = structure(text, shape.without_null()).transpose();
    match found.or_else(|| word(text, shape).transpose()) {
        Some(found) => found?.take(text, caution),
        // The type refuses it, and says what it would take.
        None if matches!(shape.without_null(), Shape::Cases(_)) => Ok(bare(text)),
        None if shape.is_scalar() => Err(Unreadable::Malformed(format!(
            "there is no value that stands by itself: {:?}",
            brief(text)
        ))),
        None => Err(Unreadable::Malformed("it is not JSON".to_owned())),
    }
}

/// As `"Bug."` is.
fn is_decorated_word(parsed: &Parsed<'_>, shape: &Shape) -> bool {
    matches!(&parsed.node, Node::Quoted(text)
        if scalar(text, shape).is_none() && scalar(undecorated(text), shape).is_some())
}

fn undecorated(line: &str) -> &str {
    let is_mark = |c: char| c.is_whitespace() || "\"'`*“”".contains(c);
    line.trim_start_matches(is_mark).trim_end_matches(|c| is_mark(c) || ".。".contains(c))
}

/// The prose on each side of a value, without the fence.
struct Around<'a> {
    before: &'a str,
    after: &'a str,
    is_fenced: bool,
}

impl<'a> Around<'a> {
    fn of(text: &'a str, span: &Range<usize>) -> Around<'a> {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let opening = before.trim_end().trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let rest = after.trim_start();
        match (opening.strip_suffix(FENCE), rest.strip_prefix(FENCE)) {
            (Some(before), Some(after)) => Around { before, after, is_fenced: true },
            (Some(before), None) if rest.is_empty() => Around { before, after, is_fenced: true },
            _ => Around { before, after: after.trim_start_matches('.'), is_fenced: false },
        }
    }

    fn has_prose(&self) -> bool {
        !(self.before.trim_end().is_empty() && self.after.trim_start().is_empty())
    }

    fn starts_a_line(&self) -> bool {
        self.before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
    }

    fn has_its_own_lines(&self) -> bool {
        let next = self.after.trim_start_matches([' ', '\t', '\r']).chars().next();
        self.starts_a_line() && next.is_none_or(|c| c == '\n')
    }

    fn is_in_a_sentence(&self) -> bool {
        let goes_on = |c: char| c.is_lowercase() || ",;)".contains(c);
        !self.has_its_own_lines() || self.after.trim_start().starts_with(goes_on)
    }
}

/// The one list or record in `text` that could be meant.
fn structure<'a>(text: &'a str, shape: &Shape) -> Result<Option<Found<'a>>, Unreadable> {
    let (mut meant, mut others) = (Vec::new(), Vec::new());
    let (mut at, mut fence) = (0, None);
    while let Some(offset) = text[at..].find(['{', '[', '`']) {
        at += offset;
        let rest = &text[at..];
        if rest.starts_with('`') {
            let ticks = rest.len() - rest.trim_start_matches('`').len();
            if ticks >= FENCE.len() {
                let language = rest[ticks..].split(|c: char| !c.is_ascii_alphanumeric()).next();
                let is_code = |name: &str| {
                    !name.is_empty()
                        && !name.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("json"))
                };
                fence = if fence.is_some() { None } else { language.map(is_code) };
            }
            at += ticks;
            continue;
        }
        let is_code = fence == Some(true);
        // Code may leave a quote open, which must not run on past its fence.
        let scope = if is_code { rest.split(FENCE).next().unwrap_or(rest) } else { rest };
        match syntax::parse(scope) {
            Ok(parsed) => {
                let found = Found { span: at..at + parsed.length, parsed };
                at = found.span.end;
                let around = Around::of(text, &found.span);
                let stands_apart = around.is_fenced || (!is_code && around.has_its_own_lines());
                let is_data = stands_apart || (!is_code && is_plainly_data(&found.parsed, &around));
                if is_data && could_be(&found.parsed.node, shape) {
                    meant.push(found);
                } else if stands_apart && !shape.is_scalar() {
                    others.push(found);
                }
            }
            // What it would have been, and what stood inside it, cannot be known.
            Err(broken) if !is_code && was_a_value(rest, &broken) => {
                return Err(explain(rest, &broken));
            }
            Err(broken) => at += rest.ceil_char_boundary(broken.at.max(1)),
        }
        if is_code {
            at = at.max(text.len() - rest.len() + scope.len());
        }
    }
    if meant.is_empty() {
        // It does not fit, and its faults say more than its absence would.
        return Ok(others.pop().filter(|_| others.is_empty()));
    }
    only(text, meant, shape)
}

/// In a sentence, `[1]` is a citation, `[docs]` is a link and `{}` is a figure of speech.
fn is_plainly_data(parsed: &Parsed<'_>, around: &Around<'_>) -> bool {
    match &parsed.node {
        Node::Record(members) => !members.is_empty(),
        Node::List(items) => {
            let is_introduced = around.starts_a_line() || around.before.trim_end().ends_with(':');
            let is_link = around.after.starts_with(['(', '[']);
            items.iter().any(|item| !matches!(item, Node::Bare(_)))
                || (items.len() > 1 && is_introduced && !is_link)
        }
        _ => false,
    }
}

fn could_be(node: &Node<'_>, shape: &Shape) -> bool {
    match (node, shape) {
        (Node::Record(members), _) if is_wrapped(members, shape) => true,
        (Node::Record(members), Shape::Record { fields, is_open, .. }) => {
            *is_open || members.is_empty() || shares_a_key(members, fields)
        }
        (Node::Record(members), Shape::List(item)) => {
            matches!(item.without_null(), Shape::Record { fields, .. } if shares_a_key(members, fields))
        }
        (Node::List(_), Shape::List(_) | Shape::Tuple(_)) => true,
        _ => false,
    }
}

fn was_a_value(text: &str, broken: &Broken) -> bool {
    let is_of_numbers = text[1..].trim_start().starts_with(|c: char| c.is_ascii_digit());
    broken.was_json
        || broken.problem == Problem::TooDeep
        || (broken.problem == Problem::CutOff && (is_of_numbers || text.starts_with('{')))
}

fn explain(text: &str, broken: &Broken) -> Unreadable {
    let near = brief(&text[text.floor_char_boundary(broken.at.saturating_sub(40))..]);
    Unreadable::Malformed(match broken.problem {
        Problem::TooDeep => return Unreadable::TooLarge,
        Problem::CutOff => format!("the JSON breaks off after {near:?}"),
        Problem::Expected(what) => format!("in the JSON, expected {what} near {near:?}"),
    })
}

/// Several are one list if nothing stands between them, and one value if they are all the same.
fn only<'a>(
    text: &str,
    mut found: Vec<Found<'a>>,
    shape: &Shape,
) -> Result<Option<Found<'a>>, Unreadable> {
    let source = |found: &Found<'_>| &text[found.span.clone()];
    let is_adjacent =
        |pair: &[Found<'_>]| matches!(text[pair[0].span.end..pair[1].span.start].trim(), "" | ",");
    if let [first, .., last] = &found[..]
        && matches!(shape, Shape::List(_))
        && found.iter().all(|it| matches!(it.parsed.node, Node::Record(_)))
    {
        if !found.windows(2).all(is_adjacent) {
            return Err(Unreadable::Malformed("the records are not in one list".to_owned()));
        }
        let span = first.span.start..last.span.end;
        let mut repairs = BTreeSet::from(["a list with no brackets"]);
        repairs.extend(found.iter().flat_map(|it| &it.parsed.repairs));
        let node = Node::List(found.into_iter().map(|it| it.parsed.node).collect());
        return Ok(Some(Found { parsed: Parsed { node, length: span.len(), repairs }, span }));
    }
    match found.windows(2).find(|pair| source(&pair[0]) != source(&pair[1])) {
        Some(pair) => Err(rivals(source(&pair[0]), source(&pair[1]))),
        None => Ok(found.pop()),
    }
}

fn rivals(one: &str, other: &str) -> Unreadable {
    let (one, other) = (brief(one), brief(other));
    Unreadable::Malformed(format!("there are two values, {one} and {other}: give only one"))
}

/// A bool, a number or a case that has a line to itself: the first, the last, or one in a fence.
fn word<'a>(text: &'a str, whole: &Shape) -> Result<Option<Found<'a>>, Unreadable> {
    let shape = match whole.without_null() {
        Shape::Record { fields, .. } if fields.len() == 1 && !text.contains('\n') => {
            &fields[0].shape
        }
        _ => whole,
    };
    let (mut chosen, mut start) = (None::<(Value, Found<'_>)>, 0);
    for line in text.split_inclusive('\n') {
        let span = start..start + line.trim_end().len();
        start += line.len();
        let unfenced = undecorated(line.trim_start().trim_start_matches("```json"));
        let mut spellings = [line.trim(), unfenced].into_iter();
        let Some((word, value)) = spellings.find_map(|word| Some((word, scalar(word, shape)?)))
        else {
            continue;
        };
        if let Some((_, found)) = chosen.as_ref().filter(|other| other.0 != value) {
            return Err(rivals(&text[found.span.clone()], word));
        }
        let mut parsed = bare(word);
        parsed.repairs.extend((word != line.trim()).then_some("marks around it"));
        chosen = Some((value, Found { parsed, span }));
    }
    let stands = |(value, found): &(Value, Found<'_>)| {
        let around = Around::of(text, &found.span);
        let is_at_an_end = found.span.start == 0 || found.span.end == text.len();
        around.is_fenced || (is_at_an_end && !names_another(&around, value, shape))
    };
    Ok(chosen.filter(stands).map(|chosen| chosen.1))
}

/// Whether the prose may take the word back, as in `billing`, and then `No, rather sales.`
fn names_another(around: &Around<'_>, value: &Value, shape: &Shape) -> bool {
    let prose = format!("{}\n{}", around.before, around.after).to_lowercase();
    let is_named = |other: &str| other != value.to_text() && prose.contains(&other.to_lowercase());
    match shape.without_null() {
        Shape::Cases(cases) => cases.iter().any(|case| is_named(case)),
        Shape::Bool => is_named("true") || is_named("false"),
        Shape::Number | Shape::Decimal => around.after.contains(|c: char| c.is_ascii_digit()),
        _ => around.has_prose(),
    }
}
