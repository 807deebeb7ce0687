//! Finds the steps at which a failed run failed, so that it can go on from just before them.

use std::collections::HashSet;
use std::sync::Arc;

use alc_ports::{Code, Failure, Remedy, Truth};

use crate::{Address, EXPIRED, Event, History, Record, Step, ToolOutcome};

/// How the message of a call begins when no row or input is to blame.
const OUT_OF_SERVICE: [&str; 6] =
    ["HTTP 401", "HTTP 429", "HTTP 502", "HTTP 503", "HTTP 504", "error sending request"];

/// Whether the run went on from `failed` to `later`, and not just passed the failure up.
fn builds_on(failed: &Record, later: &Record) -> bool {
    let is_progress = match &later.event {
        Event::Reserved { .. } | Event::Counted(_) => {
            let is_of_model = matches!(failed.event, Event::ModelFailed { .. } | Event::Counted(_));
            let call = failed.path.outwards().find(|it| it.is(Step::Model));
            !(is_of_model && later.path.is_under(&call.unwrap_or_default().parent()))
        }
        Event::Tool(outcome) => outcome.result.is_ok(),
        Event::Judged(verdict) => verdict.is_ok(),
        Event::Replied { .. }
        | Event::Intent(_)
        | Event::Asked { .. }
        | Event::Read(_)
        | Event::Wrote { .. }
        | Event::Sent { .. }
        | Event::Received { .. } => true,
        _ => false,
    };
    is_progress && !failed.path.is_concurrent_with(&later.path)
}

impl History {
    /// Those that evaluation still finds, each with its number.
    pub fn standing(&self) -> impl DoubleEndedIterator<Item = (usize, &Arc<Record>)> + Clone {
        self.records.iter().enumerate().filter(|(seq, _)| !self.voided.contains(seq))
    }

    fn has_acted_under(&self, path: &Address) -> bool {
        self.standing()
            .any(|(_, it)| matches!(it.event, Event::Intent(_)) && it.path.is_under(path))
    }

    /// Whether a second try could end otherwise, and would repeat no side effect.
    fn may_try_again(&self, record: &Record) -> bool {
        match &record.event {
            Event::ModelFailed { .. } | Event::Counted(Err(_)) => true,
            Event::Judged(Err(_)) => !self.has_acted_under(&record.path),
            Event::Checked { verdict, .. } => verdict.truth != Truth::True,
            Event::Chose(choice) => *choice == EXPIRED && record.path.is(Step::Timeout),
            Event::Tool(ToolOutcome { ran: true, result: Err(failure), .. }) => {
                let has_intent =
                    self.at(&record.path).iter().any(|it| matches!(it.event, Event::Intent(_)));
                // Version 1 took a 5xx for a call that did nothing.
                !has_intent || (failure.code == Code::ToolFailed && self.start().version > 1)
            }
            _ => false,
        }
    }

    /// Whether nothing was built on the failed step in the record with this number.
    pub fn is_last(&self, seq: usize) -> bool {
        // From the end, since the last step builds on nearly all the others.
        let later = self.records.iter().enumerate().skip(seq + 1).rev();
        !later
            .filter(|it| !self.voided.contains(&it.0))
            .any(|it| builds_on(&self.records[seq], it.1))
    }

    fn is_dead_end(&self, seq: usize) -> bool {
        let record = &self.records[seq];
        match record.event {
            // Whether a turn may be tried again takes a search of its own.
            Event::Judged(Err(_)) => self.is_last(seq) && self.may_try_again(record),
            _ => self.may_try_again(record) && self.is_last(seq),
        }
    }

    /// The failed steps on which nothing was built.
    fn dead_ends(&self) -> Vec<&Record> {
        self.standing().filter(|it| self.is_dead_end(it.0)).map(|(_, record)| &**record).collect()
    }

    /// Whether a person has ended the run for good.
    pub fn was_called_off(&self) -> bool {
        self.course.rollbacks_begun > 0
            || matches!(self.result(), Some(Err(failure)) if failure.code == Code::Cancelled)
    }

