//! Reads a form's keys and blocks against its table.

use alc_syntax::{Datum, Kind, Span};

use crate::checker::Checker;
use crate::rules::{duplicate_name, invalid_value, no_effect, unknown_key};

/// What a form accepts. It drives the checker, the suggestions and the reference.
pub(crate) struct Table {
    /// As a message names the form.
    pub title: &'static str,
    pub keys: &'static [Key],
    /// Whether it also takes values that follow no key.
    pub positional: bool,
    /// Whether an unknown key only warns, because older files hold free-form ones.
    pub open: bool,
}

pub(crate) struct Key {
    pub name: &'static str,
    /// The shape of its value.
    pub value: &'static str,
    pub doc: &'static str,
    /// Written `(:name …)` rather than `:name value`.
    pub block: bool,
    pub repeats: bool,
}

pub(crate) const fn key(name: &'static str, value: &'static str, doc: &'static str) -> Key {
    Key { name, value, doc, block: false, repeats: false }
}

pub(crate) const fn block(name: &'static str, doc: &'static str) -> Key {
    Key { block: true, ..key(name, "…", doc) }
}

pub(crate) const fn table(title: &'static str, keys: &'static [Key]) -> Table {
    Table { title, keys, positional: false, open: false }
}

impl Key {
    pub(crate) fn spelling(&self) -> String {
        if self.block { format!("(:{} …)", self.name) } else { format!(":{}", self.name) }
    }
}

impl Table {
    pub(crate) const fn positional(self) -> Table {
        Table { positional: true, ..self }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.name == name)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub key: &'static Key,
    /// Of the keyword.
    pub at: Span,
    /// A key's value, or the whole of a block.
    pub value: &'a Datum,
}

impl<'a> Given<'a> {
    /// What a block holds.
    pub(crate) fn items(&self) -> &'a [Datum] {
        self.value.as_block().map_or(&[], |block| block.1)
    }
}

#[derive(Default)]
pub(crate) struct Keys<'a> {
    /// In source order.
    pub given: Vec<Given<'a>>,
    pub rest: Vec<&'a Datum>,
    /// Something could not be read, so a key that seems to be missing may be there.
    pub damaged: bool,
}

impl<'a> Keys<'a> {
    pub(crate) fn find(&self, name: &str) -> Option<Given<'a>> {
        self.given.iter().find(|given| given.key.name == name).copied()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a Datum> {
        self.find(name).map(|given| given.value)
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn keys(&self, table: &Table, items: &'a [Datum]) -> Keys<'a> {
        let mut keys = Keys::default();
        let mut items = items.iter().peekable();
        while let Some(item) = items.next() {
            let head = item.as_block().and(item.as_list()).map_or(item, |block| &block[0]);
            let is_block = item.as_block().is_some();
            let Some(name) = head.as_keyword() else {
                keys.damaged |= matches!(item.kind, Kind::Error) || !table.positional;
                if table.positional {
                    keys.rest.push(item);
                } else if !matches!(item.kind, Kind::Error) {
                    self.report(unknown_key::stray(table, item));
                    // What looks like a key without its colon takes its value along.
                    items.next_if(|next| {
                        next.as_keyword().or(next.as_block().map(|b| b.0)).is_none()
                    });
                }
                continue;
            };
            let is_key = |next: &Datum| next.as_keyword().is_some_and(|k| table.find(k).is_some());
            let value = if is_block { Some(item) } else { items.next_if(|next| !is_key(next)) };
            let Some(key) = table.find(name) else {
                self.report(unknown_key::unknown(table, name, head.span));
                keys.damaged = true;
                continue;
            };
            let at = head.span;
            match (value, keys.find(name).filter(|_| !key.repeats)) {
                (_, Some(first)) => {
                    self.report(duplicate_name::key_twice(&key.spelling(), at, first.at));
                }
                (Some(value), _) if key.block == is_block => {
                    keys.given.push(Given { key, at, value });
                }
                _ => {
                    self.report(invalid_value::misshapen_key(key, at));
                    keys.damaged = true;
                }
            }
        }
        keys
    }

    /// The keys of a value such as `(:usd 0.5)`.
    pub(crate) fn nested(&self, table: &Table, datum: &'a Datum) -> Option<Keys<'a>> {
        let items = datum.as_list().or_else(|| self.invalid(datum, "a list of keys and values"))?;
        Some(self.keys(table, items))
    }

    /// A key's value, if it is there and `reader` accepts it.
    pub(crate) fn read<T>(
        &mut self,
        keys: &Keys<'a>,
        name: &str,
        reader: impl FnOnce(&mut Self, &'a Datum) -> Option<T>,
    ) -> Option<T> {
        reader(self, keys.get(name)?)
    }

    pub(crate) fn require(&self, keys: &Keys<'a>, name: &str, form: Span) -> Option<&'a Datum> {
        let value = keys.get(name);
        if value.is_none() && !keys.damaged {
            self.report(invalid_value::missing_key(name, form));
        }
        value
    }

    /// Warns of each of these keys that is there.
    pub(crate) fn ignore(&self, keys: &Keys<'a>, names: &[&str], why: &str) {
        for given in names.iter().filter_map(|name| keys.find(name)) {
            self.report(no_effect::here(given.at, &format!("`:{}`", given.key.name), why));
        }
    }
}
