//! Cuts a finished run's journal short, as a crash would have, and resumes it under another model.

use alc_journal::History;
use alc_journal::trace::Trace;

use super::{Ran, Subject, Temper, require};

const CRASHES: usize = 4;

fn attempts(trace: &Trace) -> u64 {
    trace.usage.model_calls + trace.usage.retries
}

/// The journal's account of a resumed run against the world's, and against what stood before.
fn check(before: &Trace, after: &Ran) -> Result<(), String> {
    let Ran { trace, tally, limit, .. } = after;
    let is_counted = attempts(before) + tally.attempts + tally.too_long == attempts(trace);
    let tool_calls = trace.usage.tool_calls.max(before.usage.tool_calls + tally.tool_calls);
    let is_within = trace.usage.model_calls <= limit.model_calls && tool_calls <= limit.tool_calls;
    require(is_counted && is_within, || format!("{:?} after {tally:?}; {limit:?}", trace.usage))?;
    for turn in before.turns.iter().filter(|turn| !turn.answer.is_null() || !turn.calls.is_empty())
    {
        let later = trace.turns.iter().find(|later| later.path == turn.path);
        let is_kept = later.is_some_and(|later| {
            let mut finished = turn.calls.iter().filter(|call| call.observation.is_some());
            (later.usage.retries, &later.answer) == (turn.usage.retries, &turn.answer)
                && finished.all(|call| later.calls.contains(call))
        });
        require(is_kept, || format!("{turn:?}\nbecame {later:?}"))?;
    }
    let count = |kind| trace.events.iter().filter(|event| event.kind == kind).count();
    let mut paths: Vec<_> = trace.events.iter().map(|event| (&event.path, &event.kind)).collect();
    paths.sort();
    let twice = paths.windows(2).find(|pair| pair[0] == pair[1]);
    require(twice.is_none() && count("received") <= count("sent"), || {
        format!("repeated: {twice:?}")
    })?;
    after.check_types()
}

impl Subject {
    pub(crate) fn survives_crashes(&self) -> Result<(), String> {
        let temper = if self.seed.is_multiple_of(2) { Temper::Dearest } else { Temper::Erratic };
        let (records, mut rng) =
            (self.run(temper, false)?.records, fastrand::Rng::with_seed(self.seed));
        (0..CRASHES).try_for_each(|_| {
            // The first two records are written together.
            let kept = rng.usize(2..records.len());
            let history =
                History::of_records(&records[..kept], &[]).map_err(|error| error.to_string())?;
            let before = history.trace();
            let after = self.go_on(history, Temper::Erratic, false);
            after.and_then(|after| check(&before, &after)).map_err(|problem| {
                self.blame(temper, false, &format!("resumed after {kept} records: {problem}"))
            })
        })
    }
}
