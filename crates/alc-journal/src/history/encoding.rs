//! A history as a store holds it.
//!
//! A run's start holds its agents' memory and its session's thread. Each is mostly that of the run
//! before, so it is taken out of the record, in pieces that runs can share.

use std::sync::Arc;

use alc_ir::{Code, Failure};
use alc_ports::{StoredRecord, StoredRun};
use serde::{Deserialize, Serialize};

use crate::{Event, History, JOURNAL_VERSION, Record, Start};

/// A text is cut into pieces of this size, and of eight times it, and so on, the largest first. So
/// a longer text begins with the same pieces, and any text has few.
const SMALLEST_PIECE: usize = 512;

#[derive(Serialize)]
struct First<'a> {
    #[serde(flatten)]
    record: &'a Record,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shared: Vec<(Shared, usize)>,
}

/// What the next so many pieces are.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shared {
    Memory(String),
    Exchanges,
    PrivateValues,
}

/// What is read of the first record apart from the rest, whose form a newer release may change.
#[derive(Deserialize)]
struct Header {
    event: std::collections::BTreeMap<String, Versioned>,
    #[serde(default)]
    shared: Option<Box<serde_json::value::RawValue>>,
}

#[derive(Deserialize)]
struct Versioned {
    #[serde(default)]
    version: u64,
}

pub(super) fn damaged(problem: impl std::fmt::Display) -> Failure {
    Failure::new(Code::StoreDamaged, format!("the run's journal is damaged: {problem}"))
}

fn pieces(text: &str) -> Vec<String> {
    let (mut pieces, mut done, mut mark) = (Vec::new(), 0, 0);
    while done < text.len() {
        mark += SMALLEST_PIECE << (3 * ((text.len() - mark) / SMALLEST_PIECE).max(1).ilog(8));
        let end = text.floor_char_boundary(mark);
        pieces.push(text[done..end].to_owned());
        done = end;
    }
    pieces
}

fn parse(stored: &StoredRecord, seq: u64) -> Result<Record, Failure> {
    if stored.seq != seq {
        return Err(damaged(format!("record {seq} is missing")));
    }
    alc_ir::from_stored_json(&stored.body)
        .map_err(|error| damaged(format!("record {seq}: {error}")))
}

fn put_back(start: &mut Start, shared: &str, mut texts: &[Arc<str>]) -> Result<(), Failure> {
    for (what, count) in serde_json::from_str::<Vec<(Shared, usize)>>(shared).map_err(damaged)? {
        let own =
            texts.split_off(..count).ok_or_else(|| damaged("part of its start is missing"))?;
        match (what, &mut start.thread) {
            (Shared::Memory(agent), _) => drop(start.memories.insert(agent, own.concat())),
            (Shared::Exchanges, Some(thread)) => {
                thread.exchanges = alc_ir::from_stored_json(&own.concat()).map_err(damaged)?;
            }
            (Shared::PrivateValues, Some(thread)) => {
                thread.seen.private_values =
                    serde_json::from_str(&own.concat()).map_err(damaged)?;
            }
            (_, None) => return Err(damaged("it has no session")),
        }
    }
    Ok(())
}

impl History {
    pub fn decode(run: &StoredRun) -> Result<History, Failure> {
        History::of_records(&run.records, &run.texts)
    }

    pub fn of_records(stored: &[StoredRecord], texts: &[Arc<str>]) -> Result<History, Failure> {
        let (first, rest) = stored.split_first().ok_or_else(|| damaged("it is empty"))?;
        let header = serde_json::from_str::<Header>(&first.body).ok();
        let version = header.as_ref().and_then(|it| Some(it.event.get("started")?.version));
        if let Some(version) = version.filter(|version| *version > JOURNAL_VERSION.into()) {
            let message = format!(
                "this run's journal is of version {version}, and this alc reads up to version {JOURNAL_VERSION}: upgrade alc"
            );
            return Err(Failure::new(Code::NewerFormat, message));
        }
        let Record { at, event: Event::Started(start), .. } = parse(first, 0)? else {
            return Err(damaged("it has no start"));
        };
        let mut start = Arc::unwrap_or_clone(start);
        if let Some(shared) = header.and_then(|header| header.shared) {
            put_back(&mut start, shared.get(), texts)?;
        }
        let mut history = History::begin(start, at);
        history.extend(rest).map(|()| history)
    }

    /// Adds the records that come next.
    pub(crate) fn extend(&mut self, stored: &[StoredRecord]) -> Result<(), Failure> {
        for record in stored {
            self.push(Arc::new(parse(record, self.records.len() as u64)?));
        }
        Ok(())
    }

    /// Its records, and the pieces that the first leaves out.
    pub(crate) fn encode(&self) -> (Vec<StoredRecord>, Vec<String>) {
        let (mut start, mut shared, mut texts) =
            (Start::clone(self.first_start()), Vec::new(), Vec::new());
        let mut share = |what, text: &str| {
            let own = pieces(text);
            shared.push((what, own.len()));
            texts.extend(own);
        };
        for (agent, text) in start.memories.extract_if(.., |_, it| it.len() > SMALLEST_PIECE) {
            share(Shared::Memory(agent), &text);
        }
        if let Some(thread) = start.thread.as_mut().filter(|it| it.exchanges.len() > 1) {
            let json = serde_json::to_string(&std::mem::take(&mut thread.exchanges));
            share(Shared::Exchanges, &json.expect("an exchange has only string keys"));
        }
        let seen = start.thread.as_mut().map(|thread| &mut thread.seen.private_values);
        if let Some(values) = seen.filter(|values| !values.is_empty()) {
            let json = serde_json::to_string(&std::mem::take(values));
            share(Shared::PrivateValues, &json.expect("they are strings"));
        }
        let record =
            &Record { event: Event::Started(Arc::new(start)), ..(*self.records[0]).clone() };
        let first = serde_json::to_string(&First { record, shared });
        let first = first.expect("a record has only string keys");
        let bodies = [first].into_iter().chain(self.records[1..].iter().map(|it| it.to_json()));
        (bodies.zip(0..).map(|(body, seq)| StoredRecord { seq, fence: 0, body }).collect(), texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_grows_is_cut_into_few_pieces_that_it_mostly_had_before() {
        let (mut text, mut seen, mut stored) = (String::new(), std::collections::HashSet::new(), 0);
        for entry in 0..400 {
            text += &format!("{entry} {}\n", "长".repeat(entry % 7 * 90));
            let own = pieces(&text);
            assert!(own.len() <= 30 && own.concat() == text, "{entry}");
            stored +=
                own.into_iter().map(|it| it.len() * usize::from(seen.insert(it))).sum::<usize>();
        }
        assert!(stored < 5 * text.len(), "{stored} for {}", text.len());
    }
}
