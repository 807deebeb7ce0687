//! The cases of a JSONL or CSV file.

use std::collections::BTreeMap;
use std::path::Path;

use alc_agent::{Code, Error, Value};
use alc_build::has_extension;
use alc_ir::Type;

use crate::console::io_error;
use crate::running::from_text;

const LARGEST: u64 = 256 << 20;
const MOST_PROBLEMS: usize = 20;
/// What a spreadsheet calls the row that adds up the others.
const TOTALS: [&str; 9] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "合计", "总计", "合計"];

pub(super) struct Case {
    pub(super) line: usize,
    pub(super) value: Value,
}

type Row = (usize, Result<Value, String>);

/// Every bad row is named, and with any, no case runs.
pub(super) fn read(path: &Path, columns: &Type) -> Result<Vec<Case>, Error> {
    let bad =
        |problem: &str| Error::new(Code::InvalidInput, format!("{}{problem}", path.display()));
    if path.metadata().map_err(io_error("read", path))?.len() > LARGEST {
        return Err(bad(" is larger than 256 MiB"));
    }
    let bytes = std::fs::read(path).map_err(io_error("read", path))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        let fault =
            if is_damaged { "is not UTF-8" } else { "holds a NUL, so it is not UTF-8 text" };
        return Err(bad(&format!(
            " {fault}: save it as UTF-8, which a spreadsheet calls \"CSV UTF-8\""
        )));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let rows = if has_extension(path, "csv") || has_extension(path, "tsv") {
        table(&text, columns).map_err(|problem| bad(&problem))?
    } else if let Ok(items) = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(&text) {
        let (mut line, mut seen) = (1, 0);
        let row = |item: &serde_json::value::RawValue| {
            let start = item.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[std::mem::replace(&mut seen, start)..start].matches('\n').count();
            (line, object(item.get()))
        };
        items.into_iter().map(row).collect()
    } else {
        let lines = (1..).zip(text.lines().map(str::trim)).filter(|line| !line.1.is_empty());
        lines.map(|(line, text)| (line, object(text))).collect()
    };
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    for (line, row) in rows {
        match row.and_then(|value| conform(&value, columns)) {
            Ok(value) => cases.push(Case { line, value }),
            Err(problem) => problems.push(format!("\n  line {line}: {problem}")),
        }
    }
    match problems.len() {
        0 if cases.is_empty() => Err(bad(" has no cases")),
        0 => Ok(cases),
        1 => Err(bad(&format!(" has a bad row:{}", problems[0]))),
        all => Err(bad(&format!(
            " has {all} bad rows:{}",
            problems[..all.min(MOST_PROBLEMS)].concat()
        ))),
    }
}

fn object(text: &str) -> Result<Value, String> {
    let value = Value::from_json(text).map_err(|error| format!("it is not JSON: {error}"))?;
    if value.as_record().is_some() { Ok(value) } else { Err("it is not a JSON object".to_owned()) }
}

fn conform(row: &Value, columns: &Type) -> Result<Value, String> {
    let typed = columns.conform(row).map_err(|mismatch| mismatch.to_string())?;
    let fields = [row, &typed].into_iter().filter_map(Value::as_record).flatten();
    let fields: BTreeMap<_, _> = fields.map(|(name, value)| (&**name, value.clone())).collect();
    Ok(Value::record(fields))
}

/// A heading names a column whatever its letter case, and with a space, `_` or `-` between words.
fn plain(name: &str) -> String {
    name.split(|c: char| c.is_whitespace() || c == '_' || c == '-')
        .collect::<String>()
        .to_lowercase()
}

/// The rows that hold anything, each with its first line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true);
    let all = reader.from_reader(text.as_bytes()).into_records().flatten();
    all.filter(|record| record.iter().any(|cell| !cell.trim().is_empty())).map(|record| {
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte()));
        let blank = text[byte as usize..].bytes().take_while(|byte| *byte == b'\n').count();
        (line as usize + blank, record.iter().map(str::to_owned).collect())
    })
}

