//! Values that depend on which branch ran first: two writes of one key, and comparisons.

use std::sync::Arc;

use alc_ir::{Expr, ExprId, Prim, Slot, Value};
use alc_syntax::Diagnostic;

use crate::checked::Checked;
use crate::checked::summary::{Few, bottom_up};
use crate::diagnostics::concurrent_comparison::{timing_decides, two_writes};
use crate::hash::HashMap;

/// A use of a constant key. The store is none until a `with-memory` around it names one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    writes: bool,
    store: Option<Arc<str>>,
    key: Arc<str>,
}

pub(super) fn check(checked: &Checked, found: &mut Vec<Diagnostic>) {
    let has = |test: fn(&Expr) -> bool| checked.program.nodes.iter().any(|node| test(&node.expr));
    let racy = if has(|expr| matches!(expr, Expr::Remember { .. } | Expr::Forget(_))) {
        memory(checked, found)
    } else {
        HashMap::default()
    };
    if !racy.is_empty() || has(|expr| matches!(expr, Expr::Race(_))) {
        let mut flow = Flow {
            checked,
            found,
            racy,
            summaries: Vec::new(),
            slots: HashMap::default(),
            loops: Vec::new(),
            compared: Vec::new(),
            grew: false,
        };
        (0..checked.program.functions.len()).for_each(|index| flow.function(index));
    }
}

/// Reports keys that two branches write. Gives each `recall` whose value timing decides, with the
/// write that makes it so.
fn memory(checked: &Checked, found: &mut Vec<Diagnostic>) -> HashMap<ExprId, ExprId> {
    let program = &checked.program;
    let text = |id: &ExprId| match &program[*id].expr {
        Expr::Const(Value::Str(text)) => Some(text.clone()),
        _ => None,
    };
    let (mut racy, mut raced_keys) = (HashMap::default(), HashMap::default());
    bottom_up(program, |id, expr, below: &[Few<Access>]| {
        let branches = match expr {
            // An `update` is how branches share a key, so only a plain write can conflict with one.
            Expr::Remember { key, .. }
            | Expr::Forget(key)
            | Expr::Recall(key)
            | Expr::Update { key, .. } => {
                let writes = matches!(expr, Expr::Remember { .. } | Expr::Forget(_));
                return Few::union(below)
                    .with(text(key).map(|key| Access { writes, store: None, key }), id);
            }
            Expr::WithMemory { store, .. } => {
                let maker = checked.maker(id).unwrap_or(id);
                let store = text(store).unwrap_or_else(|| format!("\0{}", maker.0).into());
                return below[1].entries().iter().fold(below[0].clone(), |all, (access, at)| {
                    all.with(
                        [Access {
                            store: access.store.clone().or(Some(store.clone())),
                            ..access.clone()
                        }],
                        *at,
                    )
                });
            }
            Expr::Parallel(_) | Expr::Race(_) => below.to_vec(),
            Expr::Map(each) | Expr::Filter(each) if each.concurrency > 1 => {
                vec![below[1].clone(); 2]
            }
            _ => return Few::union(below),
        };
        let accesses = || {
            branches.iter().enumerate().flat_map(|(branch, few)| {
                few.entries().iter().map(move |(access, at)| (branch, access, *at))
            })
        };
        let mut writers = HashMap::default();
        for (branch, access, at) in accesses().filter(|access| access.1.writes) {
            if let Some((_, first)) = writers.insert((&access.store, &access.key), (branch, at)) {
                let other = (first != at).then(|| checked.span(first));
                found.push(
                    checked.in_owner_of(id, two_writes(&access.key, checked.span(at), other)),
                );
            } else if let Expr::Race(_) = expr {
                raced_keys.insert(access.key.clone(), at);
            }
        }
        for (branch, access, at) in accesses().filter(|access| !access.1.writes) {
            let writer =
                writers.get(&(&access.store, &access.key)).filter(|writer| writer.0 != branch);
            racy.extend(writer.map(|writer| (at, writer.1)));
        }
        Few::union(below)
    });
    // Whether a branch that lost got as far as its write stays unknown after the race.
    for (id, node) in (0..).map(ExprId).zip(&program.nodes) {
        if let Expr::Recall(key) = &node.expr {
            racy.extend(text(key).and_then(|key| Some((id, *raced_keys.get(&key)?))));
        }
    }
    racy
}

/// What a value depends on.
#[derive(Clone, Copy, Default, PartialEq)]
struct Taint {
    /// A `race`, or a write that races with a `recall`.
    timing: Option<ExprId>,
    /// A bit for each parameter of the function; the last stands for all from there on.
    params: u64,
}

