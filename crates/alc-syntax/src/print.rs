//! Data as source text that reads back the same.

use std::fmt::{self, Display, Write};

use crate::{Datum, Kind};

const WIDTH: usize = 100;

/// On one line.
impl Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Symbol(symbol) => f.write_str(&symbol.name),
            Kind::Keyword(name) => write!(f, ":{name}"),
            Kind::Str(text) => write_string(text, f),
            Kind::Int(int) => write!(f, "{int}"),
            Kind::Number(number) => write!(f, "{number:?}"),
            Kind::Duration(millis) => {
                let mut units = UNITS.iter().filter(|unit| *millis > 0 && millis % unit.1 == 0);
                let (unit, size) = units.next_back().unwrap_or(&UNITS[0]);
                write!(f, "{}{unit}", millis / size)
            }
            Kind::Bool(flag) => f.write_str(if *flag { "#t" } else { "#f" }),
            Kind::List(items) => {
                f.write_char('(')?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { " " })?;
                    item.fmt(f)?;
                }
                f.write_char(')')
            }
            Kind::Pair(pair) => write!(f, "({} . {})", pair.0, pair.1),
            Kind::Hash(entries) => {
                f.write_str("#hash(")?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    write!(f, "{}({key} . {value})", if index == 0 { "" } else { " " })?;
                }
                f.write_char(')')
            }
            Kind::Quote(quoted) => write!(f, "'{quoted}"),
            Kind::Error => f.write_str("#<error>"),
        }
    }
}

/// The units of a duration, in milliseconds.
pub(crate) const UNITS: [(&str, u64); 5] =
    [("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000), ("d", 86_400_000)];

fn write_string(text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            _ if c.is_control() => write!(f, "\\u{{{:x}}}", u32::from(c))?,
            _ => f.write_char(c)?,
        }
    }
    f.write_char('"')
}

/// Text that refuses to grow past a length, so that measuring a huge datum stops early.
struct Capped {
    text: String,
    room: usize,
}

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.room = self.room.checked_sub(text.len()).ok_or(fmt::Error)?;
        self.text.push_str(text);
        Ok(())
    }
}

impl Datum {
    /// The start of the text, for a message.
    pub fn preview(&self) -> String {
        let mut capped = Capped { text: String::new(), room: 80 };
        if write!(capped, "{self}").is_err() {
            capped.text.push('…');
        }
        capped.text
    }
}

/// Lays out top-level forms, with a blank line between them.
pub fn print(data: &[Datum]) -> String {
    let mut out = String::new();
    for datum in data {
        if !out.is_empty() {
            out.push('\n');
        }
        lay_out(datum, 0, &mut out);
        out.push('\n');
    }
    out
}

fn lay_out(datum: &Datum, indent: usize, out: &mut String) {
    let mut flat = Capped { text: String::new(), room: WIDTH.saturating_sub(indent).max(30) };
    let items = match datum.as_list() {
        Some(items) if write!(flat, "{datum}").is_err() => items,
        _ => return out.push_str(&datum.to_string()),
    };
    let has_head = datum.as_form().is_some() || datum.as_block().is_some();
    let inner = (indent + if has_head { 2 } else { 1 }).min(WIDTH);
    out.push('(');
    for (index, item) in items.iter().enumerate() {
        if let Some(before) = items[..index].last() {
            let is_value = before.as_keyword().is_some() && item.as_keyword().is_none();
            let is_name = index == 1 && has_head && item.as_name().is_some();
            if is_name || (is_value && index > 1) {
                out.push(' ');
            } else {
                out.push('\n');
                out.extend(std::iter::repeat_n(' ', inner));
            }
        }
        lay_out(item, inner, out);
    }
    out.push(')');
}
