//! The output file: the drift gate, and a write that happens whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use alc_emit::Seal;

use crate::{Error, ErrorKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Written {
    Changed,
    /// It held a text that alc did not write, which is now in this file.
    Displaced(PathBuf),
    Unchanged,
}

/// Writes `text` to `path`, unless that is one of `sources` or, without `force`, was edited.
pub fn write_output(
    path: &Path,
    text: &str,
    sources: &[PathBuf],
    force: bool,
) -> Result<Written, Error> {
    let unwritable = |error| Error::io("write", path, error);
    // A device or a pipe is there to be written to, not replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, text).map(|()| Written::Changed).map_err(unwritable);
    }
    let is_output = |source: &&PathBuf| {
        source.is_file() && same_file::is_same_file(source, path).unwrap_or(false)
    };
    if let Some(source) = sources.iter().find(is_output) {
        let problem = format!("is the source `{}`: name another output", source.display());
        return Err(refusal(ErrorKind::Usage, path, &problem));
    }
    match read(path)? {
        Some(old) if alc_emit::same_text(&old, text) => Ok(Written::Unchanged),
        Some(old) if !force && alc_emit::inspect(&old) == Seal::Broken => Err(drifted(path)),
        Some(old) if !old.is_empty() && alc_emit::inspect(&old) == Seal::Absent => {
            let kept = keep_beside(path).map_err(unwritable)?;
            replace_file(path, text).map(|()| Written::Displaced(kept)).map_err(unwritable)
        }
        _ => replace_file(path, text).map(|()| Written::Changed).map_err(unwritable),
    }
}

/// Copies it to `FILE.orig`, or to the first of `FILE.orig.2` and so on that is free.
fn keep_beside(path: &Path) -> io::Result<PathBuf> {
    let (first, mut number) = (path.with_added_extension("orig"), 1);
    loop {
        let name = if number == 1 {
            first.clone()
        } else {
            first.with_added_extension(number.to_string())
        };
        match fs::File::create_new(&name) {
            Ok(mut copy) => {
                copy.set_permissions(path.metadata()?.permissions())?;
                copy.write_all(&fs::read(path)?)?;
                return copy.sync_data().map(|()| name);
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}

/// Fails if `path` is missing, was edited, or differs from `fresh`. It writes nothing.
pub fn check_output(path: &Path, fresh: Option<&str>) -> Result<(), Error> {
    let missing = || refusal(ErrorKind::Missing, path, "does not exist: compile its source");
    let text = read(path)?.ok_or_else(missing)?;
    match alc_emit::inspect(&text) {
        Seal::Broken => Err(drifted(path)),
        Seal::Absent => {
            let problem = "has no fingerprint: alc did not write it, or it was edited";
            Err(refusal(ErrorKind::Drifted, path, problem))
        }
        Seal::Intact if fresh.is_some_and(|fresh| !alc_emit::same_text(fresh, &text)) => {
            let problem = "is stale: its source now gives something else, so compile it again";
            Err(refusal(ErrorKind::Stale, path, problem))
        }
        Seal::Intact => Ok(()),
    }
}

/// Fails if alc wrote `path`, and it was edited since.
pub fn check_if_generated(path: &Path) -> Result<(), Error> {
    match read(path)?.map(|text| alc_emit::inspect(&text)) {
        Some(Seal::Absent) => Ok(()),
        _ => check_output(path, None),
    }
}

fn refusal(kind: ErrorKind, path: &Path, problem: &str) -> Error {
    Error::new(kind, format!("`{}` {problem}", path.display()))
}

fn drifted(path: &Path) -> Error {
    let problem = "has drifted: it was edited after alc wrote it. Move the edit to the source, \
                   then overwrite the file with `--force`";
    refusal(ErrorKind::Drifted, path, problem)
}

fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path, error)),
    }
}

/// A link stays a link, and a file keeps its permissions.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let mut path = std::path::absolute(path)?;
    // This ends: reading the file would have failed on a cycle.
    while let Ok(target) = path.read_link() {
        path.pop();
        path.push(target);
    }
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |draft| fs::File::create_new(draft))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}
