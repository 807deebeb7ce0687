//! The names in scope at a point of a body.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use alc_ir::{Slot, Value};
use alc_syntax::{Datum, Mark, Symbol};

use super::expr::Callable;
use crate::hash::HashMap;
use crate::types::{Signature, Ty};

#[derive(Clone)]
pub(crate) enum Binding<'a> {
    Variable(Variable),
    Function(Callable<'a>),
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub place: Place,
    pub ty: Ty,
    /// The agent, workflow or tool whose result it holds.
    pub from: Option<Rc<Signature>>,
}

#[derive(Clone)]
pub(crate) enum Place {
    Slot(Slot),
    /// A field of the record in a slot, which has this type.
    Field(Slot, Ty, Arc<str>),
    Constant(Value),
}

impl Binding<'_> {
    pub(crate) fn at(place: Place, ty: Ty) -> Self {
        Binding::Variable(Variable { place, ty, from: None })
    }
}

/// With where the user wrote the name, if they did.
type Entry<'a> = (Symbol, Binding<'a>, Option<&'a Datum>);

/// A search tree ordered by hash, whose versions share their branches: a lambda keeps its scope
/// for free, and a body with thousands of names stays fast.
struct Branch<'a> {
    hash: u64,
    entry: Rc<Entry<'a>>,
    branches: [Option<Rc<Branch<'a>>>; 2],
}

impl<'a> Branch<'a> {
    fn insert(tree: Option<&Rc<Self>>, hash: u64, entry: Rc<Entry<'a>>) -> Rc<Self> {
        let Some(tree) = tree else {
            return Rc::new(Branch { hash, entry, branches: [None, None] });
        };
        let mut branches = tree.branches.clone();
        if tree.hash == hash && tree.entry.0 == entry.0 {
            return Rc::new(Branch { hash, entry, branches });
        }
        let side = usize::from(hash >= tree.hash);
        branches[side] = Some(Branch::insert(tree.branches[side].as_ref(), hash, entry));
        Rc::new(Branch { hash: tree.hash, entry: tree.entry.clone(), branches })
    }
}

fn hash(name: &str, mark: Mark) -> u64 {
    foldhash::quality::FixedState::default().hash_one((name, mark))
}

#[derive(Clone, Default)]
pub(crate) struct Env<'a> {
    tree: Option<Rc<Branch<'a>>>,
    /// In a wrapper, the agent's tools.
    pub tools: Option<Rc<HashMap<String, Rc<Signature>>>>,
    /// In the test of a rule or an approval, the agent's tools, for `earlier`.
    pub earlier: Option<Rc<HashMap<String, Rc<Signature>>>>,
    /// The loop that `recur` continues, as an index into the frame's.
    pub repeats: Option<usize>,
    /// Within the `with-memory` of a shared memory, the type of its values.
    pub remembered: Option<Rc<Ty>>,
}

impl<'a> Env<'a> {
    pub(crate) fn bind(&mut self, symbol: Symbol, at: Option<&'a Datum>, binding: Binding<'a>) {
        let hash = hash(&symbol.name, symbol.mark);
        self.tree = Some(Branch::insert(self.tree.as_ref(), hash, Rc::new((symbol, binding, at))));
    }

    pub(crate) fn get(&self, name: &str, mark: Mark) -> Option<&Binding<'a>> {
        self.entry(name, mark).map(|entry| &entry.1)
    }

    pub(crate) fn written(&self, name: &str, mark: Mark) -> Option<&'a Datum> {
        self.entry(name, mark)?.2
    }

    fn entry(&self, name: &str, mark: Mark) -> Option<&Entry<'a>> {
        let mut tree = self.tree.as_deref()?;
        let hash = hash(name, mark);
        loop {
            let symbol = &tree.entry.0;
            if tree.hash == hash && symbol.mark == mark && &*symbol.name == name {
                return Some(&tree.entry);
            }
            tree = tree.branches[usize::from(hash >= tree.hash)].as_deref()?;
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let mut stack: Vec<&Branch> = self.tree.as_deref().into_iter().collect();
        let tools = self.tools.iter().flat_map(|tools| tools.keys().map(String::as_str));
        tools.chain(std::iter::from_fn(move || {
            let tree = stack.pop()?;
            stack.extend(tree.branches.iter().flatten().map(|branch| &**branch));
            Some(&*tree.entry.0.name)
        }))
    }
}