fn table(text: &str, columns: &Type) -> Result<Vec<Row>, String> {
    let wanted = columns.fields();
    let field = |heading: &str| wanted.iter().find(|field| plain(&field.name) == plain(heading));
    // The header is the first row with the most of the wanted names, so a title may stand above it.
    let candidates = [b'\t', b';', b','].into_iter().flat_map(|separator| {
        let rows = records(text, separator).filter(|row| !row.1[0].starts_with("sep="));
        rows.take(if wanted.is_empty() { 1 } else { 20 }).map(move |row| (separator, row))
    });
    let best = candidates.max_by_key(|(_, (line, cells))| {
        let named = cells.iter().filter(|cell| field(cell).is_some()).count();
        (named, std::cmp::Reverse(*line), cells.len())
    });
    let Some((separator, (first, header))) = best else { return Ok(Vec::new()) };
    let names: Vec<&str> =
        header.iter().map(|cell| field(cell).map_or(cell.trim(), |field| &field.name)).collect();
    let mut needed = wanted.iter().filter(|field| !matches!(field.ty, Type::Optional(_)));
    if let Some(missing) = needed.find(|field| !names.contains(&&*field.name)) {
        let found = names.join("`, `");
        return Err(format!(" has no column `{}`: line {first} has `{found}`", missing.name));
    }
    if let Some(twice) =
        (0..names.len()).find(|at| !names[*at].is_empty() && names[..*at].contains(&names[*at]))
    {
        return Err(format!(" has two columns named `{}`, on line {first}", names[twice]));
    }
    let row = |cells: Vec<String>| {
        if cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "it has {} cells, and the header has {}",
                cells.len(),
                names.len()
            ));
        }
        let cells = cells.iter().map(String::as_str).chain(std::iter::repeat(""));
        let named = names.iter().zip(cells).filter(|(name, _)| !name.is_empty());
        let values = named.map(|(name, text)| {
            let ty = field(name).map_or(&Type::String, |field| &field.ty);
            Ok((*name, cell(text, ty, separator).map_err(|why| format!("`{name}` {why}"))?))
        });
        values.collect::<Result<Vec<_>, String>>().map(Value::record)
    };
    // An open quote swallows the rest of the file, so a line added at its end would not be a row.
    let mut all: Vec<_> = records(&format!("{text}\nend"), separator).collect();
    let fault = if all.pop_if(|last| last.1 == ["end"]).is_none() {
        Some("a quote is never closed")
    } else if all.last().is_some_and(|last| is_totals(&last.1, separator)) {
        Some("it looks like a row of totals: delete it, or move it up if it is a case")
    } else {
        None
    };
    let mut rows: Vec<Row> = all
        .into_iter()
        .filter(|(line, cells)| *line > first && *cells != header)
        .map(|(line, cells)| (line, row(cells)))
        .collect();
    if let Some((last, fault)) = rows.last_mut().zip(fault) {
        last.1 = Err(fault.to_owned());
    }
    Ok(rows)
}

fn is_totals(cells: &[String], separator: u8) -> bool {
    let mut cells = cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    cells.next().is_some_and(|label| TOTALS.contains(&&*plain(label.trim_end_matches([':', '：']))))
        && cells.all(|cell| number(cell, separator).is_ok())
}

fn cell(text: &str, ty: &Type, separator: u8) -> Result<Value, String> {
    let trimmed = text.trim();
    match ty {
        Type::Optional(_) if trimmed.is_empty() => Ok(Value::Null),
        Type::Optional(inner) => cell(text, inner, separator),
        Type::String | Type::Any => Ok(trimmed.into()),
        Type::Bool if matches!(trimmed, "0" | "1") => Ok((trimmed == "1").into()),
        Type::Int | Type::Number => number(trimmed, separator),
        _ => Ok(from_text(trimmed, ty)),
    }
}

/// A number as a spreadsheet shows it, with either decimal mark and any grouping.
fn number(text: &str, separator: u8) -> Result<Value, String> {
    // A Chinese or Japanese keyboard types the full-width forms of ASCII.
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    };
    let text = &String::from_iter(text.chars().map(narrow));
    let read = |point: char, group: char| {
        let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
        let groups: Vec<&str> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
        let first = groups[0].trim_start_matches(['+', '-']);
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let digits = (groups.len() == 1 || is_grouped).then(|| groups.concat())?;
        match digits.parse() {
            Ok(int) if !text.contains(point) => Some(Value::Int(int)),
            _ if fraction.is_empty() => Value::number(digits.parse().ok()?),
            _ => Value::number(format!("{digits}.{fraction}").parse().ok()?),
        }
    };
    match (read('.', ','), read(',', '.')) {
        // Only where semicolons part the cells is a dot likely to group digits.
        (Some(a), Some(b)) if a != b && (separator == b';' || text.contains(',')) => {
            Err(format!("is `{text}`, which can be read two ways: write it with no grouping"))
        }
        (a, b) => a.or(b).ok_or_else(|| format!("is `{text}`, not a number")),
    }
}
