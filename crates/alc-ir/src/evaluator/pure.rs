//! The [`World`] of a type's test, which has values and nothing else.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Frame, Pending, World, at_once, call, truth};
use crate::{Code, ExprId, Failure, FnId, Program, Texts, Value};

const MOST_STEPS: u64 = 50_000_000;

struct Pure<'p> {
    program: &'p Program,
    texts: Texts,
    steps: AtomicU64,
}

/// What the program's last function says of the value.
pub(crate) fn test(program: &Program, value: &Value) -> Result<bool, Failure> {
    let world = Pure { program, texts: Texts::default(), steps: AtomicU64::new(0) };
    let (function, mut scope) = (FnId(program.functions.len() as u32 - 1), ());
    truth(&at_once(call(&world, function, vec![value.clone()], &mut scope, &()))?)
}

impl World for Pure<'_> {
    type Stop = Failure;
    type Scope = ();
    type Context = ();

    fn program(&self) -> &Program {
        self.program
    }

    fn texts(&self) -> &Texts {
        &self.texts
    }

    fn failure(stop: &mut Failure) -> Option<&mut Failure> {
        Some(stop)
    }

    fn place_of_failure(&self, _: ExprId) -> String {
        String::new()
    }

    async fn spend(&self, _: ExprId, steps: u64, (): &()) -> Result<(), Failure> {
        match self.steps.fetch_add(steps, Relaxed) {
            ..MOST_STEPS => Ok(()),
            _ => Err(Failure::new(Code::StepLimit, format!("it took over {MOST_STEPS} steps"))),
        }
    }

    fn perform<'e>(
        &'e self,
        _: ExprId,
        _: &'e mut Frame,
        _: &'e mut (),
        _: &'e (),
    ) -> Pending<'e, Value, Failure> {
        Box::pin(async { Err(Failure::new(Code::Failed, "it is not pure")) })
    }
}
