//! One pass over a program: what the evaluator and the harness share, and how they reach the
//! journal. An effect is looked up by its address first, and performed only if it is not there.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{Program, Value, sha256_hex};
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::journal::{Answer, Event, Journal, Question, Record, Start};
use crate::ledger::Ledger;
use crate::post::Post;
use crate::replay::Replaying;
use crate::thread::Carried;
use crate::{Code, Failure, Loaded};
use crate::{Ports, Progress};
use alc_ports::Durability;

/// Why evaluation gave no value.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The program failed. `try` and a parent agent can take it, unless it is irrecoverable.
    Failed(Failure),
    /// The addresses of the questions that it waits on.
    Paused(Vec<String>),
    Cancelled,
    /// The run itself is sound, and cannot go on now: the store is away, or a replay differs.
    Aborted(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Failed(failure)
    }
}

pub(crate) type Flow<T = Value> = Result<T, Stop>;

/// Parts the failures that a program may take from all other reasons to stop.
pub(crate) fn caught<T>(flow: Flow<T>) -> Flow<Result<T, Failure>> {
    match flow {
        Err(Stop::Failed(failure)) if failure.class() != alc_ir::ErrorClass::Irrecoverable => {
            Ok(Err(failure))
        }
        other => other.map(Ok),
    }
}

pub(crate) enum Mode<'a> {
    Live(&'a Ports),
    /// Nothing is performed or appended.
    Replay(&'a Replaying),
}

pub(crate) struct Machine<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) program: &'a Program,
    pub(crate) journal: &'a Journal,
    pub(crate) mode: Mode<'a>,
    pub(crate) start: Start,
    pub(crate) ledger: Ledger,
    pub(crate) steps: AtomicU64,
    pub(crate) texts: alc_ir::Texts,
    pub(crate) post: Post,
    /// The models that retries have put in the place of the program's.
    pub(crate) substitutes: Vec<alc_ir::Endpoint>,
    carried: Mutex<Carried>,
    /// Cancels the whole run.
    pub(crate) halt: CancellationToken,
}

/// What a program asks for at an address.
pub(crate) struct Request<'a> {
    pub(crate) path: &'a str,
    pub(crate) hash: String,
    /// Only a replay that differs needs the whole text.
    pub(crate) describe: &'a (dyn Fn() -> String + Sync),
    /// The words of a prompt may change between releases, so only a replay compares them.
    pub(crate) is_prompt: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(path: &'a str, describe: &'a (dyn Fn() -> String + Sync)) -> Request<'a> {
        Request { path, hash: short_hash(describe()), describe, is_prompt: false }
    }
}

