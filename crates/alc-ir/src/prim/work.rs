//! What a function on values costs, in steps of evaluation: what it does, not what it is given.

use super::{Prim, Texts};
use crate::Value;

/// In the time of a step, about this many bytes are read, or copied, or this many items are.
const BYTES_READ: usize = 256;
const BYTES_COPIED: usize = 2048;
const ITEMS: usize = 4;

fn items(value: &Value) -> usize {
    value.as_list().map(|it| it.len()).or(value.as_record().map(|it| it.len())).unwrap_or(0)
}

fn bytes(values: &[Value]) -> usize {
    values.iter().fold(0, |sum, value| sum.saturating_add(value.bytes()))
}

/// A string is copied, and anything else is written out as JSON.
fn writing(value: &Value) -> usize {
    value.bytes() / if value.as_str().is_some() { BYTES_COPIED } else { BYTES_READ }
}

impl Prim {
    /// The steps that it takes beyond the first, before [`Prim::apply_in`].
    pub(crate) fn steps_to_read(self, args: &[Value], texts: &Texts) -> u64 {
        use Prim::*;
        let count = |value: &Value| value.as_int().map_or(0, |count| count.max(0) as usize);
        let least = |args: &[Value]| args.iter().map(Value::bytes).min().unwrap_or(0);
        let steps = match (self, args) {
            (Substring, [Value::Str(text), _, end]) => {
                texts.unread(text).min(count(end).saturating_mul(4)) / BYTES_READ
            }
            (Length | Substring, [Value::Str(text), ..]) => texts.unread(text) / BYTES_READ,
            (Contains, [Value::Record(_), key]) | (Lookup | Put, [_, key, ..]) => {
                key.bytes() / BYTES_READ
            }
            (Contains, [Value::List(list), item]) => {
                list.len() / ITEMS + least(args).min(item.bytes() * list.len()) / BYTES_READ
            }
            (Equal | Less | LessOrEqual | Greater | GreaterOrEqual | StartsWith | EndsWith, _) => {
                least(args).saturating_mul(args.len()) / BYTES_READ
            }
            (Append, _) => {
                let lengths = args.iter().map(items);
                (lengths.clone().sum::<usize>() - lengths.max().unwrap_or(0)) / ITEMS
            }
            (Merge, _) => {
                let lengths = args.iter().map(items);
                lengths.clone().sum::<usize>() - lengths.max().unwrap_or(0)
            }
            (Drop, [list, n]) => count(n).min(items(list).saturating_sub(count(n))) / ITEMS,
            (Chunk | Sum, [list, ..]) => items(list) / ITEMS,
            (Matches | RegexFind | RegexReplace, _) => bytes(args) / BYTES_READ,
            (Sort, [list, ..]) => items(list) * items(list).max(1).ilog2() as usize / ITEMS,
            (Unique, [list]) => items(list) + list.bytes() / BYTES_READ,
            (Concat, _) => args.iter().map(writing).sum(),
            (Join, [list, ..]) => items(list) / ITEMS + list.items().map(writing).sum::<usize>(),
            (Contains | Split | Upcase | Downcase | Replace | ParseNumber, _)
            | (ToJson | ParseJson | Sha256, _) => bytes(args) / BYTES_READ,
            _ => 0,
        };
        steps as u64
    }

    /// And those that it took to make its result.
    pub(crate) fn steps_to_make(self, result: &Value) -> u64 {
        use Prim::*;
        let steps = match self {
            Substring | Trim | Replace | Join => writing(result),
            Take | Reverse | Range | Keys | Values => items(result) / ITEMS,
            Split | Zip | Chunk | Descendants => items(result),
            _ => 0,
        };
        steps as u64
    }
}
