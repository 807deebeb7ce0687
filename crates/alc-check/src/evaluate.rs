//! Evaluates pure nodes while compiling: prompts, limits and the other constants.

use std::collections::HashMap;

use alc_ir::{Each, Expr, ExprId, PrimError, Slot, Value};

use crate::checker::Checker;

/// Why a node has no value yet.
#[derive(Debug)]
pub(crate) enum Stop {
    /// This node's value is only known in a run.
    Varies(ExprId),
    /// A run would fail here.
    Fails(ExprId, String),
    /// A value is not of the type that a node needs.
    Mistyped(ExprId, String),
    Reported,
    Recur(Vec<Value>),
}

type Outcome<T = Value> = Result<T, Stop>;

#[derive(Default)]
struct Values {
    slots: HashMap<Slot, Value>,
    /// In the function being built, a slot with no value may have a definition.
    outermost: bool,
}

impl Checker<'_> {
    /// The value of a node of the function being built, given the values of some slots.
    pub(crate) fn evaluate(&mut self, id: ExprId, given: &[(Slot, Value)]) -> Outcome {
        self.value(id, &mut Values { slots: given.iter().cloned().collect(), outermost: true })
    }

    fn value(&mut self, id: ExprId, values: &mut Values) -> Outcome {
        if self.facts[id.index()].broken {
            return Err(Stop::Reported);
        }
        let value = crate::deeper(|| self.step(id, values))?;
        let built = matches!(self.program[id].expr, Expr::Prim { .. } | Expr::Cast { .. });
        let steps = if built { 1 + value.bytes() / 64 } else { 1 };
        self.spend(steps, self.span(id)).ok_or(Stop::Reported)?;
        if value.within_limits() {
            Ok(value)
        } else {
            Err(Stop::Fails(id, PrimError::TooLarge.to_string()))
        }
    }

    fn values(&mut self, ids: &[ExprId], values: &mut Values) -> Outcome<Vec<Value>> {
        ids.iter().map(|id| self.value(*id, values)).collect()
    }

    fn holds(&mut self, id: ExprId, values: &mut Values) -> Outcome<bool> {
        self.value(id, values)?.as_bool().ok_or_else(|| Stop::Mistyped(id, "not a bool".into()))
    }

    fn items_of(&mut self, each: &Each, values: &mut Values) -> Outcome<Vec<Value>> {
        match self.value(each.list, values)?.as_list() {
            Some(items) if each.max.is_none_or(|max| items.len() as u64 <= max) => {
                Ok(items.to_vec())
            }
            Some(_) => Err(Stop::Fails(each.list, "the list is longer than `:max`".into())),
            None => Err(Stop::Mistyped(each.list, "not a list".into())),
        }
    }

    fn assign(&mut self, bindings: &[(Slot, ExprId)], values: &mut Values) -> Outcome<()> {
        for (slot, id) in bindings {
            let value = self.value(*id, values)?;
            values.slots.insert(*slot, value);
        }
        Ok(())
    }

    fn step(&mut self, id: ExprId, values: &mut Values) -> Outcome {
        let fails = |why: &str| Stop::Fails(id, why.to_owned());
        Ok(match self.program[id].expr.clone() {
            Expr::Const(value) => value,
            Expr::Local(slot) => {
                if !values.slots.contains_key(&slot) {
                    let known = self.frame.definitions.get(slot.index()).copied().flatten();
                    let definition = known.filter(|_| values.outermost).ok_or(Stop::Varies(id))?;
                    self.assign(&[(slot, definition)], values)?;
                }
                values.slots[&slot].clone()
            }
            Expr::Let { bindings, body } => {
                self.assign(&bindings, values)?;
                self.value(body, values)?
            }
            Expr::Seq(items) => self.values(&items, values)?.pop().unwrap_or_default(),
            Expr::If { test, then, otherwise } => {
                let branch = if self.holds(test, values)? { then } else { otherwise };
                self.value(branch, values)?
            }
            Expr::Route { value, cases, otherwise } => {
                let value = self.value(value, values)?;
                let branch = cases.iter().find(|case| case.0 == value).map(|case| case.1);
                let branch = branch.or(otherwise);
                self.value(
                    branch.ok_or_else(|| Stop::Mistyped(id, "no such case".into()))?,
                    values,
                )?
            }
            Expr::List(items) => Value::list(self.values(&items, values)?),
            Expr::Record(fields) => {
                let (names, ids): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
                Value::record(names.into_iter().zip(self.values(&ids, values)?))
            }
            Expr::Get { record, field } => {
                let found = self.value(record, values)?.get(&field).cloned();
                found.ok_or_else(|| Stop::Mistyped(id, format!("there is no field `{field}`")))?
            }
            Expr::Prim { op, args, of_numbers } => op
                .apply_to(&self.values(&args, values)?, of_numbers)
                .map_err(|error| match error {
                    PrimError::WrongType { .. } => Stop::Mistyped(id, error.to_string()),
                    _ => fails(&error.to_string()),
                })?,
            Expr::Cast { value, to } => to
                .conform(&self.value(value, values)?)
                .map_err(|mismatch| Stop::Mistyped(id, mismatch.to_string()))?,
            Expr::Call { function, .. } if self.has_effect(function) => {
                return Err(Stop::Varies(id));
            }
            Expr::Call { function, args } => {
                let slots = (0..).map(Slot).zip(self.values(&args, values)?).collect();
                self.value(self.program[function].body, &mut Values { slots, outermost: false })?
            }
            Expr::Loop { vars, max, body, otherwise } => {
                self.assign(&vars, values)?;
                for _ in 0..max {
                    match self.value(body, values) {
                        Err(Stop::Recur(next)) => {
                            self.spend(1, self.span(id)).ok_or(Stop::Reported)?;
                            values.slots.extend(vars.iter().map(|var| var.0).zip(next));
                        }
                        done => return done,
                    }
                }
                self.value(otherwise.ok_or_else(|| fails("the loop reaches its `:max`"))?, values)?
            }
            Expr::Recur(args) => return Err(Stop::Recur(self.values(&args, values)?)),
            ref walk @ (Expr::Map(ref each) | Expr::Filter(ref each)) => {
                let mut results = Vec::new();
                for item in self.items_of(each, values)? {
                    values.slots.insert(each.item, item.clone());
                    if let Expr::Map(_) = walk {
                        results.push(self.value(each.body, values)?);
                    } else if self.holds(each.body, values)? {
                        results.push(item);
                    }
                }
                Value::list(results)
            }
            Expr::Fold { each, acc, init } => {
                self.assign(&[(acc, init)], values)?;
                for item in self.items_of(&each, values)? {
                    values.slots.insert(each.item, item);
                    self.assign(&[(acc, each.body)], values)?;
                }
                values.slots[&acc].clone()
            }
            Expr::Fail(why) => return Err(fails(&self.value(why, values)?.to_text())),
            _ => return Err(Stop::Varies(id)),
        })
    }
}
