//! A statement with its parameters, and the cells of its reply. Users' text is only ever a parameter.

use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, ToSql, Type};

use crate::signed;

/// Postgres's text cannot hold U+0000. This keeps the order of texts, and their prefixes.
pub(super) fn escaped(text: &str) -> String {
    match text.contains(['\0', '\u{1}']) {
        true => text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}"),
        false => text.to_owned(),
    }
}

pub(super) fn unescaped(text: String) -> String {
    match text.contains('\u{1}') {
        true => text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}"),
        false => text,
    }
}

type Bound = (Box<dyn ToSql + Send + Sync>, Type);

pub(super) trait Parameter {
    fn bound(self) -> Bound;
}

macro_rules! parameters {
    ($($rust:ty as $sql:ident: $convert:expr;)*) => {$(
        impl Parameter for $rust {
            fn bound(self) -> Bound {
                fn converted<A, B>(value: A, convert: impl FnOnce(A) -> B) -> B {
                    convert(value)
                }
                (Box::new(converted(self, $convert)), Type::$sql)
            }
        }
    )*};
}

parameters! {
    bool as BOOL: |it| it;
    u64 as INT8: signed;
    Option<u64> as INT8: |it| it.map(signed);
    Vec<u64> as INT8_ARRAY: |all| Vec::from_iter(all.into_iter().map(signed));
    &str as TEXT: escaped;
    Option<&str> as TEXT: |it| it.map(escaped);
    Vec<&str> as TEXT_ARRAY: |all| Vec::from_iter(all.into_iter().map(escaped));
    // The statement casts it to `jsonb`. Its strings must be `escaped`.
    Option<serde_json::Value> as TEXT: |it| it.map(|json| json.to_string());
}

/// In its SQL, `alc.` stands for the store's schema.
#[derive(Default)]
pub(super) struct Statement {
    pub(super) sql: String,
    parameters: Vec<Bound>,
    /// It may read any number of rows, so it is given longer.
    pub(super) is_long: bool,
    /// It does something else when it is repeated, so it is not, though its reply was lost.
    pub(super) is_sent_once: bool,
    /// It does not wait its turn for a connection.
    pub(super) is_urgent: bool,
}

impl Statement {
    pub(super) fn new(sql: impl Into<String>) -> Statement {
        Statement { sql: sql.into(), ..Statement::default() }
    }

    /// Adds a parameter, and gives what stands for it in the SQL.
    pub(super) fn bind(&mut self, parameter: impl Parameter) -> String {
        self.parameters.push(parameter.bound());
        format!("${}", self.parameters.len())
    }

    pub(super) fn with(mut self, parameter: impl Parameter) -> Statement {
        self.parameters.push(parameter.bound());
        self
    }

    pub(super) fn parameters(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        self.parameters.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect()
    }
}

/// Why a reply is not what this layout gives.
pub(super) struct Unreadable(pub(super) String);

/// The cells of a row, which are taken in order.
pub(super) struct Cells<'a> {
    row: &'a Row,
    taken: usize,
}

impl<'a> Cells<'a> {
    pub(super) fn of(row: &'a Row) -> Cells<'a> {
        Cells { row, taken: 0 }
    }

    pub(super) fn take<T: FromSql<'a>>(&mut self) -> Result<T, Unreadable> {
        self.taken += 1;
        self.row.try_get(self.taken - 1).map_err(|error| Unreadable(error.to_string()))
    }

    pub(super) fn text(&mut self) -> Result<String, Unreadable> {
        self.take().map(unescaped)
    }

    pub(super) fn maybe_text(&mut self) -> Result<Option<String>, Unreadable> {
        Ok(self.take::<Option<String>>()?.map(unescaped))
    }

    pub(super) fn number(&mut self) -> Result<u64, Unreadable> {
        Ok(self.take::<i64>()? as u64)
    }
}
