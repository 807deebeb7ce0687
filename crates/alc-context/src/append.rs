//! Appends to a file in place, so that neither a reader nor a crash meets half of what is added.
//!
//! A lock file beside it orders writers, and keeps readers out during a write. It also holds what
//! is about to be added, by which the half that a crash leaves is known: readers pass over that
//! half, and the next writer cuts it off.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

fn lock_path(file: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or(file.to_owned());
    file.with_file_name(format!(".{}.lock", file.file_name().unwrap_or_default().display()))
}

/// Deletes the file and its lock, which may hold an entry.
pub fn remove_memory(file: &Path) -> io::Result<()> {
    match fs::remove_file(lock_path(file)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::remove_file(file),
    }
}

/// Where an append that broke off began. `intent` is that offset, a line break, and its text.
/// Whatever else is at the end of the file is a person's, and stays.
fn torn_at(content: &[u8], intent: &[u8]) -> Option<usize> {
    let (start, text) = str::from_utf8(intent).ok()?.split_once('\n')?;
    let start = start.parse().ok()?;
    let tail = content.get(start..)?;
    // After a loss of power, a file may have its new length and zeros for its new bytes.
    let written = &tail[..tail.iter().position(|byte| *byte == 0).unwrap_or(tail.len())];
    let is_part = written.len() < text.len() && text.as_bytes().starts_with(written);
    (is_part && tail.len() <= text.len()).then_some(start)
}

/// The lock is held.
fn whole_entries(file: &Path, mut lock: &File) -> io::Result<(Vec<u8>, bool)> {
    let (mut content, mut intent) = (fs::read(file)?, Vec::new());
    lock.read_to_end(&mut intent)?;
    let torn = torn_at(&content, &intent);
    content.truncate(torn.unwrap_or(content.len()));
    Ok((content, torn.is_some()))
}

/// It writes nothing, so the folder may be read-only.
pub(crate) fn read(file: &Path) -> io::Result<Vec<u8>> {
    let path = lock_path(file);
    if !path.exists() {
        let content = fs::read(file);
        // The first append of all may have begun meanwhile.
        if !path.exists() {
            return content;
        }
    }
    let lock = File::open(path)?;
    lock.lock_shared()?;
    Ok(whole_entries(file, &lock)?.0)
}

/// `addition` sees the file's text, and gives what is to follow it, if anything.
pub(crate) fn append(file: &Path, addition: impl FnOnce(&str) -> Option<String>) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut out = OpenOptions::new().append(true).create(true).open(file)?;
    let mut options = OpenOptions::new();
    let mut lock =
        options.read(true).write(true).create(true).truncate(false).open(lock_path(file))?;
    lock.lock()?;
    let (before, is_torn) = whole_entries(file, &lock)?;
    if is_torn {
        out.set_len(before.len() as u64)?;
        out.sync_data()?;
    }
    // Text in any other encoding could not take an entry in UTF-8.
    str::from_utf8(&before).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
    lock.set_len(0)?;
    let Some(text) = addition(&alc_ir::decode_text(&before)?) else { return Ok(()) };
    // The entry is to be no more readable here than in the file. Only the lock's owner may say so.
    lock.set_permissions(out.metadata()?.permissions()).ok();
    lock.rewind()?;
    lock.write_all(format!("{}\n{text}", before.len()).as_bytes())?;
    lock.sync_data()?;
    out.write_all(text.as_bytes())?;
    out.sync_data()?;
    lock.set_len(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(file: &Path, text: &str) {
        append(file, |_| Some(text.to_owned())).unwrap();
    }

    #[test]
    fn half_of_an_entry_is_never_read_and_the_next_append_cuts_it_off() {
        let folder = tempfile::tempdir().unwrap();
        let (file, entry) = (folder.path().join("a.md"), "二 two\n".as_bytes());
        for (cut, zeros) in (0..entry.len()).flat_map(|cut| [(cut, 0), (cut, entry.len() - cut)]) {
            fs::write(&file, [b"one\n", &entry[..cut], &vec![0; zeros]].concat()).unwrap();
            fs::write(lock_path(&file), [b"4\n", entry].concat()).unwrap();
            assert_eq!(read(&file).unwrap(), b"one\n");
            add(&file, "three\n");
            assert_eq!(fs::read(&file).unwrap(), b"one\nthree\n");
        }
    }

    #[test]
    fn a_whole_entry_and_what_a_person_wrote_outlive_a_crash() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.md");
        for content in ["one\ntwo\n", "one\ntx", "on", "one\ntwo\nmine\n"] {
            fs::write(&file, content).unwrap();
            fs::write(lock_path(&file), "4\ntwo\n").unwrap();
            add(&file, "+");
            assert_eq!(fs::read_to_string(&file).unwrap(), format!("{content}+"));
        }
    }

    #[test]
    fn appends_go_to_the_same_file_and_a_reader_sees_each_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (file, entry) = (folder.path().join("a.md"), "x".repeat(100_001));
        fs::write(&file, "").unwrap();
        let first = File::open(&file).unwrap();
        std::thread::scope(|scope| {
            let writers = [(); 3].map(|()| scope.spawn(|| (0..5).for_each(|_| add(&file, &entry))));
            while !writers.iter().all(|writer| writer.is_finished()) {
                assert_eq!(read(&file).unwrap().len() % entry.len(), 0);
            }
        });
        assert_eq!(first.metadata().unwrap().len(), 15 * entry.len() as u64);
    }
}
