//! A tool's `:sql`.

use alc_ir::{Database, Piece, Template, ToolBody};

use super::tool_body::{Holes, is_variable_name};
use crate::diagnostics::invalid_value;
use crate::elaborate::checker::Checker;
use crate::tree::{Keys, Setting};

struct Dialect {
    /// What opens a stretch in which the database sees no parameter, and what closes it.
    quotes: &'static [(&'static str, &'static str)],
    /// What starts a parameter of the database's own.
    parameters: &'static [char],
}

fn dialect(database: Option<&Database>) -> Dialect {
    match database {
        Some(Database::Postgres { .. }) => Dialect {
            quotes: &[("'", "'"), ("\"", "\""), ("$$", "$$"), ("--", "\n"), ("/*", "*/")],
            parameters: &['$'],
        },
        _ => Dialect {
            quotes: &[("'", "'"), ("\"", "\""), ("`", "`"), ("[", "]"), ("--", "\n"), ("/*", "*/")],
            parameters: &['?', ':', '@', '$'],
        },
    }
}

/// The statement without its strings, quoted names and comments; `None` if a hole is in one.
fn bare(query: &Template, dialect: &Dialect) -> Option<String> {
    let (mut bare, mut closer) = (String::new(), None);
    for piece in &query.0 {
        let Piece::Text(text) = piece else {
            closer.is_none().then(|| bare.push_str(" 0 "))?;
            continue;
        };
        let mut rest = text.as_str();
        while let Some(next) = rest.chars().next() {
            let opened = dialect.quotes.iter().find(|quote| rest.starts_with(quote.0));
            let length = match (closer, opened) {
                (Some(end), _) if rest.starts_with(end) => closer.take().map_or(1, str::len),
                (Some(_), _) => next.len_utf8(),
                (None, Some((start, end))) => {
                    closer = Some(*end);
                    bare.push(' ');
                    start.len()
                }
                (None, None) => {
                    bare.push(next);
                    next.len_utf8()
                }
            };
            rest = &rest[length..];
        }
    }
    Some(bare.to_lowercase())
}

/// Whether it is plain from its words that the statement changes nothing. The run enforces that.
pub(super) fn only_reads(database: &Database, query: &Template) -> bool {
    let bare = bare(query, &dialect(Some(database))).unwrap_or_default();
    let mut words =
        bare.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty());
    match words.next() {
        Some("select" | "values") => true,
        Some("with") => !words.any(|word| matches!(word, "into" | "update" | "delete")),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn database(&mut self, datum: &'a Setting<'a>) -> Option<Database> {
        let path = self.text(datum)?;
        let secret = path.strip_prefix("{secret.").and_then(|rest| rest.strip_suffix('}'));
        if let Some(secret) = secret.filter(|name| is_variable_name(name)) {
            return Some(Database::Postgres { secret: secret.to_owned() });
        }
        let is_address =
            path.contains("://") || path.starts_with("sqlite:") || path.starts_with("file:");
        if is_address || path.contains("{secret.") || matches!(&*path, "" | ":memory:") {
            return self.refuse(invalid_value::database_is_no_file(&path, datum.span));
        }
        Some(Database::Sqlite(self.seen_from_main(&path, datum)))
    }

    pub(super) fn sql(
        &mut self,
        datum: &'a Setting<'a>,
        keys: &Keys<'a>,
        holes: &Holes,
    ) -> Option<ToolBody> {
        let database =
            self.require(keys, "database", datum.span).and_then(|path| self.database(path));
        let query = self.template(datum, &Holes { secrets: false, ..*holes })?;
        let dialect = dialect(database.as_ref());
        let Some(bare) = bare(&query, &dialect) else {
            let wanted = "holes outside quotes and comments, since each is bound as a value: \
                `LIKE '%' || {name} || '%'`";
            return self.invalid(datum, wanted);
        };
        if bare.contains(dialect.parameters) {
            return self.invalid(datum, "each parameter as a hole, such as `{name}`");
        } else if bare.split(';').filter(|statement| !statement.trim().is_empty()).count() != 1 {
            return self.invalid(datum, "one statement");
        }
        Some(ToolBody::Sql { database: database?, query })
    }
}
