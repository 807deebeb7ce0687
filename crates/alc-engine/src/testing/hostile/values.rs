//! Makes up values of a type: the shape here, and each string and number in [`super::scalars`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use alc_ir::{Constraint, FILE_KEY, Presence, Type, Value};

use super::clues::{Clues, mentions, scalars};
use super::plan::Plan;
use super::scalars::Pick;

/// How many parts of one value are made, in all tries.
const MOST_PARTS: u32 = 20_000;
/// How often a value is made before its type's constraints are given up on.
pub(super) const TRIES: u32 = 60;
/// From this depth on, a value is as small as its type allows.
const SMALL_DEPTH: u32 = 5;
const MOST_DEPTH: u32 = 40;
/// A PNG of one pixel.
const IMAGE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

/// Where a part of a value stands.
#[derive(Clone)]
pub(super) struct Place<'a> {
    /// Names its choices in the plan, such as `refund.amount`.
    pub(super) choice: String,
    /// The nearest field around it.
    pub(super) field: &'a str,
    /// It is an argument of a tool, and so has gates to pass.
    pub(super) is_argument: bool,
    depth: u32,
    is_in_list: bool,
}

impl<'a> Place<'a> {
    fn within(&self, field: &'a str) -> Place<'a> {
        let choice = format!("{}.{field}", self.choice);
        Place { choice, field, depth: self.depth + 1, ..*self }
    }

    fn item(&self) -> Place<'a> {
        let choice = format!("{}[]", self.choice);
        Place { choice, depth: self.depth + 1, is_in_list: true, ..*self }
    }
}

/// Every value of one run comes from here.
pub(super) struct Inventor {
    pub(super) plan: Plan,
    pub(super) clues: Arc<Clues>,
    pub(super) rng: fastrand::Rng,
    /// The values so far, by their source and their field.
    pub(super) seen: BTreeMap<(String, String), Vec<Value>>,
    /// How each scalar is picked in this run, and how often it has been.
    pub(super) picks: HashMap<String, (Pick, usize)>,
    /// The plan's choices broke a constraint, so chance chooses.
    pub(super) is_guessing: bool,
    parts_left: u32,
    /// What no value of the right type was found for.
    pub(super) unmade: BTreeSet<String>,
}

pub(super) fn constraints(ty: &Type) -> Vec<&Constraint> {
    match ty {
        Type::Refined(it) => it.constraints.iter().chain(constraints(&it.base)).collect(),
        Type::Recursive(knot) => constraints(knot.unfolded()),
        _ => Vec::new(),
    }
}

/// The least and the greatest length of a string or a list.
pub(super) fn lengths(ty: &Type) -> (u64, u64) {
    constraints(ty).into_iter().fold((0, u64::MAX), |(least, most), it| match it {
        Constraint::MinLength(min) => (least.max(*min), most),
        Constraint::MaxLength(max) => (least, most.min(*max)),
        _ => (least, most),
    })
}

impl Inventor {
    pub(super) fn new(plan: Plan, clues: Arc<Clues>, rng: fastrand::Rng) -> Inventor {
        let constants = (("program".to_owned(), String::new()), clues.constants.clone());
        Inventor {
            plan,
            clues,
            rng,
            seen: [constants].into(),
            picks: HashMap::new(),
            is_guessing: false,
            parts_left: 0,
            unmade: BTreeSet::new(),
        }
    }

    /// Lets later values repeat the parts of this one.
    pub(super) fn see(&mut self, source: &str, value: &Value) {
        for (field, value) in scalars("", value) {
            let mut add = |field: &str, value| {
                self.seen.entry((source.to_owned(), field.to_owned())).or_default().push(value);
            };
            add(field, value.clone());
            let sentence = value.as_str().filter(|text| text.contains(' '));
            sentence.into_iter().flat_map(mentions).for_each(|word| add("(its words)", word));
        }
    }

    pub(super) fn arguments(&mut self, tool: &str, ty: &Type) -> Option<Value> {
        let made = self.whole(tool, true, ty);
        self.unmade.extend(made.is_none().then(|| format!("the arguments of `{tool}`")));
        made
    }

    /// `what` is such as "the input".
    pub(super) fn invent(&mut self, what: &str, ty: &Type) -> Option<Value> {
        let made = self.whole(what, false, ty);
        self.unmade.extend(made.is_none().then(|| what.to_owned()));
        made
    }

    fn whole(&mut self, choice: &str, is_argument: bool, ty: &Type) -> Option<Value> {
        self.parts_left = MOST_PARTS;
        let choice = choice.to_owned();
        let place = Place { choice, field: "", is_argument, depth: 0, is_in_list: false };
        ty.conform(&self.part(ty, &place)?).ok()
    }

