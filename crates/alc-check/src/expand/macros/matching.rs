//! Matches syntax against a pattern, and binds the pattern's variables.

use alc_syntax::{Datum, Kind, Symbol};

use super::run::{Outcome, Run, Value, Variable};
use crate::expand::code::{Code, is_false, is_word, items};

/// `:key pattern`, or `:key pattern = default`.
pub(in crate::expand) struct Key<'p> {
    pub name: &'p str,
    pub pattern: &'p Datum,
    pub default: Option<&'p Datum>,
}

/// A list of patterns, split into those that match by key and those that match by position.
pub(in crate::expand) struct Shape<'p> {
    pub keys: Vec<Key<'p>>,
    pub positional: Vec<&'p Datum>,
}

impl<'p> Shape<'p> {
    pub(in crate::expand) fn of(mut rest: &'p [Datum]) -> Shape<'p> {
        let mut shape = Shape { keys: Vec::new(), positional: Vec::new() };
        while let Some(first) = rest.split_off_first() {
            let (pattern, default, taken) = match (first.as_keyword(), rest) {
                (Some(_), [pattern, equals, default, ..]) if is_word(equals, "=") => {
                    (pattern, Some(default), 3)
                }
                (Some(_), [pattern, after @ ..])
                    if pattern.as_keyword().is_none()
                        && !after.first().is_some_and(is_ellipsis) =>
                {
                    (pattern, None, 1)
                }
                _ => {
                    shape.positional.push(first);
                    continue;
                }
            };
            shape.keys.push(Key { name: first.as_keyword().unwrap_or_default(), pattern, default });
            rest = &rest[taken..];
        }
        shape
    }
}

/// A pattern as a message shows it.
pub(in crate::expand) fn describe(pattern: &Datum) -> String {
    let all =
        |parts: &[Datum], between| parts.iter().map(describe).collect::<Vec<_>>().join(between);
    match (pattern.as_form(), &pattern.kind) {
        (Some(("~and", [.., last])), _) => describe(last),
        (Some(("~or", choices)), _) => all(choices, " | "),
        (_, Kind::List(parts)) => format!("({})", all(parts, " ")),
        (_, Kind::Quote(word)) => word.to_string(),
        _ => pattern.to_string(),
    }
}

pub(super) fn is_ellipsis(datum: &Datum) -> bool {
    is_word(datum, "...")
}

/// Whether a datum belongs to a class; `None` if there is no such class.
pub(super) fn in_class(class: &str, datum: &Datum) -> Option<bool> {
    Some(match class {
        "name" => datum.as_name().is_some(),
        "symbol" => datum.as_symbol().is_some(),
        "string" => datum.as_str().is_some(),
        "keyword" => datum.as_keyword().is_some(),
        "list" => datum.as_list().is_some(),
        "int" => matches!(datum.kind, Kind::Int(_)),
        "count" => matches!(datum.kind, Kind::Int(1..)),
        "number" => matches!(datum.kind, Kind::Int(_) | Kind::Number(_)),
        "duration" => matches!(datum.kind, Kind::Duration(_)),
        "bool" => matches!(datum.kind, Kind::Bool(_)),
        _ => return None,
    })
}

/// The variable that `name` or `name:class` binds. The symbols that match themselves bind none.
fn variable(symbol: &Symbol) -> Option<Symbol> {
    let name = symbol.name.split_once(':').map_or(&*symbol.name, |(name, _)| name);
    let binds = !matches!(name, "_" | "..." | "=>" | "->" | "else" | "~or" | "~and");
    let name = if name == &*symbol.name { symbol.name.clone() } else { name.into() };
    binds.then_some(Symbol { name, mark: symbol.mark })
}

/// Each variable of a pattern, with the number of `...` over it.
fn variables(pattern: &Datum, repeats: usize, found: &mut Vec<(Symbol, usize)>) {
    match &pattern.kind {
        Kind::Symbol(symbol) => found.extend(variable(symbol).map(|symbol| (symbol, repeats))),
        Kind::Pair(pair) => {
            [&pair.0, &pair.1].into_iter().for_each(|p| variables(p, repeats, found))
        }
        Kind::List(parts) => {
            let shape = Shape::of(parts);
            shape.keys.iter().for_each(|key| variables(key.pattern, repeats, found));
            for (index, part) in shape.positional.iter().enumerate() {
                let is_repeated =
                    shape.positional.get(index + 1).is_some_and(|next| is_ellipsis(next));
                variables(part, repeats + usize::from(is_repeated), found);
            }
        }
        _ => {}
    }
}

impl Run<'_, '_> {
    /// Binds nothing if it fails.
    pub(in crate::expand) fn matches(&mut self, pattern: &Datum, input: &Datum) -> Outcome<bool> {
        self.spend(1)?;
        let outer = self.variables.len();
        let matched = match (&pattern.kind, &input.kind) {
            (Kind::Symbol(symbol), _) => self.match_symbol(pattern, symbol, input)?,
            (Kind::Quote(word), _) => word.as_name().is_some() && word.as_name() == input.as_name(),
            (Kind::List(parts), _) => {
                stacker::maybe_grow(256 << 10, 4 << 20, || match pattern.as_form() {
                    Some(("~and", all)) => all
                        .iter()
                        .try_fold(true, |so_far, one| Ok(so_far && self.matches(one, input)?)),
                    Some(("~or", choices)) => {
                        self.bind_absent(pattern)?;
                        choices
                            .iter()
                            .try_fold(false, |found, one| Ok(found || self.matches(one, input)?))
                    }
                    _ => Ok(input.as_list().is_some()
                        && self.match_items(parts, items(input), input)?),
                })?
            }
            (Kind::Pair(parts), Kind::Pair(pair)) => {
                self.matches(&parts.0, &pair.0)? && self.matches(&parts.1, &pair.1)?
            }
            (Kind::Keyword(a), Kind::Keyword(b)) | (Kind::Str(a), Kind::Str(b)) => a == b,
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Number(a), Kind::Number(b)) => a == b,
            (Kind::Duration(a), Kind::Duration(b)) => a == b,
            (Kind::Bool(a), Kind::Bool(b)) => a == b,
            _ => false,
        };
        if !matched {
            self.variables.truncate(outer);
        }
        Ok(matched)
    }

