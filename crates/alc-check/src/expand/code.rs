//! Writes core forms.

use alc_syntax::{Datum, Kind, Mark, Span, Symbol};

/// Writes data that stand for the text at `span`, with symbols that only `mark` can capture.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub span: Span,
    pub mark: Mark,
}

impl Code {
    /// With the mark of the user's own text.
    pub(super) fn at(datum: &Datum) -> Code {
        Code { span: datum.span, mark: Mark::default() }
    }

    pub(super) fn moved_to(self, datum: &Datum) -> Code {
        Code { span: datum.span, ..self }
    }

    pub(super) fn datum(self, kind: Kind) -> Datum {
        Datum { kind, span: self.span }
    }

    pub(super) fn symbol(self, name: &str) -> Datum {
        self.datum(Kind::Symbol(Symbol { name: name.into(), mark: self.mark }))
    }

    pub(super) fn key(self, name: &str) -> Datum {
        self.datum(Kind::Keyword(name.into()))
    }

    pub(super) fn string(self, text: &str) -> Datum {
        self.datum(Kind::Str(text.into()))
    }

    pub(super) fn int(self, int: usize) -> Datum {
        self.datum(Kind::Int(int as i64))
    }

    pub(super) fn bool(self, flag: bool) -> Datum {
        self.datum(Kind::Bool(flag))
    }

    pub(super) fn null(self) -> Datum {
        self.symbol("null")
    }

    pub(super) fn list(self, items: impl IntoIterator<Item = Datum>) -> Datum {
        self.datum(Kind::List(items.into_iter().collect()))
    }

    /// `(head item …)`
    pub(super) fn form(self, head: &str, items: impl IntoIterator<Item = Datum>) -> Datum {
        self.list([self.symbol(head)].into_iter().chain(items))
    }

    /// `(:head item …)`
    pub(super) fn block(self, head: &str, items: impl IntoIterator<Item = Datum>) -> Datum {
        self.list([self.key(head)].into_iter().chain(items))
    }

    /// `(let* ((name value) …) body)`
    pub(super) fn bind(self, bindings: impl IntoIterator<Item = [Datum; 2]>, body: Datum) -> Datum {
        self.form("let*", [self.list(bindings.into_iter().map(|pair| self.list(pair))), body])
    }

    /// `(record (field value) …)`
    pub(super) fn record(self, fields: impl IntoIterator<Item = [Datum; 2]>) -> Datum {
        self.form("record", fields.into_iter().map(|pair| self.list(pair)))
    }

    /// `body`, or `fallback` if a value in it has the wrong type.
    pub(super) fn unless_mistyped(self, body: Datum, fallback: Datum) -> Datum {
        self.form("try", [body, self.form("catch", [self.symbol("type_error"), fallback])])
    }
}

/// A list's items; anything else has none.
pub(super) fn items(datum: &Datum) -> &[Datum] {
    datum.as_list().unwrap_or_default()
}

/// Whether any part of a datum, itself included, passes a test.
pub(super) fn any_part(datum: &Datum, test: &mut impl FnMut(&Datum) -> bool) -> bool {
    // Most parts are atoms, which are not worth a call.
    let is_atom = |part: &Datum| {
        !matches!(part.kind, Kind::List(_) | Kind::Quote(_) | Kind::Pair(_) | Kind::Hash(_))
    };
    test(datum)
        || match &datum.kind {
            Kind::List(items) => items
                .iter()
                .any(|item| if is_atom(item) { test(item) } else { any_part(item, test) }),
            Kind::Quote(quoted) => any_part(quoted, test),
            Kind::Pair(pair) => any_part(&pair.0, test) || any_part(&pair.1, test),
            Kind::Hash(all) => all.iter().any(|(a, b)| any_part(a, test) || any_part(b, test)),
            _ => false,
        }
}

/// Whether something in it has been reported already.
pub(super) fn has_error(datum: &Datum) -> bool {
    any_part(datum, &mut |part| matches!(part.kind, Kind::Error))
}

pub(super) fn is_word(datum: &Datum, word: &str) -> bool {
    datum.as_symbol().is_some_and(|symbol| *symbol.name == *word)
}

pub(super) fn is_false(datum: &Datum) -> bool {
    matches!(datum.kind, Kind::Bool(false)) || is_word(datum, "null")
}
