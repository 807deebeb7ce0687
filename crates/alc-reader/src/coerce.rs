//! From what was written to the value that its place expects. What has no such reading is left as
//! it stands, for the type or the schema to refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Write};

use alc_ir::Value;

use crate::number::{self, Number};
use crate::shape::{Field, Rest, Shape};
use crate::syntax::{self, Member, Node, Parsed};
use crate::{Reading, Unreadable, brief};

/// Of repairs, and of faults.
const MOST_NOTES: usize = 20;
const MOST_DROPPED: usize = 100;
/// Keys under which a model that must write a record puts a plain answer.
const WRAPPERS: [&str; 4] = ["answer", "result", "value", "output"];

#[derive(Default)]
pub(crate) struct Coercion {
    value: Value,
    path: String,
    repairs: Vec<String>,
    faults: Vec<String>,
}

/// The bool, the number or the case that `word` spells.
pub(crate) fn scalar(word: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Bool => ["false", "true"]
            .iter()
            .position(|name| word.eq_ignore_ascii_case(name))
            .map(|index| Value::Bool(index == 1)),
        Shape::Number | Shape::Decimal => {
            match number::read(word, matches!(shape, Shape::Decimal))? {
                Number::Json(value) | Number::Loose(value) => Some(value),
                Number::TooLong => None,
            }
        }
        Shape::Cases(cases) => {
            let only = || {
                let lower = word.to_lowercase();
                let mut alike = cases.iter().filter(|case| case.to_lowercase() == lower);
                alike.next().filter(|_| alike.next().is_none())
            };
            cases.iter().find(|case| *case == word).or_else(only).map(|case| case.as_str().into())
        }
        Shape::Nullable(inner) => scalar(word, inner).or_else(|| null(word)),
        _ => None,
    }
}

fn null(word: &str) -> Option<Value> {
    let names = ["null", "none", "undefined"];
    names.iter().any(|name| word.eq_ignore_ascii_case(name)).then_some(Value::Null)
}

impl Coercion {
    pub(crate) fn of(parsed: Parsed<'_>, shape: &Shape) -> Coercion {
        let repairs = parsed.repairs.into_iter().map(str::to_owned).collect();
        let mut coercion = Coercion { repairs, ..Coercion::default() };
        coercion.value = coercion.read(&parsed.node, shape);
        coercion
    }

    /// An answer may be wrapped once more than its type, or once less.
    pub(crate) fn of_answer(mut parsed: Parsed<'_>, shape: &Shape) -> Coercion {
        let mut is_foreign = false;
        parsed.node = match (parsed.node, shape.without_null()) {
            (Node::Record(mut members), shape) if is_wrapped(&members, shape) => {
                parsed.repairs.insert("the answer was inside a record");
                members.swap_remove(0).value
            }
            (Node::List(mut items), shape) if items.len() == 1 && shape.is_scalar() => {
                parsed.repairs.insert("the answer was inside a list");
                items.swap_remove(0)
            }
            (Node::Bare(source), Shape::Record { fields, .. })
                if let [only] = &fields[..]
                    && scalar(source, only.shape.without_null()).is_some() =>
            {
                parsed.repairs.insert("the record's one field stood alone");
                let (key, value) = (only.name.clone().into(), Node::Bare(source));
                Node::Record(vec![Member { key, is_key_bare: false, value, source }])
            }
            (Node::Record(members), Shape::Record { fields, .. }) => {
                let is_optional = !fields.is_empty() && !fields.iter().any(|it| it.is_required);
                is_foreign = is_optional && !members.is_empty() && !shares_a_key(&members, fields);
                Node::Record(members)
            }
            (node, _) => node,
        };
        let mut coercion = Coercion::of(parsed, shape);
        if is_foreign {
            let preview = coercion.value.preview();
            coercion
                .fault(format_args!("it has none of the fields that were asked for: {preview}"));
        }
        coercion
    }

    /// Gives the value to `check`, and every fault of both together.
    pub(crate) fn settle(
        mut self,
        check: impl FnOnce(Value) -> Result<Value, String>,
    ) -> Result<Reading, Unreadable> {
        if !self.value.within_limits() {
            return Err(Unreadable::TooLarge);
        }
        match check(self.value.clone()) {
            Ok(value) if self.faults.is_empty() => {
                let mut dropped = BTreeSet::new();
                find_dropped(&self.value, &value, &mut String::new(), &mut dropped);
                Ok(Reading { value, repairs: self.repairs, dropped: Vec::from_iter(dropped) })
            }
            checked => {
                self.faults.extend(checked.err());
                Err(Unreadable::Unfit(self.faults.join("; ")))
            }
        }
    }

