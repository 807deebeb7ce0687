//! Which files a run has changed, for the check of their syntax.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use alc_ports::Failure;

use super::protect::Access;
use super::{Deadline, Jail, walk};

/// The files in `written`, ignored or not, and those modified since the time.
pub(crate) fn changed(
    jail: &Jail,
    written: &[String],
    since_millis: u64,
    time: Duration,
) -> Result<BTreeSet<PathBuf>, Failure> {
    let since = UNIX_EPOCH.checked_add(Duration::from_millis(since_millis));
    let is_new = |path: &PathBuf| {
        let modified = jail.dir.metadata(path).and_then(|found| found.modified());
        modified.is_ok_and(|time| since.is_some_and(|since| time.into_std() >= since))
    };
    let modified =
        walk::files(jail, Path::new(""), Deadline::after(time))?.into_iter().filter(is_new);
    let paths = modified.chain(written.iter().map(PathBuf::from));
    Ok(paths.filter_map(|path| jail.resolve(path, Access::Read).ok()).collect())
}
