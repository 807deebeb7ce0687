//! A run's records in memory, indexed by address.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use alc_ir::{Bound, Value};

use super::question::question_id;
use super::{
    Answer, Event, Intent, JOURNAL_VERSION, Pending, Question, Record, Scope, Start, is_under,
    parent,
};
use crate::files::Blob;
use crate::{Code, Failure};
use alc_ports::{RunSummary, Status, StoredRecord};

#[derive(Clone)]
pub struct History {
    start: Arc<Start>,
    pub(crate) records: Vec<Arc<Record>>,
    pub(super) by_path: HashMap<String, Vec<Arc<Record>>>,
    /// The numbers of the records that a retry took back. They are at no address.
    pub(crate) voided: HashSet<usize>,
    /// For each model call that a retry's model made, which of those models it was.
    substituted: HashMap<String, usize>,
    /// The addresses of the approvals at which a person changed the arguments.
    edits: Vec<String>,
    /// The latest intent at each address that has no result yet.
    open: BTreeMap<String, Intent>,
    /// The run's own memory.
    memory: HashMap<String, Value>,
    channels: HashMap<String, VecDeque<Value>>,
    pub(crate) blobs: HashMap<String, Blob>,
}

fn damaged(problem: impl std::fmt::Display) -> Failure {
    Failure::new(Code::StoreDamaged, format!("the run's journal is damaged: {problem}"))
}

impl History {
    pub(crate) fn begin(start: Start, at: u64) -> History {
        let mut history = History {
            start: Arc::new(start.clone()),
            records: Vec::new(),
            by_path: HashMap::new(),
            voided: HashSet::new(),
            substituted: HashMap::new(),
            edits: Vec::new(),
            open: BTreeMap::new(),
            memory: HashMap::new(),
            channels: HashMap::new(),
            blobs: HashMap::new(),
        };
        let event = Event::Started(Box::new(start));
        history.push(Arc::new(Record { path: String::new(), at, request: String::new(), event }));
        history
    }

    pub fn decode(stored: &[StoredRecord]) -> Result<History, Failure> {
        let first = stored.first().ok_or_else(|| damaged("it is empty"))?;
        // The version is read apart from the rest, whose form a newer release may have changed.
        let version = Value::from_json(&first.body).ok();
        let version =
            version.as_ref().and_then(|v| v.get("event")?.get("started")?.get("version")?.as_int());
        if let Some(version) = version.filter(|version| *version > JOURNAL_VERSION.into()) {
            let message = format!(
                "this run's journal is of version {version}, and this alc reads up to version {JOURNAL_VERSION}: upgrade alc"
            );
            return Err(Failure::new(Code::NewerFormat, message));
        }
        let mut records = stored.iter().zip(0..).map(|(record, seq)| {
            if record.seq != seq {
                return Err(damaged(format!("record {seq} is missing")));
            }
            serde_json::from_str::<Record>(&record.body)
                .map_err(|error| damaged(format!("record {seq}: {error}")))
        });
        let Some(Record { at, event: Event::Started(start), .. }) = records.next().transpose()?
        else {
            return Err(damaged("it has no start"));
        };
        let mut history = History::begin(*start, at);
        for record in records {
            history.push(Arc::new(record?));
        }
        Ok(history)
    }

    pub(crate) fn encode(&self) -> Vec<StoredRecord> {
        self.records.iter().zip(0..).map(|(record, seq)| record.stored(seq, 0)).collect()
    }

