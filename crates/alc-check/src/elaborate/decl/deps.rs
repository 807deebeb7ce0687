//! `:deps`. A run has one record of them, so a field has one type throughout a program.

use alc_ir::{Expr, ExprId, FnId, Piece, Value};
use alc_syntax::Span;

use super::workers::defined_workers;
use crate::checked::summary::{Few, MAX_FEW, bottom_up};
use crate::diagnostics::{invalid_value, limit_exceeded, type_mismatch};
use crate::elaborate::checker::Checker;
use crate::tree::{Keys, Setting};
use crate::types::Ty;

fn dep_of(piece: &Piece) -> Option<&str> {
    if let Piece::Dep(name) = piece { Some(name) } else { None }
}

impl<'a> Checker<'a> {
    /// Finds the `:deps` of a definition and of its workers, before any tool asks for one.
    pub(super) fn declare_deps(&mut self, keys: &Keys<'a>) {
        self.read(keys, "deps", Self::deps);
        defined_workers(keys).for_each(|(_, keys)| self.declare_deps(keys));
    }

    /// The indices of the fields that `datum` declares.
    pub(super) fn deps(&mut self, datum: &'a Setting<'a>) -> Option<Vec<usize>> {
        let ty = self.deps_type(datum.ty());
        if !matches!(ty, Ty::Record(_) | Ty::Unknown) {
            return self.invalid(datum, "a list of fields: `((name type) …)`");
        }
        let mut indices = Vec::new();
        for field in ty.fields() {
            let index = self.dep_index(&field.name).unwrap_or(self.out.deps.len());
            match self.out.deps.get(index) {
                None if index == MAX_FEW => {
                    return self.refuse(limit_exceeded::too_many_deps(datum.span));
                }
                None if field.may_be_absent() => self.out.deps.push((field.plain(), datum.span)),
                None => self.out.deps.push((field.clone(), datum.span)),
                Some((first, _))
                    if (first.ty == field.ty && first.default == field.default)
                        || field.ty == Ty::Unknown =>
                {
                    self.out.deps[index].0.untrusted |= field.untrusted;
                    self.out.deps[index].0.private |= field.private;
                }
                Some((first, at)) => {
                    self.report(type_mismatch::deps(field, datum.span, &first.ty, *at))
                }
            }
            indices.push(index);
        }
        Some(indices)
    }

    fn dep_index(&self, name: &str) -> Option<usize> {
        self.out.deps.iter().position(|dep| &*dep.0.name == name)
    }

    pub(super) fn has_dep(&self, name: &str) -> bool {
        self.dep_index(name).is_some()
    }

    pub(crate) fn is_secret_dep(&self, name: &str) -> bool {
        self.out.program.secret_deps.iter().any(|secret| secret == name)
    }

    /// The type of a dep that the program reads, which a journal may then come to hold.
    pub(crate) fn dep(&mut self, name: &str, at: Span) -> Option<Ty> {
        if self.is_secret_dep(name) {
            return self.refuse(invalid_value::misplaced_secret(at));
        }
        if let Some(index) = self.dep_index(name) {
            return Some(self.out.deps[index].0.ty.clone());
        }
        let known = self.out.deps.iter().map(|dep| &*dep.0.name);
        let hint = format!("declare it on the agent or workflow: `:deps (({name} string))`");
        self.refuse(self.unknown("dep", name, at, known).hint(hint))
    }

    /// The deps that a node itself declares or reads.
    fn own_deps(&self, id: ExprId, expr: &Expr, earlier: &[Few<usize>]) -> Vec<usize> {
        let program = &self.out.program;
        let mut own = self.declared_deps.get(&id).cloned().unwrap_or_default();
        let rules = program
            .harness_of(expr)
            .iter()
            .flat_map(|id| &program[*id].constrain.rules)
            .collect::<Vec<_>>();
        for formula in rules.into_iter().flat_map(alc_ir::Rule::formulas) {
            if let alc_ir::Formula::Dep(name) = formula {
                own.extend(self.dep_index(name));
            }
        }
        let tools = match expr {
            Expr::Get { record, field } if matches!(program[*record].expr, Expr::Deps) => {
                own.extend(self.dep_index(field));
                &[][..]
            }
            Expr::Tool { tool, .. } => std::slice::from_ref(tool),
            Expr::Agent { agent, .. } => {
                let scope = program[*agent].context.memory.as_ref().and_then(|m| m.scope.as_ref());
                if let Some(alc_ir::MemoryScope::Dep(name)) = scope {
                    own.extend(self.dep_index(name));
                }
                // Not every import has a stand-in.
                for server in &program[*agent].servers {
                    let pieces = server.headers.iter().flat_map(|header| &header.1.0);
                    let names = pieces
                        .filter_map(dep_of)
                        .chain(server.fixed.iter().flat_map(alc_ir::Fixed::deps));
                    own.extend(names.filter_map(|name| self.dep_index(name)));
                }
                &program[*agent].tools
            }
            _ => &[],
        };
        for tool in tools.iter().flat_map(|tool| [Some(*tool), program[*tool].compensate]).flatten()
        {
            let pieces = program[tool].templates().into_iter().flat_map(|template| &template.0);
            own.extend(pieces.filter_map(dep_of).filter_map(|name| self.dep_index(name)));
            let fixed = program[tool].fixed.iter().flat_map(alc_ir::Fixed::deps);
            own.extend(fixed.filter_map(|name| self.dep_index(name)));
            let body = program[tool].function().map(|function| program[function].body);
            own.extend(
                body.and_then(|body| earlier.get(body.index())).into_iter().flat_map(Few::keys),
            );
        }
        own
    }

    /// Gives each entry point the deps that it can reach, and holds each test to its own.
    pub(super) fn fill_deps(&mut self) {
        // A compensation may be defined after its tool, so its body is known only to a second pass.
        let passes = match (self.out.deps.is_empty(), self.tools.compensations.is_empty()) {
            (true, _) => 0,
            (_, no_compensations) => 2 - usize::from(no_compensations),
        };
        let needs = (0..passes).fold(Vec::new(), |earlier, _| {
            bottom_up(&self.out.program, |id, expr, below| {
                Few::union(below).with(self.own_deps(id, expr, &earlier), id)
            })
        });
        let of = |c: &Self, function: FnId| {
            let needs =
                needs.get(c.out.program[function].body.index()).into_iter().flat_map(Few::keys);
            Ty::record(needs.map(|index| c.out.deps[index].0.clone())).lower()
        };
        for index in 0..self.out.program.entries.len() {
            self.out.program.entries[index].deps =
                of(self, self.out.program.entries[index].function);
        }
        let mut evals = std::mem::take(&mut self.out.program.evals);
        for entry in evals.iter_mut().flat_map(|eval| [&mut eval.run, &mut eval.score]) {
            entry.deps = of(self, entry.function);
        }
        self.out.program.evals = evals;
        for index in 0..self.out.program.tests.len() {
            let test = &self.out.program.tests[index];
            match of(self, test.run).conform(&test.deps) {
                Ok(deps) => self.out.program.tests[index].deps = deps,
                Err(_) if test.deps == Value::Null => {}
                Err(why) => self.report(invalid_value::test_deps(self.out.test_spans[index], &why)),
            }
        }
    }
}
