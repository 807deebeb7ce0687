//! Makes one journal from another: a fork, or an export and its import.

use std::collections::HashSet;

use alc_ir::sha256_hex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use alc_ports::{Code, Failure, StoredRecord};

use crate::{Address, Event, History, JOURNAL_VERSION, Record, SideEffect, Start};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForkPoint {
    /// Just before the turn with this index in the trace.
    Turn(usize),
    /// Just before the answer to the question with this id; with none, before the last answer.
    Answer(Option<String>),
}

pub struct Fork {
    pub history: History,
    /// What the first run did after the point, and the fork may do again.
    pub later_effects: Vec<SideEffect>,
}

const FORMAT: &str = "alc-run";

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Export {
    format: String,
    version: u32,
    /// As text, so that its hash survives a tool that reformats JSON.
    bundle: String,
    records: Vec<Box<RawValue>>,
}

impl History {
    pub fn fork(&self, point: &ForkPoint, run_id: String, now: u64) -> Result<Fork, Failure> {
        let cut = self.position_of(point)?;
        // Any prefix of a journal is a state that a crash could have left. A call that was in
        // flight at the cut keeps its result, so that the fork need not ask what became of it.
        let settles = |it: &Event| {
            matches!(it, Event::Tool(_) | Event::Replied { .. } | Event::ModelFailed { .. })
        };
        let mut in_flight = HashSet::new();
        for record in &self.records[..cut] {
            match &record.event {
                Event::Intent(_) | Event::Reserved { .. } => in_flight.insert(&record.path),
                event => settles(event) && in_flight.remove(&record.path),
            };
        }
        let mut unsettled = in_flight.clone();
        let asks_outcome = matches!(point, ForkPoint::Answer(_));
        // After a retry or a move, the same address may have a second result.
        let mut completes = |record: &&std::sync::Arc<Record>| {
            settles(&record.event)
                && !(asks_outcome && self.records[cut].path.is_under(&record.path))
                && unsettled.remove(&record.path)
        };
        let is_file = |record: &&std::sync::Arc<Record>| matches!(record.event, Event::Blob(_));
        let kept: Vec<_> = self.records[1..cut]
            .iter()
            .chain(self.records[cut..].iter().filter(|record| completes(record) || is_file(record)))
            .collect();
        let forked_from = Some((self.start().run_id.clone(), kept.len() + 1));
        let first = Start::clone(self.first_start());
        let start = Start { run_id, seed: crate::fresh_seed(), forked_from, ..first };
        let mut history = History::begin(start, now);
        kept.into_iter().for_each(|record| history.push(record.clone()));
        let mut later_effects = self.side_effects(cut);
        later_effects.retain(|effect| !in_flight.contains(&Address::from(&*effect.path)));
        // Whatever a tool's own question is answered with, its call goes on, and so may act again.
        let asking = self.question(&self.records[cut].path).filter(|_| asks_outcome);
        if asking.is_some_and(|asked| matches!(asked.question, crate::Question::Input { .. })) {
            let call = self.records[cut].path.parent();
            let own = self.side_effects(0).into_iter().filter(|effect| *effect.path == *call);
            later_effects.splice(..0, own);
        }
        Ok(Fork { history, later_effects })
    }

    fn position_of(&self, point: &ForkPoint) -> Result<usize, Failure> {
        let end =
            self.records.iter().position(|record| matches!(record.event, Event::RollbackBegan));
        if end.is_some() {
            let message =
                "this run was rolled back, so a fork would build on effects that are undone";
            return Err(Failure::new(Code::Usage, message));
        }
        let (position, missing) = match point {
            ForkPoint::Turn(index) => {
                let turns = self.trace().turns;
                let turn = turns.iter().find(|turn| turn.index == *index);
                let position = turn.and_then(|turn| {
                    let path = &Address::from(&*turn.path);
                    let standing = self.standing().find(|it| it.1.path.is_under(path));
                    let any = || self.records.iter().position(|it| it.path.is_under(path));
                    standing.map(|it| it.0).or_else(any)
                });
                (position, format!("the run has no turn {index}: it has {}", turns.len()))
            }
            ForkPoint::Answer(id) => {
                let position = self.records.iter().rposition(|record| {
                    matches!(record.event, Event::Answered { .. })
                        && id.as_ref().is_none_or(|id| {
                            id.eq_ignore_ascii_case(&self.id_of_question(&record.path))
                        })
                });
                (position, "the run has no such answer to go back to; name a turn".to_owned())
            }
        };
        position.ok_or_else(|| Failure::new(Code::Usage, missing))
    }

    /// The run as one JSON document. `bundle` is the program that it began with.
    pub fn export(&self, bundle: &str) -> String {
        let records = self
            .records
            .iter()
            .filter_map(|record| serde_json::value::to_raw_value(record).ok())
            .collect();
        let export = Export {
            format: FORMAT.to_owned(),
            version: JOURNAL_VERSION,
            bundle: bundle.to_owned(),
            records,
        };
        serde_json::to_string_pretty(&export).expect("an export has only string keys") + "\n"
    }

    /// An exported run, and the bundle that it began with.
    pub fn import(text: &str) -> Result<(History, String), Failure> {
        let invalid = |problem: String| {
            Failure::new(Code::StoreDamaged, format!("this is not an exported run: {problem}"))
        };
        let text = text.trim_start_matches('\u{feff}');
        let header: Header =
            serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if header.format != FORMAT {
            return Err(invalid(format!("its format is `{}`", header.format)));
        }
        if header.version > JOURNAL_VERSION.into() {
            let message = format!(
                "this exported run is of version {}, which needs a newer alc",
                header.version
            );
            return Err(Failure::new(Code::NewerFormat, message));
        }
        let export: Export =
            alc_ir::from_stored_json(text).map_err(|error| invalid(error.to_string()))?;
        let stored = export.records.iter().zip(0..).map(|(body, seq)| StoredRecord {
            seq,
            fence: 0,
            body: body.get().to_owned(),
        });
        let history = History::of_records(&stored.collect::<Vec<_>>(), &[])?;
        if history.first_start().program_hash != sha256_hex(&export.bundle) {
            return Err(invalid("its program is not the one that ran".to_owned()));
        }
        Ok((history, export.bundle))
    }
}