    pub(super) fn choose(&mut self, choice: &str, options: usize) -> usize {
        let planned = self.plan.choose(choice, options);
        if self.is_guessing { self.rng.usize(..options) } else { planned }
    }

    fn part(&mut self, ty: &Type, place: &Place<'_>) -> Option<Value> {
        self.parts_left = self.parts_left.checked_sub(1).filter(|_| place.depth < MOST_DEPTH)?;
        let (was_guessing, is_constrained) = (self.is_guessing, !constraints(ty).is_empty());
        let may_miss = is_constrained || matches!(ty.bare(), Type::Union(_));
        let made = (0..if may_miss { TRIES } else { 1 }).find_map(|tries| {
            self.is_guessing |= tries > 0;
            self.shape(ty, place).filter(|value| !is_constrained || ty.conform(value).is_ok())
        });
        self.is_guessing = was_guessing;
        made
    }

    fn shape(&mut self, ty: &Type, place: &Place<'_>) -> Option<Value> {
        let is_deep = place.depth >= SMALL_DEPTH;
        match ty.bare() {
            Type::Optional(inner) => {
                let is_absent = is_deep || self.choose(&format!("{}?", place.choice), 2) == 1;
                Some(if is_absent { None } else { self.part(inner, place) }.into())
            }
            Type::Record { fields, .. } => {
                let mut made = Vec::new();
                for field in fields.iter() {
                    let place = place.within(&field.name);
                    let is_left_out = field.presence == Presence::Omissible
                        && (is_deep || self.choose(&format!("{}-", place.choice), 2) == 1);
                    match if is_left_out { None } else { self.part(&field.ty, &place) } {
                        Some(value) => made.push((field.name.as_str(), value)),
                        None if field.is_required() => return None,
                        None => {}
                    }
                }
                Some(Value::record(made))
            }
            Type::Union(union) => {
                let recurs = |ty: &Type| ty.has(&mut |part| matches!(part, Type::Recursive(_)));
                let case = match union.cases.iter().find(|case| is_deep && !recurs(&case.ty)) {
                    Some(case) => case,
                    None if is_deep => self.rng.choice(&union.cases)?,
                    None => {
                        union.cases.get(self.choose(&place.choice, union.cases.len().max(1)))?
                    }
                };
                let fields = self.part(&case.ty, &place.within(&case.name))?;
                Some(fields.as_record()?.with([(union.tag.as_str(), case.name.as_str().into())]))
            }
            Type::List(item) => {
                let length = self.length(ty, place);
                let items = (0..length).map(|_| self.part(item, &place.item()));
                items.collect::<Option<Vec<_>>>().map(Value::list)
            }
            Type::Tuple(types) => {
                let items = types.iter().enumerate().map(|(index, ty)| {
                    let choice = format!("{}[{index}]", place.choice);
                    self.part(ty, &Place { choice, depth: place.depth + 1, ..*place })
                });
                items.collect::<Option<Vec<_>>>().map(Value::list)
            }
            Type::Map(_) | Type::Dict if is_deep => Some(Value::empty_record()),
            Type::Map(item) => Some(Value::record([("key", self.part(item, &place.item())?)])),
            Type::Dict => Some(Value::record([("key", self.part(&Type::String, &place.item())?)])),
            Type::Image | Type::File => {
                let file = [("name", "pixel.png"), ("media_type", "image/png"), ("base64", IMAGE)];
                let file = Value::record(file.map(|(name, text)| (name, text.into())));
                Some(Value::record([(FILE_KEY, file)]))
            }
            Type::Any if !is_deep => {
                let clues = self.clues.clone();
                let index = self.choose(&format!("{}*", place.choice), clues.shapes.len() + 1);
                match index.checked_sub(1) {
                    Some(index) => self.part(&clues.shapes[index], &place.item()),
                    None => self.scalar(ty, place),
                }
            }
            _ => self.scalar(ty, place),
        }
    }

    fn length(&mut self, ty: &Type, place: &Place<'_>) -> u64 {
        let (least, most) = lengths(ty);
        if place.depth >= SMALL_DEPTH {
            return least;
        }
        // A program's loops are fed to the full. A list longer than one's `:max` would fail it.
        let is_for_a_loop = !place.is_argument && !place.is_in_list;
        let full = self.clues.lengths.iter().copied().filter(|_| is_for_a_loop);
        let options = Vec::from_iter(full.chain([2, 1, 0, 5]));
        options[self.choose(&format!("{}#", place.choice), options.len())].min(most).max(least)
    }
}
