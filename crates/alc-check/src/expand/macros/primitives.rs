//! The language's primitives, on syntax. [`Prim::apply`] computes every result.

use alc_ir::{Prim, Value};
use alc_syntax::{Datum, Kind, Symbol};

use super::budget::BYTES_PER_NODE;
use super::run::{Outcome, Run};
use crate::expand::code::{Code, is_word, items};
use crate::expand::settings;
use crate::template::{Part, parts};

/// A name is its text, as `'x` is at run time.
fn to_value(datum: &Datum) -> Value {
    match &datum.kind {
        _ if is_word(datum, "null") => Value::Null,
        Kind::Symbol(Symbol { name: text, .. }) | Kind::Str(text) => Value::Str(text.clone()),
        Kind::Keyword(name) => format!(":{name}").into(),
        Kind::Int(int) => Value::Int(*int),
        Kind::Number(number) => Value::Number(*number),
        Kind::Duration(millis) => Value::Int(*millis as i64),
        Kind::Bool(flag) => Value::Bool(*flag),
        Kind::List(items) => Value::list(items.iter().map(to_value)),
        Kind::Pair(pair) => Value::list([to_value(&pair.0), to_value(&pair.1)]),
        Kind::Hash(entries) => {
            Value::record(entries.iter().map(|(k, v)| (to_text(k), to_value(v))))
        }
        Kind::Quote(quoted) => to_value(quoted),
        Kind::Error => Value::Null,
    }
}

pub(super) fn to_text(datum: &Datum) -> String {
    to_value(datum).to_text()
}

/// `pieces` holds the syntax that each int stands for, if the ints are stand-ins.
fn to_syntax(value: &Value, code: Code, pieces: Option<&[Datum]>) -> Datum {
    let inner = |value| to_syntax(value, code, pieces);
    match value {
        Value::Null => code.null(),
        Value::Bool(flag) => code.bool(*flag),
        Value::Int(int) => {
            let piece = pieces.and_then(|pieces| pieces.get(*int as usize));
            piece.cloned().unwrap_or(code.datum(Kind::Int(*int)))
        }
        Value::Number(number) => code.datum(Kind::Number(*number)),
        Value::Decimal(_) => {
            value.as_number().map_or(code.null(), |it| code.datum(Kind::Number(it)))
        }
        Value::Str(text) => code.datum(Kind::Str(text.clone())),
        Value::List(list) => code.list(list.iter().map(inner)),
        Value::Record(record) => {
            code.datum(Kind::Hash(record.iter().map(|(k, v)| (code.string(k), inner(v))).collect()))
        }
    }
}

/// How a primitive that only moves items about takes an argument.
#[derive(Clone, Copy)]
enum Role {
    /// It looks at it.
    Read,
    /// It moves it whole.
    Item,
    /// It moves its items or its fields.
    Collection,
}

/// The last role goes for every later argument. `None` for a primitive that makes new values.
fn roles(prim: Prim) -> Option<&'static [Role]> {
    use {Prim::*, Role::*};
    match prim {
        Nth | First | Last | Rest | Reverse | Take | Drop | Sort | Chunk | Lookup | Values => {
            Some(&[Collection, Read])
        }
        Append | Zip | Merge => Some(&[Collection]),
        Cons => Some(&[Item, Collection]),
        Put => Some(&[Collection, Read, Item]),
        _ => None,
    }
}

/// The argument with an index into `pieces` in place of each item, so that items keep their spans
/// and marks.
fn with_stand_ins(argument: &Datum, role: Role, pieces: &mut Vec<Datum>) -> Value {
    let mut stand_in = |piece: &Datum| {
        pieces.push(piece.clone());
        Value::Int(pieces.len() as i64 - 1)
    };
    match (role, &argument.kind) {
        (Role::Item, _) => stand_in(argument),
        (Role::Collection, Kind::List(items)) => Value::list(items.iter().map(stand_in)),
        (Role::Collection, Kind::Hash(entries)) => {
            Value::record(entries.iter().map(|(key, value)| (to_text(key), stand_in(value))))
        }
        _ => to_value(argument),
    }
}

impl Run<'_, '_> {
    pub(super) fn primitive(
        &mut self,
        prim: Prim,
        mut arguments: Vec<Datum>,
        call: &Datum,
    ) -> Outcome {
        let code = self.code(call);
        for argument in &arguments {
            self.weigh(argument)?;
        }
        match (prim, &arguments[..]) {
            (Prim::Not, [only]) => return Ok(code.bool(crate::expand::code::is_false(only))),
            (Prim::Sort, [list]) => arguments.push(list.clone()),
            (Prim::Unique, [list]) if list.as_list().is_some() => {
                let mut seen = std::collections::HashSet::new();
                let is_new = |item: &&Datum| seen.insert(to_value(item).to_json());
                return Ok(code.list(items(list).iter().filter(is_new).cloned()));
            }
            _ => {}
        }
        let (roles, mut pieces) = (roles(prim), Vec::new());
        let role =
            |index: usize| roles.map_or(Role::Read, |roles| roles[index.min(roles.len() - 1)]);
        let values = arguments
            .iter()
            .enumerate()
            .map(|(at, one)| with_stand_ins(one, role(at), &mut pieces));
        let result = prim.apply(&values.collect::<Vec<_>>());
        let result =
            result.map_err(|error| self.fail(call, format!("`{}`: {error}", prim.name())))?;
        self.spend(result.as_list().map_or(result.bytes() / BYTES_PER_NODE, alc_ir::List::len))?;
        self.weighed(to_syntax(&result, code, roles.map(|_| &pieces[..])))
    }

    pub(super) fn are_equal(&mut self, a: &Datum, b: &Datum) -> Outcome<bool> {
        self.weigh(a)?;
        self.weigh(b)?;
        Ok(to_value(a) == to_value(b))
    }

    /// `(get record field … [:default value])`
    pub(super) fn get(&mut self, record: &Datum, path: &[Datum]) -> Outcome {
        let mut value = self.data(record)?;
        for field in path.iter().take_while(|field| field.as_keyword().is_none()) {
            value = self.primitive(Prim::Lookup, vec![value, field.clone()], field)?;
            if is_word(&value, "null") {
                return match settings::value(path, "default") {
                    Some(default) => self.data(default),
                    None => Err(self.fail(field, format!("the record has no field `{field}`"))),
                };
            }
        }
        Ok(value)
    }

    /// `(format "a {name} {}" value)`
    pub(super) fn format(&mut self, head: &Datum, template: &Datum, values: &[Datum]) -> Outcome {
        let text = to_text(&self.data(template)?);
        self.spend(text.len() / 4)?;
        let code = Code {
            mark: head.as_symbol().map(|head| head.mark).unwrap_or_default(),
            ..Code::at(template)
        };
        let (mut pieces, mut values) = (Vec::new(), values.iter());
        for part in parts(&text) {
            pieces.push(match part {
                Part::Text(text) => code.string(&text),
                Part::Hole("") => match values.next() {
                    Some(value) => self.data(value)?,
                    None => return Err(self.fail(template, "there are more holes than values")),
                },
                Part::Hole(name) => self.data(&code.symbol(name))?,
            });
        }
        if let Some(extra) = values.next() {
            return Err(self.fail(extra, "there are more values than holes"));
        }
        self.primitive(Prim::Concat, pieces, template)
    }
}
