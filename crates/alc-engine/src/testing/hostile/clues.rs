//! What a program's text gives away about the values that will get through its gates.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use alc_ir::{
    Cap, Condition, Expr, ExprId, Formula, Function, Prim, Program, Quantity, Rule, Slot, Source,
    ToolId, Type, Value,
};

/// How far an operand is followed through variables and arithmetic.
const MOST_STEPS: usize = 8;
const MOST_SHAPES: usize = 16;
const LONGEST_LIST: u64 = 100;

/// A field is known only by its name, whichever record it is in.
#[derive(Default)]
pub(super) struct Clues {
    /// The constants that a field is compared with, and the limits on it and on its total.
    compared: BTreeMap<String, Vec<Value>>,
    /// The fields that a field is compared with, or copied to or from.
    linked: BTreeMap<String, BTreeSet<String>>,
    /// Where `:origin` lets an argument come from.
    sources: BTreeMap<String, BTreeSet<String>>,
    /// The tools whose results a rule looks at.
    pub(super) lookups: BTreeSet<String>,
    /// Every number that some gate may hold a sum to.
    pub(super) limits: Vec<Quantity>,
    pub(super) constants: Vec<Value>,
    /// The `:max` of each `map` and its kin.
    pub(super) lengths: BTreeSet<u64>,
    /// The lists and records that some `any` must turn out to be.
    pub(super) shapes: Vec<Type>,
    /// The tools that each tool with a `:body`, or each worker, can come to call.
    leads: HashMap<ToolId, BTreeSet<String>>,
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Field(&'a str),
    Constant(&'a Value),
}

/// The expressions of one function, and what its variables are bound to.
struct Body<'a> {
    program: &'a Program,
    expressions: Vec<&'a Expr>,
    bound: HashMap<Slot, ExprId>,
    /// What some caller passes.
    arguments: Vec<Option<Operand<'a>>>,
}

impl<'a> Body<'a> {
    fn of(program: &'a Program, function: &Function) -> Body<'a> {
        let (expressions, bound, arguments) = Default::default();
        let mut body = Body { program, expressions, bound, arguments };
        let (mut stack, mut visited) = (vec![function.body], BTreeSet::new());
        while let Some(id) = stack.pop() {
            let expr = &program[id].expr;
            if let Expr::Let { bindings, .. } = expr {
                body.bound.extend(bindings.iter().copied());
            }
            body.expressions.push(expr);
            stack.extend(expr.children().into_iter().filter(|child| visited.insert(*child)));
        }
        body
    }

    fn operand(&self, mut id: ExprId) -> Option<Operand<'a>> {
        for _ in 0..MOST_STEPS {
            id = match &self.program[id].expr {
                Expr::Get { field, .. } => return Some(Operand::Field(field)),
                Expr::Const(value) => return Some(Operand::Constant(value)),
                Expr::Local(slot) => match self.bound.get(slot) {
                    Some(value) => *value,
                    None => return *self.arguments.get(slot.0 as usize)?,
                },
                Expr::Cast { value, .. } => *value,
                Expr::Let { body, .. } => *body,
                Expr::Prim { args, .. } => *args.first()?,
                _ => return None,
            };
        }
        None
    }
}

fn is_comparison(op: Prim) -> bool {
    use Prim::*;
    matches!(op, Equal | Less | LessOrEqual | Greater | GreaterOrEqual)
        || matches!(op, Contains | StartsWith | EndsWith)
}

/// Each string, number and bool in a value, with the name of the nearest field around it.
pub(super) fn scalars<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::List(_) => value.items().flat_map(|item| scalars(name, item)).collect(),
        Value::Record(_) => value.fields().flat_map(|(name, it)| scalars(name, it)).collect(),
        _ => vec![(name, value)],
    }
}

/// The addresses and numbers in a text.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = Value> {
    let words = text.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_telling = |word: &&str| word.contains(|c: char| c.is_numeric() || "@./".contains(c));
    words.filter(is_telling).flat_map(|word| {
        [word.into()].into_iter().chain(alc_ir::Digits::parse(word).map(Value::from))
    })
}