pub(crate) fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    let mut hash = sha256_hex(bytes);
    hash.truncate(24);
    hash
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        loaded: &'a Loaded,
        journal: &'a Journal,
        mode: Mode<'a>,
        halt: CancellationToken,
    ) -> Machine<'a> {
        let history = journal.history();
        let (start, ledger) = (history.start().clone(), Ledger::new(&history));
        Machine {
            loaded,
            program: loaded.program(),
            journal,
            mode,
            start,
            ledger,
            steps: AtomicU64::new(0),
            texts: Default::default(),
            post: Post::new(),
            substitutes: history.substitutes().cloned().collect(),
            carried: Mutex::default(),
            halt,
        }
    }

    pub(crate) fn carried(&self) -> MutexGuard<'_, Carried> {
        self.carried.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `pick` finds among the records of this request.
    pub(crate) fn recorded<T>(
        &self,
        request: &Request<'_>,
        pick: impl Fn(&Event) -> Option<T>,
    ) -> Flow<Option<T>> {
        let records: Vec<Arc<Record>> = self.journal.history().at(request.path).to_vec();
        let differs = records
            .iter()
            .any(|record| !record.request.is_empty() && record.request != request.hash);
        match self.mode {
            Mode::Replay(replaying) => replaying.visit(request, differs)?,
            Mode::Live(_) if differs && !request.is_prompt => {
                let message = format!(
                    "at {}, the journal holds another request than the program makes",
                    request.path
                );
                return Err(self.abort(Failure::new(Code::Diverged, message)));
            }
            Mode::Live(_) => {}
        }
        Ok(records.iter().find_map(|record| pick(&record.event)))
    }

    /// The ports, for an effect that the journal does not hold.
    pub(crate) fn live(&self, request: &Request<'_>, cx: &Context) -> Flow<&'a Ports> {
        match self.mode {
            _ if cx.cancel.is_cancelled() => Err(Stop::Cancelled),
            Mode::Live(ports) => Ok(ports),
            Mode::Replay(replaying) => Err(replaying.unrecorded(request)),
        }
    }

    pub(crate) async fn append(
        &self,
        request: &Request<'_>,
        event: Event,
        durability: Durability,
    ) -> Flow<()> {
        self.append_at(request.path, &request.hash, event, durability).await
    }

    pub(crate) async fn append_at(
        &self,
        path: &str,
        hash: &str,
        event: Event,
        durability: Durability,
    ) -> Flow<()> {
        let Mode::Live(ports) = self.mode else { return Ok(()) };
        let record = Record {
            path: path.to_owned(),
            at: ports.clock.now(),
            request: hash.to_owned(),
            event,
        };
        self.journal.append(record, durability).await.map_err(|failure| self.abort(failure))
    }

    pub(crate) fn abort(&self, failure: Failure) -> Stop {
        self.halt.cancel();
        Stop::Aborted(failure)
    }

    pub(crate) fn notice(&self, progress: Progress<'_>) {
        if let Mode::Live(Ports { observer: Some(observer), .. }) = self.mode {
            observer.notice(progress);
        }
    }

    /// Adds an event of the harness's own to the trace, once. It takes no place among the effects.
    pub(crate) async fn note(&self, path: &str, kind: &str, value: Value) -> Flow<()> {
        let is_it = |record: &Arc<Record>| matches!(&record.event, Event::Emitted { kind: noted, .. } if noted == kind);
        if self.journal.history().at(path).iter().any(is_it) {
            return Ok(());
        }
        self.notice(Progress::Event { kind, value: &value });
        self.append_at(
            path,
            "",
            Event::Emitted { kind: kind.to_owned(), value },
            Durability::Written,
        )
        .await
    }

    /// The answer, if a person has given it; else the run pauses.
    pub(crate) async fn ask(&self, path: &str, question: Question, cx: &Context) -> Flow<Answer> {
        let describe = || match &question {
            Question::Approval { tool, args, .. } => {
                format!("approval of {tool} {}", args.to_json())
            }
            Question::Input { question, .. } => format!("ask-human: {question}"),
            _ => "a question for a person".to_owned(),
        };
        let request = Request::new(path, &describe);
        let asked =
            self.recorded(&request, |event| matches!(event, Event::Asked { .. }).then_some(()))?;
        if let Some((answer, _)) = self.journal.history().answer(path) {
            return Ok(answer.clone());
        }
        if cx.cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let patience =
            cx.approval_timeout_millis.filter(|_| matches!(question, Question::Approval { .. }));
        if asked.is_none() {
            let now = self.live(&request, cx)?.clock.now();
            let lapses = patience.map(|millis| now.saturating_add(millis));
            let deadline = cx.deadline.into_iter().chain(lapses).min();
            let event = Event::Asked { question: Box::new(question.clone()), deadline };
            self.append(&request, event, Durability::Written).await?;
        } else if let (Some(_), Mode::Live(ports)) = (patience, &self.mode) {
            let deadline = self.journal.history().question(path).and_then(|asked| asked.deadline);
            if deadline.is_some_and(|deadline| deadline <= ports.clock.now()) {
                let answer = Answer::Reject("nobody answered in time".to_owned());
                let event = Event::Answered { answer: answer.clone(), by: "timeout".to_owned() };
                self.append_at(path, "", event, Durability::Synced).await?;
                return Ok(answer);
            }
        }
        Err(Stop::Paused(vec![path.to_owned()]))
    }

    /// Pauses while a side effect within `scope` has an unknown outcome. Going on, to a `catch`
    /// or past a race, could repeat it.
    pub(crate) fn wait_for_outcomes(&self, scope: &str) -> Flow<()> {
        let history = self.journal.history();
        let questions: Vec<String> =
            history.open_intents(scope).map(|(path, _)| history.outcome_path(path)).collect();
        if questions.is_empty() { Ok(()) } else { Err(Stop::Paused(questions)) }
    }

    /// The idempotency key of the effect at `path`.
    pub(crate) fn key(&self, path: &str) -> String {
        sha256_hex(format!("{}/{path}", self.start.seed))[..32].to_owned()
    }
}
