//! The one evaluator of values and of control. A run uses it, and so does the compiler, for
//! constants. Each is a [`World`], which is handed every node that needs more than values.

mod deep;
mod frame;
mod pure;
mod repetition;

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

pub use deep::Deep;
pub use frame::Frame;
pub(crate) use pure::test;
pub use pure::{Surroundings, call_pure};
pub use repetition::{Repetition, RoundsDone};

use crate::{
    Catch, Code, Each, ErrorClass, Expr, ExprId, Failure, FnId, List, PrimError, Program, Texts,
    Value,
};

pub type Pending<'a, T, Stop> = Pin<Box<dyn Future<Output = Result<T, Stop>> + Send + 'a>>;

pub trait World: Sync + Sized {
    /// Why a node gave no value.
    type Stop: From<Failure> + Send;
    /// Gives each effect its address.
    type Scope: Default + Send + Sync;
    /// What surrounds a node.
    type Context: Sync;

    fn program(&self) -> &Program;

    fn texts(&self) -> &Texts;

    /// The failure, where that is why.
    fn failure(stop: &mut Self::Stop) -> Option<&mut Failure>;

    /// Where the node is, for the failure that arose in it.
    fn place_of_failure(&self, id: ExprId) -> String;

    /// The node is about to take, or has taken, this many steps.
    fn spend(
        &self,
        id: ExprId,
        steps: u64,
        cx: &Self::Context,
    ) -> impl Future<Output = Result<(), Self::Stop>> + Send;

    /// Evaluates an effect, the deps, a `guard`, or a variable that has no value.
    fn perform<'e>(
        &'e self,
        id: ExprId,
        frame: &'e mut Frame,
        at: &'e mut Self::Scope,
        cx: &'e Self::Context,
    ) -> Pending<'e, Value, Self::Stop>;

    /// The scope of a repetition whose rounds need addresses.
    fn enter(&self, _: Repetition, _body: ExprId, _: &mut Self::Scope) -> Option<Self::Scope> {
        None
    }

    /// The scope of one round of it.
    fn round(_: Repetition, _number: u64, _: &Self::Scope) -> Self::Scope {
        Self::Scope::default()
    }

    /// The repetition has stopped in a round, or has ended. Its world may keep what it has done,
    fn set_aside(&self, _: &Self::Scope, _: Option<&Self::Stop>, _: &mut RoundsDone) {}

    /// and give it back when evaluation comes there again.
    fn take_up(&self, _: &Self::Scope) -> Option<RoundsDone> {
        None
    }

    /// The result for each item, if they are to be made at the same time.
    fn concurrently<'e>(
        &'e self,
        _: &'e Each,
        _items: &'e List,
        _: &'e Frame,
        _: &'e Self::Scope,
        _: &'e Self::Context,
    ) -> Option<Pending<'e, Vec<Value>, Self::Stop>> {
        None
    }
}

pub fn evaluate<'e, W: World>(
    world: &'e W,
    id: ExprId,
    frame: &'e mut Frame,
    at: &'e mut W::Scope,
    cx: &'e W::Context,
) -> Deep<'e, W::Stop> {
    match &world.program()[id].expr {
        Expr::Const(value) => Deep::ready(value.clone()),
        Expr::Local(slot) if let Some(value) = frame.get(*slot) => Deep::ready(value.clone()),
        _ => Deep::new(async move {
            let result = match world.spend(id, 1, cx).await {
                Ok(()) => Evaluation { world, frame, at, cx }.node(id).await,
                Err(stop) => Err(stop),
            };
            result.map_err(|mut stop| {
                if let Some(Failure { at: place @ None, .. }) = W::failure(&mut stop) {
                    *place = Some(world.place_of_failure(id));
                }
                stop
            })
        }),
    }
}

pub async fn call<W: World>(
    world: &W,
    function: FnId,
    args: Vec<Value>,
    at: &mut W::Scope,
    cx: &W::Context,
) -> Result<Value, W::Stop> {
    evaluate(world, world.program()[function].body, &mut Frame::of(args), at, cx).await
}

/// The result of an evaluation in a world where nothing waits.
pub fn at_once<T>(evaluation: impl Future<Output = T>) -> T {
    match std::pin::pin!(evaluation).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("nothing in this world waits"),
    }
}

struct Evaluation<'e, W: World> {
    world: &'e W,
    frame: &'e mut Frame,
    at: &'e mut W::Scope,
    cx: &'e W::Context,
}