    fn match_symbol(&mut self, pattern: &Datum, symbol: &Symbol, input: &Datum) -> Outcome<bool> {
        let fits = match symbol.name.split_once(':') {
            Some((_, class)) => in_class(class, input).ok_or_else(|| {
                let classes =
                    "name, symbol, string, keyword, list, int, count, number, duration, bool";
                self.fail(pattern, format!("`{class}` is no class; the classes are {classes}"))
            })?,
            None if matches!(&*symbol.name, "=>" | "->" | "else") => is_word(input, &symbol.name),
            None if is_ellipsis(pattern) => {
                return Err(self.fail(pattern, "`...` must follow the pattern that it repeats"));
            }
            None => true,
        };
        if let Some(symbol) = variable(symbol) {
            // A name is bound as a symbol, however it was written, so that a template can use it.
            let bare = input.as_name().filter(|name| {
                pattern.as_name().is_some_and(|pattern| pattern.ends_with(":name"))
                    && input.as_symbol().is_none()
                    && alc_syntax::is_symbol_name(name)
            });
            self.bind(
                symbol,
                bare.map_or_else(|| input.clone(), |name| Code::at(input).symbol(name)),
            );
        }
        Ok(fits)
    }

    /// Binds a pattern's variables to `#f`, and its repeated ones to no items.
    fn bind_absent(&mut self, pattern: &Datum) -> Outcome<()> {
        self.weigh(pattern)?;
        let (mut found, code) = (Vec::new(), self.code(pattern));
        variables(pattern, 0, &mut found);
        self.variables.extend(found.into_iter().map(|(symbol, repeats)| {
            let datum = if repeats == 0 { code.bool(false) } else { code.list([]) };
            Variable { symbol, value: Value::Data(datum), repeats }
        }));
        Ok(())
    }

