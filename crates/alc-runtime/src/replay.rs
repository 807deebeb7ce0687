//! Runs a program against a journal alone, and finds the first effect on which they differ.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{FnId, Quantity, ToolId, Value};
use alc_journal::{Question, Scope, Start};
use alc_ports::ModelRequest;
use tokio_util::sync::CancellationToken;

use crate::machine::{Machine, Mode, Request, Stop};
use crate::{Code, Failure};
use alc_ir::Loaded;
use alc_journal::Address;
use alc_journal::{History, JOURNAL_VERSION, Journal, order_of};

/// What a model's request is compared with.
#[derive(Clone, Default)]
enum Prompts {
    #[default]
    Recorded,
    /// Lets a recording stand as a test's script after a prompt is reworded.
    Ignored,
    /// The hash at each address. An earlier release or program made other requests, so for its
    /// journals these are what the stored program asks for today.
    Like(HashMap<Address, String>),
}

type Listener = dyn Fn(&Address, &ModelRequest<'_>) + Send + Sync;

/// What to look for on a walk.
#[derive(Default)]
pub struct Probe {
    /// The address whose request is wanted in full.
    pub wanted: Option<Address>,
    /// Judges each call afresh, as for an edited program.
    pub is_edited: bool,
    /// Hears each request to a model.
    pub listener: Option<Box<Listener>>,
}

#[derive(Default)]
pub(crate) struct Replaying {
    prompts: Prompts,
    pub(crate) probe: Probe,
    seen: Mutex<Walk>,
}

/// How far a program gets on a journal alone.
#[derive(Default)]
pub struct Walk {
    /// The hash of the request at each address.
    pub requests: HashMap<Address, String>,
    pub wanted: Option<String>,
    /// Where the journal holds something else, or nothing, and what the program asks for there.
    pub stops: Vec<(Address, String)>,
    pub met: HashMap<Address, Vec<Met>>,
    pub result: Option<Result<Value, Failure>>,
}

/// What a program came to at an address, that the hash of a request does not tell.
pub enum Met {
    Choice,
    Count,
    Note(String),
    Question(Question),
    /// The verdict on an answer, or the result of a tool's `:body`.
    Ending(Result<Value, Failure>),
    Tool(ToolId),
    /// What the program's rules count a call as.
    Amounts(Vec<(String, Quantity)>),
}

impl Machine<'_> {
    pub(crate) fn meet(&self, path: &Address, met: impl FnOnce() -> Met) {
        if let Mode::Replay(replaying) = self.mode {
            replaying.seen().met.entry(path.clone()).or_default().push(met());
        }
    }
}