    pub(crate) fn push(&mut self, record: Arc<Record>) {
        match &record.event {
            Event::Intent(intent) => {
                drop(self.open.insert(record.path.clone(), (**intent).clone()))
            }
            Event::Tool(_) => drop(self.open.remove(&record.path)),
            Event::Retried(retry) => self.void(&retry.voided),
            Event::Reserved { .. } if !self.voided.is_empty() => {
                let latest = self.substitutes().count().checked_sub(1);
                self.substituted.extend(latest.map(|index| (record.path.clone(), index)));
            }
            Event::Answered { answer: Answer::Edit(_), .. } => self.edits.push(record.path.clone()),
            Event::Sent { channel, value } => {
                self.channels.entry(channel.clone()).or_default().push_back(value.clone())
            }
            Event::Received { channel, .. } => {
                drop(self.channels.get_mut(channel).and_then(VecDeque::pop_front))
            }
            Event::Blob(blob) => {
                self.blobs.entry(blob.hash.clone()).or_insert_with(|| (**blob).clone());
            }
            Event::Wrote { space: None, key, value } => {
                drop(self.memory.insert(key.clone(), value.clone()))
            }
            _ => {}
        }
        self.by_path.entry(record.path.clone()).or_default().push(record.clone());
        self.records.push(record);
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub(crate) fn at(&self, path: &str) -> &[Arc<Record>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether a model was called at `at`, or the run paused there for its budget.
    pub(crate) fn has_attempt(&self, at: &Scope) -> bool {
        self.at(at.path()).iter().any(|record| matches!(record.event, Event::Reserved { .. }))
            || self.question(at.child("budget", 0).path()).is_some()
    }

    /// The same, or its request was counted. A count that fails moves the call to the next address.
    pub(crate) fn has_begun_attempt(&self, at: &Scope) -> bool {
        self.has_attempt(at) || !self.at(at.child("count", 0).path()).is_empty()
    }

    /// Whether the call around `resolving` has gone past it: `path#0` comes before the first
    /// question or hook of a call, and `path#1` before the call runs as a person edited it.
    pub(crate) fn has_gone_past(&self, resolving: &Scope) -> bool {
        let call = parent(resolving.path());
        let mut later = self.records.iter().rev().take_while(|it| it.path != parent(call));
        let has_run = self.at(call).iter().any(|it| !matches!(it.event, Event::Emitted { .. }));
        has_run
            || resolving.path().ends_with("#0")
                && later.any(|it| it.path != call && is_under(&it.path, call))
    }

    /// Which of [`History::substitutes`] makes the model call at `at`, or made it.
    pub(crate) fn substitute_at(&self, at: &Scope) -> Option<usize> {
        match self.at(at.path()).iter().any(|it| matches!(it.event, Event::Reserved { .. })) {
            _ if self.voided.is_empty() => None,
            true => self.substituted.get(at.path()).copied(),
            false => self.substitutes().count().checked_sub(1),
        }
    }

    /// Each call that a person edited within the `:body` of the call at `path`, and the arguments
    /// that changed. A worker's model has been told of its own.
    pub(crate) fn edits_within(&self, path: &str) -> Vec<(String, Value)> {
        let is_inner = |asking: &&String| {
            is_under(asking, path)
                && parent(asking) != path
                && !asking[path.len()..].contains("/turn#")
        };
        let edit = |asking: &String| match (self.question(asking)?.question, self.answer(asking)?.0)
        {
            (Question::Approval { tool, args, .. }, Answer::Edit(edited)) => {
                let fields = edited.as_record()?.cloned();
                let changed = fields.filter(|(name, value)| args.get(name) != Some(value));
                Some((tool, Value::record(changed)))
            }
            _ => None,
        };
        self.edits.iter().filter(is_inner).filter_map(edit).collect()
    }

    pub(crate) fn open_intents<'a>(
        &'a self,
        scope: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Intent)> {
        self.open.iter().filter(move |(path, _)| is_under(path, scope))
    }

    /// The address of the question about the latest intent at `path`.
    pub(crate) fn outcome_path(&self, path: &str) -> String {
        let intents =
            self.at(path).iter().filter(|record| matches!(record.event, Event::Intent(_)));
        format!("{path}/outcome#{}", intents.count())
    }

    pub(crate) fn recall(&self, key: &str) -> Option<Value> {
        self.memory.get(key).cloned()
    }

    /// How many values a channel holds, and the first of them.
    pub(crate) fn queue(&self, channel: &str) -> (usize, Option<Value>) {
        self.channels.get(channel).map_or((0, None), |queue| (queue.len(), queue.front().cloned()))
    }

    pub(crate) fn question(&self, path: &str) -> Option<Pending> {
        self.at(path).iter().find_map(|record| match &record.event {
            Event::Asked { question, deadline } => Some(Pending {
                id: question_id(path),
                path: path.to_owned(),
                question: (**question).clone(),
                deadline: *deadline,
            }),
            _ => None,
        })
    }

    /// With who gave it.
    pub(crate) fn answer(&self, path: &str) -> Option<(&Answer, &str)> {
        self.at(path).iter().find_map(|record| match &record.event {
            Event::Answered { answer, by } => Some((answer, by.as_str())),
            _ => None,
        })
    }

    /// Every question that has been answered, in order.
    pub(crate) fn answered(&self) -> impl Iterator<Item = (Pending, &Answer, &str)> {
        self.records.iter().filter_map(|record| match &record.event {
            Event::Answered { answer, by } => {
                Some((self.question(&record.path)?, answer, by.as_str()))
            }
            _ => None,
        })
    }

    /// What the run waited on when it last paused, less what has been answered since.
    pub fn pending(&self) -> Vec<Pending> {
        let last = self.records.iter().rev().find_map(|record| match &record.event {
            Event::Paused(paths) => Some(paths.as_slice()),
            Event::Finished(_) | Event::RolledBack(_) | Event::RollbackBegan => Some(&[][..]),
            _ => None,
        });
        let open = last.unwrap_or_default().iter().filter(|path| self.answer(path).is_none());
        open.filter_map(|path| self.question(path)).collect()
    }

    /// The question that `id` names. With none, it must be the only one that the run has ever
    /// asked: an answer that is sent twice could land on the next.
    pub fn awaited(&self, id: Option<&str>) -> Result<Pending, Failure> {
        let mut pending = self.pending();
        let ids = pending.iter().map(|pending| pending.id.as_str()).collect::<Vec<_>>().join(", ");
        let is_named = |asked: &Pending| id.is_none_or(|id| id.eq_ignore_ascii_case(&asked.id));
        pending.retain(is_named);
        if pending.len() > 1 {
            return Err(Failure::new(
                Code::Usage,
                format!("the run waits for several answers; name one of: {ids}"),
            ));
        }
        let mut asked = self.records.iter().filter(|it| matches!(it.event, Event::Asked { .. }));
        if id.is_none() && !pending.is_empty() && asked.nth(1).is_some() {
            let message = format!(
                "the run has had another question, so an answer must name the one that it is for; it now waits for {ids}"
            );
            return Err(Failure::new(Code::Usage, message));
        }
        pending.pop().ok_or_else(|| {
            let earlier = self.answered().filter(|(asked, ..)| is_named(asked)).last();
            let message = match (earlier, id) {
                (Some((asked, _, by)), _) => {
                    format!("{} was already answered, by {by}; a fork of the run can try another answer", asked.id)
                }
                (None, Some(id)) if !ids.is_empty() => format!("the run waits for {ids}, not for {id}"),
                (None, _) => format!("the run waits for no answer: its status is {}", self.status().name()),
            };
            Failure::new(Code::NotPending, message)
        })
    }

    pub fn result(&self) -> Option<&Result<Value, Failure>> {
        self.at("").iter().find_map(|record| match &record.event {
            Event::Finished(result) => Some(result),
            _ => None,
        })
    }

    /// The number of the rollback that has begun and not ended.
    pub(crate) fn rolling_back(&self) -> Option<u64> {
        let count = |wanted: fn(&Event) -> bool| {
            self.at("").iter().filter(|r| wanted(&r.event)).count() as u64
        };
        let began = count(|event| matches!(event, Event::RollbackBegan));
        (began > count(|event| matches!(event, Event::RolledBack(_)))).then_some(began)
    }

    pub fn is_rolling_back(&self) -> bool {
        self.rolling_back().is_some()
    }

    pub fn status(&self) -> Status {
        match (self.result().filter(|_| self.rolling_back().is_none()), self.records.last()) {
            (Some(Ok(_)), _) => Status::Success,
            (Some(Err(_)), _) => Status::Failed,
            (None, Some(last)) if matches!(last.event, Event::Paused(_)) => Status::HumanRequired,
            (None, _) => Status::Pending,
        }
    }

    pub fn summary(&self) -> RunSummary {
        RunSummary::new(
            self.start.run_id.clone(),
            self.start.entry.clone(),
            self.status(),
            self.records[0].at,
        )
    }

    /// The latest bound, and the same with every network retry spent.
    pub(crate) fn bounds(&self) -> Option<(Bound, Bound)> {
        self.at("").iter().rev().find_map(|record| match record.event {
            Event::Bounded { bound, with_retries } => Some((bound, with_retries)),
            _ => None,
        })
    }

    /// The id of each reply and error that a model has given.
    pub(crate) fn served(&self) -> Vec<&str> {
        let ids = self.records.iter().filter_map(|record| match &record.event {
            Event::Replied { reply, .. } => reply.id.as_deref(),
            Event::ModelFailed { id, .. } => id.as_deref(),
            _ => None,
        });
        ids.collect()
    }

    /// How often a person has let the run do more than its program would have.
    pub(crate) fn extensions(&self) -> u64 {
        let extends = |(asked, answer, _): &(Pending, &Answer, &str)| match asked.question {
            Question::Stuck { .. } => !matches!(answer, Answer::Reject(_)),
            _ => matches!(answer, Answer::Edit(_) | Answer::RunAgain),
        };
        self.answered().filter(extends).count() as u64
    }
}

impl Record {
    pub(crate) fn stored(&self, seq: u64, fence: u64) -> StoredRecord {
        StoredRecord {
            seq,
            fence,
            body: serde_json::to_string(self).expect("a record has only string keys"),
        }
    }
}
