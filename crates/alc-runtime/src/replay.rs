//! Runs a program against a journal alone, and finds the first effect on which they differ.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{FnId, Value};
use alc_journal::{Scope, Start};
use tokio_util::sync::CancellationToken;

use crate::machine::{Machine, Mode, Request, Stop};
use crate::{Advanced, Code, Failure};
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
    /// The hash at each address. An earlier release laid its requests out otherwise, so for its
    /// journals these are what the stored program asks for today.
    Like(HashMap<Address, String>),
}

#[derive(Default)]
pub(crate) struct Replaying {
    prompts: Prompts,
    /// The address whose request is wanted in full.
    wanted: Option<Address>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// The hash of the request at each address.
    requests: HashMap<Address, String>,
    wanted: Option<String>,
    /// Where the journal holds something else, or nothing, and what the program asks for there.
    stops: Vec<(Address, String)>,
}

impl Replaying {
    pub(crate) fn ignoring_prompts() -> Replaying {
        Replaying { prompts: Prompts::Ignored, ..Replaying::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn visit(&self, request: &Request<'_>, differs: bool) -> Result<(), Stop> {
        self.seen().requests.insert(request.path.to_owned(), request.hash.clone());
        if self.wanted.as_ref() == Some(request.path) {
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

async fn pass(
    loaded: &Loaded,
    history: &Arc<History>,
    prompts: Prompts,
    wanted: Option<Address>,
) -> (Advanced, Seen) {
    let journal = Journal::new(history.clone(), loaded.bundle().clone());
    let replaying = Replaying { prompts, wanted, seen: Mutex::default() };
    let ending =
        match Machine::new(loaded, &journal, Mode::Replay(&replaying), CancellationToken::new())
            .evaluate()
            .await
        {
            Ok(value) => Advanced::Done(Ok(value)),
            Err(Stop::Failed(failure)) => Advanced::Done(Err(failure)),
            Err(_) => Advanced::Interrupted,
        };
    (ending, std::mem::take(&mut *replaying.seen()))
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
    let is_older = history.start().version < JOURNAL_VERSION;
    let prompts = if ignore_prompts || is_older { Prompts::Ignored } else { Prompts::Recorded };
    let (_, before) = pass(stored, history, prompts.clone(), None).await;
    let like = (is_older && !ignore_prompts).then(|| Prompts::Like(before.requests.clone()));
    let (ending, after) = pass(edited, history, like.unwrap_or(prompts.clone()), None).await;
    let result = if let Advanced::Done(result) = ending { Some(result) } else { None };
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
    let recorded = pass(stored, history, prompts, recorded_at.cloned()).await.1.wanted;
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
