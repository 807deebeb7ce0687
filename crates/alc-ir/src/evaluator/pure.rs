//! The [`World`] of the test of a type, a rule or an approval, which has values and nothing else.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Frame, Pending, World, at_once, call, evaluate, truth};
use crate::{Code, Expr, ExprId, Failure, FnId, Program, Texts, Value};

const MOST_STEPS: u64 = 50_000_000;

/// What a function sees beside its argument.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub deps: &'a Value,
    /// The value of [`Expr::Earlier`], by the name in it.
    pub earlier: &'a [(String, Value)],
}

struct Pure<'p> {
    around: Surroundings<'p>,
    program: &'p Program,
    texts: Texts,
    steps: AtomicU64,
}

/// What the program's last function says of the value.
pub(crate) fn test(program: &Program, value: &Value) -> Result<bool, Failure> {
    let function = FnId(program.functions.len() as u32 - 1);
    truth(&call_pure(program, function, value, Surroundings { deps: &Value::Null, earlier: &[] })?)
}

pub fn call_pure(
    program: &Program,
    function: FnId,
    argument: &Value,
    around: Surroundings<'_>,
) -> Result<Value, Failure> {
    let world = Pure { around, program, texts: Texts::default(), steps: AtomicU64::new(0) };
    at_once(call(&world, function, vec![argument.clone()], &mut (), &()))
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
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut (),
        cx: &'e (),
    ) -> Pending<'e, Value, Failure> {
        Box::pin(async move {
            match &self.program[id].expr {
                Expr::Deps => Ok(self.around.deps.clone()),
                Expr::Earlier(tool) => {
                    let calls = self.around.earlier.iter().find(|calls| calls.0 == *tool);
                    Ok(calls.map_or_else(|| Value::list([]), |calls| calls.1.clone()))
                }
                // Here a second attempt would give the same.
                Expr::Guard { body, value, check, otherwise, .. } => {
                    let only = evaluate(self, *body, frame, at, cx).await?;
                    frame.set(*value, only.clone());
                    match (truth(&evaluate(self, *check, frame, at, cx).await?)?, otherwise) {
                        (true, _) => Ok(only),
                        (_, Some(otherwise)) => evaluate(self, *otherwise, frame, at, cx).await,
                        _ => Err(Failure::new(Code::GuardFailed, "it did not pass the check")),
                    }
                }
                _ => Err(Failure::new(Code::Failed, "it is not pure")),
            }
        })
    }
}
