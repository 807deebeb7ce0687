//! Generated programs, with teams, channels and patterns, through faults of the store.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use alc_ir::Loaded;
use alc_ir::{Tokens, Value};
use alc_journal::{Answer, History, Pending, Question, Start};
use alc_ports::{
    CheckRequest, Clock, Model, ModelError, ModelRequest, Reply, Store, ToolCall, ToolError,
    ToolRequest, Tools, Truth, Verdict,
};
use alc_ports::{Code, Failure};
use alc_runtime::Ports;
use alc_runtime::{Advanced, Run, replay};
use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::faulty_store::{FAULTS, FaultyStore};
use super::world::{Ending, World};
use crate::support::compile;
use crate::workflows::generator::{self, Dialect};
use crate::workflows::trial::{Time, instance};

/// A model and tools that always answer one request in one way.
struct Steady {
    world: World,
    store: FaultyStore,
}

fn made_up(schema: &str, seed: u64) -> String {
    let schema = serde_json::from_str(schema).unwrap();
    instance(&schema, None, &mut fastrand::Rng::with_seed(seed)).to_string()
}

#[async_trait]
impl Model for Steady {
    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        _: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        self.world.model_calls.fetch_add(1, Ordering::Relaxed);
        tokio::task::yield_now().await;
        let mut hasher = DefaultHasher::new();
        format!("{} {:?}", request.agent, request.history).hash(&mut hasher);
        let (seed, tokens) = (hasher.finish(), Some(Tokens::default()));
        let Some(tool) = request.tools.iter().rev().nth(request.history.len() / 2) else {
            let text = made_up(request.output_schema.unwrap_or("{}"), seed);
            return Ok(Reply { text, tokens, ..Reply::default() });
        };
        let (name, arguments) = (tool.name.clone(), made_up(&tool.schema, seed));
        let calls = vec![ToolCall { id: seed.to_string(), name, arguments }];
        Ok(Reply { calls, tokens, ..Reply::default() })
    }
}

