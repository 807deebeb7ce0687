//! Fills a template with what a pattern matched.

use alc_syntax::{Datum, Kind};

use super::matching::is_ellipsis;
use super::run::{Outcome, Run, Value, Variable};
use crate::expand::code::items;

/// A variable that a `...` steps through.
struct Driver {
    variable: Variable,
    column: Datum,
    /// How many of its levels the `...` within the template leave over.
    spare: usize,
}

impl Run<'_, '_> {
    /// Unless `is_live`, as within `(... template)`, `...`, `compute` and `splice` are only words.
    pub(super) fn fill(&mut self, template: &Datum, is_live: bool) -> Outcome {
        self.spend(1)?;
        let kind = match &template.kind {
            Kind::Symbol(symbol) => {
                match self.lookup(symbol)?.map(|at| &self.variables[at].value) {
                    Some(Value::Data(datum)) => return Ok(datum.clone()),
                    _ => self.marked(symbol),
                }
            }
            Kind::List(parts) => match template.as_form().filter(|_| is_live) {
                Some(("...", [escaped])) => return self.fill(escaped, false),
                Some(("compute", [expression])) => return self.data(expression),
                Some(("syntax-error", _)) => return self.data(template),
                _ => Kind::List(self.scoped(|run| run.fill_all(parts, is_live))?.into()),
            },
            Kind::Quote(quoted) => Kind::Quote(self.fill(quoted, is_live)?.into()),
            Kind::Pair(pair) => Kind::Pair(self.fill_pair(pair, is_live)?.into()),
            Kind::Hash(entries) => Kind::Hash(
                entries
                    .iter()
                    .map(|entry| self.fill_pair(entry, is_live))
                    .collect::<Outcome<_>>()?,
            ),
            other => other.clone(),
        };
        Ok(self.code(template).datum(kind))
    }

    fn fill_pair(&mut self, pair: &(Datum, Datum), is_live: bool) -> Outcome<(Datum, Datum)> {
        Ok((self.fill(&pair.0, is_live)?, self.fill(&pair.1, is_live)?))
    }

    pub(super) fn fill_all(&mut self, mut rest: &[Datum], is_live: bool) -> Outcome<Vec<Datum>> {
        let mut filled = Vec::with_capacity(rest.len());
        while let Some(template) = rest.split_off_first() {
            if is_live {
                let repeats = rest.iter().take_while(|next| is_ellipsis(next)).count();
                rest = &rest[repeats..];
                self.fill_repeated(template, repeats, &mut filled)?;
            } else {
                filled.push(self.fill(template, false)?);
            }
        }
        Ok(filled)
    }

    fn fill_repeated(
        &mut self,
        template: &Datum,
        repeats: usize,
        filled: &mut Vec<Datum>,
    ) -> Outcome<()> {
        if repeats == 0 {
            match template.as_form() {
                Some(("splice", [expression])) => filled.extend(self.list(expression)?),
                _ => filled.push(self.fill(template, true)?),
            }
            return Ok(());
        }
        if repeats == 1 && template.as_symbol().is_some() {
            let value = self.fill(template, true)?;
            if let Some(all) = value.as_list() {
                filled.extend_from_slice(all);
                return self.spend(all.len());
            }
        }
        let drivers = self.find_drivers(template, repeats - 1)?;
        let Some(length) = drivers.first().map(|Driver { column, .. }| items(column).len()) else {
            return Err(self.fail(template, "nothing in this template was matched under `...`"));
        };
        if drivers.iter().any(|Driver { column, .. }| items(column).len() != length) {
            return Err(self.fail(template, "the lists under this `...` differ in length"));
        }
        (0..length).try_for_each(|index| {
            self.spend(drivers.len())?;
            self.scoped(|run| {
                run.variables.extend(drivers.iter().map(|Driver { variable, column, .. }| {
                    Variable {
                        symbol: variable.symbol.clone(),
                        value: Value::Data(items(column)[index].clone()),
                        repeats: variable.repeats - 1,
                    }
                }));
                run.fill_repeated(template, repeats - 1, filled)
            })
        })
    }

    /// The variables that a `...` around `template` would step through, when `inner` more follow
    /// the template. Those have first claim on the most repeated variables.
    fn find_drivers(&mut self, template: &Datum, inner: usize) -> Outcome<Vec<Driver>> {
        self.spend(1)?;
        let mut found = Vec::new();
        match &template.kind {
            Kind::Symbol(symbol) => {
                if let Some(variable) = self.lookup(symbol)?.map(|at| &self.variables[at])
                    && let Value::Data(column) = &variable.value
                {
                    let (variable, column) = (variable.clone(), column.clone());
                    found.push(Driver { spare: variable.repeats, variable, column });
                }
            }
            Kind::List(parts) => {
                let mut repeats = 0;
                for part in parts.iter().rev() {
                    if is_ellipsis(part) {
                        repeats += 1;
                    } else {
                        found.extend(self.find_drivers(part, std::mem::take(&mut repeats))?);
                    }
                }
            }
            Kind::Quote(quoted) => found = self.find_drivers(quoted, 0)?,
            Kind::Pair(pair) => {
                found = self.find_drivers(&pair.0, 0)?;
                found.extend(self.find_drivers(&pair.1, 0)?);
            }
            _ => {}
        }
        self.spend(found.len())?;
        let most = found.iter().map(|driver| driver.spare).max().unwrap_or(0).saturating_sub(inner);
        found.retain_mut(|driver| {
            driver.spare = driver.spare.min(most);
            driver.spare > 0
        });
        Ok(found)
    }
}
