//! One pass over a program: what the evaluator and the harness share, and how they reach the
//! journal. An effect is looked up by its address first, and performed only if it is not there.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use alc_ir::{Loaded, Program, Texts, Value, sha256_hex, short_hash};
use alc_journal::{Address, Answer, Event, Journal, Question, Record, Scope, Start, Writer};
use alc_ports::{Counted, Counting, Durability};
use tokio_util::sync::CancellationToken;

use crate::bookmarks::Bookmarks;
use crate::context::Context;
use crate::replay::{Met, Replaying};
use crate::stalls::Stalls;
use crate::{Code, Failure, Ports, Progress};
use alc_journal::ledger::Ledger;

/// Why evaluation gave no value.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The program failed. `try` and a parent agent can take it, unless it is irrecoverable.
    Failed(Failure),
    /// The addresses of the questions that it waits on.
    Paused(Vec<Address>),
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
    Live(&'a Ports, &'a Writer),
    /// Nothing is performed or appended.
    Replay(&'a Replaying),
}

pub(crate) struct Machine<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) program: &'a Program,
    pub(crate) journal: &'a Journal,
    pub(crate) mode: Mode<'a>,
    pub(crate) start: Arc<Start>,
    pub(crate) ledger: Ledger,
    pub(crate) steps: AtomicU64,
    pub(crate) texts: Texts,
    pub(crate) stalls: Stalls,
    pub(crate) parks_after: Option<u64>,
    /// The models that retries have put in the place of the program's.
    pub(crate) substitutes: Vec<alc_ir::Endpoint>,
    bookmarks: Mutex<Bookmarks>,
    /// Held from the judging of a call until it is on record, so that no two pass a limit together.
    pub(crate) admitting: tokio::sync::Mutex<()>,
    /// A run that has paused may well pause again, so what it finishes is worth a bookmark too.
    pub(crate) has_paused: bool,
    /// Cancels the whole run.
    pub(crate) halt: CancellationToken,
}

