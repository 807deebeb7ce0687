//! Reads the values of keys. Each reader reports what it cannot accept, and then gives `None`.

use std::ops::RangeInclusive;

use alc_ir::{Builtin, Expr, ExprId, Usd, Value};
use alc_syntax::{Datum, Diagnostic, Kind, Span};

use super::checker::Checker;
use super::env::Env;
use crate::constants::Stop;
use crate::diagnostics::{duplicate_name, invalid_value, no_effect};
use crate::hash::HashMap;
use crate::suggest::nearest;
use crate::tree::{Content, ExprRef, Given, Keys, Setting};

impl<'a> Checker<'a> {
    pub(crate) fn invalid<T>(&mut self, datum: &Datum, wanted: &str) -> Option<T> {
        self.refuse(invalid_value::unless_reported(datum, wanted))
    }

    /// The keys, once their errors have been reported.
    pub(crate) fn open(&mut self, keys: &Keys<'a>) -> Keys<'a> {
        self.report_shape(keys.errors);
        *keys
    }

    /// The keys of a value such as `(:usd 0.5)`.
    pub(crate) fn nested(&mut self, setting: &Setting<'a>) -> Option<Keys<'a>> {
        self.shaped(setting.keys()).map(|keys| self.open(keys))
    }

    pub(crate) fn block(&mut self, block: &Given<'a>) -> Keys<'a> {
        self.nested(&block.value).unwrap_or_default()
    }

    /// A key's value, if it is there and `reader` accepts it.
    pub(crate) fn read<T>(
        &mut self,
        keys: &Keys<'a>,
        name: &str,
        reader: impl FnOnce(&mut Self, &'a Setting<'a>) -> Option<T>,
    ) -> Option<T> {
        reader(self, keys.get(name)?)
    }

    pub(crate) fn require(
        &mut self,
        keys: &Keys<'a>,
        name: &str,
        form: Span,
    ) -> Option<&'a Setting<'a>> {
        let value = keys.get(name);
        if value.is_none() && !keys.damaged {
            self.report(invalid_value::missing_key(name, form));
        }
        value
    }

    /// Warns of each of these keys that is there.
    pub(crate) fn ignore(&mut self, keys: &Keys<'a>, names: &[&str], why: &str) {
        for given in names.iter().filter_map(|name| keys.find(name)) {
            self.report(no_effect::here(given.at, &format!("`:{}`", given.key.name), why));
        }
    }

    pub(crate) fn name(&mut self, datum: &'a Datum) -> Option<&'a str> {
        datum.as_name().filter(|name| !name.is_empty()).or_else(|| self.invalid(datum, "a name"))
    }

    /// A name that `seen` does not hold yet.
    pub(crate) fn fresh_name(
        &mut self,
        what: &str,
        datum: &'a Datum,
        seen: &mut HashMap<&'a str, Span>,
    ) -> Option<&'a str> {
        let name = self.name(datum)?;
        duplicate_name::claim(what, name, datum.span, seen).map_or(Some(name), |it| self.refuse(it))
    }

    /// The items of a list, which has none if it could not be read.
    pub(crate) fn items(&mut self, list: &Setting<'a>) -> &'a [Setting<'a>] {
        self.shaped(list.items()).unwrap_or_default()
    }

    /// The value of a node that must not vary. `varies` says so, given the place that does.
    pub(crate) fn fixed(
        &mut self,
        id: ExprId,
        varies: impl FnOnce(Span) -> Diagnostic,
    ) -> Option<Value> {
        match self.evaluate(id, &[]) {
            Ok(value) => Some(value),
            Err(Stop::Varies(at)) => match self.out.program[at].expr {
                Expr::Local(slot) if self.frame.may_inline && slot.0 < self.frame.params => {
                    self.frame.must_inline = true;
                    None
                }
                Expr::Tool { tool, .. }
                    if self.out.program[tool].builtin() == Some(Builtin::ReadFile) =>
                {
                    let (at, call) = (self.span(at), self.sources.slice(self.span(at)));
                    self.refuse(invalid_value::read_while_compiling(varies(at), call))
                }
                _ => self.refuse(varies(self.span(at))),
            },
            Err(Stop::Fails(at, why)) => {
                self.refuse(invalid_value::fails(self.span(at), &why.message))
            }
            Err(Stop::Reported | Stop::OutOfSteps(_)) => None,
        }
    }

    pub(crate) fn constant(&mut self, expr: ExprRef<'a>, env: &Env<'a>) -> Option<Value> {
        // Most settings are literals, which need no node.
        if let Kind::Str(_) | Kind::Int(_) | Kind::Number(_) | Kind::Duration(_) | Kind::Bool(_) =
            expr.kind
        {
            return self.spend(1, expr.span).and_then(|()| self.quoted(expr));
        }
        let id = self.infer(expr, env).id;
        self.fixed(id, |at| invalid_value::not_constant(expr.span, at))
    }

    /// Whether it is a bare word, rather than the name of a value.
    pub(crate) fn is_word(&self, datum: &Datum, env: &Env<'a>) -> bool {
        datum.as_symbol().is_some_and(|symbol| {
            env.get(&symbol.name, symbol.mark).is_none()
                && !self.names.is_constant(&symbol.name)
                && &*symbol.name != "null"
        })
    }

    fn setting<T>(
        &mut self,
        datum: &'a Setting<'a>,
        env: &Env<'a>,
        wanted: impl std::fmt::Display,
        pick: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let is_data = match &datum.kind {
            Kind::List(items) => items.first().is_none_or(|head| head.as_symbol().is_none()),
            Kind::Keyword(_) => true,
            _ => self.is_word(datum, env),
        };
        let value = if is_data { None } else { pick(&self.constant(datum.expr(), env)?) };
        value.or_else(|| self.invalid(datum, &wanted.to_string()))
    }

    pub(crate) fn text(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        self.setting(datum, &Env::default(), "a string", |value| value.as_str().map(str::to_owned))
    }

    /// A path starts from the file that holds it. A run knows only the main file's folder.
    pub(crate) fn seen_from_main(&self, path: &str, datum: &Datum) -> String {
        let main = self.sources.name(alc_syntax::FileId(0));
        let holder = self.sources.name(self.sources.user_span(datum.span).file);
        let [own, mains] = [holder, main].map(|file| crate::paths::beside(file, path));
        if own == mains || path.is_empty() || path.starts_with('~') {
            return path.to_owned();
        }
        match crate::paths::relative(main, &own) {
            // A bare name would be looked for on the `PATH`.
            name if !name.contains('/') => format!("./{name}"),
            path => path,
        }
    }

    pub(crate) fn own_path(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        self.text(datum).map(|path| self.seen_from_main(&path, datum))
    }

    /// A string that may be written without its quotes.
    pub(crate) fn word(&mut self, datum: &'a Setting<'a>) -> Option<String> {
        self.word_in(datum, &Env::default())
    }

    pub(crate) fn word_in(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Option<String> {
        match datum.as_keyword().or(datum.as_name().filter(|_| self.is_word(datum, env))) {
            Some(word) => Some(word.to_owned()),
            None => self.setting(datum, env, "a name", |value| value.as_str().map(str::to_owned)),
        }
    }

    /// A list of strings, or a constant that holds one.
    pub(crate) fn words(&mut self, datum: &'a Setting<'a>) -> Option<Vec<String>> {
        const WANTED: &str = "a list of strings";
        if !matches!(datum.content, Content::Expr(_)) {
            let items = self.items(datum);
            return Some(items.iter().filter_map(|item| self.word(item)).collect());
        }
        self.setting(datum, &Env::default(), WANTED, |value| {
            value.as_list()?.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        })
    }

    pub(crate) fn flag(&mut self, datum: &'a Setting<'a>) -> Option<bool> {
        self.setting(datum, &Env::default(), "`#t` or `#f`", Value::as_bool)
    }

    pub(crate) fn whole<T: TryFrom<i64>>(
        &mut self,
        datum: &'a Setting<'a>,
        env: &Env<'a>,
        least: i64,
    ) -> Option<T> {
        let wanted = format_args!("a whole number from {least}");
        let whole = self.setting(datum, env, wanted, |v| v.as_int().filter(|int| *int >= least))?;
        T::try_from(whole).ok().or_else(|| self.invalid(datum, "a smaller number"))
    }

    pub(crate) fn count<T: TryFrom<i64>>(&mut self, datum: &'a Setting<'a>) -> Option<T> {
        self.whole(datum, &Env::default(), 0)
    }

    pub(crate) fn positive<T: TryFrom<i64>>(&mut self, datum: &'a Setting<'a>) -> Option<T> {
        self.whole(datum, &Env::default(), 1)
    }

    pub(crate) fn number(&mut self, datum: &'a Setting<'a>) -> Option<Value> {
        let pick = |value: &Value| value.as_number().map(|_| value.clone());
        self.setting(datum, &Env::default(), "a number", pick)
    }

    pub(crate) fn between(
        &mut self,
        datum: &'a Setting<'a>,
        range: RangeInclusive<f64>,
    ) -> Option<f64> {
        let (least, most) = (range.start(), range.end());
        let wanted = format_args!("a number from {least} to {most}");
        let pick = |value: &Value| value.as_number().filter(|number| range.contains(number));
        self.setting(datum, &Env::default(), wanted, pick)
    }

    pub(crate) fn dollars(&mut self, datum: &'a Setting<'a>) -> Option<Usd> {
        let pick = |value: &Value| Usd::from_dollars(value.as_number()?);
        self.setting(datum, &Env::default(), "an amount in dollars, such as `0.50`", pick)
    }

    pub(crate) fn millis(&mut self, datum: &'a Setting<'a>) -> Option<u64> {
        self.millis_in(datum, &Env::default())
    }

    pub(crate) fn millis_in(&mut self, datum: &'a Setting<'a>, env: &Env<'a>) -> Option<u64> {
        let pick = |value: &Value| u64::try_from(value.as_int()?).ok().filter(|time| *time > 0);
        self.setting(datum, env, "a duration above zero, such as `30s`", pick)
    }

    /// One of `options`, in any letter case, with `_` for `-`.
    pub(crate) fn choice<T: Copy>(
        &mut self,
        datum: &'a Setting<'a>,
        options: &[(&str, T)],
    ) -> Option<T> {
        fn plain(name: &str) -> impl Iterator<Item = char> {
            name.chars().flat_map(char::to_lowercase).map(|c| if c == '_' { '-' } else { c })
        }
        let is_name = datum.as_name().or(datum.as_keyword()).is_some();
        let word = if is_name { self.word(datum)? } else { String::new() };
        if let Some(option) = options.iter().find(|option| plain(option.0).eq(plain(&word))) {
            return Some(option.1);
        }
        let names: Vec<&str> = options.iter().map(|option| option.0).collect();
        match nearest(&word, names.iter().copied()) {
            Some(meant) => self.refuse(invalid_value::misspelt_choice(datum, &names, meant)),
            None => self.invalid(datum, &format!("one of {}", names.join(", "))),
        }
    }

    /// The entries of `((name value) …)`, or of a `#hash`.
    pub(crate) fn pairs(&mut self, list: &Setting<'a>) -> Vec<(&'a Setting<'a>, &'a Setting<'a>)> {
        self.items(list).iter().filter_map(|item| self.shaped(item.pair())).collect()
    }
}
