//! Brings an index up to date with its folder. What is done stays done if it is stopped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use alc_ir::sha256_hex;
use alc_ports::{Code, Failure, FileId};
use rusqlite::{Connection, params};

use crate::database::Database;
use crate::terms::terms;
use crate::{Embedder, Env, passages};

const LARGEST_FILE: u64 = 8 << 20;
const FILES_A_COMMIT: usize = 2000;
const PASSAGES_A_REQUEST: i64 = 10;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Indexed {
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Each file that was left out, and why.
    pub skipped: Vec<(String, String)>,
    pub passages: usize,
}

/// An index that has embeddings keeps them up to date when `embedder` is `None`.
/// `progress` is told how much is done, and of how much.
pub async fn index(
    folder: &Path,
    path: &Path,
    embedder: Option<Embedder>,
    env: Env,
    progress: &dyn Fn(u64, u64),
) -> Result<Indexed, Failure> {
    let mut files = walk(folder)?;
    // Reading the index's own file would drop the lock on it.
    if let Some(own) = FileId::at(path) {
        files.retain(|file| FileId::at(file) != Some(own));
    }
    let database = Database::create(path)?;
    let before = database.embedder()?;
    let embedder = embedder.or(before.clone());
    let server = embedder.as_ref().map(|embedder| embedder.connect(&env)).transpose()?;
    let indexed = update(&database, folder, &files, progress)?;
    let Some((embedder, server)) = embedder.zip(server) else { return Ok(indexed) };

    // The old vectors go only once the new model has shown that it works.
    server.embed(&["alc"]).await?;
    database.with(|connection| {
        let transaction = connection.unchecked_transaction()?;
        if before.is_none_or(|before| before.model != embedder.model) {
            transaction.execute("DELETE FROM vectors", [])?;
        }
        transaction.execute("DELETE FROM embedder", [])?;
        let json = serde_json::json!(embedder).to_string();
        transaction.execute("INSERT INTO embedder VALUES (?)", [json])?;
        transaction.commit()
    })?;
    let count = "SELECT count(*) FROM vectors";
    let mut done: u32 =
        database.with(|connection| connection.query_row(count, [], |row| row.get(0)))?;
    let mut after = 0;
    loop {
        let missing = "SELECT id, text FROM passages WHERE id > ?
                       AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = id) ORDER BY id LIMIT ?";
        let batch: Vec<(i64, String)> = database.with(|connection| {
            let mut statement = connection.prepare_cached(missing)?;
            statement.query_map([after, PASSAGES_A_REQUEST], |row| row.try_into())?.collect()
        })?;
        let Some(last) = batch.last() else { return Ok(indexed) };
        after = last.0;
        let texts: Vec<&str> = batch.iter().map(|passage| passage.1.as_str()).collect();
        let vectors = server.embed(&texts).await?;
        database.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            for ((id, _), vector) in batch.iter().zip(vectors) {
                transaction.execute("REPLACE INTO vectors VALUES (?, ?)", params![id, vector])?;
            }
            transaction.commit()
        })?;
        done += batch.len() as u32;
        progress(done.into(), indexed.passages as u64);
    }
}

/// Hidden files and what `.gitignore` names are left out, and links are not followed.
fn walk(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let unreadable = |error: &dyn std::fmt::Display| {
        Failure::new(Code::Io, format!("cannot read {}: {error}", folder.display()))
    };
    folder.read_dir().map_err(|error| unreadable(&error))?;
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(folder).require_git(false).git_global(false).build() {
        let entry = entry.map_err(|error| unreadable(&error))?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.push(entry.into_path());
        }
    }
    files.sort();
    Ok(files)
}

fn read(path: &Path) -> Result<String, String> {
    if path.metadata().is_ok_and(|found| found.len() > LARGEST_FILE) {
        return Err("it is larger than 8 MiB".to_owned());
    }
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("env")) {
        return Err("it may hold secrets".to_owned());
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    match alc_ir::decode_text(&bytes) {
        Ok(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("it is not Unicode text".to_owned()),
    }
}

fn update(
    database: &Database,
    folder: &Path,
    files: &[PathBuf],
    progress: &dyn Fn(u64, u64),
) -> Result<Indexed, Failure> {
    database.with(|connection| {
        connection.execute_batch("BEGIN IMMEDIATE")?;
        let mut known: HashMap<String, (i64, String)> = connection
            .prepare("SELECT path, id, hash FROM files")?
            .query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
            .collect::<Result<_, _>>()?;
        let mut indexed = Indexed::default();
        for (done, path) in files.iter().enumerate() {
            progress(done as u64, files.len() as u64);
            if (done + 1) % FILES_A_COMMIT == 0 {
                connection.execute_batch("COMMIT; BEGIN IMMEDIATE")?;
            }
            let parts = path.strip_prefix(folder).unwrap_or(path).iter();
            let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            let text = match read(path) {
                Ok(text) => text,
                Err(why) => {
                    indexed.skipped.push((name, why));
                    continue;
                }
            };
            let hash = sha256_hex(&text);
            match known.remove(&name) {
                Some((_, old)) if old == hash => {
                    indexed.unchanged += 1;
                    continue;
                }
                Some((id, _)) => {
                    remove(connection, id)?;
                    indexed.changed += 1;
                }
                None => indexed.added += 1,
            }
            add(connection, &name, &hash, &text)?;
        }
        indexed.removed = known.len();
        known.values().try_for_each(|(id, _)| remove(connection, *id))?;
        connection.execute_batch("COMMIT")?;
        let count = "SELECT count(*) FROM passages";
        indexed.passages = connection.query_row(count, [], |row| row.get::<_, u32>(0))? as usize;
        Ok(indexed)
    })
}

fn remove(connection: &Connection, file: i64) -> rusqlite::Result<()> {
    [
        "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = ?)",
        "DELETE FROM vectors WHERE passage IN (SELECT id FROM passages WHERE file = ?)",
        "DELETE FROM passages WHERE file = ?",
        "DELETE FROM files WHERE id = ?",
    ]
    .iter()
    .try_for_each(|statement| connection.prepare_cached(statement)?.execute([file]).map(drop))
}

fn add(connection: &Connection, name: &str, hash: &str, text: &str) -> rusqlite::Result<()> {
    let file =
        connection.prepare_cached("INSERT INTO files VALUES (NULL, ?, ?)")?.insert([name, hash])?;
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_markdown = ["md", "markdown", "mdx"].iter().any(|md| extension.eq_ignore_ascii_case(md));
    for passage in passages::cut(text, is_markdown) {
        let [start, end, piece] =
            [passage.start_line, passage.end_line, passage.piece].map(|n| n as i64);
        let id = connection
            .prepare_cached("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)")?
            .insert(params![file, start, end, piece, passage.text])?;
        let title = [terms(stem), terms(passage.heading)].concat().join(" ");
        connection
            .prepare_cached("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)")?
            .execute(params![id, title, terms(&passage.text).join(" ")])?;
    }
    Ok(())
}
