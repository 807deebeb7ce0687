//! A program made ready to run. Many runs can share one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Bound, Bounds, Entry, Exposure, Expr, ExprId, Program, ToolId, sha256_hex};

use crate::{Code, Failure};

pub struct Loaded {
    program: Program,
    bundle: Arc<str>,
    hash: String,
    has_channels: bool,
    has_private_values: bool,
    /// The tools whose earlier calls some test looks at.
    recalled: Vec<String>,
    /// By entry point, and by whether its budgets count.
    bounds: Mutex<HashMap<(crate::FnId, bool), (Bound, Bound)>>,
    exposures: Mutex<HashMap<crate::FnId, Exposure>>,
    /// For each node.
    effects: Vec<bool>,
    side_effects: Vec<bool>,
}

impl Loaded {
    pub fn new(program: Program) -> Result<Loaded, Failure> {
        program.validate().map_err(crate::BundleError::Invalid)?;
        let bundle = program.to_bundle();
        Ok(Loaded::of(program, bundle))
    }

    /// With no bundle, for runs whose journals end with them.
    pub fn never_stored(program: Program) -> Result<Loaded, Failure> {
        program.validate().map_err(crate::BundleError::Invalid)?;
        Ok(Loaded::of(program, String::new()))
    }

    pub fn from_bundle(bundle: &str) -> Result<Loaded, Failure> {
        Ok(Loaded::of(Program::from_bundle(bundle.as_bytes())?, bundle.to_owned()))
    }

    fn of(program: Program, bundle: String) -> Loaded {
        let changes = |tool: &ToolId| program[*tool].effect.is_side_effect();
        let side_effects = program.summarise(|expr, below| {
            below.contains(&true)
                || match expr {
                    Expr::Tool { tool, .. } => changes(tool),
                    Expr::Agent { agent, .. } => program[*agent].tools.iter().any(changes),
                    Expr::Remember { .. } | Expr::Update { .. } | Expr::Forget(_) => true,
                    Expr::Channel { .. } => true,
                    _ => false,
                }
        });
        let recalled = program.nodes.iter().filter_map(|node| match &node.expr {
            Expr::Earlier(tool) => Some(tool.clone()),
            _ => None,
        });
        Loaded {
            recalled: Vec::from_iter(std::collections::BTreeSet::from_iter(recalled)),
            has_private_values: program.has_private_values(),
            effects: program.effects(),
            side_effects,
            hash: sha256_hex(&bundle),
            bundle: bundle.into(),
            has_channels: program.nodes.iter().any(|it| matches!(it.expr, Expr::Channel { .. })),
            bounds: Mutex::default(),
            exposures: Mutex::default(),
            program,
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn has_channels(&self) -> bool {
        self.has_channels
    }

    pub fn has_private_values(&self) -> bool {
        self.has_private_values
    }

    pub fn recalled_tools(&self) -> &[String] {
        &self.recalled
    }

    pub fn exposure(&self, entry: &Entry) -> Exposure {
        let mut known = self.exposures.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(entry.function).or_insert_with(|| self.program.exposure(entry.function)).clone()
    }

    pub fn bundle(&self) -> &Arc<str> {
        &self.bundle
    }

    pub fn hash(&self) -> &str {
        &self.hash
    }

    pub fn entry(&self, name: &str) -> Result<&Entry, Failure> {
        self.program.entry(name).ok_or_else(|| {
            let names: Vec<&str> =
                self.program.entries.iter().map(|entry| entry.name.as_str()).collect();
            Failure::new(
                Code::Usage,
                format!("the program has no entry point `{name}`; it has: {}", names.join(", ")),
            )
        })
    }

    /// The bound of an entry point, and the same with every network retry spent.
    pub fn bounds(&self, entry: &Entry, with_budgets: bool) -> (Bound, Bound) {
        let mut known = self.bounds.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry((entry.function, with_budgets)).or_insert_with(|| {
            let mut bounds = Bounds::new(&self.program);
            if !with_budgets {
                bounds = bounds.without_budgets();
            }
            (bounds.of(entry.function), bounds.with_retries().of(entry.function))
        })
    }

    pub fn has_effects(&self, node: ExprId) -> bool {
        self.effects[node.index()]
    }

    /// Whether a call can have a side effect, itself or through a worker.
    pub fn can_change_things(&self, id: ToolId) -> bool {
        let tool = &self.program[id];
        tool.effect.is_side_effect()
            || tool
                .function()
                .is_some_and(|body| self.side_effects[self.program[body].body.index()])
    }
}
