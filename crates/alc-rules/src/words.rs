//! The words of a text, and the links among them. A mail address, a URL, a number and an id such as
//! `A-17` are each one word, so that no part of one passes for a whole.

use std::borrow::Cow;
use std::ops::Range;

/// Endings of file names that are no top-level domain.
const FILE_TYPES: &[&str] = &[
    "csv", "doc", "docx", "gif", "htm", "html", "jpeg", "jpg", "js", "json", "log", "pdf", "png",
    "ppt", "pptx", "svg", "toml", "tsv", "txt", "xls", "xlsx", "xml", "yaml", "yml",
];

/// Chinese, Japanese and Korean put no space around a word of another script.
fn is_wide(c: char) -> bool {
    c >= '\u{2e80}'
}

fn parts_words(c: char) -> bool {
    c.is_whitespace() || c.is_control() || "\"<>()[]{}|\\^`*,;$€£¥“”‘«»—…".contains(c)
}

fn has_path(word: &str) -> bool {
    word.contains("://") || word.split_once(['/', '?']).is_some_and(|(host, _)| has_host(host))
}

/// Where each word is.
pub(crate) fn words(text: &str) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let in_number = |at: usize| {
        let is_digit = |at: Option<usize>| {
            at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_digit)
        };
        is_digit(at.checked_sub(1)) && is_digit(Some(at + 1))
    };
    let mut start = 0;
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        if !is_wide(c) && (!parts_words(c) || c == ',' && in_number(at)) {
            continue;
        }
        // Up to where a URL begins, `=` and `:` part a name from its value.
        let chunk = &text[start..at];
        let url = match chunk.find("://") {
            Some(end) => chunk[..end].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len(),
            None if has_path(chunk) => {
                chunk[..chunk.find(['/', '?']).unwrap_or(0)].rfind('=').map_or(0, |at| at + 1)
            }
            None => chunk.len(),
        };
        let marks = chunk[..url].match_indices(['=', ':']).map(|(offset, _)| start + offset);
        let mut from = start;
        for mark in marks {
            let is_port = || {
                let digits = text[mark + 1..at].trim_end_matches('.');
                digits.len() <= 5 && digits.parse::<u16>().is_ok() && has_host(&text[from..mark])
            };
            if text.as_bytes()[mark] == b':' && (in_number(mark) || is_port()) {
                continue;
            }
            words.extend(trimmed(text, from..mark));
            from = mark + 1;
        }
        words.extend(trimmed(text, from..start + url));
        words.extend(trimmed(text, start + url..at));
        start = (at + c.len_utf8()).min(text.len());
        if is_wide(c) && c.is_alphanumeric() {
            words.push(at..start);
        }
    }
    words
}

/// Less the punctuation of the sentence around it.
fn trimmed(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let rest = text[range.clone()].trim_start_matches(['\'', '#']);
    let word = rest.trim_end_matches(['.', ':', '!', '?', '\'', '’', '%']);
    let word = word.strip_suffix("'s").or_else(|| word.strip_suffix("’s")).unwrap_or(word);
    let start = range.end - rest.len();
    (!word.is_empty()).then(|| start..start + word.len())
}

/// Whether a name such as `x.example`, or an IPv4 address, is anywhere in it.
fn has_host(word: &str) -> bool {
    let is_of_name = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-');
    let is_domain = |label: &str| {
        let letters = label.trim_end_matches('-');
        let is_file_type = || FILE_TYPES.iter().any(|it| it.eq_ignore_ascii_case(letters));
        letters.starts_with("xn--")
            || letters.chars().count() > 1
                && letters.chars().all(char::is_alphabetic)
                && !is_file_type()
    };
    word.contains('.')
        && word.split(|c| !is_of_name(c)).any(|name| {
            let labels = name.split('.');
            name.parse::<std::net::Ipv4Addr>().is_ok()
                || labels.clone().zip(labels.skip(1)).any(|(a, b)| !a.is_empty() && is_domain(b))
        })
}

fn is_mail(word: &str) -> bool {
    !word.contains('/')
        && word.split_once('@').is_some_and(|(name, host)| !name.is_empty() && has_host(host))
}

fn is_link(word: &str) -> bool {
    word.contains("://") || has_host(word)
}

pub(crate) fn without_scheme(url: &str) -> Option<&str> {
    ["https://", "http://", "mailto:"].into_iter().find_map(|scheme| {
        let (start, rest) = url.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some(rest)
    })
}

/// In a URL or a mail address, the scheme and the host's letter case do not matter.
pub(crate) fn normal(word: &str) -> Cow<'_, str> {
    let rest = match without_scheme(word) {
        Some(rest) => rest,
        None if has_host(word) => word,
        None => return word.into(),
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (name, host) = authority.split_at(authority.rfind('@').unwrap_or(0));
    [name, &host.to_lowercase(), if path == "/" { "" } else { path }].concat().into()
}

/// Each URL and mail address. A URL's path runs on through the marks that part other words.
pub(crate) fn links(text: &str) -> Vec<&str> {
    let (mut links, mut end) = (Vec::new(), 0);
    let may_have_one = text.contains('.') || text.contains("://");
    for word in if may_have_one { words(text) } else { Vec::new() } {
        let (own, rest) = (&text[word.clone()], &text[word.start..]);
        if word.start < end || !is_link(own) {
            continue;
        }
        let link = if has_path(own) && !is_mail(own) {
            let ends_it = |c: char| c.is_whitespace() || "<>\"]`，；！？、“”".contains(c);
            let run = &rest[..rest.find(ends_it).unwrap_or(rest.len())];
            run.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', ')', '*', '。'])
        } else {
            own
        };
        end = word.start + link.len();
        links.push(link);
    }
    links
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_a_number_and_an_id_are_each_one_word() {
        let split =
            |text: &'static str| Vec::from_iter(words(text).into_iter().map(|at| &text[at]));
        assert_eq!(
            split("Pay $1,200.50 to o'neil@x.example (order #A-17), by 10:30!"),
            ["Pay", "1,200.50", "to", "o'neil@x.example", "order", "A-17", "by", "10:30"]
        );
        assert_eq!(split("to=dan@x.example;IBAN:DE89"), ["to", "dan@x.example", "IBAN", "DE89"]);
        assert_eq!(split("see:https://x.example/a?b=c:d."), ["see", "https://x.example/a?b=c:d"]);
        assert_eq!(
            split("u=x.example/a=b x.example:8080"),
            ["u", "x.example/a=b", "x.example:8080"]
        );
        assert_eq!(split("发给dan@x.example。"), ["发", "给", "dan@x.example"]);
    }

    #[test]
    fn links_are_found_however_they_are_wrapped() {
        assert_eq!(
            links(
                "See [www.a.example](https://b.example/x_(y),z), <c@d.example>, 10.0.0.1 or _e.example_."
            ),
            [
                "www.a.example",
                "https://b.example/x_(y),z",
                "c@d.example",
                "10.0.0.1",
                "_e.example_"
            ]
        );
        assert_eq!(
            links("http://2130706433 https://a.example。evil。com"),
            ["http://2130706433", "https://a.example。evil。com"]
        );
        assert_eq!(links("e.g. report.pdf costs 3.50 in the U.S.A. (v1.2.3), @dan"), [""; 0]);
    }
}
