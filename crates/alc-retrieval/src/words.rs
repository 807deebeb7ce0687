//! Ranks passages by BM25. A passage's score is the sum of its scores for each word, so SQLite is
//! asked about a word only once.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, Result};

use crate::search::best;
use crate::terms::terms;

const MOST_TERMS: usize = 1000;
/// Scores that are kept, at 16 bytes each.
const MOST_KEPT: usize = 4 << 20;
/// FTS5 gives a word that half of all passages have a weight of a millionth.
const WEIGHTLESS: f32 = 2.3e-6;

#[derive(Default)]
pub(crate) struct WordScores {
    /// `None` for a weightless word that has not been needed.
    by_word: HashMap<String, Option<Vec<(i64, f32)>>>,
    kept: usize,
}

impl WordScores {
    pub(crate) fn rank(
        &mut self,
        index: &Connection,
        query: &str,
        most: usize,
    ) -> Result<Vec<i64>> {
        let mut seen = HashSet::new();
        let distinct = terms(query).into_iter().filter(|term| seen.insert(term.to_lowercase()));
        let mut words = Vec::from_iter(distinct.take(MOST_TERMS));
        let mut sums = HashMap::<i64, f32>::new();
        // The weightless words are the dearest to read, and count only if the others find too little.
        for wants_weightless in [false, true] {
            for word in std::mem::take(&mut words) {
                let Some(scores) = self.of(index, word, wants_weightless)? else {
                    words.push(word);
                    continue;
                };
                for (passage, score) in scores {
                    *sums.entry(*passage).or_default() += score;
                }
            }
            if sums.len() >= most {
                break;
            }
        }
        Ok(best(Vec::from_iter(sums), most))
    }

    fn of(
        &mut self,
        index: &Connection,
        word: &str,
        wants_weightless: bool,
    ) -> Result<Option<&[(i64, f32)]>> {
        if self.by_word.get(word).is_none_or(|known| known.is_none() && wants_weightless) {
            if self.kept > MOST_KEPT {
                *self = WordScores::default();
            }
            let scores = read(index, word, wants_weightless)?;
            // An entry costs about as much as eight scores.
            self.kept += 8 + scores.as_ref().map_or(0, Vec::len);
            self.by_word.insert(word.to_owned(), scores);
        }
        let has_weight = |scores: &&[(i64, f32)]| scores.first().is_none_or(|it| it.1 > WEIGHTLESS);
        Ok(self.by_word[word].as_deref().filter(|scores| wants_weightless || has_weight(scores)))
    }
}

fn read(index: &Connection, word: &str, wants_weightless: bool) -> Result<Option<Vec<(i64, f32)>>> {
    let mut matches = index.prepare_cached("SELECT rowid, -bm25(words, 2, 1) FROM words(?)")?;
    // A word holds only letters and digits, so in quotes it is never an operator.
    let mut scores = matches.query_map([format!("\"{word}\"")], |row| row.try_into())?.peekable();
    if !wants_weightless && matches!(scores.peek(), Some(Ok((_, ..=WEIGHTLESS)))) {
        return Ok(None);
    }
    scores.collect::<Result<_>>().map(Some)
}
