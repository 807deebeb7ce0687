//! Ranks passages by BM25 and, where the index has embeddings, fuses that with their ranking.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::PoisonError;

use alc_ports::{Code, Failure};
use rusqlite::Connection;
use serde::Serialize;

use crate::Env;
use crate::open::OpenIndex;

/// How deep each ranking goes before the two are fused.
const FUSED: usize = 50;
/// The usual constant of reciprocal rank fusion.
const DAMPING: f64 = 60.0;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    pub id: String,
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
    pub text: String,
    /// 1 for a passage that every ranking puts first, and less for the others.
    pub score: f64,
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let ended = tokio::task::spawn_blocking(work).await;
    ended.map_err(|error| Failure::new(Code::ToolFailed, error.to_string()))?
}

/// The best passages first. `index` is an indexed folder, or an index's file.
pub async fn search(index: &Path, query: &str, most: usize, env: Env) -> Result<Vec<Hit>, Failure> {
    let (index, query) = (index.to_owned(), query.to_owned());
    let (embedder, index) = blocking(move || {
        let index = OpenIndex::shared(&index)?;
        let embedder = index.lock().unwrap_or_else(PoisonError::into_inner).database.embedder()?;
        Ok((embedder, index))
    })
    .await?;
    let vector = match embedder.filter(|_| !query.trim().is_empty()) {
        Some(embedder) => {
            let start = &query[..query.floor_char_boundary(1000)];
            embedder.connect(&env)?.embed(&[start]).await?.pop()
        }
        None => None,
    };
    blocking(move || {
        index.lock().unwrap_or_else(PoisonError::into_inner).read(|connection, learned| {
            let depth = most.max(FUSED);
            let mut rankings = vec![learned.words.rank(connection, &query, depth)?];
            if let Some(vector) = vector {
                rankings.push(learned.sketches.rank(connection, &vector, depth)?);
            }
            fuse(&rankings).into_iter().take(most).map(|found| hit(connection, found)).collect()
        })
    })
    .await
}

/// The passages with the highest scores, in order. Of equals, the one that was indexed first leads.
pub(crate) fn best(mut scored: Vec<(i64, f32)>, most: usize) -> Vec<i64> {
    let order = |a: &(i64, f32), b: &(i64, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if scored.len() > most {
        scored.select_nth_unstable_by(most, order);
        scored.truncate(most);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|found| found.0).collect()
}

fn fuse(rankings: &[Vec<i64>]) -> Vec<(i64, f64)> {
    let mut scores = BTreeMap::<i64, f64>::new();
    for (rank, id) in rankings.iter().flat_map(|ranking| ranking.iter().enumerate()) {
        *scores.entry(*id).or_default() +=
            DAMPING / (DAMPING + rank as f64) / rankings.len() as f64;
    }
    let mut fused = Vec::from_iter(scores);
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}

fn hit(connection: &Connection, (passage, score): (i64, f64)) -> rusqlite::Result<Hit> {
    let (file, start_line, end_line, piece, text): (String, u32, u32, u32, String) = connection
        .prepare_cached(
            "SELECT path, start_line, end_line, piece, text
             FROM passages JOIN files ON files.id = file WHERE passages.id = ?",
        )?
        .query_row([passage], |row| row.try_into())?;
    let piece = if piece > 0 { format!("#{piece}") } else { String::new() };
    let id = format!("{file}:{start_line}-{end_line}{piece}");
    Ok(Hit { id, file, start_line, end_line, text, score: (score * 1e4).round() / 1e4 })
}
