//! Takes a program to its end through faults of its store, and holds it to the journal's promises.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use alc_agent::{
    Answer, Call, Code, Engine, Error, Externals, Options, Outcome, Pending, Progress, Question,
    Run, Value,
};
use alc_ir::{Program, Tool, ToolBody};
use alc_runtime::ports::Store;
use serde_json::json;

use super::faulty_store::{FAULTS, FaultyStore};
use crate::support::{Project, compile};

/// A program whose entry point is `main`. Each of its external tools gives `"done"`.
pub(super) struct Subject {
    source: String,
    program: Program,
    project: Project,
    rolls_back: bool,
}

/// What the world outside the journal saw.
#[derive(Default)]
struct World {
    /// The tool and its arguments, by idempotency key, once for each time that it ran.
    effects: Mutex<BTreeMap<String, Vec<String>>>,
    unrecorded: AtomicUsize,
    model_calls: AtomicUsize,
}

#[derive(Debug, PartialEq)]
pub(super) struct Ending {
    pub(super) result: Result<Value, Code>,
    /// Sorted, with each idempotency key once.
    pub(super) effects: Vec<String>,
    pub(super) finished_model_calls: usize,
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
                let store = FaultyStore::new(move |write| (write == boundary).then_some(fault));
                let case = format!("{fault:?} at write {boundary} of\n{}", self.source);
                assert_eq!(self.finish(&store, &case).await, expected, "{case}");
                assert_eq!(store.faults(), 1, "{case}");
            }
        }
        expected
    }

    /// One write in five fails, so recovery itself is cut short too. Gives how many did.
    pub(super) async fn survives_storms(&self, seeds: std::ops::Range<u64>) -> usize {
        let expected = self.finish(&FaultyStore::new(|_| None), "no fault").await;
        let mut faults = 0;
        for seed in seeds {
            let mut random = fastrand::Rng::with_seed(seed);
            let store = FaultyStore::new(move |_| FAULTS.get(random.usize(..20)).copied());
            let case = format!("storm {seed} in\n{}", self.source);
            assert_eq!(self.finish(&store, &case).await, expected, "{case}");
            faults += store.faults();
        }
        faults
    }

    fn side_effects(&self) -> impl Iterator<Item = &Tool> {
        self.program.tools.iter().filter(|tool| tool.effect.is_side_effect())
    }

    fn engine(&self, store: &FaultyStore, world: &Arc<World>) -> Engine {
        let mut externals = Externals::new();
        for tool in self.program.tools.iter().filter(|tool| tool.body == ToolBody::External) {
            let name = tool.effect.is_side_effect().then(|| tool.name.clone());
            let (store, world) = (store.clone(), world.clone());
            externals = externals.tool(&tool.name, move |args: Value, call: Call| {
                let (store, world, name) = (store.clone(), world.clone(), name.clone());
                async move {
                    tokio::task::yield_now().await;
                    if let Some(name) = name {
                        let records = store.read("r").await?.records;
                        let is_on_record = records.iter().any(|it| it.body.contains(call.key()));
                        world.unrecorded.fetch_add(usize::from(!is_on_record), Ordering::Relaxed);
                        let mut effects = world.effects.lock().unwrap();
                        let runs = effects.entry(call.key().to_owned()).or_default();
                        runs.push(format!("{name} {}", args.to_json()));
                    }
                    tokio::task::yield_now().await;
                    Ok("done")
                }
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
                Outcome::Failed(error) => Err(error.code),
                other => panic!("{other:?}: {case}"),
            };
            assert_eq!(engine.replay("r", None).await.unwrap().difference, None, "{case}");
            assert_eq!(engine.runs().await.unwrap()[0].status, run.trace.status, "{case}");
            let finished_model_calls = finished_model_calls(store, &world, case).await;
            return Ending { result, effects: self.effects(&world, case), finished_model_calls };
        }
        panic!("the run never ends: {case}");
    }

    fn effects(&self, world: &World, case: &str) -> Vec<String> {
        assert_eq!(world.unrecorded.load(Ordering::Relaxed), 0, "no intent on record: {case}");
        let mut effects = Vec::new();
        for runs in world.effects.lock().unwrap().values() {
            let name = runs[0].split(' ').next().unwrap();
            let may_repeat = self.side_effects().any(|tool| tool.name == name && tool.idempotent);
            assert!(runs.len() == 1 || may_repeat, "{runs:?} ran twice: {case}");
            assert!(runs.iter().all(|run| *run == runs[0]), "{runs:?} share a key: {case}");
            effects.push(runs[0].clone());
        }
        effects.sort();
        effects
    }
}

impl World {
    /// As a person would, who looks up whether a call arrived.
    fn answer(&self, question: &Question) -> Answer {
        match question {
            Question::Outcome { key, .. } if self.effects.lock().unwrap().contains_key(key) => {
                Answer::Happened(Some("done".into()))
            }
            Question::Outcome { .. } => Answer::RunAgain,
            Question::Input { .. } => Answer::Reply("yes".into()),
            _ => Answer::Approve,
        }
    }
}

/// Every call was reserved first, and none was sent once its reply was on record.
async fn finished_model_calls(store: &FaultyStore, world: &World, case: &str) -> usize {
    let (mut reserved, mut finished) = (0, BTreeSet::new());
    for record in store.read("r").await.unwrap().records {
        let record: serde_json::Value = serde_json::from_str(&record.body).unwrap();
        let path = record["path"].to_string();
        if record["event"]["reserved"] != json!(null) {
            reserved += 1;
            assert!(!finished.contains(&path), "{path} was sent again: {case}");
        } else if record["event"]["replied"] != json!(null) {
            finished.insert(path);
        }
    }
    let sent = world.model_calls.load(Ordering::Relaxed);
    assert!((finished.len()..=reserved).contains(&sent), "{sent} calls were sent: {case}");
    finished.len()
}
