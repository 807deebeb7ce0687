//! `.env` files, whose secrets alc does not know and so cannot mask.

use std::path::{Path, PathBuf};

const SAMPLES: [&str; 4] = [".example", ".sample", ".template", ".dist"];
/// They hold other people's files by the thousand, and none of the user's settings.
const OF_OTHERS: [&str; 2] = [".git", "node_modules"];
/// Cargo's and Python's folders of that kind have one of these.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// As `.env`, `.env.local` and `prod.env` are, and `.env.example` is not.
pub fn is_one(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_sample = SAMPLES.iter().any(|end| name.ends_with(end) || name.starts_with(&end[1..]));
    (name.ends_with(".env") || name.starts_with(".env.")) && !is_sample && !path.is_dir()
}

pub fn under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_users = |entry: &ignore::DirEntry| {
        !entry.file_type().is_some_and(|kind| kind.is_dir())
            || !(OF_OTHERS.iter().any(|name| entry.file_name() == *name)
                || MARKS.iter().any(|mark| entry.path().join(mark).exists()))
    };
    let walk =
        ignore::WalkBuilder::new(folder).standard_filters(false).filter_entry(is_users).build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|path| is_one(path))
}