/// What a program asks for at an address.
pub(crate) struct Request<'a> {
    pub(crate) path: &'a Address,
    pub(crate) hash: String,
    /// Only a replay that differs needs the whole text.
    pub(crate) describe: &'a (dyn Fn() -> String + Sync),
    /// The words of a prompt may change between releases, so only a replay compares them.
    pub(crate) is_prompt: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(path: &'a Address, describe: &'a (dyn Fn() -> String + Sync)) -> Request<'a> {
        Request { path, hash: short_hash(describe()), describe, is_prompt: false }
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        loaded: &'a Loaded,
        journal: &'a Journal,
        mode: Mode<'a>,
        halt: CancellationToken,
    ) -> Machine<'a> {
        let (history, ledger) = (journal.history(), Ledger::default());
        ledger.open(Address::root(), history.budget(), &history);
        Machine {
            loaded,
            program: loaded.program(),
            journal,
            has_paused: matches!(mode, Mode::Live(..)) && history.has_asked(),
            mode,
            start: history.start().clone(),
            ledger,
            steps: AtomicU64::new(0),
            texts: Texts::default(),
            stalls: Stalls::new(halt.clone()),
            parks_after: None,
            substitutes: history.substitutes().cloned().collect(),
            bookmarks: Mutex::default(),
            admitting: Default::default(),
            halt,
        }
    }

    pub(crate) fn bookmarks(&self) -> MutexGuard<'_, Bookmarks> {
        self.bookmarks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The run's entry point, from its start.
    pub(crate) async fn evaluate(&self) -> Flow {
        let entry = self.loaded.entry(&self.start.entry).map_err(Stop::Aborted)?;
        if !self.start.skipped_skills.is_empty() {
            let reasons = self.start.skipped_skills.iter().map(|reason| reason.as_str().into());
            self.note(Address::root(), "skills_skipped", Value::list(reasons)).await?;
        }
        let (input, cx) = (vec![self.start.input.clone()], Context::outermost(self));
        let result = self.call(entry.function, input, &mut Scope::default(), &cx).await;
        if matches!(result, Ok(_) | Err(Stop::Failed(_))) {
            self.wait_for_outcomes(Address::root())?;
        }
        result
    }

    /// What `read` finds on record of the request. Failing that, `perform` makes it, with the
    /// event from which `read` will get the same.
    pub(crate) async fn effect<T, F: Future<Output = Flow<(T, Event)>>>(
        &self,
        request: &Request<'_>,
        cx: &Context,
        read: impl Fn(&Event) -> Option<T>,
        perform: impl FnOnce(&'a Ports) -> F,
    ) -> Flow<T> {
        if let Some(recorded) = self.recorded(request, read)? {
            return Ok(recorded);
        }
        let (result, event) = perform(self.live(request, cx)?).await?;
        self.append(request, event, Durability::Written).await?;
        Ok(result)
    }

    /// An effect that only reads a value from the world.
    pub(crate) async fn reading<F: Future<Output = Flow>>(
        &self,
        request: &Request<'_>,
        cx: &Context,
        perform: impl FnOnce(&'a Ports) -> F,
    ) -> Flow {
        let recording = |ports| async move {
            perform(ports).await.map(|value| (value.clone(), Event::Read(value)))
        };
        self.effect(request, cx, crate::eval::value_read, recording).await
    }

    /// What `pick` finds among the records of this request.
    pub(crate) fn recorded<T>(
        &self,
        request: &Request<'_>,
        pick: impl Fn(&Event) -> Option<T>,
    ) -> Flow<Option<T>> {
        let records: Vec<Arc<Record>> = self.journal.history().at(request.path).to_vec();
        let differs = records.iter().any(|it| !it.request.is_empty() && it.request != request.hash);
        match self.mode {
            Mode::Replay(replaying) => replaying.visit(request, differs)?,
            Mode::Live(..) if differs && !request.is_prompt => {
                let message = format!(
                    "at {}, the journal holds another request than the program makes",
                    request.path
                );
                return Err(self.abort(Failure::new(Code::Diverged, message)));
            }
            Mode::Live(..) => {}
        }
        Ok(records.iter().find_map(|record| pick(&record.event)))
    }

    /// `None` in a replay.
    pub(crate) fn ports(&self) -> Option<&'a Ports> {
        if let Mode::Live(ports, _) = self.mode { Some(ports) } else { None }
    }

    /// The ports, for an effect that the journal does not hold.
    pub(crate) fn live(&self, request: &Request<'_>, cx: &Context) -> Flow<&'a Ports> {
        match self.mode {
            _ if cx.cancel.is_cancelled() => Err(Stop::Cancelled),
            Mode::Live(ports, _) => Ok(ports),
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
        path: &Address,
        hash: &str,
        event: Event,
        durability: Durability,
    ) -> Flow<()> {
        self.append_counting(path, hash, event, durability, None).await.map(drop)
    }

    pub(crate) async fn append_counting(
        &self,
        path: &Address,
        hash: &str,
        event: Event,
        durability: Durability,
        counting: Option<Counting<'_>>,
    ) -> Flow<Counted> {
        let Mode::Live(ports, writer) = self.mode else { return Ok(Counted::Appended) };
        let record = Record { request: hash.into(), ..Record::new(path, ports.clock.now(), event) };
        writer
            .append_counting(record, durability, counting)
            .await
            .map_err(|failure| self.abort(failure))
    }

    pub(crate) fn abort(&self, failure: Failure) -> Stop {
        self.halt.cancel();
        Stop::Aborted(failure)
    }

    pub(crate) fn notice(&self, progress: Progress<'_>) {
        if let Some(Ports { observer: Some(observer), .. }) = self.ports() {
            observer.notice(progress);
        }
    }

    /// Adds an event of the harness's own to the trace, once. It takes no place among the effects.
    pub(crate) async fn note(&self, path: &Address, kind: &str, value: Value) -> Flow<()> {
        self.meet(path, || Met::Note(kind.to_owned()));
        let is_it = |it: &Event| matches!(it, Event::Emitted { kind: noted, .. } if noted == kind);
        if self.journal.history().at(path).iter().any(|record| is_it(&record.event)) {
            return Ok(());
        }
        self.notice(Progress::Event { kind, value: &value });
        let event = Event::Emitted { kind: kind.to_owned(), value };
        self.append_at(path, "", event, Durability::Written).await
    }

    /// The answer, if a person has given it; else the run pauses.
    pub(crate) async fn ask(
        &self,
        path: &Address,
        question: Question,
        cx: &Context,
    ) -> Flow<Answer> {
        let describe = || match &question {
            Question::Approval { tool, args, .. } => {
                format!("approval of {tool} {}", args.to_json())
            }
            Question::Input { question, .. } => format!("ask-human: {question}"),
            _ => "a question for a person".to_owned(),
        };
        let patience =
            cx.approval_timeout_millis.filter(|_| matches!(question, Question::Approval { .. }));
        let read = |event: &Event| match event {
            Event::Asked { deadline, .. } => Some(*deadline),
            _ => None,
        };
        let question = &question;
        self.meet(path, || Met::Question(question.clone()));
        let asking = |ports: &'a Ports| async move {
            let lapses = patience.map(|millis| ports.clock.now().saturating_add(millis));
            let deadline = cx.deadline.into_iter().chain(lapses).min();
            Ok((None, Event::Asked { question: Box::new(question.clone()), deadline }))
        };
        let deadline = self.effect(&Request::new(path, &describe), cx, read, asking).await?;
        if let Some((answer, _)) = self.journal.history().answer(path) {
            return Ok(answer.clone());
        }
        match (patience.and(deadline), self.ports()) {
            _ if cx.cancel.is_cancelled() => Err(Stop::Cancelled),
            (Some(deadline), Some(ports)) if deadline <= ports.clock.now() => {
                let answer = Answer::Reject("nobody answered in time".to_owned());
                let event = Event::Answered { answer: answer.clone(), by: "timeout".to_owned() };
                self.append_at(path, "", event, Durability::Synced).await.map(|()| answer)
            }
            _ => Err(Stop::Paused(vec![path.clone()])),
        }
    }

    /// Pauses while a side effect within `scope` has an unknown outcome. Going on, to a `catch`
    /// or past a race, could repeat it.
    pub(crate) fn wait_for_outcomes(&self, scope: &Address) -> Flow<()> {
        let history = self.journal.history();
        let questions =
            Vec::from_iter(history.open_intents(scope).map(|it| history.outcome_path(it.0)));
        if questions.is_empty() { Ok(()) } else { Err(Stop::Paused(questions)) }
    }

    /// The idempotency key of the effect at `path`.
    pub(crate) fn key(&self, path: &Address) -> String {
        sha256_hex(format!("{}/{path}", self.start.seed))[..32].to_owned()
    }
}