impl<W: World> Evaluation<'_, W> {
    fn value(&mut self, id: ExprId) -> Deep<'_, W::Stop> {
        evaluate(self.world, id, self.frame, self.at, self.cx)
    }

    async fn values(&mut self, ids: &[ExprId]) -> Result<Vec<Value>, W::Stop> {
        let mut values = Vec::with_capacity(ids.len());
        for id in ids {
            values.push(self.value(*id).await?);
        }
        Ok(values)
    }

    async fn node(&mut self, id: ExprId) -> Result<Value, W::Stop> {
        let (world, cx) = (self.world, self.cx);
        Ok(match &world.program()[id].expr {
            Expr::Let { bindings, body } => {
                for (slot, value) in bindings {
                    let value = self.value(*value).await?;
                    self.frame.set(*slot, value);
                }
                self.value(*body).await?
            }
            Expr::Seq(items) => self.values(items).await?.pop().unwrap_or_default(),
            Expr::If { test, then, otherwise } => {
                let holds = truth(&self.value(*test).await?)?;
                self.value(if holds { *then } else { *otherwise }).await?
            }
            Expr::Route { value, cases, otherwise } => {
                let value = self.value(*value).await?;
                let case = cases.iter().find(|case| case.0 == value).map(|case| case.1);
                let unrouted = || wrong_type("a value that has a route", &value);
                self.value(case.or(*otherwise).ok_or_else(unrouted)?).await?
            }
            Expr::List(items) => capped(Value::list(self.values(items).await?))?,
            Expr::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, value) in fields {
                    values.push((name.as_str(), self.value(*value).await?));
                }
                capped(Value::record(values))?
            }
            Expr::Get { record, field } => {
                let record = self.value(*record).await?;
                record.get(field).cloned().ok_or_else(|| {
                    let message = format!("there is no field `{field}` in {}", record.preview());
                    Failure::new(Code::MissingField, message)
                })?
            }
            Expr::Prim { op, args, of } => {
                let args = self.values(args).await?;
                let steps = op.steps_to_read(&args, world.texts());
                let result = op.apply_in(&args, *of, world.texts());
                let result = result.map_err(|error| prim_failure(op.name(), &error))?;
                world.spend(id, steps + op.steps_to_make(&result), cx).await?;
                result
            }
            Expr::Cast { value, to } => {
                let value = self.value(*value).await?;
                let unfit = |it: crate::Mismatch| Failure::new(Code::TypeMismatch, it.to_string());
                let conformed = to.conform(&value).map_err(unfit)?;
                world.spend(id, to.reads(&value) / 4, cx).await?;
                conformed
            }
            Expr::Call { function, args } => {
                let args = self.values(args).await?;
                call(world, *function, args, self.at, cx).await?
            }
            Expr::Recur(args) => {
                self.frame.next_round = Some(self.values(args).await?);
                Value::Null
            }
            Expr::Fail(message) => {
                let message = self.value(*message).await?.to_text();
                return Err(Failure::new(Code::Failed, message).into());
            }
            // The rest are boxed, so that the state of the common nodes above stays small.
            Expr::Try { body, catches } => Box::pin(self.attempt(*body, catches)).await?,
            Expr::Loop { vars, max, body, otherwise } => {
                Box::pin(self.repeat(vars, *max, *body, *otherwise)).await?
            }
            Expr::Map(each) => Box::pin(self.map(id, each)).await?,
            Expr::Filter(each) => Box::pin(self.filter(id, each)).await?,
            Expr::Fold { each, acc, init } => Box::pin(self.fold(id, each, *acc, *init)).await?,
            _ => world.perform(id, self.frame, self.at, cx).await?,
        })
    }

    async fn attempt(&mut self, body: ExprId, catches: &[Catch]) -> Result<Value, W::Stop> {
        let mut stop = match self.value(body).await {
            Ok(value) => return Ok(value),
            Err(stop) => stop,
        };
        let failure = W::failure(&mut stop).filter(|it| it.class() != ErrorClass::Irrecoverable);
        let Some(failure) = failure else { return Err(stop) };
        let class = failure.class();
        let Some(catch) = catches.iter().find(|it| it.class.is_none_or(|own| own == class)) else {
            return Err(stop);
        };
        let error = Value::record([
            ("class", class.name().into()),
            ("code", failure.code.name().into()),
            ("message", failure.message.as_str().into()),
        ]);
        self.frame.set(catch.error, error);
        self.value(catch.body).await
    }
}

pub fn wrong_type(wanted: &str, value: &Value) -> Failure {
    Failure::new(Code::TypeMismatch, format!("expected {wanted}, got {}", value.preview()))
}

pub fn truth(value: &Value) -> Result<bool, Failure> {
    value.as_bool().ok_or_else(|| wrong_type("a bool", value))
}

pub fn too_large() -> Failure {
    let message = "a value passed the limit of 64 MiB, or of 100 levels of nesting";
    Failure::new(Code::ValueTooLarge, message)
}

pub fn capped(value: Value) -> Result<Value, Failure> {
    if value.within_limits() { Ok(value) } else { Err(too_large()) }
}

fn prim_failure(name: &str, error: &PrimError) -> Failure {
    let code = match error {
        PrimError::Overflow | PrimError::DivisionByZero | PrimError::NoSuchDate => Code::Arithmetic,
        PrimError::Unusable(_) => Code::Failed,
        PrimError::OutOfRange { .. } => Code::MissingField,
        PrimError::TooLarge => Code::ValueTooLarge,
        PrimError::NotJson(_) => Code::NotJson,
        PrimError::WrongType { .. } => Code::TypeMismatch,
    };
    Failure::new(code, format!("`{name}`: {error}"))
}
