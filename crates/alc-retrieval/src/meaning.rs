//! Ranks passages by their embeddings. Rough copies in memory, of one byte for each number, choose
//! the few vectors that are read.

use rusqlite::{Connection, Result};

use crate::search::best;

/// How many vectors are read for each passage that is wanted.
const SHORTLIST: usize = 4;

fn numbers(vector: &[u8]) -> impl Iterator<Item = f32> {
    vector.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes))
}

struct Sketch {
    step: f32,
    steps: Box<[i8]>,
}

impl Sketch {
    fn of(vector: &[u8]) -> Sketch {
        // The bits of a magnitude order as it does, and integers are compared many at a time.
        let largest = numbers(vector).map(|x| x.abs().to_bits()).max().unwrap_or_default();
        let step = (f32::from_bits(largest) / 127.0).max(f32::MIN_POSITIVE);
        let rounded = |x: f32| (x / step + 0.5_f32.copysign(x)) as i8;
        Sketch { step, steps: numbers(vector).map(rounded).collect() }
    }

    fn likeness(&self, other: &Sketch) -> f32 {
        let products = self.steps.iter().zip(&other.steps).map(|(a, b)| *a as i32 * *b as i32);
        products.fold(0, i32::wrapping_add) as f32 * self.step * other.step
    }
}

/// Made for the first query.
#[derive(Default)]
pub(crate) struct Sketches(Vec<(i64, Sketch)>);

impl Sketches {
    pub(crate) fn rank(
        &mut self,
        index: &Connection,
        query: &[u8],
        most: usize,
    ) -> Result<Vec<i64>> {
        if self.0.is_empty() {
            self.0 = index
                .prepare("SELECT passage, vector FROM vectors")?
                .query_map([], |row| Ok((row.get(0)?, Sketch::of(row.get_ref(1)?.as_blob()?))))?
                .collect::<Result<_>>()?;
        }
        let wanted = Sketch::of(query);
        let roughly = self.0.iter().map(|(passage, sketch)| (*passage, sketch.likeness(&wanted)));
        let mut vector = index.prepare_cached("SELECT vector FROM vectors WHERE passage = ?")?;
        let exactly = |passage| {
            vector.query_row([passage], |row| {
                let pairs = numbers(query).zip(numbers(row.get_ref(0)?.as_blob()?));
                Ok((passage, pairs.map(|(a, b)| a * b).sum()))
            })
        };
        let shortlist = best(roughly.collect(), most.saturating_mul(SHORTLIST));
        Ok(best(shortlist.into_iter().map(exactly).collect::<Result<_>>()?, most))
    }
}
