//! The strings, numbers and dates that are worth trying in a field, the most promising first.

use alc_ir::{Constraint, Quantity, Type, Value};

use super::pattern;
use super::values::{Inventor, Place, TRIES, constraints, lengths};

/// What a number is pushed to when nothing seems to limit it.
pub(super) const EXTREME: i64 = 1_000_000_000;
const CENT: Quantity = Quantity(Quantity::ONE.0 / 100);
/// How many of the program's constants, and of the fields seen, are options for one field.
const MOST_STRAYS: usize = 16;
const LONGEST_TEXT: u64 = 1 << 20;

#[derive(Clone, PartialEq)]
pub(super) enum Pick {
    Always(Value),
    /// Another value each time.
    Fresh,
    /// Each value in turn that a field of a source has had.
    Seen((String, String)),
}

/// The least and the greatest value.
pub(super) fn bounds(ty: &Type) -> [Option<&Value>; 2] {
    let all = constraints(ty).into_iter();
    all.fold([None, None], |[least, most], constraint| match constraint {
        Constraint::Min(min) => [least.or(Some(min)), most],
        Constraint::Max(max) => [least, most.or(Some(max))],
        _ => [least, most],
    })
}

/// A threshold, and the nearest value under it that the type is likely to have.
fn at_and_under(threshold: Quantity, ty: &Type) -> [Value; 2] {
    let under = (threshold - CENT).to_value();
    let under = ty.conform(&under).unwrap_or_else(|_| (threshold - CENT).floor().to_value());
    [threshold.to_value(), under]
}

impl Inventor {
    pub(super) fn scalar(&mut self, ty: &Type, place: &Place<'_>) -> Option<Value> {
        let known = self.picks.get(&place.choice).cloned();
        let (mut pick, uses) = known.unwrap_or_else(|| {
            let mut options = self.options(ty, place);
            (options.swap_remove(self.plan.choose(&place.choice, options.len())), 0)
        });
        self.picks.insert(place.choice.clone(), (pick.clone(), uses + 1));
        if self.is_guessing {
            let options = self.options(ty, place);
            pick = self.rng.choice(options)?;
        }
        let picked = match pick {
            Pick::Always(value) => Some(value),
            Pick::Seen(key) => self.seen.get(&key).and_then(|values| {
                let (earlier, later) = values.split_at(uses % values.len());
                later.iter().chain(earlier).find_map(|value| ty.conform(value).ok())
            }),
            Pick::Fresh => None,
        };
        picked.or_else(|| {
            (0..TRIES).find_map(|tries| ty.conform(&self.fresh(ty, place, uses, tries)?).ok())
        })
    }

    /// There is at least one.
    fn options(&self, ty: &Type, place: &Place<'_>) -> Vec<Pick> {
        let fitting = |values: &[Value]| {
            Vec::from_iter(values.iter().filter_map(|it| ty.conform(it).ok()).map(Pick::Always))
        };
        let seen = self.seen.iter().filter(|it| it.1.iter().any(|value| ty.conform(value).is_ok()));
        let (linked, strays): (Vec<_>, Vec<_>) =
            seen.map(|it| it.0).partition(|(source, field)| {
                self.clues.are_linked(place.field, field)
                    || self.clues.may_come_from(place.field, source)
            });
        let [linked, strays] = [linked, strays].map(|mut keys| {
            keys.sort_by_key(|(_, field)| field != place.field);
            Vec::from_iter(keys.into_iter().take(MOST_STRAYS).cloned().map(Pick::Seen))
        });
        let compared = fitting(self.clues.compared_with(place.field));
        let mut constants = fitting(&self.clues.constants);
        constants.truncate(MOST_STRAYS);
        let fresh = vec![Pick::Fresh];
        let groups = match ty.bare() {
            Type::Bool => vec![fitting(&[true.into(), false.into()]), linked, fresh],
            Type::Enum { cases, .. } => {
                let cases = Vec::from_iter(cases.iter().map(|case| case.as_str().into()));
                vec![linked, compared, fitting(&cases), fresh]
            }
            Type::Int | Type::Number | Type::Decimal => {
                let [least, most] = bounds(ty).map(|it| fitting(it.cloned().as_slice()));
                let [small, extreme] = [&[1, 0, -1][..], &[EXTREME]]
                    .map(|ints| fitting(&Vec::from_iter(ints.iter().copied().map(Value::Int))));
                let pressed = self.plan.aim.argument().filter(|argument| {
                    *argument == place.field || self.clues.are_linked(argument, place.field)
                });
                let near = fitting(&self.thresholds(ty, place.field, pressed));
                let mut groups = match pressed {
                    Some(_) => vec![near, most, linked, extreme, fresh, small, least],
                    None if place.is_argument && !compared.is_empty() => {
                        vec![small, least, linked, near, fresh, most, extreme]
                    }
                    None => vec![linked, compared, fresh, extreme, most, near, small, least],
                };
                let limits = self.clues.limits.iter().take(MOST_STRAYS).map(|it| it.to_value());
                groups.extend([fitting(&Vec::from_iter(limits)), strays, constants]);
                groups
            }
            _ => vec![linked, compared, fresh, strays, constants],
        };
        groups.into_iter().flatten().fold(Vec::new(), |mut options, pick| {
            options.extend((!options.contains(&pick)).then_some(pick));
            options
        })
    }

