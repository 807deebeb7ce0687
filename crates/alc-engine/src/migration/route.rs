//! One program's way through a journal, and what it makes of each record.

use std::collections::{BTreeSet, HashSet};

use alc_ir::{Failure, Loaded, ToolBody, ToolId, Value};
use alc_journal::{Address, Answer, Event, History, Question, Record, Step};
use alc_runtime::{Met, Walk};

pub(super) struct Route<'a> {
    loaded: &'a Loaded,
    pub(super) walk: Walk,
    /// Where it could go no further, and those addresses with all that are around them.
    stops: HashSet<Address>,
    unfinished: HashSet<Address>,
}

/// Where in the source a failure arose is no part of it.
fn is_same(a: &Result<Value, Failure>, b: &Result<Value, Failure>) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) => a == b,
        (Err(a), Err(b)) => (a.code, &a.message) == (b.code, &b.message),
        _ => false,
    }
}

/// The call that a record belongs to, if only a live run looks at that record.
fn owner(Record { path, event, .. }: &Record) -> Option<Address> {
    let is_of_the_program = [Step::Approval, Step::AskHuman, Step::Stuck].map(|it| path.is(it));
    match event {
        Event::Admitted(_) => Some(path.parent()),
        Event::Asked { .. } | Event::Answered { .. } if !is_of_the_program.contains(&true) => {
            Some(path.parent())
        }
        // The state of a tool that asked a question of its own.
        Event::Read(_) if path.is(Step::Start) && !path.parent().is(Step::Timeout) => {
            Some(path.parent().parent())
        }
        _ => None,
    }
}

impl<'a> Route<'a> {
    pub(super) fn new(loaded: &'a Loaded, walk: Walk) -> Route<'a> {
        let stops: HashSet<Address> = walk.stops.iter().map(|stop| stop.0.clone()).collect();
        let unfinished = stops.iter().flat_map(Address::outwards).collect();
        Route { loaded, walk, stops, unfinished }
    }

    pub(super) fn fails(&self) -> bool {
        matches!(self.walk.result, Some(Err(_)))
    }

    fn met<'r, T>(&'r self, path: &Address, pick: impl Fn(&'r Met) -> Option<T>) -> Option<T> {
        self.walk.met.get(path)?.iter().find_map(pick)
    }

    fn has_met(&self, path: &Address, is_it: impl Fn(&Met) -> bool) -> bool {
        self.met(path, |met| is_it(met).then_some(())).is_some()
    }

    fn ending(&self, path: &Address) -> Option<&Result<Value, Failure>> {
        self.met(path, |met| if let Met::Ending(result) = met { Some(result) } else { None })
    }

    pub(super) fn tool_at(&self, path: &Address) -> Option<ToolId> {
        self.met(path, |met| if let Met::Tool(tool) = met { Some(*tool) } else { None })
    }

    pub(super) fn runs_a_body(&self, path: &Address) -> bool {
        let body = self.tool_at(path).map(|tool| &self.loaded.program()[tool].body);
        matches!(body, Some(ToolBody::Function(_)))
    }

    fn has_passed(&self, path: &Address) -> bool {
        self.walk.requests.contains_key(path) && !self.stops.contains(path)
    }

    /// Whether it went as timing had chosen at `path`.
    pub(super) fn obeys(&self, path: &Address, history: &History) -> bool {
        self.has_met(path, |met| matches!(met, Met::Choice))
            && history.at(path).iter().any(|record| matches!(record.event, Event::Chose(_)))
    }

    pub(super) fn reaches(&self, record: &Record) -> bool {
        let path = &record.path;
        match &record.event {
            _ if path.is_root() => true,
            Event::Blob(_) => true,
            Event::Chose(_) if !path.is(Step::Sleep) => {
                self.has_met(path, |met| matches!(met, Met::Choice))
            }
            Event::Counted(_) => self.has_met(path, |met| matches!(met, Met::Count)),
            Event::Judged(_) => self.ending(path).is_some(),
            Event::Emitted { kind, .. } if record.request.is_empty() => {
                self.has_met(path, |met| matches!(met, Met::Note(own) if own == kind))
            }
            _ => self.has_passed(path) || owner(record).is_some_and(|it| self.has_passed(&it)),
        }
    }

    /// Whether it came to this record's address, and found that the record does not hold.
    pub(super) fn contradicts(&self, record: &Record, history: &History) -> bool {
        let path = &record.path;
        match &record.event {
            _ if self.stops.contains(path) => true,
            Event::Chose(_) => self.unfinished.contains(path) && self.obeys(path, history),
            // It is of another prompt than the one that is about to be sent.
            Event::Counted(_) => {
                let around = path.parent();
                self.stops
                    .iter()
                    .any(|it| it.is(Step::Model) && [it, &it.parent()].contains(&&around))
            }
            Event::Judged(verdict) => self.ending(path).is_some_and(|now| !is_same(now, verdict)),
            Event::Intent(_) => self.runs_a_body(path),
            Event::Tool(outcome) if self.runs_a_body(path) => {
                self.ending(path).is_none_or(|now| !is_same(now, &outcome.result))
            }
            _ => false,
        }
    }

    /// Whether this record is of a question that a person must be asked once more. The questions
    /// that a run left open when it failed always are.
    pub(super) fn asks_again(
        &self,
        record: &Record,
        history: &History,
        changed_tools: &BTreeSet<String>,
        has_failed: bool,
    ) -> bool {
        let (Event::Asked { question, .. }, path) = (&record.event, &record.path) else {
            return false;
        };
        let now = self.met(path, |met| if let Met::Question(now) = met { Some(now) } else { None });
        let has_new_tool =
            matches!(&**question, Question::Approval { tool, .. } if changed_tools.contains(tool));
        match (now, history.answer(path).map(|answer| answer.0)) {
            // What a call needs of a budget is worked out only when it is about to be made.
            (None, answer) => answer.is_none() && self.reaches(record),
            (Some(now), None) => has_failed || has_new_tool || now != &**question,
            // A user's word is not the operator's, nor the other way round.
            (Some(now), Some(_)) if now.is_for_user() != question.is_for_user() => true,
            (Some(Question::Input { output, .. }), Some(Answer::Reply(value))) => {
                output.conform(value).ok().as_ref() != Some(value)
            }
            (Some(_), Some(_)) => has_new_tool && history.outcome(&path.parent()).is_none(),
        }
    }
}