impl Taint {
    fn and(self, other: Taint) -> Taint {
        Taint { timing: self.timing.or(other.timing), params: self.params | other.params }
    }

    fn bit(param: usize) -> u64 {
        1 << param.min(63)
    }

    /// Of the arguments that `params` picks.
    fn of(params: u64, args: &[Taint]) -> Taint {
        let picked = args.iter().enumerate().filter(|(index, _)| params & Taint::bit(*index) != 0);
        picked.fold(Taint::default(), |all, (_, arg)| all.and(*arg))
    }
}

struct Flow<'c> {
    checked: &'c Checked,
    found: &'c mut Vec<Diagnostic>,
    racy: HashMap<ExprId, ExprId>,
    /// For each function: its result, and which parameters it compares, where.
    summaries: Vec<(Taint, Vec<(u64, ExprId)>)>,
    slots: HashMap<Slot, Taint>,
    loops: Vec<Vec<Slot>>,
    compared: Vec<(u64, ExprId)>,
    /// Whether a variable that a loop carries round has gained a dependency.
    grew: bool,
}

impl Flow<'_> {
    fn function(&mut self, index: usize) {
        let function = &self.checked.program.functions[index];
        let param =
            |slot: u32| (Slot(slot), Taint { timing: None, params: Taint::bit(slot as usize) });
        self.slots = (0..function.params).map(param).collect();
        let mut result = self.walk(function.body);
        while std::mem::take(&mut self.grew) {
            result = self.walk(function.body);
        }
        self.summaries.push((result, std::mem::take(&mut self.compared)));
    }

    /// Gives whether that told anything new.
    fn assign(&mut self, slot: Slot, taint: Taint) -> bool {
        let known = self.slots.entry(slot).or_default();
        let before = std::mem::replace(known, known.and(taint));
        before != *known
    }

    fn compare(&mut self, taint: Taint, at: ExprId) {
        if let Some(source) = taint.timing {
            let diagnostic = timing_decides(self.checked.span(at), self.checked.span(source));
            self.found.push(self.checked.in_owner_of(source, diagnostic));
        } else if self.compared.iter().fold(taint.params, |new, known| new & !known.0) != 0 {
            self.compared.push((taint.params, at));
        }
    }

    fn walk(&mut self, id: ExprId) -> Taint {
        let expr = &self.checked.program[id].expr;
        if let Expr::Loop { vars, .. } = expr {
            self.loops.push(vars.iter().map(|var| var.0).collect());
        }
        let mut below = Vec::new();
        for (index, child) in expr.children().into_iter().enumerate() {
            let taint = crate::deeper(|| self.walk(child));
            below.push(taint);
            let slot = crate::children::receiver(expr, index);
            let is_new = slot.is_some_and(|slot| self.assign(slot, taint));
            self.grew |= is_new && matches!((expr, index), (Expr::Fold { .. }, 2));
        }
        let all = Taint::of(u64::MAX, &below);
        match expr {
            Expr::Local(slot) => self.slots.get(slot).copied().unwrap_or_default(),
            Expr::Race(_) => Taint { timing: Some(id), ..all },
            Expr::Recall(_) => Taint { timing: self.racy.get(&id).copied(), params: 0 },
            Expr::Let { .. } | Expr::Seq(_) | Expr::Map(_) => below.pop().unwrap_or_default(),
            Expr::Loop { vars, .. } => {
                self.loops.pop();
                Taint::of(u64::MAX, &below[vars.len()..])
            }
            Expr::Recur(_) => {
                for (slot, taint) in self.loops.last().cloned().into_iter().flatten().zip(below) {
                    self.grew |= self.assign(slot, taint);
                }
                Taint::default()
            }
            Expr::Prim {
                op:
                    Prim::Equal | Prim::Less | Prim::LessOrEqual | Prim::Greater | Prim::GreaterOrEqual,
                ..
            } => {
                self.compare(all, id);
                Taint { timing: None, ..all }
            }
            Expr::Call { function, .. } => {
                let (result, compared) =
                    self.summaries.get(function.index()).cloned().unwrap_or_default();
                compared
                    .into_iter()
                    .for_each(|(params, at)| self.compare(Taint::of(params, &below), at));
                Taint { params: 0, ..result }.and(Taint::of(result.params, &below))
            }
            // What a model, a tool or a person gives is a new value.
            Expr::Agent { .. }
            | Expr::Tool { .. }
            | Expr::AskHuman { .. }
            | Expr::Emit { .. }
            | Expr::Fail(_) => Taint::default(),
            _ => all,
        }
    }
}