    /// Whether the run failed for want of a key, a server or a file descriptor, and not for
    /// anything in its input.
    pub fn has_setup_fault(&self) -> bool {
        let is_of_setup = |record: &Record| match &record.event {
            Event::ModelFailed { setback, .. } | Event::Counted(Err(setback)) => {
                let Failure { code, message, .. } = &setback.failure;
                matches!(code, Code::ModelUnavailable | Code::ModelTimeout | Code::RateLimited)
                    || setback.remedy == Some(Remedy::AnotherModel)
                    || message.contains("HTTP 401")
                    // OpenRouter also answers 403 for an input that it flags or blocks.
                    || (message.contains("HTTP 403") && !["flagged", "blocked"].iter().any(|it| message.contains(it)))
            }
            Event::Tool(ToolOutcome { result: Err(Failure { message, .. }), .. }) => {
                message.contains("Too many open files")
                    || OUT_OF_SERVICE.iter().any(|start| message.starts_with(start))
            }
            _ => false,
        };
        // A reviewer's outage shows as a check that could not judge.
        let dead_ends = self.dead_ends();
        let judged = dead_ends.iter().filter(|end| matches!(end.event, Event::Judged(_)));
        let is_within = |record: &Record| {
            judged.clone().any(|turn| {
                record.path != turn.path && record.path.parent().parent().is_under(&turn.path)
            })
        };
        self.result().is_some_and(Result::is_err)
            && (dead_ends.iter().any(|end| is_of_setup(end))
                || self.standing().any(|(_, record)| is_within(record) && is_of_setup(record)))
    }

    /// The numbers of the records that stand between a failed run and another try.
    pub fn in_the_way(&self) -> Result<Vec<usize>, Failure> {
        let refuse = |why: &str| Err(Failure::new(Code::NotRetryable, why));
        let dead_ends = match self.result() {
            Some(Err(_)) if self.was_called_off() => {
                return refuse("the run was cancelled or rolled back");
            }
            Some(Err(_)) => self.dead_ends(),
            _ => return refuse(&format!("the run has not failed: it is {}", self.status().name())),
        };
        if dead_ends.is_empty() {
            return refuse("it would fail in the same way: no model, tool or check failed last");
        }
        let is_around = |path: &Address| dead_ends.iter().any(|end| end.path.is_under(path));
        let is_undecided = |timeout: &Address| {
            is_around(timeout)
                || !self.at(timeout).iter().any(|it| matches!(it.event, Event::Chose(_)))
        };
        let is_of = |end: &Record, record: &Record| match end.event {
            // A larger budget stays granted.
            Event::Judged(_) => record.path.is_under(&end.path) && !record.path.is(Step::Budget),
            Event::ModelFailed { .. } => record.path == end.path,
            _ => std::ptr::eq(end, record),
        };
        let is_in_the_way = |record: &Record| match record.event {
            Event::Finished(_) => true,
            Event::Chose(_) if is_around(&record.path) => true,
            // It could no longer be answered.
            Event::Asked { deadline: Some(_), .. } if self.answer(&record.path).is_none() => true,
            // A timeout that is still to be decided gets its time afresh.
            Event::Read(_) if record.path.parent().is(Step::Timeout) => {
                is_undecided(&record.path.parent())
            }
            _ => dead_ends.iter().any(|end| is_of(end, record)),
        };
        Ok(self.standing().filter(|(_, record)| is_in_the_way(record)).map(|it| it.0).collect())
    }

    pub fn can_be_retried(&self) -> bool {
        self.result().is_some_and(Result::is_err)
            && !self.was_called_off()
            && self.standing().rev().any(|it| self.is_dead_end(it.0))
    }

    pub(super) fn void(&mut self, numbers: &[usize]) {
        let gone: HashSet<*const Record> =
            numbers.iter().filter_map(|seq| self.records.get(*seq)).map(Arc::as_ptr).collect();
        for records in self.by_path.values_mut() {
            records.retain(|record| !gone.contains(&Arc::as_ptr(record)));
        }
        self.voided.extend(numbers);
        self.moves.inherited.retain(|path| self.by_path.get(path).is_some_and(|it| !it.is_empty()));
    }
}