impl Clues {
    pub(super) fn of(program: &Program, policy: &[Rule]) -> Clues {
        let mut clues = Clues::default();
        let rules = program.harnesses.iter().flat_map(|harness| &harness.constrain.rules);
        rules.chain(policy).for_each(|rule| clues.read_rule(program, rule));
        let mut bodies = Vec::from_iter(program.functions.iter().map(|it| Body::of(program, it)));
        // A function calls only earlier ones.
        for caller in (0..bodies.len()).rev() {
            let (callees, body) = bodies.split_at_mut(caller);
            for expr in &body[0].expressions {
                if let Expr::Call { function, args } = expr {
                    let passed = args.iter().map(|arg| body[0].operand(*arg));
                    callees[function.index()].arguments = passed.collect();
                }
            }
        }
        for body in &bodies {
            body.expressions.iter().for_each(|expr| clues.read(body, expr));
        }
        for field in program.tools.iter().flat_map(|tool| tool.input.fields()) {
            let [_, most] = super::scalars::bounds(&field.ty);
            clues.relate(Some(Operand::Field(&field.name)), most.map(Operand::Constant));
        }
        let prompts = program.agents.iter().flat_map(|agent| mentions(&agent.system_prompt));
        clues.constants.splice(..0, prompts);
        let mut known = BTreeSet::new();
        clues.constants.retain(|constant| known.insert(constant.to_json()));
        clues.limits.extend(clues.compared.values().flatten().filter_map(Quantity::at_least));
        for (id, tool) in (0..).map(ToolId).zip(&program.tools) {
            let reached = tool.function().into_iter().flat_map(|it| program.reach(it).tools);
            clues.leads.insert(id, reached.map(|tool| program[tool].name.clone()).collect());
        }
        clues
    }

    fn read_rule(&mut self, program: &Program, rule: &Rule) {
        let tools = rule.sources().iter().filter(|source| matches!(source, Source::Tool(_)));
        self.lookups.extend(tools.map(|tool| tool.name().to_owned()));
        match &rule.condition {
            Condition::Origin { argument, sources } => {
                let names = sources.iter().map(|source| source.name().to_owned());
                self.sources.entry(argument.clone()).or_default().extend(names);
            }
            Condition::Count { cap: Cap::Total(of, most), .. } => {
                let field = match of {
                    Formula::Argument(name) => Some(Operand::Field(name)),
                    Formula::Dep(_) | Formula::Everyone => None,
                    Formula::Function { function, .. } => {
                        Body::of(program, &program[*function]).operand(program[*function].body)
                    }
                };
                self.relate(field, Some(Operand::Constant(&most.to_value())));
            }
            _ => {}
        }
    }

    fn read(&mut self, body: &Body<'_>, expr: &Expr) {
        match expr {
            Expr::Earlier(tool) => self.lookups.extend([tool.clone()]),
            Expr::Const(value) => {
                self.constants.extend(scalars("", value).into_iter().map(|it| it.1.clone()));
            }
            Expr::Prim { op, args, .. } if is_comparison(*op) => {
                for pair in args.windows(2) {
                    self.relate(body.operand(pair[0]), body.operand(pair[1]));
                }
            }
            Expr::Cast { to, .. } => {
                let is_compound =
                    matches!(to.bare(), Type::List(_) | Type::Record { .. } | Type::Dict);
                if is_compound && self.shapes.len() < MOST_SHAPES && !self.shapes.contains(to) {
                    self.shapes.push(to.clone());
                }
            }
            Expr::Route { value, cases, .. } => {
                for (case, _) in cases {
                    self.relate(body.operand(*value), Some(Operand::Constant(case)));
                }
            }
            Expr::Record(fields) => {
                for (name, value) in fields {
                    let copied = body.operand(*value);
                    let renamed =
                        copied.filter(|it| matches!(it, Operand::Field(it) if it != name));
                    self.relate(Some(Operand::Field(name)), renamed);
                }
            }
            Expr::Map(each) | Expr::Filter(each) | Expr::Fold { each, .. } => {
                self.lengths.extend(each.max.map(|max| max.min(LONGEST_LIST)));
            }
            _ => {}
        }
    }

    fn relate(&mut self, left: Option<Operand<'_>>, right: Option<Operand<'_>>) {
        match left.zip(right) {
            Some((Operand::Field(one), Operand::Field(other))) => {
                self.linked.entry(one.to_owned()).or_default().insert(other.to_owned());
                self.linked.entry(other.to_owned()).or_default().insert(one.to_owned());
            }
            Some(
                (Operand::Field(field), Operand::Constant(value))
                | (Operand::Constant(value), Operand::Field(field)),
            ) => {
                let values = scalars("", value).into_iter().map(|it| it.1.clone());
                self.compared.entry(field.to_owned()).or_default().extend(values);
            }
            _ => {}
        }
    }

    pub(super) fn compared_with(&self, field: &str) -> &[Value] {
        self.compared.get(field).map_or(&[], Vec::as_slice)
    }

    pub(super) fn are_linked(&self, one: &str, other: &str) -> bool {
        self.linked.get(one).is_some_and(|linked| linked.contains(other))
    }

    pub(super) fn may_come_from(&self, field: &str, source: &str) -> bool {
        self.sources.get(field).is_some_and(|sources| sources.contains(source))
    }

    pub(super) fn leads_to(&self, from: ToolId, tool: &str) -> bool {
        self.leads.get(&from).is_some_and(|reached| reached.contains(tool))
    }
}
