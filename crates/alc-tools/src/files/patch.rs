//! Applies a unified diff. Models miscount lines, which patch libraries refuse, so a hunk is placed
//! by its text, and its line number only chooses between equal places.

#[derive(Default)]
struct Hunk<'a> {
    /// The number in its header.
    start: Option<usize>,
    /// Each line's mark, which is a space, `-` or `+`, and its text.
    lines: Vec<(char, &'a str)>,
    /// Whether the new text ends with a line end, where the hunk says.
    ends_line: Option<bool>,
}

fn parse(diff: &str) -> Result<Vec<Hunk<'_>>, String> {
    let lines: Vec<&str> = diff.trim_end_matches(['\r', '\n']).lines().collect();
    let mut hunks: Vec<Hunk<'_>> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(header) = line.strip_prefix("@@") {
            let number = header
                .trim_start()
                .strip_prefix('-')
                .and_then(|rest| rest.split([',', ' ']).next());
            hunks.push(Hunk { start: number.and_then(|n| n.parse().ok()), ..Hunk::default() });
            continue;
        }
        let Some(hunk) = hunks.last_mut() else { continue };
        let starts =
            |offset: usize, text| lines.get(at + offset).is_some_and(|line| line.starts_with(text));
        if starts(0, "diff ") || starts(0, "--- ") && starts(1, "+++ ") && starts(2, "@@") {
            return Err("the patch covers several files; send one call for each".to_owned());
        }
        match line.chars().next() {
            None => hunk.lines.push((' ', "")),
            Some(mark @ (' ' | '-' | '+')) => hunk.lines.push((mark, &line[1..])),
            Some('\\') => {
                hunk.ends_line = Some(hunk.lines.last().is_some_and(|line| line.0 == '-'))
            }
            _ if at + 1 == lines.len() && ["```", "*** End Patch"].contains(line) => {}
            _ => {
                return Err(format!(
                    "line {} of the patch must start with a space, `-`, `+` or `@@`",
                    at + 1
                ));
            }
        }
    }
    if hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| line.0 == ' ') {
        return Err("the patch changes nothing; it needs a line that starts with `@@`, then `-` and `+` lines".to_owned());
    }
    Ok(hunks)
}

fn without_end(line: &str) -> &str {
    line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line)
}

/// Where among the lines from `from` on the hunk belongs.
fn place(hunk: &Hunk<'_>, lines: &[&str], from: usize) -> Result<usize, String> {
    let old: Vec<&str> =
        hunk.lines.iter().filter(|line| line.0 != '+').map(|line| line.1).collect();
    if old.is_empty() {
        let at = hunk
            .start
            .or(lines.is_empty().then_some(0))
            .filter(|at| (from..=lines.len()).contains(at));
        return at.ok_or_else(|| "has no place; give it some unchanged lines".to_owned());
    }
    let fits = |at: &usize| {
        lines[*at..].iter().take(old.len()).map(|line| without_end(line)).eq(old.iter().copied())
    };
    let places: Vec<usize> = (from..lines.len()).filter(fits).collect();
    match (&places[..], hunk.start.and_then(|start| start.checked_sub(1))) {
        ([at], _) => Ok(*at),
        ([], _) => {
            Err(match old.iter().find(|old| !lines.iter().any(|line| without_end(line) == **old)) {
                Some(missing) => {
                    format!("does not match: the file has no line `{missing}`; read it again")
                }
                None => {
                    "does not match: its lines are not together, or come before an earlier hunk"
                        .to_owned()
                }
            })
        }
        (_, Some(stated)) if places.contains(&stated) => Ok(stated),
        _ => Err(format!("fits in {} places; give it more unchanged lines", places.len())),
    }
}

pub(super) fn apply(body: &str, diff: &str, line_end: &str) -> Result<String, String> {
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let mut ends_line = body.is_empty() || body.ends_with('\n');
    let (mut result, mut done) = (Vec::new(), 0);
    for (number, hunk) in parse(diff)?.iter().enumerate() {
        let at = place(hunk, &lines, done).map_err(|why| format!("hunk {} {why}", number + 1))?;
        result.extend(&lines[done..at]);
        done = at;
        for &(mark, text) in &hunk.lines {
            if mark != '-' {
                result.push(if mark == '+' { text } else { lines[done] });
            }
            done += usize::from(mark != '+');
        }
        ends_line = hunk.ends_line.unwrap_or(ends_line);
    }
    result.extend(&lines[done..]);
    let text: String = result
        .iter()
        .flat_map(|&line| [line, if line.ends_with('\n') { "" } else { line_end }])
        .collect();
    Ok(if ends_line { text } else { without_end(&text).to_owned() })
}
