//! One text, written as stretches of another and what lies between them.
//!
//! A diff would take quadratic time on a file that changes all over, and would keep the whole of
//! one long line. This takes linear time, and need not find the shortest answer.

use std::cell::LazyCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// A shorter stretch costs more to name than to spell.
const BLOCK: usize = 16;
/// How far past a change to look for the place where the texts agree again.
const NEARBY: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Step {
    /// The start and the length, in bytes of the source.
    Copy(usize, usize),
    Insert(String),
}

pub(super) fn between(source: &str, target: &str) -> Vec<Step> {
    let (from, to) = (source.as_bytes(), target.as_bytes());
    let blocks = LazyCell::new(|| {
        let blocks = from.chunks_exact(BLOCK).enumerate().rev();
        blocks.map(|(number, block)| (block, number * BLOCK)).collect::<HashMap<_, _>>()
    });
    // `target[done..at]` has no match, and the last match ended at `source[resume]`.
    let (mut steps, mut done, mut at, mut resume) = (Vec::new(), 0, 0, 0);
    while let Some(block) = to.get(at..at + BLOCK) {
        let length =
            |start: usize| from[start..].iter().zip(&to[at..]).take_while(|(a, b)| a == b).count();
        let found = if at - done < NEARBY {
            let starts = resume..from.len().min(resume + NEARBY);
            starts.rev().map(|start| (start, length(start))).max_by_key(|found| found.1)
        } else {
            blocks.get(block).map(|&start| (start, length(start)))
        };
        match found.filter(|found| found.1 >= BLOCK) {
            Some((start, length)) => {
                let length = target.floor_char_boundary(at + length) - at;
                steps.extend((done < at).then(|| Step::Insert(target[done..at].to_owned())));
                steps.push(Step::Copy(start, length));
                (done, at, resume) = (at + length, at + length, start + length);
            }
            None => at = target.ceil_char_boundary(at + 1),
        }
    }
    steps.extend((done < to.len()).then(|| Step::Insert(target[done..].to_owned())));
    steps
}

/// `None` if the steps are not for this source.
pub(super) fn apply(source: &str, steps: &[Step]) -> Option<String> {
    let parts = steps.iter().map(|step| match step {
        Step::Copy(start, length) => source.get(*start..)?.get(..*length),
        Step::Insert(text) => Some(text.as_str()),
    });
    parts.collect()
}
