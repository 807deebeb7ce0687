//! Ranks passages by BM25 and, where the index has embeddings, fuses that with their ranking.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use alc_ports::{Code, Failure};
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::Env;
use crate::database::Database;
use crate::embed::similarity;
use crate::terms::terms;

const MOST_TERMS: usize = 64;
/// How many passages a query may score. It keeps a search quick however large the index is.
const MOST_SCORED: i64 = 8000;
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
    let (embedder, database) = blocking(move || {
        let database = Database::open(&index)?;
        Ok((database.embedder()?, database))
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
        database.with(|connection| {
            let _snapshot = connection.unchecked_transaction()?;
            let depth = most.max(FUSED);
            let mut rankings = vec![by_words(connection, &query, depth)?];
            if let Some(vector) = vector {
                rankings.push(by_meaning(connection, &vector, depth)?);
            }
            fuse(&rankings).into_iter().take(most).map(|found| hit(connection, found)).collect()
        })
    })
    .await
}

/// Words are taken from the rarest on, while their passages fit `MOST_SCORED`: the commonest say
/// least. If every word is commoner than that, passages that have the first few are ranked.
fn by_words(connection: &Connection, query: &str, most: usize) -> rusqlite::Result<Vec<i64>> {
    let mut seen = HashSet::new();
    let distinct = terms(query).into_iter().filter(|term| seen.insert(term.to_lowercase()));
    let mut count = connection.prepare("SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)")?;
    let mut counted = Vec::new();
    for term in distinct.take(MOST_TERMS) {
        // A term holds only letters and digits, so in quotes it is never an operator.
        let term = format!("\"{term}\"");
        let passages: i64 = count.query_row(params![term, MOST_SCORED + 1], |row| row.get(0))?;
        counted.extend((passages > 0).then_some((passages, term)));
    }
    counted.sort_by_key(|term| term.0);
    let mut room = MOST_SCORED;
    let fits = |term: &&(i64, String)| {
        room -= term.0;
        room >= 0
    };
    let rare: Vec<&str> = counted.iter().take_while(fits).map(|term| term.1.as_str()).collect();
    let common: Vec<&str> = counted.iter().take(3).map(|term| term.1.as_str()).collect();
    let wanted = match (&rare[..], &common[..]) {
        ([], []) => return Ok(Vec::new()),
        ([], _) => vec![common.join(" AND "), common[0].to_owned()],
        _ => vec![rare.join(" OR ")],
    };
    let mut ranked = connection.prepare(
        "SELECT id FROM (SELECT rowid AS id, bm25(words, 2, 1) AS score FROM words(?) LIMIT ?)
         ORDER BY score, id LIMIT ?",
    )?;
    for expression in wanted {
        let found =
            ranked.query_map(params![expression, MOST_SCORED, most as i64], |row| row.get(0))?;
        let found: Vec<i64> = found.collect::<Result<_, _>>()?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

fn by_meaning(connection: &Connection, query: &[u8], most: usize) -> rusqlite::Result<Vec<i64>> {
    let mut scored: Vec<(i64, f32)> = connection
        .prepare("SELECT passage, vector FROM vectors")?
        .query_map([], |row| Ok((row.get(0)?, similarity(query, row.get_ref(1)?.as_blob()?))))?
        .collect::<Result<_, _>>()?;
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(scored.into_iter().take(most).map(|found| found.0).collect())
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
