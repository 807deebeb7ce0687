//! What a test of a call's arguments says of their size, when it holds and when it does not.

use std::collections::{BTreeMap, HashMap};

use crate::{Expr, ExprId, FnId, Prim, Program, Quantity, Slot, Type, Value};

/// Calls can double the work at each level, so a test that takes more steps says nothing more.
const MOST_STEPS: u32 = 20_000;

/// The most that each of these arguments can be. `None` if the case cannot arise.
pub(super) type Ceilings = Option<BTreeMap<String, Quantity>>;

pub(super) fn both(a: &Ceilings, b: &Ceilings) -> Ceilings {
    let mut all = a.clone()?;
    for (name, most) in b.as_ref()? {
        all.entry(name.clone()).and_modify(|own| *own = (*own).min(*most)).or_insert(*most);
    }
    Some(all)
}

fn either(a: Ceilings, b: Ceilings) -> Ceilings {
    match (a, b) {
        (Some(a), Some(b)) => Some(BTreeMap::from_iter(
            a.into_iter()
                .filter_map(|(name, own)| Some((own.max(*b.get(&name)?), name)))
                .map(|it| (it.1, it.0)),
        )),
        (a, b) => a.or(b),
    }
}

#[derive(Clone, Default)]
enum Known {
    #[default]
    Nothing,
    Args,
    /// Its value, wherever it is given.
    Argument(String),
    IsAbsent(String),
    Constant(Value),
    /// If it is false, and if it is true.
    Test([Ceilings; 2]),
}

impl Known {
    fn cases(self) -> [Ceilings; 2] {
        let any = || Some(BTreeMap::new());
        match self {
            Known::Test(cases) => cases,
            Known::Constant(Value::Bool(truth)) => {
                [any().filter(|_| !truth), any().filter(|_| truth)]
            }
            Known::IsAbsent(name) => [any(), Some([(name, Quantity::ZERO)].into())],
            _ => [any(), any()],
        }
    }
}

struct Reading<'p> {
    program: &'p Program,
    input: &'p Type,
    steps_left: u32,
}

/// If the test gives false, and if it gives true.
pub(super) fn of_test(program: &Program, test: FnId, input: &Type) -> [Ceilings; 2] {
    Reading { program, input, steps_left: MOST_STEPS }.call(test, vec![Known::Args]).cases()
}

impl Reading<'_> {
    fn call(&mut self, function: FnId, args: Vec<Known>) -> Known {
        self.value(self.program[function].body, &mut (0..).map(Slot).zip(args).collect())
    }

    fn value(&mut self, id: ExprId, slots: &mut HashMap<Slot, Known>) -> Known {
        let Some(left) = self.steps_left.checked_sub(1) else { return Known::Nothing };
        self.steps_left = left;
        stacker::maybe_grow(128 << 10, 4 << 20, || self.node(id, slots))
    }

    fn node(&mut self, id: ExprId, slots: &mut HashMap<Slot, Known>) -> Known {
        let expr = &self.program[id].expr;
        let mut parts = |this: &mut Self| {
            Vec::from_iter(expr.children().into_iter().map(|child| this.value(child, slots)))
        };
        match expr {
            Expr::Const(value) => Known::Constant(value.clone()),
            Expr::Local(slot) => slots.get(slot).cloned().unwrap_or_default(),
            Expr::Cast { value, .. } => self.value(*value, slots),
            Expr::Let { bindings, body } => {
                for (slot, value) in bindings {
                    let value = self.value(*value, slots);
                    slots.insert(*slot, value);
                }
                self.value(*body, slots)
            }
            Expr::Get { record, field } => match self.value(*record, slots) {
                Known::Args => Known::Argument(field.clone()),
                _ => Known::Nothing,
            },
            Expr::Call { function, .. } => {
                let args = parts(self);
                self.call(*function, args)
            }
            Expr::Prim { op, .. } => {
                let args = parts(self);
                self.prim(*op, &args)
            }
            Expr::If { test, then, otherwise } => {
                match [test, then, otherwise].map(|part| self.value(*part, slots)) {
                    // `(or-else amount 0)`
                    [Known::IsAbsent(absent), _, Known::Argument(name)] if absent == name => {
                        Known::Argument(name)
                    }
                    parts => {
                        let [test, then, otherwise] = parts.map(Known::cases);
                        Known::Test([0, 1].map(|case| {
                            either(both(&test[1], &then[case]), both(&test[0], &otherwise[case]))
                        }))
                    }
                }
            }
            _ => Known::Nothing,
        }
    }

    fn prim(&self, op: Prim, args: &[Known]) -> Known {
        let nothing = || Some(BTreeMap::new());
        let compared = |a: &Known, b: &Known| match op {
            Prim::Less => [self.below(b, a, false), self.below(a, b, true)],
            Prim::LessOrEqual => [self.below(b, a, true), self.below(a, b, false)],
            Prim::Greater => [self.below(a, b, false), self.below(b, a, true)],
            Prim::GreaterOrEqual => [self.below(a, b, true), self.below(b, a, false)],
            Prim::Equal => [nothing(), both(&self.below(a, b, false), &self.below(b, a, false))],
            _ => [nothing(), nothing()],
        };
        match (op, args) {
            (Prim::Lookup, [Known::Args, Known::Constant(Value::Str(name))]) => {
                Known::Argument(name.to_string())
            }
            (Prim::IsNull, [Known::Argument(name)]) => Known::IsAbsent(name.clone()),
            (Prim::Not, [test]) => {
                let [no, yes] = test.clone().cases();
                Known::Test([yes, no])
            }
            _ => {
                let pairs = args.windows(2).map(|pair| compared(&pair[0], &pair[1]));
                let chain = pairs.reduce(|[no, yes], next| {
                    let [next_no, next_yes] = next;
                    [either(no, next_no), both(&yes, &next_yes)]
                });
                chain.map(Known::Test).unwrap_or_default()
            }
        }
    }

    /// What follows if `small` is below `large`, or no more than it.
    fn below(&self, small: &Known, large: &Known, is_strict: bool) -> Ceilings {
        let (Known::Argument(name), Known::Constant(most)) = (small, large) else {
            return Some(BTreeMap::new());
        };
        let is_int = self.input.field(name).is_some_and(|it| *it.ty.present() == Type::Int);
        let most = most.as_number().map(|_| Quantity::at_least(most).unwrap_or_default());
        let most = most.map(|most| match is_int {
            true if most != Quantity::UNLIMITED => (most - Quantity(is_strict.into())).floor(),
            _ => most,
        });
        Some(most.map(|most| (name.clone(), most)).into_iter().collect())
    }
}
