//! Reads the values of keys. Each reader reports what it cannot accept, and then gives `None`.

use std::ops::RangeInclusive;

use alc_ir::{Expr, ExprId, Usd, Value};
use alc_syntax::{Datum, Diagnostic, Kind, Span};

use crate::checker::Checker;
use crate::env::Env;
use crate::evaluate::Stop;
use crate::rules::{invalid_value, syntax};
use crate::suggest::nearest;

impl<'a> Checker<'a> {
    pub(crate) fn invalid<T>(&self, datum: &Datum, wanted: &str) -> Option<T> {
        if !matches!(datum.kind, Kind::Error) {
            self.report(invalid_value::expected(datum, wanted));
        }
        None
    }

    /// The one part of a form.
    pub(crate) fn only(&self, items: &'a [Datum], form: Span, usage: &str) -> Option<&'a Datum> {
        match items {
            [only] => Some(only),
            _ => self.misshapen(items, form, usage),
        }
    }

    pub(crate) fn misshapen<T>(&self, parts: &[Datum], form: Span, usage: &str) -> Option<T> {
        if !parts.iter().any(|part| matches!(part.kind, Kind::Error)) {
            self.report(syntax::misshapen(form, usage));
        }
        None
    }

    pub(crate) fn name(&self, datum: &'a Datum) -> Option<&'a str> {
        datum.as_name().filter(|name| !name.is_empty()).or_else(|| self.invalid(datum, "a name"))
    }

    /// A list, which may be quoted.
    pub(crate) fn items(&self, datum: &'a Datum, wanted: &str) -> &'a [Datum] {
        let list = if let Kind::Quote(quoted) = &datum.kind { quoted } else { datum };
        list.as_list().or_else(|| self.invalid(datum, wanted)).unwrap_or_default()
    }

    /// The value of a node that must not vary. `varies` says so, given the place that does.
    pub(crate) fn fixed(
        &mut self,
        id: ExprId,
        varies: impl FnOnce(Span) -> Diagnostic,
    ) -> Option<Value> {
        match self.evaluate(id, &[]) {
            Ok(value) => Some(value),
            Err(Stop::Varies(at)) => match self.program[at].expr {
                Expr::Local(slot) if self.frame.may_inline && slot.0 < self.frame.params => {
                    self.frame.must_inline = true;
                    None
                }
                _ => self.refuse(varies(self.span(at))),
            },
            Err(Stop::Fails(at, why) | Stop::Mistyped(at, why)) => {
                self.refuse(invalid_value::fails(self.span(at), &why))
            }
            Err(Stop::Reported | Stop::Recur(_)) => None,
        }
    }

    pub(crate) fn constant(&mut self, datum: &'a Datum, env: &Env<'a>) -> Option<Value> {
        let id = self.infer(datum, env).id;
        self.fixed(id, |at| invalid_value::not_constant(datum.span, at))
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
        datum: &'a Datum,
        env: &Env<'a>,
        wanted: &str,
        pick: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let is_data = match &datum.kind {
            Kind::List(items) => items.first().is_none_or(|head| head.as_symbol().is_none()),
            Kind::Keyword(_) => true,
            _ => self.is_word(datum, env),
        };
        let value = if is_data { None } else { pick(&self.constant(datum, env)?) };
        value.or_else(|| self.invalid(datum, wanted))
    }

    pub(crate) fn text(&mut self, datum: &'a Datum) -> Option<String> {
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

    pub(crate) fn own_path(&mut self, datum: &'a Datum) -> Option<String> {
        self.text(datum).map(|path| self.seen_from_main(&path, datum))
    }

    /// A string that may be written without its quotes.
    pub(crate) fn word(&mut self, datum: &'a Datum) -> Option<String> {
        self.word_in(datum, &Env::default())
    }

    pub(crate) fn word_in(&mut self, datum: &'a Datum, env: &Env<'a>) -> Option<String> {
        match datum.as_keyword().or(datum.as_name().filter(|_| self.is_word(datum, env))) {
            Some(word) => Some(word.to_owned()),
            None => self.setting(datum, env, "a name", |value| value.as_str().map(str::to_owned)),
        }
    }

    /// A list of strings, or a constant that holds one.
    pub(crate) fn words(&mut self, datum: &'a Datum) -> Option<Vec<String>> {
        const WANTED: &str = "a list of strings";
        if datum.as_symbol().is_none() {
            let items = self.items(datum, WANTED);
            return Some(items.iter().filter_map(|item| self.word(item)).collect());
        }
        self.setting(datum, &Env::default(), WANTED, |value| {
            value.as_list()?.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        })
    }

    pub(crate) fn flag(&mut self, datum: &'a Datum) -> Option<bool> {
        self.setting(datum, &Env::default(), "`#t` or `#f`", Value::as_bool)
    }

    pub(crate) fn whole<T: TryFrom<i64>>(
        &mut self,
        datum: &'a Datum,
        env: &Env<'a>,
        least: i64,
    ) -> Option<T> {
        let wanted = format!("a whole number from {least}");
        let whole =
            self.setting(datum, env, &wanted, |v| v.as_int().filter(|int| *int >= least))?;
        T::try_from(whole).ok().or_else(|| self.invalid(datum, "a smaller number"))
    }

    pub(crate) fn count<T: TryFrom<i64>>(&mut self, datum: &'a Datum) -> Option<T> {
        self.whole(datum, &Env::default(), 0)
    }

    pub(crate) fn positive<T: TryFrom<i64>>(&mut self, datum: &'a Datum) -> Option<T> {
        self.whole(datum, &Env::default(), 1)
    }

    pub(crate) fn between(&mut self, datum: &'a Datum, range: RangeInclusive<f64>) -> Option<f64> {
        let wanted = format!("a number from {} to {}", range.start(), range.end());
        let pick = |value: &Value| value.as_number().filter(|number| range.contains(number));
        self.setting(datum, &Env::default(), &wanted, pick)
    }

    pub(crate) fn dollars(&mut self, datum: &'a Datum) -> Option<Usd> {
        let pick = |value: &Value| Usd::from_dollars(value.as_number()?);
        self.setting(datum, &Env::default(), "an amount in dollars, such as `0.50`", pick)
    }

    pub(crate) fn millis(&mut self, datum: &'a Datum) -> Option<u64> {
        self.millis_in(datum, &Env::default())
    }

    pub(crate) fn millis_in(&mut self, datum: &'a Datum, env: &Env<'a>) -> Option<u64> {
        let pick = |value: &Value| u64::try_from(value.as_int()?).ok().filter(|time| *time > 0);
        self.setting(datum, env, "a duration above zero, such as `30s`", pick)
    }

    /// One of `options`, in any letter case, with `_` for `-`.
    pub(crate) fn choice<T: Copy>(&mut self, datum: &'a Datum, options: &[(&str, T)]) -> Option<T> {
        let plain = |name: &str| name.to_lowercase().replace('_', "-");
        let is_name = datum.as_name().or(datum.as_keyword()).is_some();
        let word = if is_name { self.word(datum)? } else { String::new() };
        if let Some(option) = options.iter().find(|option| plain(option.0) == plain(&word)) {
            return Some(option.1);
        }
        let names: Vec<&str> = options.iter().map(|option| option.0).collect();
        match nearest(&word, names.iter().copied()) {
            Some(meant) => self.refuse(invalid_value::misspelt_choice(datum, &names, meant)),
            None => self.invalid(datum, &format!("one of {}", names.join(", "))),
        }
    }

    /// The entries of `((name value) …)`, or of a `#hash`.
    pub(crate) fn pairs(&self, datum: &'a Datum) -> Vec<(&'a Datum, &'a Datum)> {
        if let Kind::Hash(entries) = &datum.kind {
            return entries.iter().map(|(name, value)| (name, value)).collect();
        }
        let items = self.items(datum, "a list of pairs: `((name value) …)`");
        items.iter().filter_map(|item| self.pair(item)).collect()
    }

    pub(crate) fn pair(&self, datum: &'a Datum) -> Option<(&'a Datum, &'a Datum)> {
        match (&datum.kind, datum.as_list()) {
            (Kind::Pair(pair), _) => Some((&pair.0, &pair.1)),
            (_, Some([name, value])) => Some((name, value)),
            _ => self.invalid(datum, "a pair: `(name value)`"),
        }
    }
}