impl Replaying {
    pub(crate) fn ignoring_prompts() -> Replaying {
        Replaying { prompts: Prompts::Ignored, ..Replaying::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Walk> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn visit(&self, request: &Request<'_>, differs: bool) -> Result<(), Stop> {
        self.seen().requests.insert(request.path.to_owned(), request.hash.clone());
        if self.probe.wanted.as_ref() == Some(request.path) {
            self.seen().wanted = Some((request.describe)());
        }
        let differs = match &self.prompts {
            Prompts::Ignored if request.is_prompt => false,
            Prompts::Like(hashes) if request.is_prompt => {
                hashes.get(request.path).is_some_and(|hash| *hash != request.hash)
            }
            _ => differs,
        };
        if differs { Err(self.unrecorded(request)) } else { Ok(()) }
    }

    pub(crate) fn unrecorded(&self, request: &Request<'_>) -> Stop {
        self.differs(request.path, (request.describe)())
    }

    pub(crate) fn differs(&self, path: &Address, asked: String) -> Stop {
        self.seen().stops.push((path.to_owned(), asked));
        Stop::Aborted(Failure::new(
            Code::Diverged,
            format!("the journal has no such effect at {path}"),
        ))
    }
}

/// What a replay found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// How many effects the program asked for.
    pub effects: usize,
    pub difference: Option<Difference>,
    /// The program's answer or failure. A run that is not finished has neither.
    pub result: Option<Result<Value, Failure>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The effect's address, or `the result`.
    pub at: String,
    /// What the run did there, as lines of text.
    pub recorded: String,
    /// What the program does now.
    pub replayed: String,
}

const NOTHING: &str = "(no such effect)";

async fn pass(loaded: &Loaded, history: &Arc<History>, prompts: Prompts, probe: Probe) -> Walk {
    let journal = Journal::new(history.clone(), loaded.bundle().clone());
    let replaying = Replaying { prompts, probe, seen: Mutex::default() };
    let machine =
        Machine::new(loaded, &journal, Mode::Replay(&replaying), CancellationToken::new());
    let result = match machine.evaluate().await {
        Ok(value) => Some(Ok(value)),
        Err(Stop::Failed(failure)) => Some(Err(failure)),
        Err(_) => None,
    };
    Walk { result, ..std::mem::take(&mut *replaying.seen()) }
}

/// Takes a program as far as `history` goes, whatever its prompts are. Nothing is called or written.
pub async fn walk(loaded: &Loaded, history: &Arc<History>, probe: Probe) -> Walk {
    Box::pin(pass(loaded, history, Prompts::Ignored, probe)).await
}

fn show(result: Option<&Result<Value, Failure>>) -> String {
    match result {
        Some(Ok(value)) => value.to_text(),
        Some(Err(failure)) => format!("{}: {}", failure.code, failure.message),
        None => "(not finished)".to_owned(),
    }
}

/// Replays `history`, which `stored` made, with `edited`. Nothing is called and nothing is written.
///
/// The journal keeps only a hash of each request. To show a difference, the stored program is
/// replayed too, and gives the request that it made.
pub async fn replay(
    stored: &Loaded,
    edited: &Loaded,
    history: &Arc<History>,
    ignore_prompts: bool,
) -> Result<Replay, Failure> {
    edited.entry(&history.start().entry)?;
    let is_older = history.start().version < JOURNAL_VERSION || history.moved_to().is_some();
    let prompts = if ignore_prompts || is_older { Prompts::Ignored } else { Prompts::Recorded };
    let before = pass(stored, history, prompts.clone(), Probe::default()).await;
    let like = (is_older && !ignore_prompts).then(|| Prompts::Like(before.requests.clone()));
    let mut after = pass(edited, history, like.unwrap_or(prompts.clone()), Probe::default()).await;
    let result = after.result.take();
    let was_cut_short =
        |failure: &Failure| matches!(failure.code, Code::RolledBack | Code::Cancelled);
    let finished = history.result().filter(|result| !result.as_ref().is_err_and(was_cut_short));
    // An unfinished run's journal just ends, for both programs alike.
    let ends_here = |stop: &&(Address, String)| finished.is_none() && before.stops.contains(stop);
    let stop =
        after.stops.iter().filter(|stop| !ends_here(stop)).min_by_key(|stop| order_of(&stop.0));
    let skipped = before.requests.keys().filter(|path| !after.requests.contains_key(*path));
    let skipped = skipped.min_by_key(|path| (order_of(path), (*path).clone()));
    let (at, recorded_at, replayed) = match (stop, skipped) {
        (Some((path, asked)), _) if before.requests.contains_key(path) => {
            (path, Some(path), asked.clone())
        }
        (Some((path, asked)), skipped) => (path, skipped, asked.clone()),
        (None, Some(path)) => match &result {
            Some(Err(_)) => (path, Some(path), show(result.as_ref())),
            _ => (path, Some(path), NOTHING.to_owned()),
        },
        (None, None) => {
            let (recorded, replayed) = (show(finished), show(result.as_ref()));
            let differs = finished.is_some() && recorded != replayed;
            let difference =
                differs.then(|| Difference { at: "the result".to_owned(), recorded, replayed });
            return Ok(Replay { effects: after.requests.len(), difference, result });
        }
    };
    let probe = Probe { wanted: recorded_at.cloned(), ..Probe::default() };
    let recorded = pass(stored, history, prompts, probe).await.wanted;
    let difference = Difference {
        at: at.to_string(),
        recorded: recorded.unwrap_or_else(|| NOTHING.to_owned()),
        replayed,
    };
    Ok(Replay { effects: after.requests.len(), difference: Some(difference), result: None })
}

/// Calls a function that has no effects, such as a test's expectation.
pub async fn call_pure(
    loaded: &Loaded,
    function: FnId,
    args: Vec<Value>,
    deps: Value,
) -> Result<Value, Failure> {
    let history = History::begin(Start { deps, ..Start::default() }, 0);
    let (journal, nothing) = (Journal::new(history.into(), Arc::default()), Replaying::default());
    let machine = Machine::new(loaded, &journal, Mode::Replay(&nothing), CancellationToken::new());
    let cx = crate::context::Context::outermost(&machine);
    match machine.call(function, args, &mut Scope::default(), &cx).await {
        Ok(value) => Ok(value),
        Err(Stop::Failed(failure)) => Err(failure),
        Err(_) => {
            let name = &loaded.program()[function].name;
            Err(Failure::new(Code::Usage, format!("`{name}` has effects")))
        }
    }
}
