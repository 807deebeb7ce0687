//! Folds a journal into its trace.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use alc_ir::Value;

use super::{Call, Trace, TraceEvent, Turn, Usage, timestamp};
use crate::{Address, Event, History, Question, Record, order_of};
use crate::{Amount, Failure};

/// A turn while it is being put together.
#[derive(Clone, Default)]
struct Draft {
    turn: Turn,
    spent: Amount,
    /// The worst case of the model call in flight.
    reserved: Amount,
    began: u64,
}

fn as_value(value: &impl serde::Serialize) -> Value {
    Value::of(value).unwrap_or_default()
}

fn observation(result: &Result<Value, Failure>) -> String {
    result
        .as_ref()
        .map_or_else(|failure| format!("{}: {}", failure.code, failure.message), Value::to_text)
}

#[derive(Default)]
pub(super) struct Drafts {
    turns: HashMap<Address, Draft>,
    /// When the first turn within each scope began. Nothing else times a worker or a `:body`.
    entered: HashMap<Address, u64>,
}

impl Drafts {
    fn enter_around(&mut self, path: &Address, at: u64) {
        for scope in path.outwards().skip(1) {
            let Entry::Vacant(first) = self.entered.entry(scope) else { break };
            first.insert(at);
        }
    }

    fn turn(&mut self, path: &Address, at: u64) -> &mut Draft {
        self.enter_around(path, at);
        let begin = || Draft {
            turn: Turn { path: path.to_string(), ..Turn::default() },
            began: at,
            ..Draft::default()
        };
        let draft = self.turns.entry(path.clone()).or_insert_with(begin);
        draft.turn.duration_ms = at.saturating_sub(draft.began);
        draft
    }

    /// A call belongs to the turn around it, if a model made it; else it is a turn by itself.
    pub(super) fn call(
        &mut self,
        path: &Address,
        at: u64,
        name: &str,
        args: &Value,
    ) -> (&mut Call, &mut Usage) {
        let around = path.parent();
        let by_model = self.turns.get(&around).is_some_and(|draft| draft.turn.agent.is_some());
        let turn = &mut self.turn(if by_model { &around } else { path }, at).turn;
        let position =
            turn.calls.iter().position(|call| call.path == **path).unwrap_or_else(|| {
                let (path, action) = (path.to_string(), name.to_owned());
                turn.calls.push(Call {
                    path,
                    action,
                    action_input: Value::Null,
                    observation: None,
                    is_error: false,
                    refused: false,
                    error_at: None,
                    duration_ms: 0,
                });
                turn.calls.len() - 1
            });
        let call = &mut turn.calls[position];
        if !args.is_null() {
            call.action_input = args.clone();
        }
        (call, &mut turn.usage)
    }

    pub(super) fn as_it_stands(&self, path: &Address, index: usize) -> Option<Turn> {
        Some(self.turns.get(path)?.clone().finish(index))
    }

    pub(super) fn add(&mut self, Record { path, at, event, .. }: &Record) {
        match event {
            Event::Reserved { agent, model, retry, worst } => {
                let draft = self.turn(&path.parent(), *at);
                (draft.turn.agent, draft.turn.model) = (Some(agent.clone()), Some(model.clone()));
                *if *retry {
                    &mut draft.turn.usage.retries
                } else {
                    &mut draft.turn.usage.model_calls
                } += 1;
                (draft.reserved, draft.spent) = (*worst, draft.spent + *worst);
            }
            Event::Replied { spent, .. } | Event::ModelFailed { spent, .. } => {
                let draft = self.turn(&path.parent(), *at);
                draft.spent = draft.spent - draft.reserved + *spent;
                if let Event::Replied { reply, .. } = event {
                    draft.turn.usage.cached_tokens =
                        reply.tokens.map_or(0, |tokens| tokens.cache_read);
                    draft.turn.thought = Some(reply.text.clone()).filter(|text| !text.is_empty());
                }
            }
            Event::Judged(verdict) => {
                let turn = &mut self.turn(path, *at).turn;
                match verdict {
                    Ok(answer) => {
                        (turn.answer, turn.thought, turn.observation) =
                            (answer.clone(), None, None);
                    }
                    Err(_) => turn.observation = Some(observation(verdict)),
                }
            }
            Event::Asked { question, .. } => {
                if let Question::Approval { tool, args, .. } = &**question {
                    self.call(&path.parent(), *at, tool, args);
                }
            }
            Event::Intent(intent) => drop(self.call(path, *at, &intent.name, &intent.args)),
            Event::Tool(outcome) => {
                let millis = match self.entered.get(path) {
                    Some(began) if outcome.ran && outcome.millis == 0 => at.saturating_sub(*began),
                    _ => outcome.millis,
                };
                self.enter_around(path, at.saturating_sub(millis));
                let (call, usage) = self.call(path, *at, &outcome.name, &outcome.args);
                call.observation = Some(observation(&outcome.result));
                (call.is_error, call.refused) = (outcome.result.is_err(), !outcome.ran);
                call.duration_ms = millis;
                call.error_at = outcome.result.as_ref().err().and_then(|it| it.at.clone());
                usage.tool_calls += u64::from(outcome.ran);
            }
            _ => {}
        }
    }
}

