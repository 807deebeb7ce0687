//! What a file becomes after a write, an edit or a patch. Everything here is pure.

use super::patch;

const BOM: &str = "\u{feff}";

pub(super) enum Change<'a> {
    Write(&'a str),
    Edit { old: &'a str, new: &'a str, all: bool },
    Patch(&'a str),
}

/// A file's text apart from its byte-order mark, and the line end that most of its lines have.
struct Text<'a> {
    bom: &'a str,
    body: &'a str,
    line_end: &'a str,
}

impl Text<'_> {
    fn new(bytes: &[u8]) -> Option<Text<'_>> {
        let text = str::from_utf8(bytes).ok()?;
        let (bom, body) = text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 });
        let is_crlf = 2 * body.matches("\r\n").count() > body.matches('\n').count();
        Some(Text { bom, body, line_end: if is_crlf { "\r\n" } else { "\n" } })
    }

    /// The model's text with the file's line ends, unless the model chose its own.
    fn adopt(&self, text: &str) -> String {
        if text.contains("\r\n") { text.to_owned() } else { text.replace('\n', self.line_end) }
    }
}

pub(super) fn apply(before: Option<&[u8]>, change: &Change<'_>) -> Result<String, String> {
    let (text, body) = match (change, Text::new(before.unwrap_or_default())) {
        (Change::Write(content), None) => return Ok((*content).to_owned()),
        (_, None) => {
            return Err("it is not UTF-8 text, so it can only be replaced whole".to_owned());
        }
        (Change::Edit { .. }, _) if before.is_none() => return Err("it does not exist".to_owned()),
        (Change::Write(content), Some(text)) => {
            let body = text.adopt(content.strip_prefix(text.bom).unwrap_or(content));
            (text, body)
        }
        (&Change::Edit { old, new, all }, Some(text)) => {
            let body = replace(&text, old, new, all)?;
            (text, body)
        }
        (Change::Patch(diff), Some(text)) => {
            let body = patch::apply(text.body, diff, text.line_end).map_err(|why| {
                if before.is_none() { format!("it does not exist, and {why}") } else { why }
            })?;
            (text, body)
        }
    };
    Ok(format!("{}{body}", text.bom))
}

/// Matches with LF for CRLF on both sides, and leaves every other byte as it was.
fn replace(text: &Text<'_>, old: &str, new: &str, all: bool) -> Result<String, String> {
    let (plain, old) = (text.body.replace("\r\n", "\n"), old.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err("`old` is empty; give the text to replace".to_owned());
    }
    let found: Vec<usize> = plain.match_indices(&old).map(|found| found.0).collect();
    let line = |at: &usize| (plain[..*at].matches('\n').count() + 1).to_string();
    if found.is_empty() {
        let first = old.lines().map(str::trim).find(|line| !line.is_empty());
        return Err(match first.and_then(|first| plain.find(first)) {
            Some(at) => format!(
                "`old` is not there, though its first line is, at line {}; check the spaces and the lines after it",
                line(&at)
            ),
            None => "`old` is not there; read the file again, and copy the text exactly".to_owned(),
        });
    } else if found.len() > 1 && !all {
        let lines: Vec<String> = found.iter().take(5).map(line).collect();
        return Err(format!(
            "`old` occurs {} times, first at lines {}; give more of the text around it, or set `all`",
            found.len(),
            lines.join(", ")
        ));
    }
    let new = text.adopt(new);
    if found.len().saturating_mul(new.len()) as u64 > super::jail::MAX_FILE_BYTES {
        return Err("the result would be too large".to_owned());
    }
    // Where in `plain` each CR was taken out.
    let removed: Vec<usize> =
        text.body.match_indices("\r\n").enumerate().map(|(n, at)| at.0 - n).collect();
    let original = |at: usize| at + removed.partition_point(|&cr| cr < at);
    let (mut result, mut done) = (String::new(), 0);
    for at in found {
        result.extend([&text.body[done..original(at)], &new]);
        done = original(at + old.len());
    }
    Ok(result + &text.body[done..])
}
