//! Follows an answer as it is written, as a value in which any field may still be missing.

use std::ops::Range;

use alc_ir::{Field, MAX_VALUE_BYTES, MAX_VALUE_DEPTH, Others, Type, Value};

/// Each value is read afresh, so the next waits until the text has grown by this part of itself.
/// That keeps the whole cost linear.
const GROWTH: usize = 16;

/// A list or a record that has not been closed.
struct Open {
    closer: char,
    /// The last key of a record, with its quotes.
    key: Range<usize>,
}

/// It follows the first list or record of a reply, as long as that is plain JSON.
#[derive(Default)]
pub struct Partials {
    text: String,
    open: Vec<Open>,
    /// Where the string that is being written starts.
    string: Option<usize>,
    is_escaped: bool,
    wants_key: bool,
    /// Closed at this length, the text is JSON.
    whole: usize,
    is_over: bool,
    /// The length at which it was last read, and what it gave.
    read: usize,
    last: Option<Value>,
}

impl Partials {
    /// The answer so far, if it is time for one and it has changed.
    pub fn push(&mut self, piece: &str, ty: &Type) -> Option<Value> {
        piece.chars().for_each(|c| self.scan(c));
        if self.text.len() <= self.read + self.read / GROWTH {
            return None;
        }
        self.read = self.text.len();
        // A server that takes only a record's schema is asked for one around the answer.
        let wrapped = || self.value(&Type::record([Field::new("answer", ty.clone(), "")]));
        let value = self.value(ty).or_else(|| wrapped()?.get("answer").cloned())?;
        self.finish(value)
    }

    /// The answer that was accepted, unless the last value was that already.
    pub fn finish(&mut self, answer: Value) -> Option<Value> {
        let is_new = self.last.replace(answer.clone()).is_none_or(|last| last != answer);
        is_new.then_some(answer)
    }

    fn scan(&mut self, c: char) {
        if self.is_over || (self.text.is_empty() && !"[{".contains(c)) {
            return;
        }
        let at = self.text.len();
        self.text.push(c);
        match (self.string, c) {
            (Some(_), _) if std::mem::take(&mut self.is_escaped) => {}
            (Some(_), '\\') => self.is_escaped = true,
            (Some(start), '"') => {
                self.string = None;
                match self.open.last_mut().filter(|_| self.wants_key) {
                    Some(record) => record.key = start..at + 1,
                    None => self.whole = at + 1,
                }
            }
            (Some(_), _) => {}
            (None, '"') => self.string = Some(at),
            (None, '{' | '[') => {
                self.open.push(Open { closer: if c == '{' { '}' } else { ']' }, key: 0..0 });
                (self.wants_key, self.whole) = (c == '{', at + 1);
            }
            (None, '}' | ']') => {
                self.open.pop();
                (self.wants_key, self.whole) = (false, at + 1);
            }
            (None, ':') => self.wants_key = false,
            (None, ',') => {
                self.wants_key = self.open.last().is_some_and(|open| open.closer == '}');
                self.whole = at;
            }
            (None, _) => {}
        }
        self.is_over = !(1..=MAX_VALUE_DEPTH).contains(&self.open.len()) || at > MAX_VALUE_BYTES;
    }

    fn value(&self, ty: &Type) -> Option<Value> {
        let closers = String::from_iter(self.open.iter().rev().map(|open| open.closer));
        let closed = |end: usize, quote: &str| {
            Value::from_json(&[&self.text[..end], quote, &closers].concat()).ok()
        };
        let Some(start) = self.string.filter(|_| !self.wants_key) else {
            return self.settled(&closed(self.whole, "")?, ty, &self.open, false);
        };
        // An escape that is cut short takes up to two `\u` and their digits with it.
        let tail = self.text.floor_char_boundary(self.text.len().saturating_sub(12).max(start));
        let escapes = self.text[tail..].rmatch_indices('\\').map(|found| tail + found.0);
        let value =
            [self.text.len()].into_iter().chain(escapes).find_map(|end| closed(end, "\""))?;
        self.settled(&value, ty, &self.open, true)
    }

    /// What can be shown of a value. `open` starts with it if it is unfinished, and goes on to its
    /// last part if that is. With `in_string`, a string is being written at the end of that path.
    fn settled(&self, value: &Value, ty: &Type, open: &[Open], in_string: bool) -> Option<Value> {
        let Some((own, below)) = open.split_first() else {
            let is_free_text = matches!(ty, Type::String | Type::Any)
                || matches!(ty, Type::Optional(inner) if matches!(**inner, Type::String | Type::Any));
            return ty.conform(value).ok().filter(|_| !in_string || is_free_text);
        };
        let part = |value, ty, is_last| match is_last {
            true => self.settled(value, ty, below, in_string),
            false => self.settled(value, ty, &[], false),
        };
        let (ty, tag) = match ty.present() {
            Type::Union(union) => (union.case_of(value)?.ty.bare(), Some(&*union.tag)),
            ty => (ty, None),
        };
        let key: Option<String> = serde_json::from_str(&self.text[own.key.clone()]).ok();
        let is_last = |name: &str| key.as_deref() == Some(name);
        match (ty, value) {
            _ if in_string && below.is_empty() && tag.is_some_and(is_last) => None,
            (Type::Any, _) | (Type::Dict, Value::Record(_)) => Some(value.clone()),
            (Type::List(item), Value::List(items)) => {
                let items =
                    items.iter().zip(1..).map_while(|(it, n)| part(it, item, n == items.len()));
                Some(Value::list(items))
            }
            (Type::Map(_) | Type::Record { .. }, Value::Record(record)) => {
                Some(Value::record(record.iter().filter_map(|(name, value)| {
                    let ty = match (ty, ty.field(name)) {
                        (_, Some(field)) => &field.ty,
                        (Type::Map(item), _) => item,
                        (Type::Record { others: Others::Kept, .. }, _) => &Type::Any,
                        _ => (tag == Some(name)).then_some(&Type::Any)?,
                    };
                    Some((name, part(value, ty, is_last(name))?))
                })))
            }
            _ => None,
        }
    }
}