impl Draft {
    fn finish(self, index: usize) -> Turn {
        let mut turn = Turn { index, usage: self.turn.usage.priced(self.spent), ..self.turn };
        turn.calls.sort_by_cached_key(|call| order_of(&call.path));
        if let Some(first) = turn.calls.first() {
            turn.action = Some(first.action.clone());
            turn.action_input = first.action_input.clone();
            turn.observation = first.observation.clone();
            turn.duration_ms = turn.duration_ms.max(first.duration_ms);
        }
        turn
    }
}

fn event(record: &Record) -> Option<TraceEvent> {
    let (kind, value) = match &record.event {
        Event::Emitted { kind, value } => (kind.as_str(), value.clone()),
        Event::Checked { check, verdict } => {
            let fields = [
                ("check", check.name().into()),
                ("result", as_value(&verdict.truth)),
                ("detail", verdict.detail.as_str().into()),
            ];
            ("check", Value::record(fields))
        }
        Event::Parked(time) => ("parked", Value::record([("until", Value::Int(*time as i64))])),
        Event::Sent { value, .. } => ("sent", value.clone()),
        Event::Received { value, .. } => ("received", value.clone()),
        Event::ModelFailed { setback, .. } | Event::Counted(Err(setback)) => {
            ("model_error", as_value(&setback.failure))
        }
        Event::Retried(retry) => (
            "retried",
            Value::record([("model", retry.model.as_ref().map(|it| it.label()).into())]),
        ),
        Event::Migrated(migration) => {
            let program = alc_ir::sha256_hex(&*migration.bundle)[..12].into();
            (
                "migrated",
                Value::record([("by", migration.by.as_str().into()), ("program", program)]),
            )
        }
        Event::Asked { question, .. } => ("human_required", as_value(question)),
        Event::Answered { answer, by } => {
            ("answered", Value::record([("answer", as_value(answer)), ("by", by.as_str().into())]))
        }
        _ => return None,
    };
    Some(TraceEvent { kind: kind.to_owned(), path: record.path.to_string(), value })
}

impl History {
    pub fn trace(&self) -> Trace {
        let mut drafts = Drafts::default();
        // What was taken back stays in the trace, with its cost, unless it would pass for the outcome.
        let without = |hidden: fn(&Event) -> bool| {
            let all = self.records.iter().enumerate();
            all.filter(move |it| !(hidden(&it.1.event) && self.voided.contains(&it.0)))
                .map(|it| it.1)
        };
        without(|it| matches!(it, Event::Asked { .. } | Event::Judged(Ok(_))))
            .for_each(|record| drafts.add(record));
        let mut drafts: Vec<Draft> = drafts.turns.into_values().collect();
        drafts.sort_by_cached_key(|draft| (order_of(&draft.turn.path), draft.turn.path.clone()));
        let turns: Vec<Turn> =
            drafts.into_iter().enumerate().map(|(index, draft)| draft.finish(index)).collect();
        let shown = without(|it| matches!(it, Event::Emitted { kind, .. } if kind == "unverified"));
        let mut events: Vec<TraceEvent> = shown.filter_map(|record| event(record)).collect();
        events.sort_by_cached_key(|event| order_of(&event.path));

        let summary = self.summary();
        let finished = self.finished_at();
        let ended = finished.or(self.records.last().map(|record| record.at)).unwrap_or(0);
        let rollback =
            self.at(Address::root()).iter().rev().find_map(|record| match &record.event {
                Event::RolledBack(report) => Some(report.clone()),
                _ => None,
            });
        Trace {
            run_id: summary.id,
            agent_name: summary.agent_name,
            status: summary.status,
            started_at: timestamp(summary.started_at),
            finished_at: finished.map(timestamp),
            duration_ms: ended.saturating_sub(summary.started_at),
            error: self.result().and_then(|result| result.clone().err()),
            retryable: self.can_be_retried(),
            final_answer: self.result().and_then(|result| result.clone().ok()).unwrap_or_default(),
            unverified: events.iter().any(|event| event.kind == "unverified"),
            usage: self.usage(),
            reserved: self.reserved(),
            bound: self.bounds().map(|bounds| bounds.0.into()),
            bound_with_retries: self.bounds().map(|bounds| bounds.1.into()),
            events,
            turns,
            pending: self.pending(),
            rollback,
        }
    }
}