    fn note(notes: &mut Vec<String>, path: &str, what: impl Display) {
        if notes.len() < MOST_NOTES {
            notes.push(match path.trim_start_matches('.') {
                "" => what.to_string(),
                path => format!("`{}`: {what}", brief(path)),
            });
        }
    }

    fn repair(&mut self, what: impl Display) {
        Coercion::note(&mut self.repairs, &self.path, what);
    }

    fn fault(&mut self, what: impl Display) {
        Coercion::note(&mut self.faults, &self.path, what);
    }

    fn under<T>(&mut self, step: impl Display, read: impl FnOnce(&mut Coercion) -> T) -> T {
        let length = self.path.len();
        write!(self.path, "{step}").ok();
        let result = read(self);
        self.path.truncate(length);
        result
    }

    fn read(&mut self, node: &Node<'_>, whole: &Shape) -> Value {
        match (node, whole.without_null()) {
            (Node::Bare(word), _) => self.bare(word, whole),
            (Node::Quoted(text), _) => self.quoted(text, whole),
            (Node::List(items), shape) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    let shape = match shape {
                        Shape::List(shape) => shape,
                        Shape::Tuple(shapes) => shapes.get(index).unwrap_or(&Shape::Any),
                        _ => &Shape::Any,
                    };
                    self.under(format_args!("[{index}]"), |it| it.read(item, shape))
                });
                Value::list(items)
            }
            (Node::Record(members), Shape::List(item))
                if let Shape::Record { fields, .. } = item.without_null()
                    && shares_a_key(members, fields) =>
            {
                self.repair("a list's one record stood alone");
                Value::list([self.read(node, item)])
            }
            (Node::Record(members), Shape::Record { fields, is_open, rest }) => match rest {
                Rest::Nothing => self.record(members, fields, *is_open, &Shape::Any),
                Rest::Values(shape) => self.record(members, fields, true, shape),
                Rest::Cases(cases) => match case_of(members, &fields[0], cases) {
                    Some(case) => self.read(node, case),
                    None => self.record(members, fields, true, &Shape::Any),
                },
            },
            (Node::Record(members), _) => self.record(members, &[], true, &Shape::Any),
        }
    }

    fn bare(&mut self, word: &str, shape: &Shape) -> Value {
        let number = number::read(word, matches!(shape.without_null(), Shape::Decimal));
        let (value, repair) = match (word, number, shape.without_null()) {
            ("null", ..) => (Value::Null, None),
            (_, _, cases @ Shape::Cases(_)) if let Some(case) = scalar(word, cases) => {
                // A case by itself is how an answer of such a type is usually given.
                let is_usual = self.path.is_empty() && case.as_str() == Some(word);
                (case, (!is_usual).then_some("a case with no quotes, or in other letters"))
            }
            (_, Some(_), Shape::Text) => (word.into(), Some("a number where text was wanted")),
            (_, Some(Number::Json(value)), _) => (value, None),
            (_, Some(Number::Loose(value)), Shape::Number | Shape::Decimal) => {
                (value, Some("a number that is not spelt as in JSON"))
            }
            (_, Some(Number::TooLong), _) => {
                self.fault(format_args!("the number {} is too long to hold exactly", brief(word)));
                (Value::Int(0), None)
            }
            _ if let Some(literal) = scalar(word, &Shape::Bool).or_else(|| null(word)) => {
                let is_json = matches!(word, "true" | "false");
                (literal, (!is_json).then_some("a bool or a null that is not spelt as in JSON"))
            }
            ("NaN" | "Infinity" | "-Infinity", _, Shape::Any) => {
                self.fault(format_args!("JSON cannot hold {word}"));
                (Value::Null, None)
            }
            _ => (word.into(), Some("text with no quotes")),
        };
        repair.into_iter().for_each(|repair| self.repair(repair));
        value
    }

    fn quoted(&mut self, text: &str, shape: &Shape) -> Value {
        let inner = text.trim();
        let value = match shape.without_null() {
            Shape::Any | Shape::Text => None,
            Shape::Cases(cases) if cases.iter().any(|case| case == text) => None,
            _ if inner.is_empty() => matches!(shape, Shape::Nullable(_)).then_some(Value::Null),
            Shape::List(_) | Shape::Tuple(_) | Shape::Record { .. }
                if inner.starts_with(['[', '{']) =>
            {
                let parsed = syntax::parse(inner).ok().filter(|it| it.length == inner.len());
                parsed.map(|parsed| self.read(&parsed.node, shape))
            }
            _ => scalar(inner, shape),
        };
        let Some(value) = value else { return text.into() };
        self.repair(format_args!("the text {:?} was read as its type", brief(text)));
        value
    }

    fn record(
        &mut self,
        members: &[Member<'_>],
        fields: &[Field],
        is_open: bool,
        others: &Shape,
    ) -> Value {
        let exact = |member: &Member<'_>| fields.iter().position(|field| field.name == member.key);
        let mut is_given = vec![false; fields.len()];
        members.iter().filter_map(exact).for_each(|index| is_given[index] = true);
        let (mut record, mut follows_bare_text) = (BTreeMap::new(), false);
        for member in members {
            let field = exact(member).map(|index| &fields[index]).or_else(|| {
                let missing = fields.iter().zip(&is_given).filter(|it| !it.1).map(|it| it.0);
                let mut alike = missing.filter(|field| field.is_spelt(&member.key));
                let only = alike.next().filter(|_| alike.next().is_none());
                only.filter(|field| field.is_required || !is_open)
            });
            let name = field.map_or(&*member.key, |field| &field.name);
            let shape = field.map_or(others, |field| &field.shape);
            self.under(format_args!(".{name}"), |it| {
                if name != member.key {
                    it.repair(format_args!("its key was written {:?}", brief(&member.key)));
                }
                // In `{note: fine, but see: page 4}`, the second key is the rest of the first value.
                if follows_bare_text && member.is_key_bare && field.is_none() && !fields.is_empty()
                {
                    it.fault("no such field; put quotes around the text before it");
                }
                let value = it.read(&member.value, shape);
                follows_bare_text =
                    matches!((&member.value, &value), (Node::Bare(_), Value::Str(_)));
                let takes_null = matches!(shape, Shape::Any | Shape::Nullable(_));
                let is_left_out =
                    value.is_null() && !takes_null && field.is_some_and(|field| !field.is_required);
                if is_left_out {
                    it.repair("null for a field that was left out");
                }
                if record.insert(name, (!is_left_out).then_some(value)).is_some() {
                    let second = brief(member.source);
                    it.fault(format_args!("it is given twice, the second time as {second}"));
                }
            });
        }
        Value::record(record.into_iter().filter_map(|(name, value)| Some((name, value?))))
    }
}

