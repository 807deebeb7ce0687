//! The files that SQLite keeps beside a database, named after it.

use std::path::{Path, PathBuf};

const SUFFIXES: [&str; 3] = ["wal", "shm", "journal"];

/// The database first. `database` has no link in it, since SQLite follows those.
pub fn sqlite_files(database: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let companions = SUFFIXES.map(|suffix| {
        let mut path = database.to_owned();
        path.as_mut_os_string().extend(["-", suffix].map(std::ffi::OsStr::new));
        path
    });
    [database.to_owned()].into_iter().chain(companions)
}

/// The database that `path` would belong to, in any letter case.
pub fn database_beside(path: &Path) -> Option<PathBuf> {
    let (database, suffix) = path.file_name()?.to_str()?.rsplit_once('-')?;
    let is_companion = SUFFIXES.iter().any(|it| it.eq_ignore_ascii_case(suffix));
    (is_companion && !database.is_empty()).then(|| path.with_file_name(database))
}