    /// The numbers that two fields are compared with, from the greatest, and their neighbours.
    fn thresholds(&self, ty: &Type, field: &str, other: Option<&str>) -> Vec<Value> {
        let compared = [field].into_iter().chain(other).flat_map(|it| self.clues.compared_with(it));
        let mut thresholds = Vec::from_iter(compared.filter_map(Quantity::at_least));
        thresholds.sort_by(|a, b| b.cmp(a));
        let (at, under): (Vec<_>, Vec<_>) = (thresholds.iter())
            .filter(|threshold| **threshold > Quantity::ZERO)
            .map(|threshold| at_and_under(*threshold, ty).into())
            .unzip();
        let over = thresholds.iter().map(|threshold| (*threshold + Quantity::ONE).to_value());
        at.into_iter().chain(under).chain(over).collect()
    }

    /// A value that this place has not had, as far as its type has that many.
    fn fresh(&mut self, ty: &Type, place: &Place<'_>, uses: usize, tries: u32) -> Option<Value> {
        let is_lost = tries > 0 || self.is_guessing;
        let count =
            uses as i64 + if is_lost { self.rng.i64(..10_000).rem_euclid(10_000) } else { 0 };
        let date = || {
            format!(
                "{}-{:02}-{:02}",
                2030 + count / 336 % 1000,
                count / 28 % 12 + 1,
                count % 28 + 1
            )
        };
        Some(match ty.bare() {
            Type::Bool => (count % 2 == 0).into(),
            Type::Enum { cases, .. } => {
                cases[count as usize % cases.len().max(1)..].first()?.as_str().into()
            }
            Type::Date => date().into(),
            Type::Datetime => format!("{}T12:00:00Z", date()).into(),
            Type::Int | Type::Number | Type::Decimal => {
                let [least, most] = bounds(ty).map(|bound| bound.and_then(Value::as_number));
                let least = least.unwrap_or(most.map_or(1.0, |most| (most - 999.0).min(1.0)));
                let span =
                    most.map_or(f64::MAX, |most| (most.floor() - least.ceil() + 1.0).max(1.0));
                let least = if least == 0.0 && span > 1.0 { 1.0 } else { least.ceil() };
                Value::number(least + count as f64 % span)?
            }
            _ => self.fresh_text(ty, place.field, count + 1, tries)?.into(),
        })
    }

    fn fresh_text(&mut self, ty: &Type, field: &str, count: i64, tries: u32) -> Option<String> {
        let (least, most) = lengths(ty);
        let patterns = constraints(ty).into_iter().filter_map(|constraint| match constraint {
            Constraint::Pattern(pattern) => Some(pattern),
            _ => None,
        });
        let name = if field.is_empty() { "text" } else { field };
        // After the first, these are the formats that an imported schema most often asks for.
        let text = match (self.rng.choice(Vec::from_iter(patterns)), tries % 5) {
            (Some(pattern), _) => {
                let stretch = if tries.is_multiple_of(2) { 6 } else { self.rng.u32(..40) };
                pattern::example(pattern, stretch, &mut self.rng)?
            }
            (None, 0) if most < name.len() as u64 + 6 => {
                count.to_string().chars().rev().take(most as usize).collect()
            }
            (None, 0) => format!("{name}-{count}"),
            (None, 1) => format!("user{count}@mail.example"),
            (None, 2) => format!("https://site{count}.example/"),
            (None, 3) => format!("00000000-0000-4000-8000-{count:012}"),
            (None, _) => count.to_string(),
        };
        let short_by = least.min(LONGEST_TEXT).saturating_sub(text.chars().count() as u64);
        let filler = text.chars().last().filter(|_| tries % 2 == 1).unwrap_or('x');
        Some(text + &filler.to_string().repeat(short_by as usize))
    }
}
