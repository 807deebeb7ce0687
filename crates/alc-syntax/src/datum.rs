//! The tree of data that macros, the checker and the formatter all work on.

use std::sync::Arc;

use crate::Span;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Datum {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Symbol(Symbol),
    /// Without its `:` or `#:`, and with `_` read as `-`.
    Keyword(Arc<str>),
    Str(Arc<str>),
    Int(i64),
    Number(f64),
    /// In milliseconds.
    Duration(u64),
    Bool(bool),
    /// In round or square brackets.
    List(Arc<[Datum]>),
    /// `(a . b)`
    Pair(Arc<(Datum, Datum)>),
    /// `#hash((k . v) …)`
    Hash(Arc<[(Datum, Datum)]>),
    /// `'x`
    Quote(Arc<Datum>),
    /// Stands for something that has been reported, so no later pass reports it again.
    Error,
}

/// A local binding captures only symbols with the same name and the same mark. A symbol that no
/// local binding captures is global, whatever its mark.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub name: Arc<str>,
    pub mark: Mark,
}

/// Which expansion of a macro wrote a symbol. The default is the user's own text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mark(pub u32);

impl Datum {
    pub fn as_symbol(&self) -> Option<&Symbol> {
        if let Kind::Symbol(symbol) = &self.kind { Some(symbol) } else { None }
    }

    /// A name may be a symbol, a quoted symbol or a string.
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Symbol(Symbol { name, .. }) | Kind::Str(name) => Some(name),
            Kind::Quote(quoted) => quoted.as_symbol().map(|symbol| &*symbol.name),
            _ => None,
        }
    }

    pub fn as_keyword(&self) -> Option<&str> {
        if let Kind::Keyword(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Str(text) = &self.kind { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Datum]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// The head and the rest of a list that starts with a symbol.
    pub fn as_form(&self) -> Option<(&str, &[Datum])> {
        let (head, rest) = self.as_list()?.split_first()?;
        Some((&head.as_symbol()?.name, rest))
    }

    /// The head and the rest of a list that starts with a keyword.
    pub fn as_block(&self) -> Option<(&str, &[Datum])> {
        let (head, rest) = self.as_list()?.split_first()?;
        Some((head.as_keyword()?, rest))
    }
}