fn case_of<'s>(
    members: &[Member<'_>],
    tag: &Field,
    cases: &'s [(String, Shape)],
) -> Option<&'s Shape> {
    let exact = members.iter().find(|member| member.key == tag.name);
    let name = match &exact.or_else(|| members.iter().find(|it| tag.is_spelt(&it.key)))?.value {
        Node::Quoted(word) => scalar(word, &tag.shape)?,
        Node::Bare(word) => scalar(word, &tag.shape)?,
        _ => return None,
    };
    cases.iter().find(|case| Some(&*case.0) == name.as_str()).map(|case| &case.1)
}

/// The fields of `given` that `kept` lacks. All the items of a list share one path.
fn find_dropped(given: &Value, kept: &Value, path: &mut String, found: &mut BTreeSet<String>) {
    if given.is_identical(kept) {
        return;
    }
    let length = path.len();
    for (given, kept) in given.items().zip(kept.items()) {
        path.push_str("[]");
        find_dropped(given, kept, path, found);
        path.truncate(length);
    }
    for (name, given) in given.fields() {
        path.extend([if length == 0 { "" } else { "." }, name]);
        match kept.get(name) {
            Some(kept) => find_dropped(given, kept, path, found),
            None => found.extend((found.len() < MOST_DROPPED).then(|| brief(path))),
        }
        path.truncate(length);
    }
}

pub(crate) fn shares_a_key(members: &[Member<'_>], fields: &[Field]) -> bool {
    members.iter().any(|member| fields.iter().any(|field| field.is_spelt(&member.key)))
}

/// Whether the record only holds the answer, under a name such as `answer`.
pub(crate) fn is_wrapped(members: &[Member<'_>], shape: &Shape) -> bool {
    let is_its_own = match shape {
        Shape::Record { fields, is_open, .. } => {
            *is_open || fields.is_empty() || shares_a_key(members, fields)
        }
        Shape::List(item) if let record @ Shape::Record { .. } = item.without_null() => {
            return is_wrapped(members, record);
        }
        _ => false,
    };
    !is_its_own && matches!(members, [only] if WRAPPERS.contains(&&*only.key))
}
