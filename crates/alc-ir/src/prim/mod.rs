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
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Prim {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Prim {
            pub const ALL: &[Prim] = &[$(Prim::$variant),*];

            /// Its name in a source.
            pub fn name(self) -> &'static str {
                match self { $(Prim::$variant => $name,)* }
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

prims! {
    /// `+`, `-`, `*`, `min`, `max` and `abs` give an int when every argument is one.
    Add "+" 0..=MANY,
    Subtract "-" 1..=MANY,
    Multiply "*" 0..=MANY,
    /// Always gives a number.
    Divide "/" 2..=2,
    /// Of ints, towards zero.
    Quotient "quotient" 2..=2,
    /// Of ints, with the sign of the divisor.
    Modulo "modulo" 2..=2,
    Abs "abs" 1..=1,
    Min "min" 1..=MANY,
    Max "max" 1..=MANY,
    /// Of a list.
    Sum "sum" 1..=1,
    /// `(divide a b scale)`: a decimal, rounded to that many places.
    DivideTo "divide" 3..=3,
    /// `round`, `floor` and `ceiling` give an int, and `(round x scale)` a decimal. A half goes away
    /// from zero.
    Round "round" 1..=2,
    Floor "floor" 1..=1,
    Ceiling "ceiling" 1..=1,
    /// Of any two values, by structure.
    Equal "=" 2..=2,
    /// The orderings take all numbers, or all strings.
    Less "<" 2..=MANY,
    LessOrEqual "<=" 2..=MANY,
    Greater ">" 2..=MANY,
    GreaterOrEqual ">=" 2..=MANY,
    Not "not" 1..=1,
    IsNull "null?" 1..=1,
    /// Of a string (in characters), a list or a record.
    Length "length" 1..=1,
    IsEmpty "empty?" 1..=1,
    /// A string's substring, a list's item or a record's field.
    Contains "contains?" 2..=2,
    /// Joins any values, each as text or JSON.
    Concat "string-append" 0..=MANY,
    /// `(substring text start [end])`, in characters, clamped to the string.
    Substring "substring" 2..=3,
    /// `(string-split text [separator])`; by default at white space.
    Split "string-split" 1..=2,
    /// `(string-join items [separator])`; by default with a space.
    Join "string-join" 1..=2,
    Trim "string-trim" 1..=1,
    Upcase "string-upcase" 1..=1,
    Downcase "string-downcase" 1..=1,
    /// `(string-replace text old new)`, everywhere.
    Replace "string-replace" 3..=3,
    StartsWith "string-prefix?" 2..=2,
    EndsWith "string-suffix?" 2..=2,
    /// `(matches? text pattern)`
    Matches "matches?" 2..=2,
    /// `(regex-find text pattern)`: the first match, or its first group; else null.
    RegexFind "regex-find" 2..=2,
    /// `(regex-replace text pattern new)`, everywhere.
    RegexReplace "regex-replace" 3..=3,
    /// The date of a datetime at its own offset, or of milliseconds since 1970 in UTC.
    DateOf "date-of" 1..=1,
    /// `(add-days date n)`
    AddDays "add-days" 2..=2,
    /// `(days-between from to)`
    DaysBetween "days-between" 2..=2,
    /// Null for text that is no number.
    ParseNumber "string->number" 1..=1,
    /// `(nth list index)`, from 0.
    Nth "nth" 2..=2,
    First "first" 1..=1,
    Last "last" 1..=1,
    Rest "rest" 1..=1,
    Cons "cons" 2..=2,
    Append "append" 0..=MANY,
    Reverse "reverse" 1..=1,
    /// `(take list n)` and `(drop list n)` clamp `n` to the list.
    Take "take" 2..=2,
    Drop "drop" 2..=2,
    /// `(range end)` or `(range start end)`.
    Range "range" 1..=2,
    /// `(sort list [keys])`: stable and rising, by numbers or strings, or by a list of such keys.
    Sort "sort" 1..=2,
    Unique "unique" 1..=1,
    /// A list of pairs, as long as the shorter list.
    Zip "zip" 2..=2,
    /// `(chunk list n)`: lists of `n` items, the last one perhaps shorter.
    Chunk "chunk" 2..=2,
    /// Takes a tree, the field that holds a node's children, and how many lists and dicts lie
    /// between. Gives every node, each before its children.
    Descendants "descendants" 3..=3,
    /// `(lookup record key)`: the field that a string names, or null.
    Lookup "lookup" 2..=2,
    /// `(put record key value)`
    Put "put" 3..=3,
    /// The fields of all the records; a later one wins.
    Merge "merge" 1..=MANY,
    Keys "keys" 1..=1,
    Values "values" 1..=1,
    ToJson "to-json" 1..=1,
    ParseJson "parse-json" 1..=1,
    /// In hex, of a string's bytes or of any other value's JSON.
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
