//! The rows of a CSV or TSV file, as spreadsheets save them and people type them.

use std::collections::HashMap;

use alc_ir::{Field, Presence, Type, Value};

use super::Row;
use super::cells::{cell, currency, decimal};

/// What a spreadsheet calls the row that adds up the others.
const TOTALS: [&str; 9] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "合计", "总计", "合計"];

/// A heading names a column whatever its letter case, and with a space, `_` or `-` between words.
fn plain(name: &str) -> String {
    name.split(|c: char| c.is_whitespace() || c == '_' || c == '-')
        .collect::<String>()
        .to_lowercase()
}

/// Whether a cell goes on after the quote that would close it, as `"Stop" he said` does. Then the
/// quotes of a TSV are text, as they are in one that no spreadsheet wrote.
fn has_plain_quotes(text: &str) -> bool {
    let mut rest = text;
    while let Some(start) = rest.find('"') {
        let opens_a_cell =
            start == 0 && rest.len() == text.len() || rest[..start].ends_with(['\t', '\n']);
        rest = &rest[start + 1..];
        while opens_a_cell && let Some((_, after)) = rest.split_once('"') {
            rest = after.strip_prefix('"').unwrap_or(after);
            match after.chars().next() {
                Some('"') => {}
                None | Some('\t' | '\n') => break,
                Some(_) => return true,
            }
        }
    }
    false
}

/// The rows that hold anything, each with its first line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true);
    let reader = reader.quoting(separator != b'\t' || !has_plain_quotes(text));
    let all = reader.from_reader(text.as_bytes()).into_records().flatten();
    all.filter(|record| record.iter().any(|cell| !cell.trim().is_empty())).map(|record| {
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte()));
        let blank = text[byte as usize..].bytes().take_while(|byte| *byte == b'\n').count();
        (line as usize + blank, record.iter().map(str::to_owned).collect())
    })
}

/// A union has a column for its tag, which comes first, and for each field of any case.
fn columns_of(ty: &Type) -> Vec<Field> {
    let Type::Union(union) = ty.bare() else { return ty.fields().to_vec() };
    let cases = union.cases.iter().map(|case| case.name.clone()).collect();
    let tag = Field::new(union.tag.clone(), Type::Enum { name: None, cases }, "");
    let fields = union.cases.iter().flat_map(|case| case.ty.fields());
    let fields = fields.map(|it| Field { presence: Presence::Omissible, ..it.clone() });
    [tag].into_iter().chain(fields).collect()
}

/// The type of one row: of a union, the case that its tag names.
fn case_of<'a>(ty: &'a Type, names: &[&str], cells: &[String]) -> &'a Type {
    let Type::Union(union) = ty.bare() else { return ty };
    let tag = names.iter().zip(cells).find(|(name, _)| **name == union.tag);
    let is_named =
        |name: &str| tag.is_some_and(|tag| tag.1.trim().to_lowercase() == name.to_lowercase());
    union.cases.iter().find(|case| is_named(&case.name)).map_or(ty, |case| &case.ty)
}

pub(super) fn rows(text: &str, columns: &Type, is_tsv: bool) -> Result<Vec<Row>, String> {
    let wanted = columns_of(columns);
    let field = |heading: &str| wanted.iter().find(|field| plain(&field.name) == plain(heading));
    // The header is the first row with the most of the wanted names, so a title may stand above it.
    let candidates = [b'\t', b';', b','].into_iter().flat_map(|separator| {
        let rows = records(text, separator).filter(|row| !row.1[0].starts_with("sep="));
        rows.take(if wanted.is_empty() { 1 } else { 20 }).map(move |row| (separator, row))
    });
    let best = candidates.max_by_key(|(separator, (line, cells))| {
        let named = cells.iter().filter(|cell| field(cell).is_some()).count();
        (named, is_tsv && *separator == b'\t', std::cmp::Reverse(*line), cells.len())
    });
    let Some((separator, (first, header))) = best else { return Ok(Vec::new()) };
    let mut names: Vec<&str> =
        header.iter().map(|cell| field(cell).map_or(cell.trim(), |field| &field.name)).collect();
    // With no known name to tell them apart, a title could pass for a header of one column.
    let is_a_guess = names.iter().all(|name| field(name).is_none());
    while is_a_guess && names.pop_if(|name| name.is_empty()).is_some() {}
    let mut needed = wanted.iter().filter(|field| field.is_required());
    if let Some(missing) = needed.find(|field| !names.contains(&&*field.name)) {
        let found = names.join("`, `");
        return Err(format!("has no column `{}`: line {first} has `{found}`", missing.name));
    }
    if let Some(twice) =
        (0..names.len()).find(|at| !names[*at].is_empty() && names[..*at].contains(&names[*at]))
    {
        return Err(format!("has two columns named `{}`, on line {first}", names[twice]));
    }
    let mut currencies = HashMap::new();
    let mut row = |cells: Vec<String>| {
        if cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "it has {} cells, and the header on line {first} has {}",
                cells.len(),
                names.len()
            ));
        }
        let (case, mut values) = (case_of(columns, &names, &cells), Vec::new());
        let cells = cells.iter().map(String::as_str).chain(std::iter::repeat(""));
        for (name, text) in names.iter().zip(cells).filter(|(name, _)| !name.is_empty()) {
            let field = case.field(name).or(field(name));
            let is_left_out =
                |it: &Field| it.default.is_some() || it.presence == Presence::Omissible;
            let (ty, may_be_left_out) = match columns.bare() {
                Type::Map(item) => (&**item, *item.present() != Type::String),
                _ => field.map_or((&Type::String, false), |it| (&it.ty, is_left_out(it))),
            };
            if may_be_left_out && text.trim().is_empty() {
                continue;
            }
            values
                .push((*name, cell(text, ty, separator).map_err(|why| format!("`{name}` {why}"))?));
            // The sign is not kept, so it must say nothing that tells rows apart.
            if let Some(sign) = currency(text, ty)
                && let first = *currencies.entry(*name).or_insert(sign)
                && first != sign
            {
                return Err(format!(
                    "`{name}` is in {sign} here and in {first} above: give the currency a column of its own"
                ));
            }
        }
        Ok(Value::record(values))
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
        .filter(|(line, cells)| *line > first && (*cells != header || header.len() == 1))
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
        && cells.all(|cell| decimal(cell, separator).is_ok())
}
