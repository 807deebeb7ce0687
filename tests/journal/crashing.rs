//! Takes a program to its end through faults of its store, and holds it to the journal's promises.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use alc_engine::{
    Call, Code, Engine, Error, Externals, Options, Outcome, Pending, Progress, Run, Value,
};
use alc_ir::{Program, ToolBody};
use alc_ports::Store;

use super::faulty_store::{FAULTS, Fault, FaultyStore};
use super::world::{Ending, World};
use crate::support::{Project, compile};

/// A program whose entry point is `main`. Each of its external tools gives `"done"`.
pub(super) struct Subject {
    source: String,
    program: Program,
    project: Project,
    rolls_back: bool,
}

impl Subject {
    pub(super) fn new(source: &str, script: &serde_json::Value) -> Subject {
        let project = Project::new(source);
        project.write("script.json", script.to_string());
        Subject { source: source.to_owned(), program: compile(source), project, rolls_back: false }
    }

    pub(super) fn then_rolled_back(self) -> Subject {
        Subject { rolls_back: true, ..self }
    }

    /// Gives the ending, which is the same for every fault at every write.
    pub(super) async fn survives_every_boundary(&self) -> Ending {
        let sound = FaultyStore::new(|_| None);
        let expected = self.finish(&sound, "no fault").await;
        for boundary in 0..sound.writes() {
            for fault in FAULTS {
                self.survives(fault, boundary, &expected).await;
            }
        }
        expected
    }

    /// A timeout may fall before its body's first write. Such a run is a write shorter and never
    /// meets the last fault, so another is made.
    async fn survives(&self, fault: Fault, boundary: usize, expected: &Ending) {
        let case = format!("{fault:?} at write {boundary} of\n{}", self.source);
        for _ in 0..50 {
            let store = FaultyStore::once(fault, boundary);
            assert_eq!(self.finish(&store, &case).await, *expected, "{case}");
            if store.faults() == 1 {
                return;
            }
        }
        panic!("no run met its fault: {case}");
    }

    /// Gives the number of faults.
    pub(super) async fn survives_storms(&self, seeds: std::ops::Range<u64>) -> usize {
        let expected = self.finish(&FaultyStore::new(|_| None), "no fault").await;
        let mut faults = 0;
        for seed in seeds {
            let store = FaultyStore::storm(seed);
            let case = format!("storm {seed} in\n{}", self.source);
            assert_eq!(self.finish(&store, &case).await, expected, "{case}");
            faults += store.faults();
        }
        faults
    }

    fn engine(&self, store: &FaultyStore, world: &Arc<World>) -> Engine {
        let mut externals = Externals::new();
        for tool in self.program.tools.iter().filter(|tool| tool.body == ToolBody::External) {
            let shared = (store.clone(), world.clone(), tool.clone());
            externals = externals.tool(&tool.name, move |args: Value, call: Call| {
                let (store, world, tool) = shared.clone();
                async move { Ok(world.perform(&store, &tool, &args, call.key()).await) }
            });
        }
        let world = world.clone();
        let options = Options::new()
            .store("memory")
            .run_id("r")
            .model("mock")
            .script(self.project.path("script.json"))
            .observer(move |progress: Progress<'_>| {
                if let Progress::Calling { .. } = progress {
                    world.model_calls.fetch_add(1, Ordering::Relaxed);
                }
            });
        Engine::new(options).with_externals(externals).with_store(Arc::new(store.clone()))
    }

    async fn start(&self, engine: &Engine) -> Result<Run<Value>, Error> {
        let prepared = engine.prepare(self.program.clone(), Some("main"))?;
        engine.start(&prepared, Value::empty_record(), None).await
    }

    /// Each step is a new process, with an engine of its own.
    async fn finish(&self, store: &FaultyStore, case: &str) -> Ending {
        let world = Arc::new(World::default());
        let (mut waiting, mut undoing) = (None::<Pending>, false);
        for _ in 0..2000 {
            let engine = self.engine(store, &world);
            let step = async {
                match waiting.take() {
                    Some(it) => engine.answer("r", Some(&it.id), world.answer(&it.question)).await,
                    None if store.read("r").await.is_err() => self.start(&engine).await,
                    None if undoing => engine.rollback("r").await,
                    None => engine.resume("r").await,
                }
            };
            let run = match store.process(step).await {
                None | Some(Err(Error { code: Code::Store, .. })) => continue,
                Some(run) => run.unwrap_or_else(|error| panic!("{error}: {case}")),
            };
            let result = match run.outcome {
                Outcome::Paused(mut pending) => {
                    waiting = Some(pending.pop().unwrap_or_else(|| panic!("no question: {case}")));
                    continue;
                }
                _ if self.rolls_back && !std::mem::replace(&mut undoing, true) => continue,
                Outcome::Done(answer) => Ok(answer),
                Outcome::Failed(error) => Err(error),
                other => panic!("{other:?}: {case}"),
            };
            assert_eq!(engine.replay("r", None).await.unwrap().difference, None, "{case}");
            assert_eq!(engine.runs(None).await.unwrap()[0].status, run.trace.status, "{case}");
            return world.ending(store, result, case).await;
        }
        panic!("the run never ends: {case}");
    }
}