    /// Matches the default of a key that was not given. `#f` fits any pattern.
    pub(in crate::expand) fn match_default(&mut self, key: &Key) -> Outcome<()> {
        let Some(default) = key.default else { return self.bind_absent(key.pattern) };
        let value = self.fill(default, true)?;
        match self.matches(key.pattern, &value)? {
            true => Ok(()),
            false if is_false(&value) => self.bind_absent(key.pattern),
            false => {
                Err(self.fail(default, format!("the default of `:{}` does not fit", key.name)))
            }
        }
    }

    pub(super) fn match_items(
        &mut self,
        patterns: &[Datum],
        input: &[Datum],
        whole: &Datum,
    ) -> Outcome<bool> {
        let shape = Shape::of(patterns);
        self.spend(patterns.len() + input.len() * (1 + shape.keys.len() / 8))?;
        let mut given = vec![None; shape.keys.len()];
        let (mut rest, mut positional) = (input, Vec::new());
        while let Some(item) = rest.split_off_first() {
            match shape.keys.iter().position(|key| Some(key.name) == item.as_keyword()) {
                Some(index) if given[index].is_some() || rest.is_empty() => return Ok(false),
                Some(index) => given[index] = rest.split_off_first(),
                None => positional.push(item),
            }
        }
        if !self.match_positions(&shape.positional, &positional, whole)? {
            return Ok(false);
        }
        for (key, value) in shape.keys.iter().zip(given) {
            match value {
                Some(value) if self.matches(key.pattern, value)? => {}
                None if key.default.is_some() => self.match_default(key)?,
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn match_positions(
        &mut self,
        patterns: &[&Datum],
        input: &[&Datum],
        whole: &Datum,
    ) -> Outcome<bool> {
        let Some(at) = patterns.iter().skip(1).position(|pattern| is_ellipsis(pattern)) else {
            let mut pairs = patterns.iter().zip(input);
            return pairs.try_fold(patterns.len() == input.len(), |so_far, (pattern, item)| {
                Ok(so_far && self.matches(pattern, item)?)
            });
        };
        let (before, after) = (&patterns[..at], &patterns[at + 2..]);
        if let Some(second) = after.iter().find(|pattern| is_ellipsis(pattern)) {
            return Err(self.fail(second, "a list of patterns may have only one `...`"));
        }
        let Some(end) = input.len().checked_sub(after.len()).filter(|end| *end >= at) else {
            return Ok(false);
        };
        Ok(self.match_positions(before, &input[..at], whole)?
            && self.match_repeated(patterns[at], &input[at..end], whole)?
            && self.match_positions(after, &input[end..], whole)?)
    }

    fn match_repeated(
        &mut self,
        pattern: &Datum,
        input: &[&Datum],
        whole: &Datum,
    ) -> Outcome<bool> {
        self.weigh(pattern)?;
        let mut found = Vec::new();
        variables(pattern, 1, &mut found);
        let mut columns = vec![Vec::new(); found.len()];
        let outer = self.variables.len();
        for item in input {
            if !self.matches(pattern, item)? {
                return Ok(false);
            }
            for ((symbol, _), column) in found.iter().zip(&mut columns) {
                if let Some(index) = self.lookup(symbol)?
                    && let Value::Data(datum) = &self.variables[index].value
                {
                    column.push(datum.clone());
                }
            }
            self.variables.truncate(outer);
        }
        self.variables.extend(found.into_iter().zip(columns).map(|((symbol, repeats), column)| {
            Variable { symbol, value: Value::Data(Code::at(whole).list(column)), repeats }
        }));
        Ok(true)
    }

    /// `((pattern expression) …)`, in order.
    pub(super) fn bind_patterns(&mut self, bindings: &Datum) -> Outcome<()> {
        let shape = "`:with` takes `((pattern expression) …)`";
        for binding in bindings.as_list().ok_or_else(|| self.fail(bindings, shape))? {
            let [pattern, expression] = items(binding) else {
                return Err(self.fail(binding, shape));
            };
            let value = self.data(expression)?;
            if !self.matches(pattern, &value)? {
                let message = format!("`{}` does not fit `{}`", value.preview(), pattern.preview());
                return Err(self.fail(pattern, message));
            }
        }
        Ok(())
    }
}
