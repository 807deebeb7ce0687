//! Retries and moves of many runs, with the host's tools.

use alc_engine::{Error, Value};
use alc_host::Sweep;

use crate::local::Local;
use crate::outbox::Asked;
use crate::requests::Step;
use crate::to_value;

impl Local {
    pub(crate) async fn retry_failed(&self, body: &Value, asked: &Asked) -> Result<Value, Error> {
        self.sweep(Sweep::read(body, Sweep::RETRY)?, false, asked).await
    }

    pub(crate) async fn migrate_all(&self, body: &Value, asked: &Asked) -> Result<Value, Error> {
        self.sweep(Sweep::read(body, Sweep::MIGRATE)?, true, asked).await
    }

    /// Only the runs of its own program's entry points, whose tools it has.
    async fn sweep(&self, sweep: Sweep, is_move: bool, asked: &Asked) -> Result<Value, Error> {
        let Sweep { selection, model, by } = &sweep;
        let mut done = Vec::new();
        for entry in &self.program.entries {
            let mut own = selection.clone();
            if *own.agent.get_or_insert_with(|| entry.name.clone()) != entry.name {
                continue;
            }
            let engine = self.engine(asked, &entry.deps, |options| options);
            let due = match is_move {
                true => engine.due_for_move(&self.program, &own).await?,
                false => engine.due_for_retry(&own).await?,
            };
            let one = |run| async move {
                let step = match is_move {
                    true => Step::Migrate { run, body: Value::record([("by", by.clone().into())]) },
                    false => Step::Retry { run, model: model.clone() },
                };
                Box::pin(self.advance(step, asked, None::<fn(Value)>)).await.map(drop)
            };
            let all = engine.mend_each(due, &own, one, |_| {});
            done.extend(asked.interruptibly(all, || engine.interrupt()).await);
        }
        to_value(&done)
    }
}
