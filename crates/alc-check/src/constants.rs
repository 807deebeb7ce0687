//! The [`World`] in which constants are computed while compiling: prompts, limits and the like.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use alc_ir::evaluator::{Frame, Pending, World, at_once, evaluate};
use alc_ir::{Expr, ExprId, Failure, Prim, Program, Slot, Texts, Value};

/// A run charges a step for 2 KiB of text. Constants stay in memory, so here it buys 64 bytes.
const TEXT_SURCHARGE: u64 = 32;

/// Why a node has no value yet.
#[derive(Debug)]
pub(crate) enum Stop {
    /// This node's value is only known in a run.
    Varies(ExprId),
    /// A run would fail here.
    Fails(ExprId, Failure),
    /// It holds something that has been reported.
    Reported,
    OutOfSteps(ExprId),
}

/// What elaboration keeps of each node.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    /// Whether evaluating it can go through the journal.
    pub effect: bool,
    /// Whether it stands for something that has been reported.
    pub broken: bool,
    /// A `recur` in its tail.
    pub recurs: Option<ExprId>,
}

pub(crate) struct Constants<'c> {
    pub program: &'c Program,
    pub flags: &'c [Flags],
    /// For each slot of the function being built, the node that `let` gave it.
    pub definitions: &'c [Option<ExprId>],
}

struct Computing<'c> {
    constants: &'c Constants<'c>,
    texts: Texts,
    /// Atomic only because a world may be shared by threads.
    steps_left: AtomicU64,
}

impl Constants<'_> {
    /// The value of a node, given the values of some slots. It takes its work off `steps`.
    pub(crate) fn value(
        &self,
        id: ExprId,
        given: &[(Slot, Value)],
        steps: &mut u64,
    ) -> Result<Value, Stop> {
        let world = Computing {
            constants: self,
            texts: Texts::default(),
            steps_left: AtomicU64::new(*steps),
        };
        let (mut frame, mut scope) = (Frame::default(), ());
        given.iter().for_each(|(slot, value)| frame.set(*slot, value.clone()));
        let result = at_once(evaluate(&world, id, &mut frame, &mut scope, &()));
        *steps = world.steps_left.load(Relaxed);
        match result {
            Err(Stop::Fails(_, failure)) => {
                let node = failure.at.as_ref().and_then(|place| place.parse().ok());
                Err(Stop::Fails(node.map_or(id, ExprId), failure))
            }
            result => result,
        }
    }
}

impl From<Failure> for Stop {
    /// The node is filled in at the end, from the place that the evaluator gives the failure.
    fn from(failure: Failure) -> Stop {
        Stop::Fails(ExprId(0), failure)
    }
}

impl World for Computing<'_> {
    type Stop = Stop;
    type Scope = ();
    type Context = ();

    fn program(&self) -> &Program {
        self.constants.program
    }

    fn texts(&self) -> &Texts {
        &self.texts
    }

    fn failure(stop: &mut Stop) -> Option<&mut Failure> {
        if let Stop::Fails(_, failure) = stop { Some(failure) } else { None }
    }

    fn place_of_failure(&self, id: ExprId) -> String {
        id.0.to_string()
    }

    async fn spend(&self, id: ExprId, steps: u64, (): &()) -> Result<(), Stop> {
        let Constants { program, flags, .. } = self.constants;
        let steps = match program[id].expr {
            _ if flags[id.index()].broken => return Err(Stop::Reported),
            Expr::Call { function, .. } if flags[program[function].body.index()].effect => {
                return Err(Stop::Varies(id));
            }
            Expr::Prim {
                op: Prim::Concat | Prim::Join | Prim::Replace | Prim::Substring | Prim::Trim,
                ..
            } if steps > 1 => steps.saturating_mul(TEXT_SURCHARGE),
            _ => steps,
        };
        let left = self.steps_left.load(Relaxed).checked_sub(steps).ok_or(Stop::OutOfSteps(id))?;
        self.steps_left.store(left, Relaxed);
        Ok(())
    }

    fn perform<'e>(
        &'e self,
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut (),
        cx: &'e (),
    ) -> Pending<'e, Value, Stop> {
        Box::pin(async move {
            let Expr::Local(slot) = self.program()[id].expr else { return Err(Stop::Varies(id)) };
            let definition = self.constants.definitions.get(slot.index()).copied().flatten();
            let value = evaluate(self, definition.ok_or(Stop::Varies(id))?, frame, at, cx).await?;
            frame.set(slot, value.clone());
            Ok(value)
        })
    }
}