#[async_trait]
impl Tools for Steady {
    fn screen(&self, _: &ToolRequest<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn snapshot(&self, _: &ToolRequest<'_>) -> Result<Option<Value>, Failure> {
        Ok(None)
    }

    async fn call(&self, request: &ToolRequest<'_>) -> Result<Value, ToolError> {
        Ok(self.world.perform(&self.store, request.tool, request.args, request.key).await)
    }

    async fn restore(&self, _: &ToolRequest<'_>, _: &Value) -> Result<(), Failure> {
        Ok(())
    }

    async fn reap(&self, _: &str) {}

    async fn check(&self, _: &CheckRequest<'_>) -> Verdict {
        Verdict { truth: Truth::True, detail: String::new() }
    }
}

fn answer(world: &World, question: &Question) -> Answer {
    match question {
        Question::Input { output, .. } => {
            Answer::Reply(Value::from_json(&made_up(&output.json_schema(), 0)).unwrap())
        }
        Question::Budget { .. } | Question::Stuck { .. } => Answer::Reject(String::new()),
        other => world.answer(other),
    }
}

/// As a new process would.
async fn open(loaded: &Arc<Loaded>, store: &FaultyStore) -> Result<Run, Failure> {
    let store = &alc_journal::Journals::new(Arc::new(store.clone()));
    if store.read("r").await.is_ok() {
        return Run::open(store, "r").await;
    }
    let (input, deps) = (Value::from_json(generator::INPUT).unwrap(), Value::empty_record());
    let start = Start { run_id: "r".into(), entry: "main".into(), input, deps, ..Start::default() };
    Run::adopt(store, loaded.clone(), History::open(loaded, start, 0)?).await
}

fn finish(loaded: &Arc<Loaded>, store: &FaultyStore, case: &str) -> Ending {
    let time = Arc::new(Time::default());
    let steady = Arc::new(Steady { world: World::default(), store: store.clone() });
    let ports = Ports {
        model: steady.clone(),
        tools: steady.clone(),
        memory: Arc::new(store.clone()),
        clock: time.clone(),
        observer: None,
        throttle: None,
    };
    let mut waiting = None::<Pending>;
    for _ in 0..5000 {
        let step = async {
            let mut run = open(loaded, store).await?;
            let is_in_time = |asked: &Pending| asked.deadline.is_none_or(|end| time.now() < end);
            if let Some(asked) = waiting.take().filter(is_in_time) {
                let answer = answer(&steady.world, &asked.question);
                run.answer(Some(&asked.id), answer, "a person", time.now()).await?;
            }
            let advanced = run.advance(&ports, &CancellationToken::new()).await?;
            Ok((advanced, run.history(History::pending)))
        };
        match time.block_on(store.process(step)).unwrap_or_else(|| panic!("a hang: {case}")) {
            None | Some(Err(Failure { code: Code::Store, .. })) => {}
            Some(Ok((Advanced::Paused, mut pending))) if !pending.is_empty() => {
                waiting = pending.pop()
            }
            Some(Ok((Advanced::Done(result), _))) => {
                let ending = async {
                    let history =
                        Arc::new(History::decode(&store.read("r").await.unwrap()).unwrap());
                    let replayed = replay(loaded, loaded, &history, false).await.unwrap();
                    assert_eq!(replayed.difference, None, "{case}");
                    steady.world.ending(store, result, case).await
                };
                return time.block_on(ending).unwrap();
            }
            Some(other) => panic!("{other:?}: {case}"),
        }
    }
    panic!("the run never ends: {case}");
}

/// Whether a crash may rightly change the run, by changing what comes first or what is spent.
fn depends_on_timing(store: &FaultyStore) -> bool {
    let records = Time::default().block_on(store.read("r")).unwrap().unwrap().records;
    let has = |text: &str| records.iter().any(|record| record.body.contains(text));
    let is_shared = ["\"sent\"", "\"wrote\"", "/now#", "\"chose\""].into_iter().any(has);
    has(r#""kind":"budget""#) || (has("/branch#") && is_shared)
}

/// A fault at each boundary of the first few short runs whose source has `construct`, and then a
/// storm. Gives how many endings were held to the one without faults.
fn survive(construct: &str, programs: usize) -> usize {
    let sources = (0..).map(|seed| (seed, generator::program(seed, Dialect::Whole)));
    let fitting = sources
        .take(100_000)
        .filter(|(_, source)| source.contains(construct) && source.len() < 2500);
    let short = fitting.filter_map(|(seed, source)| {
        let loaded = Arc::new(Loaded::new(compile(&source)).unwrap());
        let sound = FaultyStore::new(|_| None);
        let expected = finish(&loaded, &sound, &source);
        (8..40).contains(&sound.writes()).then_some((seed, source, loaded, sound, expected))
    });
    let (mut tried, mut compared) = (0, 0);
    for (seed, source, loaded, sound, expected) in short.take(programs) {
        let faults = FAULTS.into_iter().cycle().skip(seed as usize % FAULTS.len());
        let single = (0..sound.writes()).zip(faults);
        let single =
            single.map(|(at, fault)| (format!("{fault:?} at {at}"), FaultyStore::once(fault, at)));
        for (fault, store) in single.chain([("a storm".to_owned(), FaultyStore::storm(seed))]) {
            let case = format!("{fault}, seed {seed}\n{source}");
            let ending = finish(&loaded, &store, &case);
            if !depends_on_timing(&sound) && !depends_on_timing(&store) {
                assert_eq!(ending, expected, "{case}");
                compared += 1;
            }
        }
        tried += 1;
    }
    assert_eq!(tried, programs, "too few programs have {construct}");
    compared
}

/// `ALC_CRASH_PROGRAMS` asks for a longer search.
#[test]
fn a_generated_program_survives_a_fault_at_any_boundary() {
    let programs = std::env::var("ALC_CRASH_PROGRAMS").map_or(3, |count| count.parse().unwrap());
    let constructs = [
        "(channel",
        "(shared-memory",
        "(group-chat",
        "(handoff",
        ":topology",
        "(:pattern",
        "(race",
        "(with-timeout",
        "(with-hooks",
        "(pay ",
    ];
    let compared: usize =
        constructs.into_iter().map(|construct| survive(construct, programs)).sum();
    assert!(compared > 100, "only {compared} endings were compared");
}
