//! What a run has asked of people, what they have answered, and what it waits for.

use std::collections::{HashMap, HashSet};

use alc_ir::{Budget, Code, Failure, Value};

use crate::question::question_id;
use crate::{Address, Answer, Event, History, Pending, Question, Record, Step, order_of};

/// The questions of the last pause, less those answered since. A copy costs nothing.
#[derive(Clone, Default)]
pub(crate) struct Waiting(imbl::OrdSet<Address>);

impl Waiting {
    pub(crate) fn add(&mut self, record: &Record) {
        match &record.event {
            Event::Paused(paths) => self.0 = paths.iter().cloned().collect(),
            Event::PausedAgain { added, withdrawn } => {
                withdrawn.iter().for_each(|path| drop(self.0.remove(path)));
                self.0.extend(added.iter().cloned());
            }
            Event::Answered { .. } => drop(self.0.remove(&record.path)),
            Event::Migrated(_) => self.0.clear(),
            Event::Finished(_) | Event::RolledBack(_) | Event::RollbackBegan => self.0.clear(),
            _ => {}
        }
    }

    /// In the source's order.
    pub(crate) fn questions(&self, history: &History) -> Vec<Pending> {
        let mut paths = Vec::from_iter(&self.0);
        paths.sort_by_cached_key(|path| order_of(path));
        paths.into_iter().filter_map(|path| history.question(path)).collect()
    }
}

#[derive(Clone, Default)]
pub(super) struct Questions {
    waiting: Waiting,
    asked: usize,
    by_id: HashMap<String, Vec<Address>>,
    /// The latest at each address. A question that is asked again gets another, so that an answer
    /// to the first cannot land on it.
    ids: HashMap<Address, String>,
    deadlines: HashMap<Address, u64>,
    /// The addresses of the approvals at which a person changed the arguments.
    edits: Vec<Address>,
    /// Each account that was given a larger budget.
    pub(super) grants: Vec<(String, Budget)>,
    /// How often a person has let the run do more than its program would have.
    pub(super) extensions: u64,
}

impl History {
    pub(super) fn add_to_questions(&mut self, record: &Record) {
        self.questions.waiting.add(record);
        let (path, answer) = match &record.event {
            Event::Asked { deadline, .. } => {
                let Questions { asked, by_id, ids, deadlines, edits, .. } = &mut self.questions;
                *asked += 1;
                let id = match ids.get(&record.path) {
                    None => question_id(&record.path),
                    Some(earlier) => {
                        by_id.entry(earlier.clone()).or_default().retain(|it| *it != record.path);
                        edits.retain(|path| *path != record.path);
                        deadlines.remove(&record.path);
                        question_id(earlier)
                    }
                };
                by_id.entry(id.clone()).or_default().push(record.path.clone());
                ids.insert(record.path.clone(), id);
                return deadlines.extend(deadline.map(|time| (record.path.clone(), time)));
            }
            Event::Answered { answer, .. } => (&record.path, answer),
            _ => return,
        };
        let question = self.question(path).map(|asked| asked.question);
        let questions = &mut self.questions;
        questions.deadlines.remove(path);
        match (question, answer) {
            (Some(Question::Budget { accounts, .. }), Answer::Grant(grant)) => {
                questions.grants.extend(accounts.into_iter().map(|account| (account, *grant)));
            }
            (_, Answer::Reject(_)) => {}
            (_, Answer::Edit(_)) => {
                questions.edits.push(path.clone());
                questions.extensions += 1;
            }
            (Some(Question::Stuck { .. }), _) | (_, Answer::RunAgain) => questions.extensions += 1,
            _ => {}
        }
    }

    pub(super) fn id_of_question(&self, path: &Address) -> String {
        self.questions.ids.get(path).cloned().unwrap_or_default()
    }

    pub fn has_asked(&self) -> bool {
        self.questions.asked > 0
    }

    pub fn is_asked(&self, path: &Address) -> bool {
        self.at(path).iter().any(|record| matches!(record.event, Event::Asked { .. }))
    }

    pub fn question(&self, path: &Address) -> Option<Pending> {
        self.find(path, |event| match event {
            Event::Asked { question, deadline } => Some(Pending {
                id: self.id_of_question(path),
                path: path.to_string(),
                question: (**question).clone(),
                deadline: *deadline,
            }),
            _ => None,
        })
    }

    /// With who gave it.
    pub fn answer(&self, path: &Address) -> Option<(&Answer, &str)> {
        self.at(path).iter().find_map(|record| match &record.event {
            Event::Answered { answer, by } => Some((answer, by.as_str())),
            _ => None,
        })
    }

    /// Whether nothing but its own answer can end the wait for this question, and it has none.
    pub fn needs_only_its_answer(&self, path: &Address) -> bool {
        matches!(self.at(path), [only] if matches!(
            &only.event,
            Event::Asked { question, deadline: None }
                if matches!(**question, Question::Approval { .. } | Question::Input { .. })
        ))
    }

    /// Where the call at `path` asks for its secrets, or was refused them. It may lose them again.
    pub fn secret_path(&self, path: &Address) -> Address {
        let asking = |number| path.child(Step::Secret, number);
        let was_given = |it: &u64| matches!(self.answer(&asking(*it)), Some((Answer::Approve, _)));
        asking((0..).take_while(was_given).count() as u64)
    }

