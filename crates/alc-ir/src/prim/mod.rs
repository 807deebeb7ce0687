//! The pure functions on values. A run and a macro's expansion share them.

mod apply;
mod calendar;
mod exact;
mod texts;
mod work;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use texts::Texts;

macro_rules! prims {
    ($($(#[doc = $doc:literal])* $variant:ident $name:literal $arity:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Prim {
            $($(#[doc = $doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Prim {
            pub const ALL: &[Prim] = &[$(Prim::$variant),*];

            /// Its name in a source.
            pub fn name(self) -> &'static str {
                match self { $(Prim::$variant => $name,)* }
            }

            /// How it is called, and what it does.
            pub fn doc(self) -> &'static str {
                match self { $(Prim::$variant => concat!($($doc),*).trim_start(),)* }
            }

            pub fn named(name: &str) -> Option<Prim> {
                match name { $($name => Some(Prim::$variant),)* _ => None }
            }

            /// How many arguments it takes.
            pub fn arity(self) -> RangeInclusive<usize> {
                match self { $(Prim::$variant => $arity,)* }
            }
        }
    };
}

const MANY: usize = usize::MAX;

// Users read these comments, in `docs/reference.md` and in the editor.
prims! {
    /// `(+ n …)`: The sum. Like `-`, `*`, `min`, `max` and `abs`, it returns an int if every
    /// argument is one.
    Add "+" 0..=MANY,
    /// `(- n …)`: The first number minus the rest, or the negative of a single number.
    Subtract "-" 1..=MANY,
    /// `(* n …)`: The product.
    Multiply "*" 0..=MANY,
    /// `(/ a b)`: Division. The result is always a `number`.
    Divide "/" 2..=2,
    /// `(quotient a b)`: Integer division, rounded towards zero.
    Quotient "quotient" 2..=2,
    /// `(modulo a b)`: The remainder of two ints, with the sign of `b`.
    Modulo "modulo" 2..=2,
    /// `(abs n)`: The absolute value.
    Abs "abs" 1..=1,
    /// `(min n …)`: The smallest argument.
    Min "min" 1..=MANY,
    /// `(max n …)`: The largest argument.
    Max "max" 1..=MANY,
    /// `(sum list)`: The sum of a list.
    Sum "sum" 1..=1,
    /// `(divide a b scale)`: Division that returns a decimal, rounded to `scale` places.
    DivideTo "divide" 3..=3,
    /// `(round n [scale])`: The nearest int, or with `scale` a decimal of that many places. A half
    /// rounds away from zero.
    Round "round" 1..=2,
    /// `(floor n)`: Rounds down to an int.
    Floor "floor" 1..=1,
    /// `(ceiling n)`: Rounds up to an int.
    Ceiling "ceiling" 1..=1,
    /// `(= a b)`: Whether any two values are equal, by structure.
    Equal "=" 2..=2,
    /// `(< a b …)`: Whether each is less than the next. Comparisons take all numbers, or all
    /// strings.
    Less "<" 2..=MANY,
    /// `(<= a b …)`: Whether each is at most the next.
    LessOrEqual "<=" 2..=MANY,
    /// `(> a b …)`: Whether each is greater than the next.
    Greater ">" 2..=MANY,
    /// `(>= a b …)`: Whether each is at least the next.
    GreaterOrEqual ">=" 2..=MANY,
    /// `(not test)`: The opposite of a bool.
    Not "not" 1..=1,
    /// `(null? e)`: Whether the value is null.
    IsNull "null?" 1..=1,
    /// `(length e)`: The length of a string (in characters), a list or a record.
    Length "length" 1..=1,
    /// `(empty? e)`: Whether a string, a list or a record is empty.
    IsEmpty "empty?" 1..=1,
    /// `(contains? whole part)`: Whether a string has the substring, a list the item, or a record
    /// the field.
    Contains "contains?" 2..=2,
    /// `(string-append e …)`: Joins any values, each as text or JSON.
    Concat "string-append" 0..=MANY,
    /// `(substring text start [end])`: Part of a string. Positions count characters from 0, and are
    /// clamped to the string.
    Substring "substring" 2..=3,
    /// `(string-split text [separator])`: Splits a string, by default at white space.
    Split "string-split" 1..=2,
    /// `(string-join list [separator])`: Joins a list, by default with spaces.
    Join "string-join" 1..=2,
    /// `(string-trim text)`: Removes white space from both ends.
    Trim "string-trim" 1..=1,
    /// `(string-upcase text)`: Converts to upper case.
    Upcase "string-upcase" 1..=1,
    /// `(string-downcase text)`: Converts to lower case.
    Downcase "string-downcase" 1..=1,
    /// `(string-replace text old new)`: Replaces every occurrence.
    Replace "string-replace" 3..=3,
    /// `(string-prefix? text start)`: Whether the text begins with `start`.
    StartsWith "string-prefix?" 2..=2,
    /// `(string-suffix? text end)`: Whether the text ends with `end`.
    EndsWith "string-suffix?" 2..=2,
    /// `(matches? text pattern)`: Whether the regular expression matches.
    Matches "matches?" 2..=2,
    /// `(regex-find text pattern)`: The first match, or its first group. Null if there is no match.
    RegexFind "regex-find" 2..=2,
    /// `(regex-replace text pattern new)`: Replaces every match. In `new`, `$1` or `${1}` is a
    /// group.
    RegexReplace "regex-replace" 3..=3,
    /// `(date-of datetime)`: The date of a datetime at its own offset, or of milliseconds since
    /// 1970 in UTC.
    DateOf "date-of" 1..=1,
    /// `(add-days date n)`: The date `n` days later.
    AddDays "add-days" 2..=2,
    /// `(days-between from to)`: The number of days from one date to the other.
    DaysBetween "days-between" 2..=2,
    /// `(string->number text)`: Parses a number. Null if the text is not one.
    ParseNumber "string->number" 1..=1,
    /// `(nth list index)`: The item at an index, counted from 0.
    Nth "nth" 2..=2,
    /// `(first list)`: The first item.
    First "first" 1..=1,
    /// `(last list)`: The last item.
    Last "last" 1..=1,
    /// `(rest list)`: All but the first item.
    Rest "rest" 1..=1,
    /// `(cons item list)`: The list with the item in front.
    Cons "cons" 2..=2,
    /// `(append list …)`: Concatenates lists.
    Append "append" 0..=MANY,
    /// `(reverse list)`: The items in reverse order.
    Reverse "reverse" 1..=1,
    /// `(take list n)`: The first `n` items, or all of a shorter list.
    Take "take" 2..=2,
    /// `(drop list n)`: The list without its first `n` items.
    Drop "drop" 2..=2,
    /// `(range [start] end)`: The ints from `start` (by default 0) up to, but not including, `end`.
    Range "range" 1..=2,
    /// `(sort list [keys])`: A stable ascending sort of numbers or strings, or of any items by a
    /// list of such keys.
    Sort "sort" 1..=2,
    /// `(unique list)`: The list without duplicates.
    Unique "unique" 1..=1,
    /// `(zip a b)`: A list of pairs, as long as the shorter list.
    Zip "zip" 2..=2,
    /// `(chunk list n)`: Splits a list into lists of `n` items. The last may be shorter.
    Chunk "chunk" 2..=2,
    /// Takes a tree, the field that holds a node's children, and how many lists and dicts lie
    /// between. Gives every node, each before its children.
    Descendants "descendants" 3..=3,
    /// `(lookup record key)`: The field that a string names, or null.
    Lookup "lookup" 2..=2,
    /// `(put record key e)`: A copy of the record with that field set.
    Put "put" 3..=3,
    /// `(merge record …)`: The fields of all the records. A later one wins.
    Merge "merge" 1..=MANY,
    /// `(keys record)`: The names of the fields.
    Keys "keys" 1..=1,
    /// `(values record)`: The values of the fields.
    Values "values" 1..=1,
    /// `(to-json e)`: The value as JSON text.
    ToJson "to-json" 1..=1,
    /// `(parse-json text)`: Parses JSON. An integer too long for an `int` is kept as text.
    ParseJson "parse-json" 1..=1,
    /// `(sha256 e)`: The hash, in hex, of a string's bytes or of any other value's JSON.
    Sha256 "sha256" 1..=1,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrimError {
    #[error("the result is too large for a number")]
    Overflow,
    #[error("the date would be outside the years 0 to 9999")]
    NoSuchDate,
    #[error("{0}")]
    Unusable(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("there is no item {index} in a list of {length}")]
    OutOfRange { index: i64, length: usize },
    #[error("the result would pass the limit on a value: 64 MiB, and 100 levels of nesting")]
    TooLarge,
    #[error("this is not JSON: {0}")]
    NotJson(String),
    #[error("expected {wanted}, got {got}")]
    WrongType { wanted: &'static str, got: String },
}

impl Prim {
    /// Whether its result is an int only if its arguments are.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Prim::Add | Prim::Subtract | Prim::Multiply | Prim::Abs | Prim::Sum)
    }

    /// Whether its second argument is a regular expression.
    pub fn takes_pattern(self) -> bool {
        matches!(self, Prim::Matches | Prim::RegexFind | Prim::RegexReplace)
    }
}

/// What the checker knows of a function's arguments, and their values do not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredOperands", into = "StoredOperands")]
pub enum Operands {
    #[default]
    Plain,
    /// Numbers, though they may be whole.
    Numbers,
    Decimals,
    /// Datetimes, which are compared as instants.
    Instants,
}

/// A bundle says `true` for numbers.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredOperands {
    Decimals,
    Instants,
    #[serde(untagged)]
    Numbers(bool),
}

impl From<StoredOperands> for Operands {
    fn from(stored: StoredOperands) -> Operands {
        match stored {
            StoredOperands::Decimals => Operands::Decimals,
            StoredOperands::Instants => Operands::Instants,
            StoredOperands::Numbers(true) => Operands::Numbers,
            StoredOperands::Numbers(false) => Operands::Plain,
        }
    }
}

impl From<Operands> for StoredOperands {
    fn from(operands: Operands) -> StoredOperands {
        match operands {
            Operands::Decimals => StoredOperands::Decimals,
            Operands::Instants => StoredOperands::Instants,
            plain => StoredOperands::Numbers(plain == Operands::Numbers),
        }
    }
}

impl Operands {
    pub(crate) fn is_plain(&self) -> bool {
        *self == Operands::Plain
    }
}