    /// What the run waited on when it last paused, less what has been answered since.
    pub fn pending(&self) -> Vec<Pending> {
        self.questions.waiting.questions(self)
    }

    /// The earliest deadline of those.
    pub fn deadline(&self) -> Option<u64> {
        self.deadline_among(&self.questions.waiting)
    }

    fn deadline_among(&self, waiting: &Waiting) -> Option<u64> {
        self.questions.deadlines.iter().filter(|it| waiting.0.contains(it.0)).map(|it| *it.1).min()
    }

    /// The same, once `pause` is on record.
    pub(super) fn deadline_after(&self, pause: &Record) -> Option<u64> {
        self.questions.deadlines.iter().next()?;
        let mut waiting = self.questions.waiting.clone();
        waiting.add(pause);
        self.deadline_among(&waiting)
    }

    /// What puts on record that the run waits on `questions`, and on each unknown outcome. `None`
    /// if its last record says just that.
    pub fn pause(&self, questions: Vec<Address>) -> Option<Event> {
        let unknown = self.open_intents(Address::root()).flat_map(|(path, _)| {
            let secret = Some(self.secret_path(path)).filter(|it| self.is_asked(it));
            secret.into_iter().chain([self.outcome_path(path)])
        });
        let mut added: HashSet<Address> = questions.into_iter().chain(unknown).collect();
        added.retain(|path| self.answer(path).is_none());
        let waiting = &self.questions.waiting.0;
        let withdrawn = Vec::from_iter(waiting.iter().filter(|it| !added.remove(it)).cloned());
        let mut added = Vec::from_iter(added);
        added.sort_by_cached_key(|path| (order_of(path), path.clone()));
        match (added.is_empty() && withdrawn.is_empty(), withdrawn.len() == waiting.len()) {
            (true, _) if self.is_paused() => None,
            (_, true) => Some(Event::Paused(added)),
            (_, false) => Some(Event::PausedAgain { added, withdrawn }),
        }
    }

    /// Each call that a person edited within the `:body` of the call at `path`, and the arguments
    /// that changed. A worker's model has been told of its own.
    pub fn edits_within(&self, path: &Address) -> Vec<(String, Value)> {
        let is_inner = |asking: &&Address| {
            asking.is_under(path)
                && asking.parent() != *path
                && !asking.outwards().take_while(|it| it != path).any(|it| it.is(Step::Turn))
        };
        let edit = |asking| match (self.question(asking)?.question, self.answer(asking)?.0) {
            (Question::Approval { tool, args, .. }, Answer::Edit(edited)) => {
                let fields = edited.as_record()?.cloned();
                Some((tool, Value::record(fields.filter(|it| args.get(&it.0) != Some(&it.1)))))
            }
            _ => None,
        };
        self.questions.edits.iter().filter(is_inner).filter_map(edit).collect()
    }

    /// The question that `id` names. With none, it must be the only one that the run has ever
    /// asked: an answer that is sent twice could land on the next.
    pub fn awaited(&self, id: Option<&str>) -> Result<Pending, Failure> {
        let Questions { waiting, by_id, asked, .. } = &self.questions;
        let named = id.map(|id| by_id.get(&id.to_ascii_lowercase()).cloned().unwrap_or_default());
        let mut pending = match &named {
            None => self.pending(),
            Some(paths) => {
                let open = paths.iter().filter(|path| waiting.0.contains(*path));
                open.filter_map(|path| self.question(path)).collect()
            }
        };
        let ids = || Vec::from_iter(self.pending().into_iter().map(|it| it.id)).join(", ");
        let unclear = |message| Err(Failure::new(Code::Usage, message));
        match pending.pop() {
            Some(_) if !pending.is_empty() => {
                return unclear(format!(
                    "the run waits for several answers; name one of: {}",
                    ids()
                ));
            }
            Some(only) if id.is_none() && *asked > 1 => {
                return unclear(format!(
                    "the run has had another question, so an answer must name the one that it is for; it now waits for {}",
                    only.id
                ));
            }
            Some(only) => return Ok(only),
            None => {}
        }
        let earlier = self.records.iter().rev().find_map(|record| match &record.event {
            Event::Answered { by, .. }
                if named.as_ref().is_none_or(|it| it.contains(&record.path)) =>
            {
                Some((self.id_of_question(&record.path), by))
            }
            _ => None,
        });
        let message = match (earlier, id) {
            (Some((id, by)), _) => {
                format!(
                    "{id} was already answered, by {by}; a fork of the run can try another answer"
                )
            }
            (None, Some(id)) if !waiting.0.is_empty() => {
                format!("the run waits for {}, not for {id}", ids())
            }
            (None, _) => {
                format!("the run waits for no answer: its status is {}", self.status().name())
            }
        };
        Err(Failure::new(Code::NotPending, message))
    }

    /// The record of an answer to the question with this id, or to the only one.
    pub fn answering(
        &self,
        id: Option<&str>,
        answer: Answer,
        by: &str,
        now: u64,
    ) -> Result<Record, Failure> {
        let pending = self.awaited(id)?;
        if pending.deadline.is_some_and(|deadline| deadline <= now) {
            let message =
                format!("{} has timed out; resume the run to go on without it", pending.id);
            return Err(Failure::new(Code::NotPending, message));
        }
        let answer = pending.question.accept(answer, self.start().policy.budget)?;
        let event = Event::Answered { answer, by: by.to_owned() };
        Ok(Record::new(&pending.path.as_str().into(), now, event))
    }
}
